//! `tetrascope._native`: data, and the commands on it. The package beside this file gives them their Python form.

mod array;
mod interruptible;
mod views;

use array::NdArray;
use interruptible::{Error, interruptible, on_all_cores};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use tetrascope_cli::call::{self, Product};
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{self, Field, Scalar, Warnings};
use tetrascope_core::error::Result;
use tetrascope_formats::arrays::{ByFrame, Cells, Flow, Gaussians, Surface};
use tetrascope_formats::files::Opener;

#[pyclass(frozen, module = "tetrascope._native")]
struct Data(data::Data);

#[pymethods]
impl Data {
    fn kind(&self) -> &'static str {
        self.0.kind().name()
    }

    fn point_count(&self) -> usize {
        self.0.point_count()
    }

    fn array(&self, py: Python, name: &str) -> PyResult<Option<NdArray>> {
        on_all_cores(py, |_| views::array(&self.0, name))
    }

    fn field_names(&self) -> Vec<String> {
        views::field_names(&self.0)
    }

    fn field(&self, py: Python, name: &str) -> PyResult<NdArray> {
        let missing = || format!("there is no field `{name}`; there are: {}", self.field_names().join(", "));
        on_all_cores(py, |progress| views::field(&self.0, name, progress))?
            .ok_or_else(|| PyKeyError::new_err(missing()))
    }
}

/// Whatever is wrong with arrays is the caller's fault.
fn built(
    py: Python,
    build: impl FnOnce(&Arc<Progress>, &mut Warnings) -> Result<data::Data> + Send,
) -> PyResult<(Data, Warnings)> {
    let mut warnings = Warnings::new();
    let data = on_all_cores(py, |progress| Ok(build(progress, &mut warnings)))?;
    Ok((Data(data.map_err(|error| PyValueError::new_err(error.to_string()))?), warnings))
}

fn optional_field(array: Option<NdArray>, name: &str) -> Result<Option<Field>> {
    array.map(|array| array.into_field(name)).transpose()
}

fn named_fields(arrays: Vec<(String, NdArray)>) -> Result<Vec<Field>> {
    arrays.into_iter().map(|(name, array)| array.into_field(&name)).collect()
}

fn by_frame(arrays: Vec<NdArray>, name: &str) -> Result<ByFrame> {
    arrays.into_iter().map(|array| array.into_field(name)).collect::<Result<_>>().map(ByFrame)
}

#[pyfunction]
fn surface(
    py: Python,
    points: NdArray,
    triangles: Option<NdArray>,
    normals: Option<NdArray>,
    colors: Option<NdArray>,
    fields: Vec<(String, NdArray)>,
    face_fields: Vec<(String, NdArray)>,
) -> PyResult<(Data, Warnings)> {
    built(py, |_, warnings| {
        let arrays = Surface {
            points: points.into_field("points")?,
            triangles: optional_field(triangles, "triangles")?,
            normals: optional_field(normals, "normals")?,
            colors: optional_field(colors, "colors")?,
            fields: named_fields(fields)?,
            face_fields: named_fields(face_fields)?,
        };
        arrays.build(warnings)
    })
}

/// Without `cells`, the points are a structured grid of `counts`.
#[pyfunction]
fn flow(
    py: Python,
    points: Vec<NdArray>,
    cells: Option<NdArray>,
    counts: [usize; 3],
    velocity: Vec<NdArray>,
    times: Option<Vec<f64>>,
    fields: Vec<(String, Vec<NdArray>)>,
) -> PyResult<(Data, Warnings)> {
    built(py, |progress, warnings| {
        let arrays = Flow {
            points: by_frame(points, "points")?,
            cells: optional_field(cells, "cells")?.map_or(Cells::Structured(counts), Cells::Listed),
            velocity: by_frame(velocity, "velocity")?,
            times,
            fields: fields.into_iter().map(|(name, arrays)| by_frame(arrays, &name)).collect::<Result<_>>()?,
        };
        arrays.build(&Opener::new(progress), warnings)
    })
}

#[pyfunction]
fn splats(
    py: Python,
    points: NdArray,
    scales: NdArray,
    rotations: NdArray,
    opacities: NdArray,
    harmonics: NdArray,
    are_colors: bool,
) -> PyResult<(Data, Warnings)> {
    built(py, |_, warnings| {
        let arrays = Gaussians {
            points: points.into_field("points")?,
            scales: scales.into_field("scales")?,
            rotations: rotations.into_field("rotations")?,
            opacities: opacities.into_field("opacities")?,
            harmonics: harmonics.into_field(if are_colors { "colors" } else { "harmonics" })?,
            are_colors,
        };
        arrays.build(warnings)
    })
}

#[derive(IntoPyObject)]
struct Outcome {
    data: Option<Data>,
    table: Option<NdArray>,
    /// As JSON.
    stats: String,
    warnings: Warnings,
}

#[pyfunction]
fn run(py: Python, words: Vec<OsString>, held: Vec<(PathBuf, Py<Data>)>) -> PyResult<Outcome> {
    let held = held.iter().map(|(name, data)| (name.clone(), data.get().0.clone())).collect();
    interruptible(py, |progress| {
        let call::Outcome { product, stats, warnings } = call::call(words, held, progress)?;
        let stats = serde_json::Value::Object(stats).to_string();
        let mut outcome = Outcome { data: None, table: None, stats, warnings };
        match product {
            Some(Product::Data(data)) => outcome.data = Some(Data(*data)),
            Some(Product::Indices(all, width)) => outcome.table = Some(NdArray::rows(Scalar::U32, width, all.host()?)),
            None => {}
        }
        Ok(outcome)
    })
}

/// As JSON.
#[pyfunction]
fn commands() -> String {
    call::commands().to_string()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_class::<Data>()?;
    module.add_function(wrap_pyfunction!(surface, module)?)?;
    module.add_function(wrap_pyfunction!(flow, module)?)?;
    module.add_function(wrap_pyfunction!(splats, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(commands, module)?)
}
