//! Particle paths and finite-time Lyapunov exponents (FTLE) in unsteady flow on tetrahedral meshes.

mod blocks;
mod cells;
mod feed;
mod ftle;
mod lines;
mod sample;
mod schedule;
mod swarm;
#[cfg(test)]
mod tests;
mod tracer;

pub use cells::{Boundaries, CellTable, Precision};
pub use feed::frames_fit;
pub use ftle::{Method, ftle};
pub use lines::path_lines;
pub use sample::sample;
pub use schedule::{Integrator, Schedule, Timing, default_step};
pub use swarm::{Grouping, Regroup};
pub use tracer::{Tally, Tracer, residence_times};
