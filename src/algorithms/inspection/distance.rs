//! The distance from points to a mesh or a cloud, and its statistics.
//!
//! Queries are sorted by place, so that threads which run together walk the same branches of the tree.

use crate::geometry::transform::moved;
use crate::geometry::{PointTree, TriangleTree, spatial_order};
use crate::printing::WELD_FRACTION;
use glam::{DAffine3, Vec3};
use tetrascope_core::compute::kernels::{DISTANCE_RUN, DISTANCE_SUMS};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Data, Mesh, Points};
use tetrascope_core::error::{Result, bail, ensure};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Triangles(&'a Mesh),
    Points(&'a Points),
}

impl<'a> Target<'a> {
    pub fn of(data: &'a Data) -> Result<Self> {
        match data {
            Data::Mesh(mesh) => Ok(Self::Triangles(mesh)),
            Data::Points(points) => Ok(Self::Points(points)),
            other => bail!("this needs a cloud or a mesh, and not data of the kind {}", other.kind()),
        }
    }
    pub fn points(self) -> &'a Points {
        match self {
            Self::Triangles(mesh) => mesh.vertices(),
            Self::Points(points) => points,
        }
    }
}

fn to_points(
    device: &Device,
    queries: &Buffer<Vec3>,
    cloud: &Points,
    is_signed: bool,
    max_distance: f32,
) -> Result<Buffer<f32>> {
    let normals = cloud.normals().filter(|_| is_signed).map(|normals| normals.on(device)).transpose()?;
    ensure!(
        normals.is_some() || !is_signed,
        "a signed distance needs a target with triangles or normals; estimate those first"
    );
    let targets = cloud.positions().on(device)?;
    let (matches, distances) = PointTree::build(device, &targets)?.nearest_to(device, queries, max_distance)?;
    launch!(device, queries.count(), sign_by_normals { queries, matches, targets, normals, distances })?;
    Ok(distances)
}

fn to_triangles(
    device: &Device,
    queries: &Buffer<Vec3>,
    mesh: &Mesh,
    is_signed: bool,
    max_distance: f32,
) -> Result<Buffer<f32>> {
    device.stage("hierarchy")?;
    let tree = TriangleTree::of_mesh(device, mesh)?;
    device.stage("distances")?;
    let weld_distance = WELD_FRACTION as f32 * tree.diagonal()?;
    let distances = device.buffer(queries.len())?;
    let is_signed = u32::from(is_signed);
    launch!(
        device,
        queries.count(),
        triangle_distances { tree: tree.view(), queries, max_distance, is_signed, weld_distance, distances }
    )?;
    Ok(distances)
}

/// Signed ones are negative behind the surface. Those beyond `max_distance` are NaN.
pub fn distances(
    device: &Device,
    points: &Points,
    target: Target,
    is_signed: bool,
    max_distance: f32,
) -> Result<Buffer<f32>> {
    device.stage("distances")?;
    let positions = points.positions().on(device)?;
    let order = spatial_order(device, &positions)?;
    let shift = DAffine3::from_translation(points.origin() - target.points().origin());
    let queries = moved(device, &device.gather(&positions, &order)?, shift)?;
    let distances = match target {
        Target::Triangles(mesh) => to_triangles(device, &queries, mesh, is_signed, max_distance)?,
        Target::Points(cloud) => to_points(device, &queries, cloud, is_signed, max_distance)?,
    };
    device.gather(&distances, &device.invert(&order, order.count())?)
}

/// Over the distances that are not NaN; NaN if there are none.
#[derive(Debug, serde::Serialize)]
pub struct Statistics {
    pub measured: usize,
    pub mean: f64,
    pub rms: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// Of the magnitudes.
    pub p95: f64,
    /// The share of all the points that are within the tolerance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<f64>,
}

/// The distances at these fractions of the way through the first `measured` in order.
fn quantiles<const N: usize>(
    device: &Device,
    distances: &Buffer<f32>,
    measured: usize,
    of_magnitudes: bool,
    fractions: [f64; N],
) -> Result<[f64; N]> {
    let mut values = [f64::NAN; N];
    let Some(last) = measured.checked_sub(1) else { return Ok(values) };
    let keys = device.buffer(distances.len())?;
    launch!(device, keys.count(), distance_keys { distances, of_magnitudes: u32::from(of_magnitudes), keys })?;
    let [_, order] = device.sort_owned(keys, None, 0..32)?;
    let places = fractions.map(|fraction| fraction * last as f64);
    let around = places.map(|place| [place.floor() as u32, place.ceil() as u32]);
    let found = device.gather(distances, &device.gather(&order, &device.upload(around.as_flattened())?)?)?.to_vec()?;
    for (index, value) in values.iter_mut().enumerate() {
        let [below, above] = [0, 1].map(|side| f64::from(found[2 * index + side]));
        let [below, above] = if of_magnitudes { [below.abs(), above.abs()] } else { [below, above] };
        *value = below + places[index].fract() * (above - below);
    }
    Ok(values)
}

pub fn statistics(device: &Device, distances: &Buffer<f32>, tolerance: Option<f64>) -> Result<Statistics> {
    device.stage("statistics")?;
    let count = distances.count();
    let runs = count.div_ceil(DISTANCE_RUN);
    let rows = device.buffer(runs * DISTANCE_SUMS)?;
    launch!(device, runs, distance_sums { distances, count, tolerance: tolerance.unwrap_or(0.0) as f32, rows })?;
    let [measured, sum, squares, within] = device.sum(&rows)?;
    let [min, median, max] = quantiles(device, distances, measured as usize, false, [0.0, 0.5, 1.0])?;
    let [p95] = quantiles(device, distances, measured as usize, true, [0.95])?;
    Ok(Statistics {
        measured: measured as usize,
        mean: sum / measured,
        rms: (squares / measured).sqrt(),
        median,
        min,
        max,
        p95,
        within: tolerance.map(|_| within / f64::from(count)),
    })
}
