//! The controls of a layer's style.

use super::coloring;
use crate::viewport::ViewPanel;
use crate::widgets::form::Form;
use crate::widgets::theme;
use crate::workspace::Workspace;
use glam::DVec3;
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::data::{Data, HalfSpace};
use tetrascope_scene::controls::{Controls, Unit, bounds, log_slider, optional, segments};
use tetrascope_scene::{Clip, Content};

/// Through the middle, across the longest side.
pub fn first_clip_plane(content: &Content) -> Clip {
    let focus = content.focus;
    Clip::Plane(HalfSpace { point: focus.center(), normal: -DVec3::AXES[focus.size().max_position()] })
}

fn clipping(form: &mut Form, clip: &mut Option<Clip>, content: &Content) {
    let mut is_box = clip.map(|clip| matches!(clip, Clip::Box(_)));
    let kinds = [(None, "None"), (Some(false), "Plane"), (Some(true), "Box")];
    if segments(form, "Clip", "Hide a part of this layer; drag the handles in the view", &mut is_box, &kinds) {
        *clip = is_box.map(|is_box| if is_box { Clip::Box(content.focus) } else { first_clip_plane(content) });
    }
    let speed = content.extent() / 200.0;
    form.indent(true);
    match clip {
        Some(Clip::Plane(plane)) => tetrascope_scene::controls::plane(form, plane, speed),
        Some(Clip::Box(region)) => bounds(form, region, speed),
        None => {}
    }
    form.indent(false);
}

/// `drawn` is how many the last frame had.
fn splat_detail(form: &mut Form, detail: &mut LodSettings, drawn: usize) {
    theme::heading(form, "Detail of all splats");
    let tip = "Merge more wherever a frame would have more splats";
    optional(form, "Set a budget", tip, &mut detail.budget, drawn.max(2000) as u32 / 2, |form, budget| {
        log_slider(form, "Budget", "In splats", budget, 1000..=30_000_000);
    });
    optional(
        form,
        "Limit memory",
        "Stream hierarchies through a pool of this size",
        &mut detail.pool_mb,
        1024,
        |form, size| {
            log_slider(form.in_unit(Unit::Named("MB")), "Pool", "", size, 1..=16_384);
        },
    );
    form.fact("Splats drawn", &tetrascope_scene::numbers::count(drawn));
}

pub fn edit(form: &mut Form, workspace: &mut Workspace, view: &mut ViewPanel) {
    let figure = workspace.scene.figure.clone();
    let (Some(content), Some(style)) = (workspace.active_content().cloned(), workspace.active_style_mut()) else {
        return;
    };
    let is_splats = matches!(content.data(), Data::Splats(_));
    tetrascope_render::styles::controls(form, style, &content);
    clipping(form, &mut style.clip, &content);
    if !is_splats {
        theme::heading(form, "Colour");
        return coloring::edit(form, style, &content, &figure);
    }
    if !workspace.scene.captures.is_empty() {
        let mut is_shown = !view.hides_captures;
        form.switch("Show cameras", "Where the photos were taken; click one to look through it", &mut is_shown);
        view.hides_captures = !is_shown;
    }
    let drawn = view.picture.frames.back().map_or(0, |(_, lod_stats)| lod_stats.splats);
    splat_detail(form, &mut workspace.scene.figure.detail, drawn);
}
