//! VTK's files: legacy, XML, multiblock and HDF, and the lists of them.

mod arrays;
mod hdf;
mod legacy;
mod lists;
mod multiblock;
#[cfg(test)]
pub mod tests;
mod write;
mod xml;

pub(crate) use arrays::{decode, parse};
pub(crate) use hdf::moments as hdf_moments;
pub use lists::listed_files;
pub(crate) use lists::{collection_moments, series_moments};
pub use write::{Stamp, read_stamp, write_collection, write_flow, write_grid, write_lines, write_surface};

use crate::pieces::{Moment, Piece, Reading};
use std::path::Path;
use tetrascope_core::error::{Result, ensure};

/// How deep files may name files.
const MAX_DEPTH: u32 = 4;

/// The content says which kind of file it is, since the original tracer's jobs call XML files `.vtk`.
fn read_pieces(path: &Path, depth: u32, reading: &Reading) -> Result<Vec<Piece>> {
    ensure!(depth <= MAX_DEPTH, "the files name one another in a circle");
    let bytes = reading.opener.read(path)?;
    if legacy::is_legacy(&bytes) {
        return Ok(vec![legacy::read(&bytes, &reading.opener.progress)?.checked()?]);
    }
    xml::read(&bytes, path, depth, reading)
}

pub(crate) fn moments(path: &Path, _: &Reading) -> Result<Vec<Moment>> {
    let own_path = path.to_owned();
    Ok(vec![Moment::new(path, None, move |reading| read_pieces(&own_path, 0, reading))])
}
