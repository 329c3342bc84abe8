//! VTK's files: unstructured grids and their series in, lattices and lines out.

mod arrays;
mod series;
mod unstructured;
mod write;

pub use series::{read_collection, read_folder, read_numbered, read_single};
pub use write::{write_grid, write_lines};
