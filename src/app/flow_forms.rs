//! The operations on a flow: which are offered, and their controls.
use super::forms::{bounds, log_slider, menu, number_field, optional, range, segments, slider};
use super::offers::Offer;
use super::seed_forms;
use crate::data::{Bounds, TetFlow};
use crate::flow::{Integrator, Method, Precision, Regroup, Timing, default_step};
use crate::formats::ReadOptions;
use crate::scene::{Operation, Seeding, Tracing};
use egui::Ui;

/// The time that the fastest fluid takes to cross the mesh.
fn crossing_time(flow: &TetFlow) -> f64 {
    flow.bounds.size().max_element() / f64::from(flow.top_speed()).max(1e-30)
}

pub fn offers(flow: &TetFlow, on_gpu: bool, now: Option<f64>) -> Vec<Offer> {
    let offer = |label, tip, result, operation| Offer { replaces: false, ..Offer::new(label, tip, result, operation) };
    let (mut section, axis) = (flow.bounds, flow.bounds.size().min_position());
    (section.low[axis], section.high[axis]) = (flow.bounds.centre()[axis], flow.bounds.centre()[axis]);
    let (plane, time) = (
        Seeding::lattice(section, if on_gpu { 512 } else { 256 }),
        now.or(flow.time_span().map(|span| span[0])).unwrap_or(0.0),
    );
    let slice = offer(
        "Slice fields",
        "Speed, or any other field, on a plane or in a volume",
        "slice",
        Operation::Sample { seeding: plane.clone(), time },
    );
    if flow.frames.is_empty() {
        return Vec::from_iter((!flow.fields.is_empty()).then_some(slice));
    }
    let tracing = |seeding, crossings: f64| {
        let timing = Timing {
            start: Some(flow.frames[0].time),
            duration: Some(crossings * crossing_time(flow)),
            ..Timing::default()
        };
        Tracing::new(seeding, timing.fitted(time, flow, false))
    };
    let ftle = Operation::Ftle { tracing: tracing(plane, 1.0), method: Method::Lattice, both: false };
    let lines = Operation::Trace { tracing: tracing(Seeding::lattice(flow.bounds, 14), 4.0), lines: true };
    let job =
        Tracing::of_job(flow, None).map(|tracing| Operation::Ftle { tracing, method: Method::Lattice, both: false });
    let mut offers = vec![
        slice,
        offer("Compute FTLE", "How fast neighbouring particles part, and how long they stay", "FTLE", ftle),
        offer("Trace path lines", "Follow particles from their seeds", "paths", lines),
    ];
    offers.extend(job.map(|job| offer("Run the job", "With the job file's seeds, times and integrator", "job", job)));
    offers
}

/// How the files are read.
pub fn reading(ui: &mut Ui, options: &mut ReadOptions, flow: &TetFlow) {
    let names: Vec<_> = flow.vector_names.iter().map(|name| (Some(name.clone()), name.as_str())).collect();
    let mut chosen = options.velocity.clone().or(flow.velocity_name.clone());
    if !names.is_empty() && menu(ui, "Velocity", &mut chosen, &names) {
        options.velocity = chosen;
    }
    if flow.frames.len() > 1 || options.frames.is_some() {
        let usual =
            flow.time_span().map_or(1.0, |[first, last]| (last - first) / (flow.frames.len().max(2) - 1) as f64);
        let tip = "The time between frames, where the files only count steps";
        optional(ui, "Set time step", tip, &mut options.frame_interval, usual.max(1e-9), |ui, interval| {
            number_field(ui, "Time step", interval)
        });
        let all = [0, flow.frames.len().max(1) - 1, 1];
        optional(
            ui,
            "Some frames",
            "Such as the last heartbeat, counted from 0",
            &mut options.frames,
            all,
            |ui, [first, last, stride]| {
                range(ui, "First, last", [first, last], 0.1);
                slider(ui, "Stride", "", stride, 1..=10);
            },
        );
    }
}

