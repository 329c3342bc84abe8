//! NetCDF files, classic or on HDF5, through `netcdf-reader`.

use crate::files::{Opener, expansion_limit};
use crate::hdf5::{self, damaged};
use netcdf_reader::{NcFile, NcSliceInfo, NcSliceInfoElem, NcType, NcVariable};
use std::path::Path;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, ensure, failure};

pub struct NetCdf {
    file: NcFile,
    most_values: u64,
}

/// Empty if there is no such attribute.
pub fn attribute(variable: &NcVariable, name: &str) -> String {
    let text = variable.attribute(name).and_then(|attribute| attribute.value.as_string()).unwrap_or_default();
    text.trim_end_matches('\0').trim().into()
}

/// The type in which its values are kept. Packed whole numbers stand for fractions.
pub fn scalar(variable: &NcVariable) -> Scalar {
    if matches!(variable.dtype, NcType::Double | NcType::Int | NcType::Int64) { Scalar::F64 } else { Scalar::F32 }
}

impl NetCdf {
    pub fn open(path: &Path, opener: &Opener) -> Result<Self> {
        let storage = hdf5::storage(path, opener)?;
        let most_values = expansion_limit(storage.len() as usize) as u64;
        let file = NcFile::from_storage(storage)
            .map_err(|cause| failure!("this is not a NetCDF file, or it is cut short ({cause})"))?;
        if file.as_classic().is_none() {
            // This checks the length.
            hdf5::open(path, opener)?;
        }
        Ok(Self { file, most_values })
    }

    pub fn variables(&self) -> Result<&[NcVariable]> {
        self.file.variables().map_err(damaged)
    }

    pub fn find(&self, name: &str) -> Option<&NcVariable> {
        self.file.variable(name).ok()
    }

    pub fn variable(&self, name: &str) -> Result<&NcVariable> {
        self.find(name).ok_or_else(|| failure!("the variable `{name}` is missing"))
    }

    /// Zero if there is no such dimension.
    pub fn size(&self, dimension: &str) -> usize {
        self.file.dimension(dimension).map_or(0, |dimension| dimension.size.min(self.most_values) as usize)
    }

    /// Unpacked, and NaN where they are missing. `fixed` picks one index on some axes, each given by its place.
    pub fn values(&self, variable: &NcVariable, fixed: &[(usize, usize)]) -> Result<Vec<f64>> {
        let mut shape = variable.shape();
        let mut selection = NcSliceInfo::all(shape.len());
        for &(axis, index) in fixed {
            ensure!(shape.get(axis).is_some_and(|&size| (index as u64) < size), "`{}` is cut short", variable.name);
            selection.selections[axis] = NcSliceInfoElem::Index(index as u64);
            shape[axis] = 1;
        }
        let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size));
        ensure!(count <= self.most_values, "`{}` claims more values than the file can hold", variable.name);
        if count == 0 {
            return Ok(Vec::new());
        }
        let values = self.file.read_variable_slice_unpacked_masked(&variable.name, &selection).map_err(damaged)?;
        Ok(values.iter().copied().collect())
    }

    pub fn all_values(&self, name: &str) -> Result<Vec<f64>> {
        self.values(self.variable(name)?, &[])
    }

    /// The rows of a table of characters; none if there is no such variable.
    pub fn names(&self, name: &str) -> Result<Vec<String>> {
        if self.find(name).is_none() {
            return Ok(Vec::new());
        }
        let names = self.file.read_variable_as_strings(name).map_err(damaged)?;
        Ok(names.iter().map(|name| name.split('\0').next().unwrap_or("").trim().to_owned()).collect())
    }
}
