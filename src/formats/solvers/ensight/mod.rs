//! EnSight Gold, as text or C binary: a case file, a geometry of parts, and a file for each variable and time.

mod case;
mod geometry;
mod stream;

use crate::files;
use crate::pieces::{DataArray, LastRead, Moment, Piece, Reading};
use case::{Case, Variable};
use geometry::{Geometry, Part};
use std::path::Path;
use std::sync::Arc;
use stream::Stream;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{InFile, Result, ensure, failure};

/// One section's rows. The file has all of one component, then all of the next; rows without a value become NaN.
fn read_section(stream: &mut Stream, words: &[String], width: usize, rows: &mut [f64]) -> Result<()> {
    let has = |word: &str| words.iter().any(|own| own == word);
    let undefined = if has("undef") { stream.floats(1)?[0] } else { f64::NAN };
    let mut given: Vec<u32> = (0..(rows.len() / width) as u32).collect();
    if has("partial") {
        let count = stream.count()?;
        given = stream.indices(count)?;
        ensure!(given.iter().all(|&row| (row as usize) < rows.len() / width), "an index is out of range");
    }
    for component in 0..width {
        for (&row, value) in given.iter().zip(stream.floats(given.len())?) {
            rows[row as usize * width + component] = if value == undefined { f64::NAN } else { value };
        }
    }
    Ok(())
}

/// Gives it to those of the parts that its file has.
fn add_variable(stream: &mut Stream, variable: &Variable, parts: &mut [Part]) -> Result<()> {
    let Variable { ref name, width, on_cells, .. } = *variable;
    stream.line()?;
    let mut current = None;
    while !stream.is_at_end() {
        let words = stream.keywords()?;
        if words[0] == "part" {
            let number = stream.part_number()?;
            let index = parts.iter().position(|part| part.number == number);
            let piece =
                &mut parts[*current.insert(index.ok_or_else(|| failure!("the geometry has no part {number}"))?)].piece;
            let values = vec![f64::NAN; width * if on_cells { piece.cell_count() } else { piece.points.len() }];
            piece.arrays.push(DataArray { name: name.clone(), width, values, scalar: Scalar::F32, on_cells });
            continue;
        }
        let unexpected = || failure!("expected a part or its values, but found `{}`", words[0].escape_debug());
        let Part { piece, sections, .. } = &mut parts[current.ok_or_else(unexpected)?];
        let values = &mut piece.arrays.last_mut().ok_or_else(unexpected)?.values;
        let rows = match sections.iter().find(|(kind, _)| *kind == words[0]) {
            Some((_, rows)) if on_cells => &mut values[rows.start * width..rows.end * width],
            _ if ["coordinates", "block"].contains(&words[0].as_str()) => &mut values[..],
            _ => return Err(unexpected()),
        };
        read_section(stream, &words, width, rows)?;
    }
    Ok(())
}

struct Reader {
    case: Case,
    geometry: LastRead<Geometry>,
    /// Where only the points change.
    cells: LastRead<Geometry>,
}

impl Reader {
    fn pieces(&self, time: f64, reading: &Reading) -> Result<Vec<Piece>> {
        let case = &self.case;
        let read = |last: &LastRead<Geometry>, path: &Path| {
            last.get(path, || reading.opener.read(path).and_then(|bytes| geometry::read(&bytes))).in_file(path)
        };
        let geometry = read(&self.geometry, &case.file_at(&case.geometry, time))?;
        let mut parts = geometry.parts.clone();
        if let Some(step) = case.cells_step {
            let with_cells = read(&self.cells, &case.file_of_step(&case.geometry, step))?;
            for (part, other) in parts.iter_mut().zip(&with_cells.parts) {
                *part =
                    Part { piece: Piece { points: part.piece.points.clone(), ..other.piece.clone() }, ..other.clone() };
            }
        }
        for variable in &case.variables {
            let path = case.file_at(&variable.files, time);
            let bytes = reading.opener.read(&path).in_file(&path)?;
            add_variable(&mut Stream::new(&bytes, geometry.is_binary), variable, &mut parts).in_file(&path)?;
        }
        Ok(parts.into_iter().map(|part| part.piece).collect())
    }
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let case = Case::parse(&files::decode(&reading.opener.read(path)?), path)?;
    let times = case.times().unwrap_or(&[0.0]).to_vec();
    let reader = Arc::new(Reader { case, geometry: LastRead::new(), cells: LastRead::new() });
    let moment = |time: f64| {
        let reader = reader.clone();
        Moment::new(path, Some(time), move |reading| reader.pieces(time, reading))
    };
    Ok(times.into_iter().map(moment).collect())
}
