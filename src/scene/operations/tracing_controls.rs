//! The controls of how particles are followed.

use super::Tracing;
use super::tracing::crossing_time;
use crate::controls::{AXES, Controls, Unit, bounds, capped_log_slider, log_slider, menu, optional, segments, slider};
use tetrascope_algorithms::flow::{Boundaries, Grouping, Integrator, Precision, Regroup, Timing, default_step};
use tetrascope_core::data::{Bounds, TetFlow};

/// With `both`, the two directions can be chosen together.
pub fn edit(ui: &mut dyn Controls, tracing: &mut Tracing, both: Option<&mut bool>, flow: &TetFlow) {
    edit_timing(ui, &mut tracing.timing, both, flow);
    ui.folded("Integration and walls", &mut |ui| details(ui, tracing, flow));
    ui.folded("Residence, exits and error", &mut |ui| extras(ui, tracing, flow));
}

fn extras(ui: &mut dyn Controls, tracing: &mut Tracing, flow: &TetFlow) {
    let speed = flow.bounds.size().max_element() / 200.0;
    ui.scope_of("Residence", &mut |ui| {
        let tip = "Count only the time that a particle spends in this box";
        optional(ui, "Residence in box", tip, &mut tracing.residence, flow.bounds, |ui, region| {
            bounds(ui, region, speed)
        });
    });
    ui.switch("Find exits", "The patch by which each particle left", &mut tracing.exits);
    ui.switch("Estimate error", "Trace some of the seeds again with half the step", &mut tracing.estimate_error);
}

fn edit_timing(ui: &mut dyn Controls, timing: &mut Timing, both: Option<&mut bool>, flow: &TetFlow) {
    let [first, last] = flow.time_span().unwrap_or_default();
    let mut start = timing.start.unwrap_or(first);
    let duration = timing.duration.unwrap_or(last - first);
    let steady = first == last;
    let mut length = duration.abs();
    let period = timing.period;
    let longest =
        if steady { 50.0 * crossing_time(flow) } else { (last - first) * if period.is_some() { 4.0 } else { 1.0 } };
    let mut changed =
        !steady && slider(ui.in_unit(Unit::Time), "Start", "When the particles are released", &mut start, first..=last);
    let duration_slider = if steady || period.is_some() { log_slider } else { capped_log_slider };
    changed |= duration_slider(
        ui.in_unit(Unit::Time),
        "Duration",
        "How long they are followed",
        &mut length,
        longest / 1000.0..=longest,
    );
    let mut direction = if both.as_deref() == Some(&true) { 0.0 } else { duration.signum() };
    let directions = &[(1.0, "Forward"), (-1.0, "Back"), (0.0, "Both")][..2 + usize::from(both.is_some())];
    changed |= segments(
        ui,
        "Direction",
        "Forward finds repelling structures, backward attracting ones",
        &mut direction,
        directions,
    );
    if let Some(natural) = flow.natural_period() {
        optional(ui, "Periodic", "As a heartbeat is", &mut timing.period, natural, |ui, period| {
            let tip = "Whether the first frame comes one interval after the last, or the last is the first again";
            segments(ui, "Last frame", tip, period, &[(natural, "Leads on"), (last - first, "Repeats")]);
        });
    }
    if changed || timing.period != period {
        *timing =
            Timing { duration: Some(length.copysign(direction)), ..*timing }.fitted(start, flow, direction == 0.0);
        if let Some(both) = both {
            *both = direction == 0.0;
        }
    }
}

pub fn tuning(ui: &mut dyn Controls, grouping: &mut Grouping, input: &crate::Content) {
    let ways = [
        (Regroup::Auto, "Automatic"),
        (Regroup::Off, "Off"),
        (Regroup::Cell, "By cell"),
        (Regroup::Blocks, "By block"),
    ];
    menu(ui, "Regrouping", &mut grouping.regroup, &ways);
    if grouping.regroup == Regroup::Blocks {
        optional(ui, "Set block size", "", &mut grouping.block_size, input.extent() / 20.0, |ui, edge| {
            ui.in_unit(Unit::Length).positive_number("Block size", edge)
        });
        slider(ui, "Margin", "In edges of a block", &mut grouping.margin, 0.0..=1.0);
    }
}

fn details(ui: &mut dyn Controls, Tracing { timing, precision, boundaries, .. }: &mut Tracing, flow: &TetFlow) {
    let size = flow.bounds.size().max_element();
    let integrators = [(Integrator::Euler, "Euler"), (Integrator::Rk4, "RK4"), (Integrator::Rk45, "RK45")];
    segments(ui, "Integrator", "RK45 chooses each particle's steps", &mut timing.integrator, &integrators);
    let usual = default_step(flow).unwrap_or(1.0).min(crossing_time(flow));
    optional(ui, "Set step", "Instead of one from cell size over speed", &mut timing.step, usual, |ui, step| {
        ui.in_unit(Unit::Time).positive_number("Step", step)
    });
    if timing.integrator == Integrator::Rk45 {
        optional(ui, "Set tolerance", "The error allowed a step", &mut timing.tolerance, 1e-6 * size, |ui, error| {
            ui.in_unit(Unit::Length).positive_number("Tolerance", error)
        });
    }
    segments(ui, "Precision", "", precision, &[(Precision::F32, "Single"), (Precision::F64, "Double")]);
    edit_boundaries(ui, boundaries, flow);
}

pub fn edit_boundaries(ui: &mut dyn Controls, boundaries: &mut Boundaries, flow: &TetFlow) {
    let size = flow.bounds.size().max_element();
    for (axis, name) in AXES.into_iter().filter(|&(axis, _)| flow.bounds.size()[axis] > 0.0) {
        let mut wraps = boundaries.wrap.contains(&axis);
        if ui.switch(&format!("Wrap along {name}"), "What leaves at one end comes back in at the other", &mut wraps) {
            boundaries.wrap =
                (0..3).filter(|&own| if own == axis { wraps } else { boundaries.wrap.contains(&own) }).collect();
        }
    }
    for (label, tip, boxes) in [
        ("Wall in box", "Nothing leaves by the boundary in this box", &mut boundaries.walls),
        ("Open in box", "The boundary in this box is an outlet", &mut boundaries.openings),
    ] {
        let mut first: Option<Bounds> = boxes.first().copied();
        ui.scope_of(label, &mut |ui| {
            optional(ui, label, tip, &mut first, flow.bounds, |ui, region| bounds(ui, region, size / 200.0))
        });
        boxes.splice(..boxes.len().min(1), first);
    }
}
