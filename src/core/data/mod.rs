//! The kinds of data. Each keeps an `f64` origin and smaller offsets from it, and is cheap to clone.

mod bounds;
mod camera;
mod flow;
mod kind;
mod lattice;
mod merge;
mod names;
mod points;
mod splats;
mod tree;

pub use bounds::{Bounds, HalfSpace};
pub use camera::{Camera, NamedCamera};
pub use flow::{Frame, JobSettings, Particles, PlanarMesh, Seeds, TetFlow, VELOCITY_FIELDS, tet_volume};
pub use kind::Kind;
pub use lattice::{Grid, Lattice};
pub use merge::merge;
pub use names::UniqueNames;
pub use points::{CrsRecord, Field, Lines, Mesh, Points, pack_color, weld};
pub use splats::{SH_C0, Splat, Splats};
pub use tree::{Branch, NodeFile};

use crate::compute::{AnyArray, Array};
use crate::error::Result;

/// The most points, triangles, cells, splats or seeds in one data set. Kernels count up to five things for each in 32 bits.
pub const MAX_ELEMENTS: usize = 800_000_000;

/// Sentences about what was repaired or left out.
pub type Warnings = Vec<String>;

// A scene holds a handful of these, so their size does not matter.
#[allow(clippy::large_enum_variant)]
#[derive(Clone)]
pub enum Data {
    Points(Points),
    Mesh(Mesh),
    Flow(TetFlow),
    Splats(Splats),
    Grid(Grid),
    Lines(Lines),
    Particles(Particles),
}

impl Data {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Points(_) => Kind::Points,
            Self::Mesh(_) => Kind::Mesh,
            Self::Flow(_) => Kind::Flow,
            Self::Splats(_) => Kind::Splats,
            Self::Grid(_) => Kind::Grid,
            Self::Lines(_) => Kind::Lines,
            Self::Particles(_) => Kind::Particles,
        }
    }

    /// The points of a cloud, or the vertices of a mesh or of lines.
    pub fn points(&self) -> Option<&Points> {
        match self {
            Self::Points(points)
            | Self::Mesh(Mesh { vertices: points, .. })
            | Self::Lines(Lines { vertices: points, .. }) => Some(points),
            _ => None,
        }
    }

    pub fn triangles(&self) -> Option<&Array<glam::UVec3>> {
        if let Self::Mesh(mesh) = self { Some(&mesh.triangles) } else { None }
    }

    pub fn particles(&self) -> Option<&Particles> {
        match self {
            Self::Grid(Grid { particles, .. }) | Self::Lines(Lines { particles, .. }) => particles.as_ref(),
            Self::Particles(particles) => Some(particles),
            _ => None,
        }
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Grid(grid) => &grid.fields,
            _ => self.points().map_or(&[], |points| &points.fields),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// A flat flow as the mesh that it was read as; anything else as it is.
    pub fn as_read(&self) -> Self {
        match self {
            Self::Flow(TetFlow { planar_mesh: Some(planar_mesh), .. }) => Self::Mesh(planar_mesh.mesh.clone()),
            other => other.clone(),
        }
    }

    /// Points, vertices, nodes, leaves or seeds.
    pub fn point_count(&self) -> usize {
        match self {
            Self::Flow(flow) => flow.points.len(),
            Self::Splats(splats) => splats.leaves,
            Self::Grid(grid) => grid.lattice.len(),
            Self::Particles(particles) => particles.ends.len(),
            _ => self.points().map_or(0, Points::len),
        }
    }

    /// Reads the host's copy of the data.
    pub fn bounds(&self) -> Result<Bounds> {
        match self {
            Self::Flow(flow) => Ok(flow.bounds),
            Self::Splats(splats) => splats.fold_leaves(Bounds::EMPTY, |bounds, leaf| {
                bounds.join(Bounds::of([splats.origin + leaf.position.as_dvec3()]))
            }),
            Self::Grid(grid) => Ok(grid.lattice.bounds),
            Self::Particles(particles) => {
                Ok(Bounds::of(particles.ends.host()?.iter().map(|end| particles.origin + end.position)))
            }
            _ => self.points().map_or(Ok(Bounds::EMPTY), Points::bounds),
        }
    }

    /// The arrays that a computation reads or a file needs, so that their transfers can be timed apart.
    /// A flow's frames are not among them, since they may not all fit.
    pub fn arrays(&self) -> Vec<&dyn AnyArray> {
        let mut arrays: Vec<&dyn AnyArray> = match self {
            Self::Mesh(mesh) => vec![&mesh.triangles],
            Self::Lines(lines) => vec![&lines.starts],
            Self::Flow(flow) => vec![&flow.points, &flow.tets, &flow.top_speeds],
            Self::Splats(splats) => vec![&splats.gaussians, &splats.harmonics],
            Self::Particles(particles) => vec![&particles.ends],
            _ => Vec::new(),
        };

        if let Some(points) = self.points() {
            arrays.push(&points.positions);
            arrays.extend(points.normals.iter().map(|normals| normals as &dyn AnyArray));
            arrays.extend(points.colors.iter().map(|colors| colors as &dyn AnyArray));
        }
        arrays.extend(self.fields().iter().map(|field| &field.values as &dyn AnyArray));
        arrays
    }

    /// Every array that it keeps alive.
    pub fn all_arrays(&self) -> Vec<&dyn AnyArray> {
        let mut arrays = self.arrays();
        if let Some(particles) = self.particles() {
            if !matches!(self, Self::Particles(_)) {
                arrays.push(&particles.ends);
            }
            if let Some(ftle) = particles.ftle.as_ref().filter(|_| self.field("ftle").is_none()) {
                arrays.push(ftle);
            }
            if let Seeds::Points(seeds) = &particles.seeds {
                arrays.push(seeds);
            }
        }
        if let Self::Splats(Splats { nodes: Some(nodes), .. }) = self {
            arrays.push(nodes);
        }
        if let Self::Flow(flow) = self {
            for frame in &flow.frames {
                arrays.push(&frame.velocities);
                if let Some(remainders) = &frame.remainders {
                    arrays.push(remainders);
                }
            }
            for field in flow.solver_fields() {
                arrays.push(&field.values);
            }
            if let Some(planar_mesh) = &flow.planar_mesh {
                arrays.push(&planar_mesh.mesh.vertices.positions);
                arrays.push(&planar_mesh.mesh.triangles);
            }
        }
        arrays
    }
}
