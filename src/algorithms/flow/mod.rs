//! Particle paths and finite-time Lyapunov exponents (FTLE) in unsteady flow on tetrahedral meshes.

mod advector;
mod blocks;
mod cells;
mod ftle;
mod lines;
mod prefetch;
mod sample;
mod schedule;
#[cfg(test)]
mod tests;
mod tracer;

pub use advector::{Grouping, Regroup};
pub use cells::{Boundaries, Boundary, CellLocator, Precision};
pub use ftle::{Method, ftle};
pub use lines::path_lines;
pub use prefetch::frames_fit;
pub use sample::{sample, sample_at};
pub use schedule::{Integrator, Schedule, Timing, default_step};
pub use tracer::{TraceStats, Tracer, residence_times};
