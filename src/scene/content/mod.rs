//! Data with what it takes to show it: a surface to draw, its extent, and the ranges of its fields.

mod fields;
mod flow_surface;
mod section;
mod selected;
mod units;

pub use fields::{FieldSource, ShownField};
pub use flow_surface::Arrows;
pub use selected::Highlight;

use crate::cached::Cached;
use crate::{Dataset, Up};
use flow_surface::FlowSurface;

use std::sync::Arc;

use std::time::Duration;
use tetrascope_algorithms::flow::{Boundary, BoundaryPatch, Precision};
use tetrascope_algorithms::geometry::mesh::vertex_normals;
use tetrascope_algorithms::geometry::{PointTree, median, without_strays};
use tetrascope_algorithms::splats::framing;
use tetrascope_core::compute::{AnyArray, Array, Device};
use tetrascope_core::data::{Bounds, Data, Mesh, Points};
use tetrascope_core::error::Result;

/// Statistics come from this many elements, so that a result need not leave its device.
const SAMPLE_SIZE: usize = 20_000;
pub struct Content {
    pub dataset: Dataset,
    /// A mesh itself, or a flow's boundary, with normals for shading.
    pub surface: Option<Mesh>,
    pub fields: Vec<ShownField>,
    /// The fields of splats by which they can be selected, each with a few thousand values.
    pub splat_samples: Vec<(&'static str, Vec<f64>)>,
    /// The flow that it was computed from.
    pub flow: Option<Arc<Content>>,
    /// What a camera should frame: without strays and faint splats.
    pub focus: Bounds,
    /// The box round all of it; for splats, the focus.
    pub bounds: Bounds,
    pub up: Up,
    /// The usual distance between the points of a cloud or mesh.
    pub spacing: f64,
    /// The unit of its coordinates and the decimals to which they are rounded, where its file says.
    pub length_unit: Option<&'static str>,
    pub decimals: Option<usize>,
    /// What the operation that made it reported.
    pub stats: serde_json::Value,
    /// How long that took, and how long everything did, previews included.
    pub computed_in: Duration,
    pub took: Duration,
    /// Of a flow's boundary.
    pub wall_faces: usize,
    pub open_faces: usize,
    pub patches: Vec<BoundaryPatch>,
    /// Whether most of a flow's boundary moves.
    pub boundary_moves: bool,
    /// Whether it is rough or unfinished, or was computed from something that is.
    pub is_preview: bool,
    /// The canonical paths of all the files that it was read from.
    pub files: Vec<std::path::PathBuf>,
    flow_surface: Option<FlowSurface>,
    /// By the time, and by how a lattice is sliced.
    arrows: Cached<(Option<f64>, bool, usize, f32), Option<Arrows>>,
    /// By the slice's axis and position.
    section: Cached<(usize, f32), Array<u32>>,
    selection: selected::SelectionCache,
}

/// Contents are equal only if they are the same one.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The values with `fraction` of them below and above.
fn inner_range(mut values: Vec<f64>, fraction: f64) -> Option<[f64; 2]> {
    values.retain(|value| value.is_finite());
    values.sort_by(f64::total_cmp);
    let skipped = (values.len() as f64 * fraction) as usize;
    Some([*values.get(skipped)?, values[values.len() - 1 - skipped]])
}

fn focus_of(device: &Device, data: &Data) -> Result<Bounds> {
    if let Data::Splats(splats) = data {
        return framing::focus(device, splats);
    }
    match data.points() {
        Some(points) => Ok(without_strays(points.origin(), &device.sample(points.positions(), SAMPLE_SIZE)?)),
        None => data.bounds(),
    }
}

/// Measured wherever the points are.
fn bounds_of_points(device: &Device, points: &Points) -> Result<Bounds> {
    let Some(positions) = points.positions().resident(device) else { return points.bounds() };
    let [low, high] = device.bounds(positions)?.map(|offset| points.origin() + offset.as_dvec3());
    Ok(Bounds { low, high })
}

fn is_flat(bounds: Bounds) -> bool {
    bounds.size().min_position() == 2 && 2.0 * bounds.size().z < bounds.size().max_element()
}

/// Terrain, surveys and simulations are nearly always stored with z up, and models with y up.
fn likely_up(data: &Data, focus: Bounds) -> Up {
    match data {
        Data::Splats(splats) => Up::along(splats.up),
        _ if let Some(up) = data.points().and_then(Points::up) => Up::along(up),
        Data::Points(_) | Data::Mesh(_) if !is_flat(focus) && data.field("classification").is_none() => Up::Y,
        _ => Up::Z,
    }
}

/// From a sample of the points, taking them to lie on a surface.
fn spacing(device: &Device, points: &Points) -> Result<f64> {
    let some = device.upload(&device.sample(points.positions(), SAMPLE_SIZE)?)?;
    let area = median(PointTree::build(device, &some)?.sample_areas(device)?.to_vec()?);
    Ok((f64::from(area) * some.len() as f64 / points.len() as f64).sqrt().max(1e-30))
}

fn with_shading_normals(device: &Device, mesh: &Mesh) -> Result<Mesh> {
    mesh.with_vertices(mesh.vertices().clone().with_normals(vertex_normals(device, mesh)?)?)
}

impl Content {
    pub fn new(device: &Device, data: Data) -> Result<Self> {
        device.stage("prepare")?;
        let focus = focus_of(device, &data)?;
        let mut content = Self {
            dataset: Dataset::new(data.clone()),
            surface: None,
            fields: Vec::new(),
            splat_samples: Vec::new(),
            flow: None,
            focus,
            bounds: data.points().map_or(Ok(focus), |points| bounds_of_points(device, points))?,
            up: likely_up(&data, focus),
            spacing: 0.0,
            length_unit: data.points().and_then(units::length_unit),
            decimals: None,
            stats: serde_json::Value::Null,
            computed_in: Duration::ZERO,
            took: Duration::ZERO,
            wall_faces: 0,
            open_faces: 0,
            patches: Vec::new(),
            is_preview: false,
            boundary_moves: false,
            files: Vec::new(),
            flow_surface: None,
            arrows: Cached::default(),
            section: Cached::default(),
            selection: Default::default(),
        };
        match &data {
            Data::Points(points) => content.spacing = spacing(device, points)?,
            Data::Mesh(mesh) => {
                content.spacing = spacing(device, mesh.vertices())?;
                content.surface = Some(with_shading_normals(device, mesh)?);
            }
            Data::Flow(flow) => {
                let locator = content.dataset.locator(device, Precision::F32, &Default::default())?;
                let boundary = Boundary::of(device, flow, &locator)?;
                content.surface = Some(with_shading_normals(device, &boundary.mesh)?);
                [content.wall_faces, content.open_faces] = boundary.count_walls_and_openings();
                content.patches = boundary.patches(device, flow, &locator)?;
                let surface = FlowSurface::new(flow, boundary)?;
                content.boundary_moves = surface.moves(flow)?;
                content.flow_surface = Some(surface);
            }
            Data::Splats(splats) => {
                content.splat_samples = fields::splat_fields(&device.sample(&splats.gaussians, SAMPLE_SIZE)?)
            }
            _ => {}
        }
        let drawn = content.surface.as_ref().map(Mesh::vertices).or(data.points());
        content.fields = fields::shown_fields(device, &data, drawn)?;
        // Another stream will read the results.
        device.synchronize()?;
        Ok(content)
    }

