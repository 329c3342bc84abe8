//! Data with what it takes to show it: a surface to draw, its extent, and the ranges of its fields.

use super::{Dataset, Up};
use glam::{DVec3, Vec3};
use std::collections::HashMap;
use std::time::Duration;
use tetrascope_algorithms::flow::Precision;
use tetrascope_algorithms::geometry::mesh::vertex_normals;
use tetrascope_algorithms::geometry::{PointTree, median};
use tetrascope_core::compute::{AnyArray, Device};
use tetrascope_core::data::{Association, Bounds, Data, Field, Grid, Mesh, Points, TetFlow, UniqueNames};
use tetrascope_core::error::Result;

/// Statistics come from this many elements, so that a result need not leave its device.
const SAMPLE_SIZE: usize = 20_000;
/// A field's range leaves out this fraction of its values at either end.
const OUTERMOST: f32 = 0.005;

/// A field that can colour the content.
pub struct ShownField {
    /// Under a name that no other has. That of whole lines is on their vertices here.
    pub field: Field,
    pub on: Association,
    /// Of all but its outermost values.
    pub range: [f32; 2],
    /// A few thousand of its values.
    pub sample: Vec<f32>,
}

impl ShownField {
    pub fn name(&self) -> &str {
        &self.field.name
    }
}

pub struct Content {
    pub dataset: Dataset,
    /// A mesh itself, or a flow's boundary, with normals for shading.
    pub surface: Option<Mesh>,
    pub fields: Vec<ShownField>,
    /// For each of a flow's `sampled_names`, its range over all times.
    pub flow_ranges: Vec<[f32; 2]>,
    /// What a camera should frame: without strays and faint splats.
    pub focus: Bounds,
    /// The sides of the box round all of it; for splats, round the focus.
    pub size: DVec3,
    pub up: Up,
    /// The usual distance between the points of a cloud or mesh.
    pub spacing: f64,
    /// How it was made, in a few words.
    pub note: String,
    /// How long that took.
    pub took: Duration,
    /// Of a flow's boundary faces, how many are not walls.
    pub openings: usize,
    /// Whether it is rough or unfinished, or was computed from something that is.
    pub is_preview: bool,
    /// The canonical paths of all the files that it was read from.
    pub files: Vec<std::path::PathBuf>,
}

/// Contents are equal only if they are the same one.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The values with `fraction` of them below and above.
fn inner_range(mut values: Vec<f32>, fraction: f32) -> Option<[f32; 2]> {
    values.retain(|value| value.is_finite());
    values.sort_by(f32::total_cmp);
    let skipped = (values.len() as f32 * fraction) as usize;
    Some([*values.get(skipped)?, values[values.len() - 1 - skipped]])
}

fn usual_range(values: Vec<f32>) -> [f32; 2] {
    inner_range(values, OUTERMOST).unwrap_or([0.0, 1.0])
}

/// The box of the points that lie near the bulk of them.
fn without_strays(origin: DVec3, points: &[Vec3]) -> Bounds {
    let mut low = Vec3::ZERO;
    let mut high = Vec3::ZERO;
    for axis in 0..3 {
        [low[axis], high[axis]] =
            inner_range(points.iter().map(|point| point[axis]).collect(), 0.03).unwrap_or_default();
    }
    let margin = (high - low).max_element() / 3.0;
    let near = points.iter().filter(|point| point.cmpge(low - margin).all() && point.cmple(high + margin).all());
    Bounds::of(near.map(|point| origin + point.as_dvec3()))
}

fn focus_of(device: &Device, data: &Data) -> Result<Bounds> {
    if let Data::Splats(splats) = data {
        let mut some = device.sample(&splats.gaussians, SAMPLE_SIZE)?;
        let strongest = some.iter().map(|splat| splat.opacity.min(1.0)).fold(0.0, f32::max);
        some.retain(|splat| splat.opacity >= 0.2 * strongest);
        return Ok(without_strays(splats.origin, &some.iter().map(|splat| splat.position).collect::<Vec<_>>()));
    }
    match data.points() {
        Some(points) => Ok(without_strays(points.origin(), &device.sample(points.positions(), SAMPLE_SIZE)?)),
        None => data.bounds(),
    }
}

