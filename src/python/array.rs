//! An array as it crosses between the languages: its bytes, the name of its NumPy type, and its shape.

use bytemuck::NoUninit;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyTuple};
use tetrascope_core::data::{Field, Numbers, Scalar};
use tetrascope_core::error::Result;
use tetrascope_formats::scalar_named;

pub struct NdArray {
    /// Little-endian, the last axis running fastest.
    pub bytes: Vec<u8>,
    pub type_name: String,
    pub shape: Vec<usize>,
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "int8",
        Scalar::U8 => "uint8",
        Scalar::I16 => "int16",
        Scalar::U16 => "uint16",
        Scalar::I32 => "int32",
        Scalar::U32 => "uint32",
        Scalar::I64 => "int64",
        Scalar::U64 => "uint64",
        Scalar::F32 => "float32",
        Scalar::F64 => "float64",
    }
}

impl NdArray {
    /// Rows of `width` numbers each, with a second axis even for one.
    pub fn rows<T: NoUninit>(scalar: Scalar, width: usize, values: &[T]) -> Self {
        let bytes = bytemuck::cast_slice(values).to_vec();
        let shape = vec![bytes.len() / (width * scalar.size()), width];
        Self { bytes, type_name: type_name(scalar).into(), shape }
    }

    pub fn flat<T: NoUninit>(scalar: Scalar, values: &[T]) -> Self {
        let mut array = Self::rows(scalar, 1, values);
        array.shape.pop();
        array
    }

    /// Flat where there is one component.
    pub fn of(Numbers { scalar, components, bytes }: Numbers) -> Self {
        if components == 1 { Self::flat(scalar, bytes) } else { Self::rows(scalar, components, bytes) }
    }

    /// Each place along the first axis is a row.
    pub fn into_field(self, name: &str) -> Result<Field> {
        let components = self.shape.iter().skip(1).product();
        Field::from_bytes(name, scalar_named(&self.type_name)?, components, self.bytes)
    }
}

impl FromPyObject<'_, '_> for NdArray {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let (bytes, type_name, shape): (PyBackedBytes, String, Vec<usize>) = object.extract()?;
        Ok(Self { bytes: bytes.to_vec(), type_name, shape })
    }
}

impl<'py> IntoPyObject<'py> for NdArray {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        (PyByteArray::new(py, &self.bytes), self.type_name, self.shape).into_pyobject(py)
    }
}
