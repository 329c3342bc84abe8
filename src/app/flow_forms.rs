//! The operations on a flow: which are offered, and their controls.

use super::forms::{log_slider, segments, slider, switch};
use super::properties::Offer;
use crate::data::{Bounds, TetFlow};
use crate::flow::{Method, Precision, Timing};
use crate::scene::{Operation, Seeding, Tracing};
use egui::Ui;
use glam::UVec3;

/// A lattice over the whole mesh, or over one plane through it.
#[derive(Clone, Copy)]
struct Region {
    /// Seeds along the longest side.
    resolution: u32,
    plane: Option<usize>,
    /// Of the plane, from 0 to 1.
    position: f64,
}

impl Region {
    fn of(counts: UVec3, bounds: Bounds, flow: &TetFlow) -> Self {
        let plane = (counts.min_element() == 1).then(|| counts.min_position());
        let position = plane.map_or(0.5, |axis| ((bounds.centre() - flow.bounds.low) / flow.bounds.size())[axis]);
        Self { resolution: counts.max_element(), plane, position }
    }

    fn seeding(self, flow: &TetFlow) -> Seeding {
        let mut bounds = flow.bounds;
        if let Some(axis) = self.plane {
            bounds.low[axis] += self.position * flow.bounds.size()[axis];
            bounds.high[axis] = bounds.low[axis];
        }
        let mut counts = (bounds.size() / bounds.size().max_element() * f64::from(self.resolution))
            .round()
            .as_uvec3()
            .max(UVec3::splat(3));
        self.plane.into_iter().for_each(|axis| counts[axis] = 1);
        Seeding::Lattice { counts, bounds: Some(bounds) }
    }
}

/// The time that the fastest fluid takes to cross the mesh.
fn crossing_time(flow: &TetFlow) -> f64 {
    flow.bounds.size().max_element() / f64::from(flow.top_speed()).max(1e-30)
}

pub fn offers(flow: &TetFlow, on_gpu: bool) -> Vec<Offer> {
    let Some([first, last]) = flow.time_span() else { return Vec::new() };
    let timing = |crossings: f64| {
        let duration = (crossings * crossing_time(flow)).min(if last > first { last - first } else { f64::MAX });
        Timing { start: Some(first), duration: Some(duration), ..Timing::default() }
    };
    let (precision, whole) =
        (Precision::F32, |resolution| Region { resolution, plane: None, position: 0.5 }.seeding(flow));
    let ftle = Operation::Ftle {
        tracing: Tracing { seeding: whole(if on_gpu { 200 } else { 90 }), timing: timing(1.0), precision },
        method: Method::Lattice,
    };
    let lines =
        Operation::Trace { tracing: Tracing { seeding: whole(14), timing: timing(4.0), precision }, lines: true };
    let offer =
        |label, tip, result, operation| Offer { label, tip, result, operation, takes_second: false, replaces: false };
    vec![
        offer("Compute FTLE", "How fast neighbouring particles part; ridges mark coherent structures", "FTLE", ftle),
        offer("Trace path lines", "Follow particles from a lattice of seeds", "paths", lines),
    ]
}

pub fn edit(ui: &mut Ui, operation: &mut Operation, flow: &TetFlow) {
    let (seeding, timing, finest) = match operation {
        Operation::Trace { tracing: Tracing { seeding, timing, .. }, .. } => (seeding, timing, 100),
        Operation::Ftle { tracing: Tracing { seeding, timing, .. }, method } => {
            let tip = "Lattice compares neighbouring seeds; pointwise carries the gradient along each path";
            segments(ui, "Method", tip, method, &[(Method::Lattice, "Lattice"), (Method::Pointwise, "Pointwise")]);
            (seeding, timing, 1024)
        }
        _ => return,
    };
    if let Seeding::Lattice { counts, bounds } = *seeding {
        let mut region = Region::of(counts, bounds.unwrap_or(flow.bounds), flow);
        let planes = [(None, "Volume"), (Some(0), "X"), (Some(1), "Y"), (Some(2), "Z")];
        let mut changed =
            segments(ui, "Seed in", "The whole volume, or one plane across an axis", &mut region.plane, &planes);
        changed |= region.plane.is_some()
            && slider(
                ui,
                "Plane position",
                "From the low side of the mesh to the high side",
                &mut region.position,
                0.0..=1.0,
            );
        let finest = if region.plane.is_some() { finest } else { finest / 2 };
        changed |= log_slider(ui, "Resolution", "Seeds along the longest side", &mut region.resolution, 4..=finest);
        if changed {
            *seeding = Region { resolution: region.resolution.min(finest), ..region }.seeding(flow);
        }
    }
    edit_timing(ui, timing, flow);
}

fn edit_timing(ui: &mut Ui, timing: &mut Timing, flow: &TetFlow) {
    let [first, last] = flow.time_span().unwrap_or_default();
    let (mut start, duration) = (timing.start.unwrap_or(first), timing.duration.unwrap_or(last - first));
    let (mut length, mut backward, mut periodic, steady) =
        (duration.abs(), duration < 0.0, timing.period.is_some(), first == last);
    let longest = if steady { 50.0 * crossing_time(flow) } else { (last - first) * if periodic { 4.0 } else { 1.0 } };
    let mut changed = !steady && slider(ui, "Start", "In the data's units of time", &mut start, first..=last);
    changed |= log_slider(ui, "Duration", "In the data's units of time", &mut length, longest / 1000.0..=longest);
    changed |= segments(
        ui,
        "Direction",
        "Forward finds repelling structures, backward attracting ones",
        &mut backward,
        &[(false, "Forward"), (true, "Backward")],
    );
    changed |=
        !steady && switch(ui, "Periodic", "One interval after the last frame comes the first again", &mut periodic);
    if !changed {
        return;
    }
    if !steady && !periodic {
        // The start gives way, so that the controls can never ask for time outside the frames.
        length = length.min(last - first);
        start = if backward { start.max(first + length) } else { start.min(last - length) };
    }
    let (duration, period) = (if backward { -length } else { length }, flow.natural_period().filter(|_| periodic));
    *timing = Timing { start: Some(start), duration: Some(duration), period, ..*timing };
}
