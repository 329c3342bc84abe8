//! HDF5 files through `hdf5-reader`, read by offset as every other file is.

use crate::files::{Opener, expansion_limit};
use hdf5_reader::group::Group;
use hdf5_reader::storage::{DynStorage, RangeRequestStorage};
use hdf5_reader::{Dataset, Datatype, H5Type, Hdf5File, OpenOptions, SliceInfo, SliceInfoElem};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Error, Result, bail, ensure, failure};

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    failure!("the file is corrupt or cut short ({cause})")
}

pub fn storage(path: &Path, opener: &Opener) -> Result<DynStorage> {
    let file = opener.open(path)?;
    Ok(Arc::new(RangeRequestStorage::new(file.len() as u64, move |offset, len| {
        let mut bytes = vec![0; len.min(file.len() + 1)];
        file.read_at(offset as usize, &mut bytes).map_err(std::io::Error::other)?;
        Ok(bytes)
    })))
}

pub fn open(path: &Path, opener: &Opener) -> Result<Hdf5File> {
    let storage = storage(path, opener)?;
    let len = storage.len();
    let options = OpenOptions::default().with_max_read_bytes(expansion_limit(len as usize));
    let file = Hdf5File::from_storage_with_options(storage, options)
        .map_err(|cause| failure!("this is not an HDF5 file, or it is cut short ({cause})"))?;
    ensure!(file.superblock().eof_address <= len, "the file is cut short");
    Ok(file)
}

pub fn dataset(group: &Group, name: &str) -> Result<Dataset> {
    group.dataset(name).map_err(|cause| failure!("`{name}` is missing ({cause})"))
}

/// Values in the order of the file, in which the last axis runs fastest.
#[derive(Clone)]
pub struct Numbers {
    pub values: Vec<f64>,
    pub shape: Vec<usize>,
    pub scalar: Scalar,
}

impl Numbers {
    /// How many values lie along the axes after the first few.
    pub fn width_after(&self, axes: usize) -> usize {
        self.shape.iter().skip(axes).product()
    }

    pub fn indices(&self) -> Vec<u32> {
        self.values.iter().map(|&value| crate::columns::index(value)).collect()
    }
}

/// All of a data set, or some rows along its first axis.
pub fn numbers(dataset: &Dataset, rows: Option<Range<usize>>) -> Result<Numbers> {
    fn read<T: H5Type + Copy>(dataset: &Dataset, slice: Option<&SliceInfo>, widen: fn(T) -> f64) -> Result<Vec<f64>> {
        let array = match slice {
            Some(slice) => dataset.read_slice::<T>(slice),
            None => dataset.read_array::<T>(),
        };
        Ok(array.map_err(damaged)?.iter().map(|&value| widen(value)).collect())
    }
    let mut shape: Vec<usize> = dataset.shape().iter().map(|&size| size as usize).collect();
    let mut slice = None;
    if let Some(rows) = rows {
        ensure!(shape.first().is_some_and(|&size| rows.end <= size), "`{}` is cut short", dataset.name());
        shape[0] = rows.len();
        let all = slice.insert(SliceInfo::all(shape.len()));
        all.selections[0] = SliceInfoElem::Slice { start: rows.start as u64, end: rows.end as u64, step: 1 };
    }
    let slice = slice.as_ref();
    let (scalar, values) = match *dataset.dtype() {
        _ if shape.contains(&0) => (Scalar::F64, Vec::new()),
        Datatype::FloatingPoint { size: 4, .. } => (Scalar::F32, read::<f32>(dataset, slice, f64::from)?),
        Datatype::FloatingPoint { size: 8, .. } => (Scalar::F64, read::<f64>(dataset, slice, f64::from)?),
        Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
            (1, true) => (Scalar::I8, read::<i8>(dataset, slice, f64::from)?),
            (1, false) => (Scalar::U8, read::<u8>(dataset, slice, f64::from)?),
            (2, true) => (Scalar::I16, read::<i16>(dataset, slice, f64::from)?),
            (2, false) => (Scalar::U16, read::<u16>(dataset, slice, f64::from)?),
            (4, true) => (Scalar::I32, read::<i32>(dataset, slice, f64::from)?),
            (4, false) => (Scalar::U32, read::<u32>(dataset, slice, f64::from)?),
            (_, true) => (Scalar::I64, read::<i64>(dataset, slice, |value| value as f64)?),
            (_, false) => (Scalar::U64, read::<u64>(dataset, slice, |value| value as f64)?),
        },
        _ => bail!("`{}` does not hold numbers", dataset.name()),
    };
    Ok(Numbers { values, shape, scalar })
}

pub fn holds_numbers(dataset: &Dataset) -> bool {
    matches!(dataset.dtype(), Datatype::FloatingPoint { .. } | Datatype::FixedPoint { .. })
}

pub fn text_attribute(group: &Group, name: &str) -> String {
    let text = group.attribute(name).and_then(|attribute| attribute.read_string()).unwrap_or_default();
    text.trim_end_matches('\0').trim().into()
}

pub fn number_attribute(group: &Group, name: &str) -> Option<Vec<f64>> {
    let attribute = group.attribute(name).ok()?;
    let widened = |values: Vec<i64>| values.into_iter().map(|value| value as f64).collect();
    let values = attribute.read_1d::<f64>().ok().or_else(|| attribute.read_1d::<i64>().ok().map(widened));
    values.or_else(|| Some(attribute.read_1d::<i32>().ok()?.into_iter().map(f64::from).collect()))
}
