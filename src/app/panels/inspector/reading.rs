//! The controls of how files are read.

use glam::DVec3;
use tetrascope_core::data::TetFlow;
use tetrascope_formats::ReadOptions;
use tetrascope_scene::controls::{Controls, Unit, menu, open_slider, optional, range};

pub fn edit_up(ui: &mut dyn Controls, options: &mut ReadOptions) {
    let mut choices = vec![
        (None, "As the file says"),
        (Some(DVec3::X), "+X"),
        (Some(DVec3::NEG_X), "−X"),
        (Some(DVec3::Y), "+Y"),
        (Some(DVec3::NEG_Y), "−Y"),
        (Some(DVec3::Z), "+Z"),
        (Some(DVec3::NEG_Z), "−Z"),
    ];
    if choices.iter().all(|(up, _)| *up != options.up) {
        choices.push((options.up, "As given"));
    }
    menu(ui, "Up", &mut options.up, &choices);
}

/// Makes the velocity of three scalars. A new choice starts with the first of them.
fn edit_components(ui: &mut dyn Controls, options: &mut ReadOptions, scalars: &[&str]) {
    let mut listed = options.velocity.clone().filter(|name| name.contains(','));
    let first = scalars[..scalars.len().min(3)].join(",");
    let choices: Vec<(String, &str)> = scalars.iter().map(|&name| (name.to_owned(), name)).collect();
    optional(ui, "From components", "Make the velocity of scalar fields", &mut listed, first, |ui, listed| {
        let mut components: Vec<String> = listed.split(',').map(String::from).collect();
        for (label, component) in ["Along X", "Along Y", "Along Z"].into_iter().zip(&mut components) {
            menu(ui, label, component, &choices);
        }
        *listed = components.join(",");
    });
    options.velocity = listed;
}

pub fn edit_flow(ui: &mut dyn Controls, options: &mut ReadOptions, flow: &TetFlow) {
    let names: Vec<_> = flow.vector_names.iter().map(|name| (Some(name.clone()), name.as_str())).collect();
    let mut chosen = options.velocity.clone().or(flow.velocity_name.clone());
    if !names.is_empty() && menu(ui, "Velocity", &mut chosen, &names) {
        options.velocity = chosen;
    }
    let scalars = flow.solver_field_names();
    if flow.frames.is_empty() && scalars.len() >= 2 || options.velocity.as_ref().is_some_and(|name| name.contains(','))
    {
        edit_components(ui, options, &scalars);
    }
    if !flow.frames.is_empty() {
        let tip = "Where the velocity has other units than the mesh";
        optional(ui, "Scale velocity", tip, &mut options.velocity_scale, 1.0, |ui, scale| {
            ui.positive_number("Factor", scale)
        });
    }
    if names.len() > 1 {
        menu(ui, "Displacement", &mut options.displacement, &[&[(None, "None")], &names[..]].concat());
    }
    if flow.frames.len() > 1 || options.frames.is_some() {
        let usual =
            flow.time_span().map_or(1.0, |[first, last]| (last - first) / (flow.frames.len().max(2) - 1) as f64);
        let tip = "The time between frames, where the files only count steps";
        optional(ui, "Set time step", tip, &mut options.frame_interval, usual.max(1e-9), |ui, interval| {
            ui.in_unit(Unit::Time).positive_number("Time step", interval)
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
                open_slider(ui, "Stride", "", stride, 1..=10);
            },
        );
    }
}
