//! The computations, as values. The window and the command line build the same ones.

use super::flow_operations::{self, Tracing};
use super::{Seeding, splat_operations as splat, surface_operations as surface};
use crate::compute::Device;
use crate::compute::kernels::MAX_NEIGHBORS;
use crate::data::{Data, TetFlow, Warnings};
use crate::error::{Result, ensure};
use crate::flow::{CellTable, Method};
use crate::geometry::Smoothing;
use crate::geometry::filters::Filter;
use crate::geometry::lasso::Lasso;
use crate::geometry::placement::Placement;
use crate::poisson::{self, Resolution};
use crate::splats::Rule;
use crate::splats::edit::Pruning;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Filter(Filter),
    Normals {
        k: u32,
        viewpoint: Option<DVec3>,
        flip: bool,
    },
    FlipNormals,
    Smooth(Smoothing),
    /// Moves the first input onto the second.
    Align,
    Merge,
    /// Gives the first input a field: its distance from the second.
    Distance,
    Reconstruct(poisson::Options),
    /// Removes surface whose density is under this share of the usual.
    Trim(f32),
    /// To at most this many triangles.
    Simplify(usize),
    /// Without `lines`, only the ends of the paths are kept.
    Trace {
        tracing: Tracing,
        lines: bool,
    },
    /// With `both`, forward and backward from the same start.
    Ftle {
        tracing: Tracing,
        method: Method,
        both: bool,
    },
    /// A flow's fields on a lattice.
    Sample {
        seeding: Seeding,
        time: f64,
    },
    /// An iso-surface of a lattice's field.
    Contour {
        field: String,
        level: f32,
    },
    Transform(Placement),
    Lasso(Lasso),
    /// Removes floaters from splats.
    Prune(Pruning),
    /// The centres of splats, as a cloud.
    Centres,
    /// One level of detail of splats.
    Cut(Rule),
}

/// Data, and what is already known about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub data: &'a Data,
    pub cells: Option<&'a CellTable>,
}

/// What an operation works with.
pub struct Job<'a> {
    pub device: &'a Device,
    pub inputs: &'a [Input<'a>],
    pub warnings: &'a mut Warnings,
    /// Is shown unfinished results, by operations that have any.
    pub watch: Option<&'a dyn Fn(Data) -> Result<()>>,
}

pub struct Outcome {
    pub data: Data,
    /// Counts and measures, under the names that the command line reports.
    pub facts: Value,
}

