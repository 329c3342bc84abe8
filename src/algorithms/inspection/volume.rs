//! Cut and fill: the volumes between a surface and a level base or an earlier surface, along z.
//!
//! Each triangle stands for the prism under it, which counts against the rest where it faces down. So overhangs and
//! closed solids come out right. See `kernels/geometry/volume.cu`.

use crate::geometry::TriangleTree;
use crate::geometry::mesh::with_faces;
use crate::geometry::transform::moved;
use crate::printing::topology;
use glam::{DAffine3, DVec3, UVec3};
use rayon::prelude::*;
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Field, Mesh, Points};
use tetrascope_core::error::{Error, Result, ensure};

/// The field of the surface's faces that says how far each lies over the other, on average.
pub const HEIGHT_CHANGE: &str = "height_change";

pub struct Volumes {
    pub above: f64,
    pub below: f64,
    /// In plan.
    pub area: f64,
    /// What was measured.
    pub surface: Mesh,
}

struct Site {
    place: Point2<f64>,
    index: u32,
}

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.place
    }
}

/// The Delaunay triangulation of a cloud seen from above, by the `spade` crate. Of points above one another, one is used.
pub fn triangulate_in_plan(cloud: &Points) -> Result<Mesh> {
    let site = |(index, offset): (u32, &glam::Vec3)| Site {
        place: spade::mitigate_underflow(Point2::new(offset.x.into(), offset.y.into())),
        index,
    };
    let sites = (0..).zip(cloud.positions().host()?).map(site).collect();
    let triangulation = DelaunayTriangulation::<Site>::bulk_load(sites).map_err(Error::from_display)?;
    let faces = triangulation.inner_faces().map(|face| face.vertices().map(|vertex| vertex.data().index));
    let triangles: Vec<UVec3> = faces.map(UVec3::from_array).collect();
    ensure!(!triangles.is_empty(), "seen from above, the points cover no area");
    Mesh::new(cloud.clone(), triangles)
}

/// `rows` are those of the kernels. Unless the faces agree on their sides, each counts as facing up.
fn sum_up(surface: &Mesh, rows: &Buffer<DVec3>, are_consistent: bool, is_closed: bool) -> Result<Volumes> {
    let rows = rows.to_vec()?;
    let of_faces: Vec<f32> = rows.par_iter().map(|row| ((row.x - row.y) / row.z) as f32).collect();
    let mut sums = DVec3::ZERO;
    let mut covered = 0.0;
    for &row in &rows {
        sums += if are_consistent { row } else { row * row.z.signum() };
        covered += row.z.abs();
    }
    // Below the base, a solid's lower faces are the further from it, and it is those that face down.
    Ok(Volumes {
        above: sums.x.abs(),
        below: sums.y.abs(),
        area: if is_closed { covered / 2.0 } else { sums.z.abs() },
        surface: surface.clone().with_face_field(Field::new(HEIGHT_CHANGE, of_faces))?,
    })
}

/// A closed mesh is divided at the base. `is_plan` says that the surface is known to have one height everywhere.
pub fn over_base(device: &Device, surface: &Mesh, is_plan: bool, base: f64) -> Result<Volumes> {
    device.stage("volume")?;
    let found = (!is_plan).then(|| topology(surface)).transpose()?;
    let positions = surface.vertices().positions().on(device)?;
    let triangles = surface.triangles().on(device)?;
    let rows = device.buffer(triangles.len())?;
    launch!(
        device,
        rows.count(),
        volume_over_base { positions, triangles, base: base - surface.vertices().origin().z, rows }
    )?;
    let are_consistent = found.as_ref().is_none_or(|found| found.misturned_edges == 0);
    sum_up(surface, &rows, are_consistent, found.is_some_and(|found| found.watertight))
}

/// Of a solid, the faces that look up; any other mesh as it is.
pub fn top_of(device: &Device, mesh: &Mesh) -> Result<Mesh> {
    let found = topology(mesh)?;
    if !found.watertight {
        return Ok(mesh.clone());
    }
    let positions = mesh.vertices().positions().host()?;
    let looks_up = |triangle: &UVec3| {
        let [a, b, c] = triangle.to_array().map(|corner| positions[corner as usize]);
        u8::from(f64::from((b - a).cross(c - a).z) * found.volume > 0.0)
    };
    let flags: Vec<u8> = mesh.triangles().host()?.par_iter().map(looks_up).collect();
    with_faces(device, mesh, &device.compact(&device.upload(&flags)?)?)
}

/// Compares heights where both reach.
pub fn over_surface(device: &Device, surface: &Mesh, earlier: &Mesh) -> Result<Volumes> {
    device.stage("volume")?;
    let earlier_positions = earlier.vertices().positions().on(device)?;
    let earlier_triangles = earlier.triangles().on(device)?;
    let flat = moved(device, &earlier_positions, DAffine3::from_scale(DVec3::new(1.0, 1.0, 0.0)))?;
    let plan = TriangleTree::build(device, &flat, &earlier_triangles)?;
    let positions = surface.vertices().positions().on(device)?;
    let triangles = surface.triangles().on(device)?;
    let shift = surface.vertices().origin() - earlier.vertices().origin();
    let rows = device.buffer(triangles.len())?;
    let plan = plan.view();
    let kernel = kernel_struct!(volume_over_surface {
        positions,
        triangles,
        shift,
        plan,
        earlier_positions,
        earlier_triangles,
        rows
    });
    device.launch_costly(rows.count(), &kernel)?;
    let volumes = sum_up(surface, &rows, false, false)?;
    ensure!(volumes.area > 0.0, "seen from above, the two surfaces do not overlap");
    Ok(volumes)
}
