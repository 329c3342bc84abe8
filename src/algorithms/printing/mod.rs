//! Making a mesh fit to use: finding its faults, mending them, and decimating it.

mod decimate;
mod edges;
mod holes;
mod repair;
mod shells;
mod soundness;
#[cfg(test)]
mod tests;

pub use decimate::{Goal, decimate};
pub use edges::welded_triangles;
pub use repair::{Repair, repair};
pub use soundness::{Fault, Soundness, Topology, soundness, topology};

/// Vertices within this fraction of the mesh's diagonal are meant to be one.
pub const WELD_FRACTION: f64 = 1e-6;
