//! A flow's own fields on a lattice at one time, for slices, volumes and iso-surfaces.
//!
//! Each node is located once. Its cell's corners and barycentric weights then serve every field.

use super::CellLocator;
use super::prefetch::{bring, frames_fit};
use super::tracer::{locate_nodes, nodes_of};
use glam::DVec3;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Field, Grid, Lattice, TetFlow, VELOCITY_FIELDS};
use tetrascope_core::error::Result;

/// The fields of `TetFlow::sampled_names`. A time outside the frames' span takes the nearest frame. The locator must be in
/// single precision.
pub fn sample(device: &Device, flow: &TetFlow, locator: &CellLocator, lattice: Lattice, time: f64) -> Result<Grid> {
    let (points, cells) = locate_nodes(device, locator, nodes_of(flow, &lattice))?;
    Grid::new(lattice, sample_located(device, flow, locator, &points, &cells, time)?)
}

/// The same at any places.
pub fn sample_at(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
    places: &[DVec3],
    time: f64,
) -> Result<Vec<Field>> {
    let points = device.upload(&places.iter().map(|place| place - flow.origin).collect::<Vec<_>>())?;
    sample_located(device, flow, locator, &points, &locator.locate(device, &points)?, time)
}

fn sample_located(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
    points: &Buffer<DVec3>,
    cells: &Buffer<u32>,
    time: f64,
) -> Result<Vec<Field>> {
    device.stage("sample")?;
    let count = points.count();
    let keep = frames_fit(device, flow)?;
    let mut fields = Vec::new();
    let corners = device.buffer(count)?;
    let weights = device.buffer(count)?;
    launch!(
        device,
        count,
        sample_weights { locator: locator.view(), tets: locator.tets, points, cells, corners, weights }
    )?;
    let mut frames = None;
    let mut blend = 0.0;
    if let Some(([from, to], fraction)) = flow.frames_around(time) {
        frames = Some([flow.frames.get(from, device.progress())?, flow.frames.get(to, device.progress())?]);
        blend = fraction as f32;
    }
    if let Some([from, to]) = &frames {
        let from = bring(device, &from.velocities, keep)?;
        let to = bring(device, &to.velocities, keep)?;
        let speeds = device.buffer(count)?;
        let x = device.buffer(count)?;
        let y = device.buffer(count)?;
        let z = device.buffer(count)?;
        launch!(device, count, sample_velocities { corners, weights, from, to, blend, speeds, x, y, z })?;
        for (name, values) in VELOCITY_FIELDS.into_iter().zip([speeds, x, y, z]) {
            fields.push(Field::new(name, values));
        }
    }
    let sampled_names = flow.sampled_names().into_iter().skip(fields.len());
    for (name, sampled_name) in flow.solver_field_names().into_iter().zip(sampled_names) {
        let at = |end: usize| {
            let own = frames.iter().flat_map(|frames| &frames[end].fields.on_points);
            let found = own.chain(&flow.fields.on_points).find(|field| field.name == name);
            found.map(|field| bring(device, field.floats()?, false)).transpose()
        };
        let values = device.filled(count, 0xFF)?;
        if let (Some(from), Some(to)) = (at(0)?, at(1)?) {
            launch!(device, count, sample_scalars { corners, weights, from, to, blend, values })?;
        }
        fields.push(Field::new(sampled_name, values));
    }
    Ok(fields)
}