pub fn edit(ui: &mut Ui, operation: &mut Operation, flow: &TetFlow) {
    let (tracing, both) = match operation {
        Operation::Sample { seeding, .. } => return seed_forms::edit(ui, seeding, flow, 1024, false),
        Operation::Trace { tracing, .. } => {
            seed_forms::edit(ui, &mut tracing.seeding, flow, 100, true);
            (tracing, None)
        }
        Operation::Ftle { tracing, method, both } => {
            let tip = "Lattice compares neighbouring seeds; pointwise carries the gradient along each path";
            segments(ui, "Method", tip, method, &[(Method::Lattice, "Lattice"), (Method::Pointwise, "Pointwise")]);
            seed_forms::edit(ui, &mut tracing.seeding, flow, 1024, false);
            (tracing, Some(both))
        }
        _ => return,
    };
    edit_timing(ui, &mut tracing.timing, both, flow);
    egui::CollapsingHeader::new("Integration and walls").show_unindented(ui, |ui| details(ui, tracing, flow));
}

fn edit_timing(ui: &mut Ui, timing: &mut Timing, both: Option<&mut bool>, flow: &TetFlow) {
    let [first, last] = flow.time_span().unwrap_or_default();
    let (mut start, duration, steady) =
        (timing.start.unwrap_or(first), timing.duration.unwrap_or(last - first), first == last);
    let (mut length, period) = (duration.abs(), timing.period);
    let longest =
        if steady { 50.0 * crossing_time(flow) } else { (last - first) * if period.is_some() { 4.0 } else { 1.0 } };
    let mut changed = !steady && slider(ui, "Start", "In the data's units of time", &mut start, first..=last);
    changed |= log_slider(ui, "Duration", "In the data's units of time", &mut length, longest / 1000.0..=longest);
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
        both.into_iter().for_each(|both| *both = direction == 0.0);
    }
}

fn details(ui: &mut Ui, Tracing { timing, precision, boundaries, grouping, .. }: &mut Tracing, flow: &TetFlow) {
    let (size, integrators) = (
        flow.bounds.size().max_element(),
        [(Integrator::Euler, "Euler"), (Integrator::Rk4, "RK4"), (Integrator::Rk45, "RK45")],
    );
    segments(ui, "Integrator", "RK45 chooses each particle's steps", &mut timing.integrator, &integrators);
    let usual = default_step(flow).unwrap_or(1.0).min(crossing_time(flow));
    optional(ui, "Set step", "Instead of one from cell size over speed", &mut timing.step, usual, |ui, step| {
        number_field(ui, "Step", step)
    });
    if timing.integrator == Integrator::Rk45 {
        optional(ui, "Set tolerance", "The error allowed a step", &mut timing.tolerance, 1e-6 * size, |ui, error| {
            number_field(ui, "Tolerance", error)
        });
    }
    segments(ui, "Precision", "", precision, &[(Precision::F32, "Single"), (Precision::F64, "Double")]);
    menu(
        ui,
        "Regrouping",
        &mut grouping.regroup,
        &[
            (Regroup::Auto, "Automatic"),
            (Regroup::Off, "Off"),
            (Regroup::Cell, "By cell"),
            (Regroup::Blocks, "By block"),
        ],
    );
    if grouping.regroup == Regroup::Blocks {
        optional(ui, "Set block size", "", &mut grouping.block_size, size / 20.0, |ui, edge| {
            number_field(ui, "Block size", edge)
        });
        slider(ui, "Margin", "In edges of a block", &mut grouping.margin, 0.0..=1.0);
    }
    for (label, tip, boxes) in [
        ("Wall in box", "Nothing leaves by the boundary in this box", &mut boundaries.walls),
        ("Open in box", "The boundary in this box is an outlet", &mut boundaries.openings),
    ] {
        let mut first: Option<Bounds> = boxes.first().copied();
        ui.push_id(label, |ui| {
            optional(ui, label, tip, &mut first, flow.bounds, |ui, region| bounds(ui, region, size / 200.0))
        });
        boxes.splice(..boxes.len().min(1), first);
    }
}
