//! Named values on points or on cells, in the type that their file gave them.
//!
//! Kernels and shaders know only `f32`, so a field of any other type or of several components stays on the host, and
//! gives them a view: see `Field::floats`.

use super::Scalar;
use crate::compute::{AnyArray, Array, Device, sample_indices, zeroed_vec};
use crate::error::{Result, ensure, failure};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// What a field has a row for. A mesh's cells are its triangles, and those of lines the whole lines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Association {
    Point,
    Cell,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    values: Values,
}

#[derive(Clone)]
enum Values {
    /// One a row, on any device.
    Floats(Array<f32>),
    /// Little-endian, row after row.
    Typed { scalar: Scalar, components: usize, bytes: Array<u8>, view: Arc<OnceLock<Array<f32>>> },
}

/// A field's values on the host.
#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    pub scalar: Scalar,
    pub components: usize,
    /// Little-endian, row after row.
    pub bytes: &'a [u8],
}

impl<'a> Numbers<'a> {
    /// The bytes of one value.
    #[inline]
    pub fn cell(&self, row: usize, component: usize) -> &'a [u8] {
        let size = self.scalar.size();
        &self.bytes[(row * self.components + component) * size..][..size]
    }

    /// The bytes of all the components.
    pub fn row(&self, row: usize) -> &'a [u8] {
        let size = self.components * self.scalar.size();
        &self.bytes[row * size..][..size]
    }

    #[inline]
    pub fn get(&self, row: usize, component: usize) -> f64 {
        self.scalar.read(self.cell(row, component), false)
    }

    /// A row's one value, or the length of its vector.
    pub fn value(&self, row: usize) -> f64 {
        if self.components == 1 {
            return self.get(row, 0);
        }
        (0..self.components).map(|component| self.get(row, component).powi(2)).sum::<f64>().sqrt()
    }
}

impl Field {
    pub fn new(name: impl Into<String>, values: impl Into<Array<f32>>) -> Self {
        Self { name: name.into(), values: Values::Floats(values.into()) }
    }

    /// `bytes` are little-endian, row after row.
    pub fn from_bytes(name: impl Into<String>, scalar: Scalar, components: usize, bytes: Vec<u8>) -> Result<Self> {
        let name = name.into();
        let is_whole = components > 0 && bytes.len().is_multiple_of(components * scalar.size());
        ensure!(is_whole, "the values of `{name}` do not fill rows of {components}");
        if scalar == Scalar::F32 && components == 1 {
            return Ok(Self::new(name, bytemuck::pod_collect_to_vec::<u8, f32>(&bytes)));
        }
        Ok(Self { name, values: Values::Typed { scalar, components, bytes: bytes.into(), view: Arc::default() } })
    }

    /// `value` takes a row and a component.
    pub fn from_fn(
        name: impl Into<String>,
        scalar: Scalar,
        rows: usize,
        components: usize,
        value: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Self> {
        Self::from_cells(name, scalar, rows, components, |row, component, bytes| {
            scalar.write(value(row, component), bytes)
        })
    }

    /// The same, where `fill` writes each value's little-endian bytes itself.
    pub fn from_cells(
        name: impl Into<String>,
        scalar: Scalar,
        rows: usize,
        components: usize,
        fill: impl Fn(usize, usize, &mut [u8]) + Sync,
    ) -> Result<Self> {
        let row_bytes = components.max(1) * scalar.size();
        let mut bytes = zeroed_vec::<u8>(rows * row_bytes)?;
        bytes.par_chunks_mut(row_bytes).with_min_len(1 << 12).enumerate().for_each(|(row, cells)| {
            for (component, cell) in cells.chunks_mut(scalar.size()).enumerate() {
                fill(row, component, cell);
            }
        });
        Self::from_bytes(name, scalar, components, bytes)
    }

    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), values: self.values.clone() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Floats(floats) => floats.len(),
            Values::Typed { scalar, components, bytes, .. } => bytes.len() / (components * scalar.size()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn scalar(&self) -> Scalar {
        match self.values {
            Values::Floats(_) => Scalar::F32,
            Values::Typed { scalar, .. } => scalar,
        }
    }

    pub fn components(&self) -> usize {
        match self.values {
            Values::Floats(_) => 1,
            Values::Typed { components, .. } => components,
        }
    }

    /// The values, if they are one `f32` a row. Only those are ever on a GPU.
    pub fn as_floats(&self) -> Option<&Array<f32>> {
        match &self.values {
            Values::Floats(floats) => Some(floats),
            Values::Typed { .. } => None,
        }
    }

    pub fn numbers(&self) -> Result<Numbers<'_>> {
        let bytes = match &self.values {
            Values::Floats(floats) => bytemuck::cast_slice(floats.host()?),
            Values::Typed { bytes, .. } => bytes.host()?,
        };
        Ok(Numbers { scalar: self.scalar(), components: self.components(), bytes })
    }

    /// Each row's `Numbers::value` in single precision. It is made when first asked for, and kept.
    pub fn floats(&self) -> Result<&Array<f32>> {
        let view = match &self.values {
            Values::Floats(floats) => return Ok(floats),
            Values::Typed { view, .. } => view,
        };
        if let Some(floats) = view.get() {
            return Ok(floats);
        }
        let numbers = self.numbers()?;
        let floats: Vec<f32> = (0..self.len()).into_par_iter().map(|row| numbers.value(row) as f32).collect();
        Ok(view.get_or_init(|| floats.into()))
    }

    /// At most `most` of `floats`, without making or moving the rest.
    pub fn sample(&self, device: &Device, most: usize) -> Result<Vec<f32>> {
        if let Some(floats) = self.as_floats() {
            return device.sample(floats, most);
        }
        let numbers = self.numbers()?;
        Ok(sample_indices(self.len(), most).into_iter().map(|row| numbers.value(row as usize) as f32).collect())
    }

    /// The memory that it keeps, its view included.
    pub fn bytes(&self) -> usize {
        match &self.values {
            Values::Floats(floats) => floats.bytes(),
            Values::Typed { bytes, view, .. } => bytes.bytes() + view.get().map_or(0, AnyArray::bytes),
        }
    }

    /// The one of this name, or else of this name in another letter case. Fails with the names that there are.
    pub fn find<'a>(fields: impl IntoIterator<Item = &'a Self>, name: &str) -> Result<&'a Self> {
        let fields: Vec<&Self> = fields.into_iter().collect();
        let exact = fields.iter().find(|field| field.name == name);
        if let Some(found) = exact.or_else(|| fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))) {
            return Ok(found);
        }
        let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        Err(failure!("there is no field `{name}`; there are: {known}"))
    }
}

/// Fails unless each field has a row for each of `count` elements.
pub(super) fn check_rows(fields: &[Field], count: usize, elements: &str) -> Result<()> {
    for field in fields {
        ensure!(field.len() == count, "`{}` has {} values for {count} {elements}", field.name, field.len());
    }
    Ok(())
}
