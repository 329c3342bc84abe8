//! The one way from a solver's cells and arrays to data, whatever the format.
//!
//! A reader lists the moments of a file, and gives the pieces of each when asked. `snapshot` makes a lattice, a surface or
//! a flow's `layout` of the first, and `series` passes the others through that layout to get the frames.

mod arrays;
mod averaging;
pub mod cell_list;
mod cells;
mod data_array;
mod frames;
mod ghosts;
mod grid;
mod layout;
mod moment;
mod patches;
mod piece;
mod series;
mod slab;
mod snapshot;
mod split;
mod surface;
mod times;
mod velocity;
mod walls;

pub use cell_list::CellList;
pub use data_array::DataArray;
pub use moment::{LastRead, Meshes, Moment, Reading, fingerprint};
pub use piece::{Piece, StatedPatch, structured_counts, vectors, vectors_by_axis};
pub use series::{flow_likeness, read_series};
pub use times::REPEATED_TIMES;
