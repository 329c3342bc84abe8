//! VTK's files. `xml` and `legacy` give pieces, `snapshot` makes one file's pieces into data, and `series` joins files.
mod arrays;
mod data_array;
mod folder;
mod legacy;
mod piece;
mod series;
mod slab;
mod snapshot;
mod split;
#[cfg(test)]
pub mod tests;
mod velocity;
mod write;
mod xml;

pub use folder::frames_in;
pub use series::{Member, listed_files, read_collection, read_list, read_members, read_single};
pub use write::{Stamp, read_stamp, write_collection, write_flow, write_grid, write_lines};
