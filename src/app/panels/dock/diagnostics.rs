//! What computes and draws, how long frames take, and the controls that only matter for speed.

use crate::viewport::ViewPanel;
use crate::viewport::picture::FRAMES_KEPT;
use crate::widgets::form::Form;
use crate::widgets::{table, theme};
use crate::workspace::Workspace;
use egui::{Align2, FontId, Sense, Ui, vec2};
use tetrascope_algorithms::splats::LodStats;
use tetrascope_scene::Recipe;
use tetrascope_scene::controls::Controls;
use tetrascope_scene::facts::Rows;
use tetrascope_scene::numbers::{count, duration};

/// The latest values, from zero up to at least one.
fn graph(ui: &mut Ui, caption: String, values: Vec<f32>) {
    let palette = theme::palette(ui.style());
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, &caption));
    let inner = area.shrink(4.0).with_min_y(area.top() + 18.0);
    let top = values.iter().copied().fold(1.0, f32::max);
    let point =
        |(age, value): (usize, &f32)| inner.lerp_inside([1.0 - age as f32 / FRAMES_KEPT as f32, 1.0 - value / top]);
    ui.painter().rect_filled(area, theme::RADIUS, palette.raised);
    ui.painter().line(values.iter().rev().enumerate().map(point).collect(), (1.5, palette.quiet));
    ui.painter().text(
        area.min + vec2(6.0, 3.0),
        Align2::LEFT_TOP,
        caption,
        FontId::proportional(theme::SMALL_TEXT),
        palette.text,
    );
}

fn graphs(ui: &mut Ui, view: &ViewPanel) {
    let frames = &view.picture.frames;
    let Some(&(ms, lod_stats)) = frames.back() else { return };
    let series =
        |value: fn(f64, &LodStats) -> f32| frames.iter().map(|(ms, lod_stats)| value(*ms, lod_stats)).collect();
    graph(ui, format!("{} a frame", duration(ms / 1e3)), series(|ms, _| ms as f32));
    if lod_stats.splats > 0 {
        let caption = format!("{} splats, LOD threshold {:.1} px", count(lod_stats.splats), lod_stats.tau);
        graph(ui, caption, series(|_, lod_stats| lod_stats.splats as f32));
    }
    if let Some(fraction) = lod_stats.pool {
        graph(
            ui,
            format!("{:.0}% of the pool in use", 100.0 * fraction),
            series(|_, lod_stats| lod_stats.pool.unwrap_or(0.0)),
        );
    }
}

fn tuning(form: &mut Form, workspace: &mut Workspace, view: &ViewPanel) {
    let detail = &mut workspace.scene.figure.detail;
    let mut is_frozen = detail.frozen.is_some();
    let has_splats = view.picture.frames.back().is_some_and(|(_, lod_stats)| lod_stats.splats > 0);
    if (has_splats || is_frozen)
        && form.switch("Freeze the cut", "Keep this detail of splats, to look at it from elsewhere", &mut is_frozen)
    {
        detail.frozen = is_frozen.then(|| view.viewpoint.camera());
    }
    let request = workspace.active().and_then(|layer| workspace.scene.request_for(layer));
    if let (Some(request), Some(Recipe::Derived(_, operation))) =
        (request, workspace.active_mut().map(|layer| &mut layer.recipe))
    {
        operation.tuning(form, &request.inputs[0]);
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, view: &ViewPanel, description: &Rows) {
    egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(theme::ROW).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0 * theme::GAP;
        ui.columns_const(|[left, right]| {
            table::titled(left, "Hardware", description);
            right.spacing_mut().item_spacing.x = theme::GAP;
            tuning(&mut Form::new(right, &workspace.scene.figure), workspace, view);
            graphs(right, view);
        });
    });
}
