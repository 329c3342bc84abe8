//! The volume that flows through a surface in unit time, in each frame. Through a flat flow's edge it is an area.

use super::prefetch::prefetch;
use super::{Boundary, BoundaryPatch, CellLocator, Sampler};
use glam::DVec3;
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::{Lattice, PatchKind, Seeds, TetFlow};
use tetrascope_core::error::{Result, bail, ensure};

/// Each patch that fluid can pass, with what leaves through it; an inflow is negative. The solver's own values on a patch
/// are used where it has any. The locator must be in single precision.
pub fn flow_rates_through_patches(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
) -> Result<Vec<(BoundaryPatch, Vec<f64>)>> {
    ensure!(!flow.frames.is_empty(), "there is no velocity");
    let mut patches = Vec::new();
    let mut faces = Vec::new();
    for (number, patch) in Boundary::of(device, flow, locator)?.patches(device, flow, locator)?.into_iter().enumerate()
    {
        if matches!(patch.kind, PatchKind::Open | PatchKind::Cyclic) && !patch.faces.is_empty() {
            faces.extend(&patch.faces);
            patches.push((number, patch, Vec::new()));
        }
    }
    ensure!(!patches.is_empty(), "the flow has no opening");
    let points = flow.points.host()?;
    let thickness = if flow.planar_mesh.is_some() { points[0].distance(points[points.len() / 2]) } else { 1.0 };

    device.stage("flow rates")?;
    let faces = device.upload(&faces)?;
    let rates = device.buffer::<f64>(faces.len())?;
    std::thread::scope(|scope| -> Result<()> {
        let pairs = prefetch(scope, device, flow, (0..flow.frames.len()).map(|index| [index; 2]).collect(), false)?;
        for (index, pair) in pairs.enumerate() {
            let pair = pair?;
            launch!(
                device,
                faces.count(),
                face_flow_rates { locator: locator.view(), frames: pair.view(locator), faces, rates }
            )?;
            let mut of_faces = rates.to_vec()?.into_iter();
            for (number, patch, series) in &mut patches {
                let interpolated: f64 = of_faces.by_ref().take(patch.faces.len()).sum();
                series.push(flow.frames.flow_rate(index, *number).unwrap_or(interpolated / thickness));
            }
            device.progress().set_fraction((index + 1) as f32 / flow.frames.len() as f32);
        }
        Ok(())
    })?;
    Ok(patches.into_iter().map(|(_, patch, series)| (patch, series)).collect())
}

/// Towards the lattice's axis that has one node, by the trapezoidal rule; nodes outside the mesh count as zero.
pub fn flow_rates_through_slice(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
    lattice: &Lattice,
) -> Result<Vec<f64>> {
    ensure!(!flow.frames.is_empty(), "there is no velocity");
    let is_along_flat_flow =
        |axis: usize| flow.planar_mesh.is_some() && lattice.axes.col(axis).dot(flow.normal()).abs() > 0.999;
    let single: Vec<usize> = (0..3).filter(|&axis| lattice.counts[axis] == 1 && !is_along_flat_flow(axis)).collect();
    let [across] = single[..] else { bail!("a flow rate needs a slice that the flow can pass: one count must be 1") };
    let normal = lattice.axes.col(across);
    let weight = |index: usize| {
        let coords = lattice.coords(index);
        let width = |axis: usize| {
            let is_end = coords[axis] == 0 || coords[axis] + 1 == lattice.counts[axis];
            lattice.spacing()[axis] * if is_end { 0.5 } else { 1.0 }
        };
        (0..3).filter(|&axis| lattice.counts[axis] > 1).map(width).product::<f64>()
    };
    let mut rates = Vec::new();
    for &time in flow.frames.times() {
        let components = Sampler::new(device, flow, locator, time)?.velocities(&Seeds::Lattice(*lattice))?;
        let components = [components[0].host()?, components[1].host()?, components[2].host()?];
        let through = |index: usize| DVec3::from_array(components.map(|values| values[index].into())).dot(normal);
        rates
            .push((0..lattice.len()).map(|index| through(index) * weight(index)).filter(|rate| rate.is_finite()).sum());
        device.progress().set_fraction(rates.len() as f32 / flow.frames.len() as f32);
    }
    Ok(rates)
}