/// Measured wherever the points are.
fn size_of_points(device: &Device, points: &Points) -> Result<DVec3> {
    let Some(positions) = points.positions().resident(device) else { return Ok(points.bounds()?.size()) };
    let [low, high] = device.bounds(positions)?;
    Ok((high - low).as_dvec3())
}

fn is_flat(bounds: Bounds) -> bool {
    bounds.size().min_position() == 2 && 2.0 * bounds.size().z < bounds.size().max_element()
}

/// Captures are nearly always stored upside down; terrain, surveys and simulations with z up; models with y up.
fn likely_up(data: &Data, focus: Bounds) -> Up {
    match data {
        Data::Splats(splats) if splats.y_is_up => Up::Y,
        Data::Splats(_) => Up::NegY,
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

/// Over all times, so that colours mean the same while the clock runs.
fn flow_ranges(device: &Device, flow: &TetFlow) -> Result<Vec<[f32; 2]>> {
    let mut ranges = Vec::new();
    if !flow.frames.is_empty() {
        let top = flow.top_speed();
        ranges.extend([[0.0, top], [-top, top], [-top, top], [-top, top]]);
    }
    for name in flow.solver_field_names() {
        let mut values = Vec::new();
        for (_, sample) in flow.frames.samples().filter(|(own, _)| own == name) {
            values.extend(sample);
        }
        for field in flow.fields.on_points.iter().filter(|field| field.name == name) {
            values.extend(field.sample(device, SAMPLE_SIZE)?);
        }
        ranges.push(usual_range(values));
    }
    Ok(ranges)
}

/// Gives a field the same range in every member of a series, for the same reason.
fn join_ranges_over_time(fields: &mut [ShownField]) {
    let stem = |shown: &ShownField| Grid::split_time(shown.name()).map(|(name, _)| name.to_owned());
    let mut joined: HashMap<String, [f32; 2]> = HashMap::new();
    for shown in fields.iter() {
        if let Some(name) = stem(shown) {
            let [low, high] = joined.entry(name).or_insert(shown.range);
            *low = low.min(shown.range[0]);
            *high = high.max(shown.range[1]);
        }
    }
    for shown in fields {
        if let Some(name) = stem(shown) {
            shown.range = joined[&name];
        }
    }
}

fn shown_fields(device: &Device, data: &Data) -> Result<Vec<ShownField>> {
    let mut all: Vec<_> = data.fields().iter().map(|field| (field.clone(), Association::Point)).collect();
    for field in data.cell_fields() {
        match data {
            Data::Lines(lines) => all.push((lines.spread_to_vertices(field)?, Association::Point)),
            _ => all.push((field.clone(), Association::Cell)),
        }
    }
    let mut names = UniqueNames::default();
    let mut shown = Vec::new();
    for (field, on) in all {
        let sample = field.sample(device, SAMPLE_SIZE)?;
        let range = usual_range(sample.clone());
        shown.push(ShownField { field: field.renamed(names.claim(&field.name)), on, range, sample });
    }
    if matches!(data, Data::Grid(_)) {
        join_ranges_over_time(&mut shown);
    }
    Ok(shown)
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
            fields: shown_fields(device, &data)?,
            flow_ranges: Vec::new(),
            focus,
            size: data.points().map_or(Ok(focus.size()), |points| size_of_points(device, points))?,
            up: likely_up(&data, focus),
            spacing: 0.0,
            note: String::new(),
            took: Duration::ZERO,
            openings: 0,
            is_preview: false,
            files: Vec::new(),
        };
        match &data {
            Data::Points(points) => content.spacing = spacing(device, points)?,
            Data::Mesh(mesh) => {
                content.spacing = spacing(device, mesh.vertices())?;
                content.surface = Some(with_shading_normals(device, mesh)?);
            }
            Data::Flow(flow) => {
                let locator = content.dataset.locator(device, Precision::F32, &Default::default())?;
                content.surface = Some(with_shading_normals(device, &locator.boundary(device, flow)?)?);
                content.openings = locator.count_openings(device)?;
                content.flow_ranges = flow_ranges(device, flow)?;
            }
            _ => {}
        }
        // Another stream will read the results.
        device.synchronize()?;
        Ok(content)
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
        self.fields.iter().find(|shown| shown.name() == name)
    }

    pub fn range_of(&self, name: &str) -> Option<[f32; 2]> {
        self.field(name).map(|shown| shown.range)
    }
}