impl Operation {
    /// The kind of data that it gives.
    pub fn result_kind(&self, inputs: &[&Data]) -> &'static str {
        match self {
            Self::Reconstruct(_) | Self::Contour { .. } => "mesh",
            Self::Centres => "points",
            Self::Merge if inputs.iter().any(|input| input.triangles().is_none()) => "points",
            Self::Trace { lines: true, .. } => "lines",
            _ if self.seeding().is_some_and(Seeding::is_lattice) => "grid",
            Self::Trace { .. } | Self::Ftle { .. } => "particles",
            _ => inputs[0].kind(),
        }
    }

    pub fn seeding(&self) -> Option<&Seeding> {
        match self {
            Self::Trace { tracing: Tracing { seeding, .. }, .. }
            | Self::Ftle { tracing: Tracing { seeding, .. }, .. }
            | Self::Sample { seeding, .. } => Some(seeding),
            _ => None,
        }
    }

    pub fn seeding_mut(&mut self) -> Option<&mut Seeding> {
        match self {
            Self::Trace { tracing: Tracing { seeding, .. }, .. }
            | Self::Ftle { tracing: Tracing { seeding, .. }, .. }
            | Self::Sample { seeding, .. } => Some(seeding),
            _ => None,
        }
    }

    /// Makes it start as near to `now` as the frames allow.
    pub fn move_to(&mut self, now: f64, flow: &TetFlow) {
        match self {
            Self::Trace { tracing, .. } => tracing.timing = tracing.timing.fitted(now, flow, false),
            Self::Ftle { tracing, both, .. } => tracing.timing = tracing.timing.fitted(now, flow, *both),
            Self::Sample { time, .. } if flow.frames.len() > 1 => *time = now,
            _ => {}
        }
    }

    /// A much quicker operation with a similar result, if there is one.
    pub fn preview(&self) -> Option<Self> {
        let mut rough = self.clone();
        match &mut rough {
            Self::Reconstruct(poisson::Options { resolution: Resolution::Depth(..8), .. }) => return None,
            Self::Reconstruct(options) => options.resolution = Resolution::Depth(6),
            Self::Ftle { tracing: Tracing { seeding, .. }, .. }
            | Self::Trace { tracing: Tracing { seeding, .. }, lines: false }
            | Self::Sample { seeding, .. } => *seeding = seeding.coarser()?,
            _ => return None,
        }
        Some(rough)
    }

    /// Refuses the values that the window and the command line cannot give, but a file could.
    pub fn check(&self, inputs: usize) -> Result<()> {
        let needed = if matches!(self, Self::Align | Self::Distance) { 2 } else { 1 };
        ensure!(
            inputs == needed || (inputs > 0 && *self == Self::Merge),
            "this operation takes {needed} inputs, not {inputs}"
        );
        let (neighbors, above_zero) =
            (|k: u32| (1..=MAX_NEIGHBORS).contains(&k), |value: Option<f64>| value.is_none_or(|value| value > 0.0));
        let sound = match self {
            Self::Filter(filter) => above_zero(filter.voxel),
            &Self::Normals { k, .. } => neighbors(k),
            Self::Smooth(options) => options.k.is_none_or(neighbors) && above_zero(options.gabriel.map(f64::from)),
            Self::Reconstruct(options) => {
                options.point_weight >= 0.0
                    && match options.resolution {
                        Resolution::Depth(depth) => (poisson::MIN_DEPTH..=poisson::MAX_DEPTH).contains(&depth),
                        Resolution::CellSize(size) => size > 0.0,
                    }
            }
            Self::Trace { tracing: Tracing { timing, grouping, .. }, .. }
            | Self::Ftle { tracing: Tracing { timing, grouping, .. }, .. } => {
                [timing.step, timing.tolerance, timing.period, grouping.block_size].into_iter().all(above_zero)
                    && grouping.margin >= 0.0
            }
            Self::Lasso(Lasso { camera, .. }) | Self::Cut(Rule::Size { camera, .. }) => camera.check().is_ok(),
            _ => true,
        };
        ensure!(sound, "a value of the operation is out of range");
        Ok(())
    }

    pub fn run(&self, job: &mut Job) -> Result<Outcome> {
        self.check(job.inputs.len())?;
        let on_splats = matches!(job.inputs[0].data, Data::Splats(_));
        match self {
            Self::Transform(placement) if on_splats => splat::transform(job, placement),
            Self::Transform(placement) => surface::transform(job, placement),
            Self::Lasso(lasso) if on_splats => splat::lasso(job, lasso),
            Self::Lasso(lasso) => surface::lasso(job, lasso),
            Self::Prune(pruning) => splat::prune(job, pruning),
            Self::Centres => splat::centres(job),
            &Self::Cut(rule) => splat::cut(job, rule),
            Self::Filter(filter) => surface::filter(job, filter),
            &Self::Normals { k, viewpoint, flip } => surface::normals(job, k, viewpoint, flip),
            Self::FlipNormals => surface::flip_normals(job),
            Self::Smooth(options) => surface::smooth(job, options),
            Self::Align => surface::align(job),
            Self::Merge => surface::merge(job),
            Self::Distance => surface::distance(job),
            Self::Reconstruct(options) => surface::reconstruct(job, options),
            &Self::Trim(share) => surface::trim(job, share),
            &Self::Simplify(triangles) => surface::simplify(job, triangles),
            Self::Trace { tracing, lines } => flow_operations::trace(job, tracing, *lines),
            Self::Ftle { tracing, method, both } => flow_operations::ftle(job, tracing, *method, *both),
            Self::Sample { seeding, time } => flow_operations::sample(job, seeding, *time),
            Self::Contour { field, level } => flow_operations::contour(job, field, *level),
        }
    }
}
