//! Where particles start.

use super::CliArgs;
use glam::{DVec2, DVec3, UVec3};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use tetrascope_core::data::{Bounds, Lattice, MAX_ELEMENTS, Seeds, TetFlow};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seeding {
    /// Without bounds, over the whole mesh.
    Lattice {
        counts: UVec3,
        bounds: Option<Bounds>,
    },
    /// A lattice in any plane, from a corner and the ends of its two edges.
    Slice {
        counts: UVec3,
        corners: [DVec3; 3],
    },
    Points(std::sync::Arc<Vec<DVec3>>),
    Spread {
        shape: Shape,
        count: u32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Ends included.
    Line([DVec3; 2]),
    /// All through its inside.
    Sphere {
        #[serde(rename = "centre")]
        center: DVec3,
        radius: f64,
    },
    /// A disc, as the section of a vessel is.
    Plane {
        #[serde(rename = "centre")]
        center: DVec3,
        normal: DVec3,
        radius: f64,
    },
}

impl Shape {
    /// Seed `index` of `count`. Irrational strides spread them evenly, whatever their number.
    fn point(self, index: u32, count: u32, flat_normal: DVec3) -> DVec3 {
        let n = f64::from(index);
        let fraction = (f64::from(index) + 0.5) / f64::from(count);
        match self {
            Self::Line([from, to]) => from.lerp(to, if count > 1 { n / f64::from(count - 1) } else { 0.5 }),
            Self::Sphere { center, radius } if flat_normal != DVec3::ZERO => {
                Self::Plane { center, normal: flat_normal, radius }.point(index, count, flat_normal)
            }
            Self::Sphere { center, radius } => {
                let z = 2.0 * (0.5 + n * 0.754_877_666_246_693).fract() - 1.0;
                let around = DVec2::from_angle(n * 0.569_840_290_998_053 * TAU);
                let direction = (around * (1.0 - z * z).sqrt()).extend(z);
                center + direction * radius * fraction.cbrt()
            }
            Self::Plane { center, normal, radius } => {
                let (u, v) = normal.normalize().any_orthonormal_pair();
                let at = DVec2::from_angle(n * 0.381_966_011_250_105 * TAU);
                center + (u * at.x + v * at.y) * radius * fraction.sqrt()
            }
        }
    }
}

impl Seeding {
    /// About evenly spaced, with `resolution` seeds along the longest side, and one across a side with no extent.
    pub fn lattice(bounds: Bounds, resolution: u32) -> Self {
        let counts = (bounds.size() / bounds.size().max_element() * f64::from(resolution))
            .round()
            .as_uvec3()
            .max(UVec3::splat(3));
        Self::Lattice { counts: UVec3::select(bounds.low.cmplt(bounds.high), counts, UVec3::ONE), bounds: Some(bounds) }
    }

    /// Round a middle, with two perpendicular edges, and `resolution` seeds along the longer.
    pub fn slice(center: DVec3, edges: [DVec3; 2], resolution: u32) -> Self {
        let lengths = DVec2::from_array(edges.map(DVec3::length));
        let counts =
            (lengths / lengths.max_element() * f64::from(resolution)).round().as_uvec2().max(glam::UVec2::splat(3));
        let corner = center - (edges[0] + edges[1]) / 2.0;
        Self::Slice { counts: counts.extend(1), corners: [corner, corner + edges[0], corner + edges[1]] }
    }

    /// The middle and the edges of a slice with these corners.
    pub fn center_and_edges([corner, first, second]: [DVec3; 3]) -> (DVec3, [DVec3; 2]) {
        (first.midpoint(second), [first - corner, second - corner])
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Lattice { counts, .. } | Self::Slice { counts, .. } => counts.as_dvec3().element_product() as u64,
            Self::Points(points) => points.len() as u64,
            Self::Spread { count, .. } => u64::from(*count),
        }
    }

    /// As options of the command line, which takes single points only from a file.
    pub fn args(&self) -> Option<CliArgs> {
        let args = CliArgs::default();
        Some(match *self {
            Self::Lattice { counts, bounds } => args.with("--grid", counts).with("--box", bounds),
            Self::Slice { counts, corners } => args.with("--grid", counts).with("--slice", corners),
            Self::Spread { shape, count } => match shape {
                Shape::Line(ends) => args.with("--line", ends),
                Shape::Sphere { center, radius } => args.with("--sphere", (center, radius)),
                Shape::Plane { center, normal, radius } => args.with("--plane", (center, normal, radius)),
            }
            .with("--count", count),
            Self::Points(_) => return None,
        })
    }

    pub fn is_lattice(&self) -> bool {
        matches!(self, Self::Lattice { .. } | Self::Slice { .. })
    }

    /// A lattice with a third of the seeds along each axis, if this one is fine enough to be worth a preview.
    pub fn coarser(&self) -> Option<Self> {
        let mut coarser = self.clone();
        let (Self::Lattice { counts, .. } | Self::Slice { counts, .. }) = &mut coarser else { return None };
        let is_fine = counts.max_element() >= 60;
        *counts = counts.map(|count| count.div_ceil(3).max(count.min(2)));
        is_fine.then_some(coarser)
    }

    pub fn seeds(&self, flow: &TetFlow) -> Result<Seeds> {
        let points: Vec<DVec3> = match *self {
            Self::Lattice { counts, bounds } => {
                return Lattice::new(bounds.unwrap_or(flow.bounds), counts).map(Seeds::Lattice);
            }
            Self::Slice { counts, corners } => return Lattice::slice(corners, counts).map(Seeds::Lattice),
            Self::Points(ref points) => {
                ensure!(!points.is_empty(), "there are no seeds");
                points.iter().map(|point| point - flow.origin).collect()
            }
            Self::Spread { shape, count } => {
                ensure!(
                    (1..=MAX_ELEMENTS).contains(&(count as usize)),
                    "the number of seeds must be from 1 to {MAX_ELEMENTS}"
                );
                ensure!(
                    !matches!(shape, Shape::Plane { normal, .. } if normal.try_normalize().is_none()),
                    "the plane's normal has no direction"
                );
                let mut points = tetrascope_core::compute::zeroed_vec(count as usize)?;
                for (point, index) in points.iter_mut().zip(0..) {
                    *point = shape.point(index, count, flow.normal()) - flow.origin;
                }
                points
            }
        };
        Ok(Seeds::Points(points.into()))
    }
}
