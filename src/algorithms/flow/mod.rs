//! Particle paths, finite-time Lyapunov exponents (FTLE) and derived quantities in unsteady flow on tetrahedral meshes.

mod advector;
mod batches;
mod blocks;
mod boundary;
mod cells;
mod faces;
mod flow_rate;
mod ftle;
mod lines;
#[cfg(test)]
mod mesh_tests;
mod prefetch;
#[cfg(test)]
mod quantity_tests;
mod sample;
mod schedule;
mod step_error;
mod streaks;
#[cfg(test)]
mod tests;
mod tracer;
#[cfg(test)]
mod validation;
mod wall;

pub use advector::{Grouping, Regroup};
pub use boundary::{Boundary, BoundaryPatch};
pub use cells::{CellLocator, Precision};
pub use faces::Boundaries;
pub use flow_rate::{flow_rates_through_patches, flow_rates_through_slice};
pub use ftle::{Method, ftle, ftle_of_useful_duration};
pub use lines::path_lines;
pub use prefetch::frames_fit;
pub use sample::{Quantity, Sampler};
pub use schedule::{Integrator, Schedule, Timing, default_step};
pub use step_error::{StepError, step_error};
pub use streaks::{streak_particles, streaklines};
pub use tracer::{TraceStats, Tracer, residence_times};
pub use wall::{WallShear, wall_shear};