    /// For data that has just been read, and so is on the host.
    pub(crate) fn find_decimals(&mut self) -> Result<()> {
        self.decimals = self.data().points().map_or(Ok(None), units::decimals)?;
        Ok(())
    }

    pub fn data(&self) -> &Data {
        self.dataset.data()
    }

    /// About how much memory it keeps.
    pub fn bytes(&self) -> usize {
        let mut bytes = self.dataset.bytes();
        if let Some(surface) = &self.surface {
            bytes += surface.vertices().normals().map_or(0, AnyArray::bytes);
            // A mesh is its own surface.
            if self.data().triangles().is_none() {
                bytes += surface.vertices().positions().bytes() + surface.triangles().bytes();
            }
        }
        bytes
    }

    /// Its name or its code, where the file has one.
    pub fn coordinate_system(&self) -> Option<String> {
        units::coordinate_system(self.data().points()?)
    }

    /// How many it has of what it is made of, and what those are called.
    pub fn element_count(&self) -> (usize, &'static str) {
        match self.data() {
            Data::Mesh(mesh) => (mesh.triangles().len(), "Triangles"),
            Data::Flow(flow) => (flow.tets.len(), "Tetrahedra"),
            Data::Splats(splats) => (splats.leaves, "Splats"),
            data => (data.point_count(), "Points"),
        }
    }

    /// Of a lattice that is one plane.
    pub fn plane_normal(&self) -> Option<glam::DVec3> {
        let Data::Grid(grid) = self.data() else { return None };
        let counts = grid.lattice().counts;
        (counts.min_element() == 1).then(|| grid.lattice().axes.col(counts.min_position()))
    }

    /// Whether it has colours or a texture of its own.
    pub fn has_colors(&self) -> bool {
        self.data().texture().is_some() || self.data().points().is_some_and(|points| points.colors().is_some())
    }

    pub fn is_cloud_or_mesh(&self) -> bool {
        matches!(self.data(), Data::Points(_) | Data::Mesh(_))
    }

    /// The longest side of the focus, for the ranges of sliders.
    pub fn extent(&self) -> f64 {
        self.focus.size().max_element().max(1e-9)
    }

    /// Whether it is a stretch of land in map coordinates.
    pub fn is_survey(&self) -> bool {
        self.focus.center().truncate().abs().max_element() > 1e4 && is_flat(self.focus)
    }

    /// Of a flow's frames, of the members of a series, or of the particles on path lines.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        match self.data() {
            Data::Flow(flow) => flow.time_span(),
            Data::Grid(grid) => grid.time_span(),
            Data::Lines(lines) => {
                let run = lines.particles()?;
                Some([run.start + run.duration.min(0.0), run.start + run.duration.max(0.0)])
            }
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Option<&ShownField> {
        self.fields.iter().find(|shown| shown.name == name)
    }

    /// Those that the data itself holds.
    pub fn stored_fields(&self) -> impl Iterator<Item = &ShownField> {
        self.fields.iter().filter(|shown| shown.stored().is_some())
    }

    pub fn range_of(&self, name: &str) -> Option<[f64; 2]> {
        self.field(name).map(|shown| shown.range)
    }
}
