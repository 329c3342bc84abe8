//! VTK's files. `xml` and `legacy` give pieces, `snapshot` makes one file's pieces into data, and `series` joins files.
mod arrays;
mod legacy;
mod named;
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

pub use series::{Member, read_collection, read_folder, read_list, read_members, read_single};
pub use write::{has_stamp, write_collection, write_flow, write_grid, write_lines};
