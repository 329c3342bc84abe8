//! VTK's files. `xml` and `legacy` give pieces, `snapshot` makes one moment's pieces into data, and `series` joins moments.

mod arrays;
mod data_array;
mod flow;
mod folder;
mod ghosts;
mod grid;
mod legacy;
mod lists;
mod piece;
mod series;
mod slab;
mod snapshot;
mod split;
mod surface;
#[cfg(test)]
pub mod tests;
mod velocity;
mod write;
mod xml;

pub use folder::frames_in;
pub use lists::{listed_files, read_collection, read_list};
pub use series::{Member, read_members, read_single};
pub use write::{Stamp, read_stamp, write_collection, write_flow, write_grid, write_lines};
