//! The kinds of data. Each keeps an `f64` origin and smaller offsets from it, and is cheap to clone.

mod bounds;
mod camera;
mod concat;
mod field;
mod flow;
mod frames;
mod kind;
mod lattice;
mod lines;
mod mesh;
mod motion;
mod names;
mod particles;
mod patch;
mod points;
mod provenance;
mod scalar;
mod select;
mod splats;
#[cfg(test)]
mod tests;
mod texture;
mod tree;
mod weld;

pub use bounds::{Bounds, HalfSpace};
pub use camera::{Camera, NamedCamera};
pub use concat::concat;
pub use field::{Association, Field, Numbers};
pub use flow::{JobSettings, PlanarMesh, QuadraticCells, TetFlow, VELOCITY_FIELDS, tet_volume};
pub use frames::{Frame, FrameSource, Frames, Scan, Scanned, SolverFields};
pub use kind::Kind;
pub use lattice::{Grid, Lattice};
pub use lines::Lines;
pub use mesh::Mesh;
pub use motion::Motion;
pub use names::UniqueNames;
pub use particles::{Exits, Particles, Seeds};
pub use patch::{Patch, PatchKind, area_vector, smooth_regions};
pub use points::{Coordinates, CrsRecord, Points, bulk_among_strays, pack_color};
pub use provenance::{ExactColors, LasHeader, LasRecord, Provenance};
pub use scalar::Scalar;
pub use select::select_fields;
pub use splats::{SH_C0, Splat, Splats};
pub use texture::{ImageFormat, Texture, TextureImage};
pub use tree::{Branch, NodeFile};
pub use weld::weld;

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
            Self::Points(points) => Some(points),
            Self::Mesh(mesh) => Some(mesh.vertices()),
            Self::Lines(lines) => Some(lines.vertices()),
            _ => None,
        }
    }

    pub fn splats(&self) -> Option<&Splats> {
        if let Self::Splats(splats) = self { Some(splats) } else { None }
    }

    pub fn triangles(&self) -> Option<&Array<glam::UVec3>> {
        if let Self::Mesh(mesh) = self { Some(&mesh.triangles) } else { None }
    }

    pub fn texture(&self) -> Option<&Texture> {
        if let Self::Mesh(mesh) = self { mesh.texture() } else { None }
    }

    /// The same cloud or mesh with as many other points.
    pub fn with_points(&self, points: Points) -> Result<Self> {
        match self {
            Self::Mesh(mesh) => mesh.with_vertices(points).map(Self::Mesh),
            _ => Ok(Self::Points(points)),
        }
    }

    pub fn particles(&self) -> Option<&Particles> {
        match self {
            Self::Grid(grid) => grid.particles(),
            Self::Lines(lines) => lines.particles(),
            Self::Particles(particles) => Some(particles),
            _ => None,
        }
    }

    /// Those on its points or nodes.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Grid(grid) => grid.fields(),
            _ => self.points().map_or(&[], Points::fields),
        }
    }

    /// Those on its triangles or lines.
    pub fn cell_fields(&self) -> &[Field] {
        match self {
            Self::Mesh(mesh) => mesh.face_fields(),
            Self::Lines(lines) => lines.line_fields(),
            _ => &[],
        }
    }

    /// Those on its points, and then those on its cells.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields().iter().chain(self.cell_fields())
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.all_fields().find(|field| field.name == name)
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
            Self::Grid(grid) => grid.lattice().len(),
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
            Self::Grid(grid) => Ok(grid.lattice().extent()),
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
            Self::Lines(lines) => vec![lines.starts()],
            Self::Flow(flow) => vec![&flow.points, &flow.tets, flow.slip_speeds()],
            Self::Splats(splats) => vec![&splats.gaussians, &splats.harmonics],
            Self::Particles(particles) => vec![&particles.ends],
            _ => Vec::new(),
        };

        if let Some(points) = self.points() {
            arrays.push(&points.positions);
            if let Some(normals) = points.normals() {
                arrays.push(normals);
            }
            if let Some(colors) = points.colors() {
                arrays.push(colors);
            }
        }
        for floats in self.all_fields().filter_map(Field::as_floats) {
            arrays.push(floats);
        }
        arrays
    }

    /// The memory that it keeps alive.
    pub fn bytes(&self) -> usize {
        let mut arrays = self.arrays();
        let typed_fields = self.all_fields().filter(|field| field.as_floats().is_none());
        let mut bytes: usize = typed_fields.map(Field::bytes).sum();
        bytes += self.points().map_or(0, Points::exact_bytes) + self.texture().map_or(0, Texture::bytes);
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
            bytes += flow.fields.bytes() + flow.frames.held().iter().map(Frame::bytes).sum::<usize>();
            if let Some(source_cells) = &flow.source_cells {
                arrays.push(source_cells);
            }
            if let Some(planar_mesh) = &flow.planar_mesh {
                arrays.push(&planar_mesh.mesh.vertices.positions);
                arrays.push(&planar_mesh.mesh.triangles);
            }
        }
        bytes + arrays.into_iter().map(AnyArray::bytes).sum::<usize>()
    }
}
