//! Wall shear stress, its time average, and the oscillatory shear index (He and Ku, 1996).
//!
//! The stress on a face comes from the velocity's gradient in the cell behind it. Between two frames it changes linearly,
//! so averages weigh each interval by its length.

use super::prefetch::{ResidentPair, prefetch};
use super::{Boundary, CellLocator};
use glam::DVec3;
use tetrascope_core::compute::kernels::{WALL, Walls};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Field, Mesh, PatchKind, TetFlow, UniqueNames};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WallShear {
    /// The dynamic one.
    pub viscosity: f64,
    pub time: f64,
    /// With it, averages take in the interval from the last frame back to the first.
    pub period: Option<f64>,
}

/// Marks the points of the walls on which the file gives no velocity; None if there are none.
fn points_taken_to_rest(device: &Device, flow: &TetFlow) -> Result<Option<Buffer<u8>>> {
    let mut at_rest = vec![0u8; flow.points.len()];
    let tets = flow.tets.host()?;
    for patch in flow.patches.iter().filter(|patch| patch.kind == PatchKind::Wall && patch.lacks_velocity) {
        for &face in patch.faces.host()? {
            for corner in 1..4 {
                at_rest[tets[face as usize / 4][(face as usize + corner) % 4] as usize] = 1;
            }
        }
    }
    at_rest.contains(&1).then(|| device.upload(&at_rest)).transpose()
}

/// Each pair of frames, with its share of the whole time.
fn intervals(flow: &TetFlow, period: Option<f64>) -> Result<Vec<([usize; 2], f64)>> {
    let times = flow.frames.times();
    let last = times.len() - 1;
    if last == 0 {
        return Ok(vec![([0, 0], 1.0)]);
    }
    let span = times[last] - times[0];
    let whole = period.unwrap_or(span);
    ensure!(whole >= span * (1.0 - 1e-9), "the period {whole} is shorter than the frames' span of {span}");
    let mut all: Vec<_> = (0..last).map(|n| ([n, n + 1], (times[n + 1] - times[n]) / whole)).collect();
    if whole > span {
        all.push(([last, 0], (whole - span) / whole));
    }
    Ok(all)
}

/// For a viscosity of one, the time averages of each vertex's stress and of its size.
fn averages(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
    walls: Walls,
    count: u32,
    period: Option<f64>,
) -> Result<(Vec<DVec3>, Vec<f64>)> {
    let stresses = device.filled::<DVec3>(count, 0)?;
    let sizes = device.filled::<f64>(count, 0)?;
    let intervals = intervals(flow, period)?;
    std::thread::scope(|scope| -> Result<()> {
        let pairs = prefetch(scope, device, flow, intervals.iter().map(|(pair, _)| *pair).collect(), false)?;
        let mut done = 0.0;
        for (pair, &(_, duration)) in pairs.zip(&intervals) {
            let pair = pair?;
            let frames = pair.view(locator);
            launch!(
                device,
                count,
                wall_shear_sums { locator: locator.view(), frames, walls, duration, stresses, sizes }
            )?;
            device.synchronize()?;
            done += duration as f32;
            device.progress().set_fraction(done);
        }
        Ok(())
    })?;
    Ok((stresses.to_vec()?, sizes.to_vec()?))
}

/// The solver's fields at some of the flow's points, part of the way from one frame to another.
fn solver_fields(device: &Device, flow: &TetFlow, points: &[u32], pair: [usize; 2], blend: f64) -> Result<Vec<Field>> {
    let frames = [flow.frames.get(pair[0], device.progress())?, flow.frames.get(pair[1], device.progress())?];
    let mut fields = Vec::new();
    for name in flow.solver_field_names() {
        let find = |end: usize| {
            frames[end].fields.on_points.iter().chain(&flow.fields.on_points).find(|field| field.name == name)
        };
        let Some(from) = find(0) else { continue };
        let Some(to) = find(1).or((blend == 0.0).then_some(from)) else { continue };
        let ends = [from.numbers()?, to.numbers()?];
        let blended =
            |&point: &u32| (1.0 - blend) * ends[0].value(point as usize) + blend * ends[1].value(point as usize);
        fields.push(Field::new(name, points.iter().map(|point| blended(point) as f32).collect::<Vec<_>>()));
    }
    Ok(fields)
}

/// The walls where they are at the time, with `wss`, its components, `tawss`, `osi` and the solver's fields. The locator must
/// be in single precision.
pub fn wall_shear(device: &Device, flow: &TetFlow, locator: &CellLocator, options: WallShear) -> Result<Mesh> {
    let (pair, blend) = flow.frames_around(options.time).unwrap_or_default();
    ensure!(!flow.frames.is_empty(), "there is no velocity");
    let boundary = Boundary::of_kinds(device, flow, locator, |kind| kind == WALL)?;
    ensure!(
        !boundary.faces.is_empty(),
        "the flow has no wall: no part of its boundary is at rest, or marked as a wall"
    );
    device.stage("shear")?;
    let points = boundary.points.on(device)?;
    let count = points.count();
    let [sorted, corners] = device.sort(&boundary.mesh.triangles().on(device)?.cast(), None, count.ilog2() + 1)?;
    let faces = device.upload(&boundary.faces)?;
    let twins = flow.twins.as_ref().map(|twins| twins.on(device)).transpose()?;
    let at_rest = points_taken_to_rest(device, flow)?;
    let walls = kernel_struct!(Walls { faces, sorted, corners, points, twins, at_rest, corner_count: corners.count() });

    let resident = ResidentPair::load(device, flow, pair)?;
    let frames = resident.view(locator);
    let stresses = device.buffer::<DVec3>(count)?;
    launch!(device, count, wall_shear { locator: locator.view(), frames, walls, blend: blend as f32, stresses })?;
    let stresses = stresses.to_vec()?;
    let (means, mean_sizes) = averages(device, flow, locator, walls, count, options.period)?;

    let field = |name: &str, value: &dyn Fn(usize) -> f64| {
        Field::new(name, (0..count as usize).map(|vertex| value(vertex) as f32).collect::<Vec<_>>())
    };
    let mut fields = vec![field("wss", &|vertex| options.viscosity * stresses[vertex].length())];
    for (axis, name) in ["wss_x", "wss_y", "wss_z"].into_iter().enumerate() {
        fields.push(field(name, &|vertex| options.viscosity * stresses[vertex][axis]));
    }
    fields.push(field("tawss", &|vertex| options.viscosity * mean_sizes[vertex]));
    // Where there is never any shear, `max` turns the NaN into zero.
    fields.push(field("osi", &|vertex| ((1.0 - means[vertex].length() / mean_sizes[vertex]) / 2.0).max(0.0)));
    let mut taken = UniqueNames::besides(&["wss", "wss_x", "wss_y", "wss_z", "tawss", "osi"]);
    for own in solver_fields(device, flow, boundary.points.host()?, pair, blend)? {
        fields.push(own.renamed(taken.claim(&own.name)));
    }
    let mesh = boundary.mesh_at(device, flow, options.time)?;
    mesh.with_vertices(mesh.vertices().clone().with_fields(fields)?)
}
