//! Particle paths and finite-time Lyapunov exponents (FTLE) in unsteady flow on tetrahedral meshes.

mod cells;
mod ftle;
mod lines;
mod schedule;
#[cfg(test)]
mod tests;
mod tracer;

pub use cells::{CellTable, Precision};
pub use ftle::{Method, ftle};
pub use lines::path_lines;
pub use schedule::{Integrator, Timing};
pub use tracer::{Tally, Tracer};
