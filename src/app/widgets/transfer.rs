//! The editor of a volume's transfer function: opacity drawn over the colour map.
use crate::widgets::theme;
use egui::{Rect, Sense, Ui, pos2};
use tetrascope_scene::{Coloring, Style};

pub fn edit(ui: &mut Ui, style: &mut Style, coloring: &Coloring) {
    let (outer, response) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 76.0), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Transfer function"));
    let area = outer.shrink(5.0);
    let last = (style.opacities.len() - 1) as f32;
    // The height is the root of the opacity, since the faint end matters most.
    if let Some(at) = response.interact_pointer_pos() {
        let knot = |x: f32| (((x - area.left()) / area.width()).clamp(0.0, 1.0) * last).round() as usize;
        let now = knot(at.x);
        let before = knot(at.x - response.drag_delta().x);
        style.opacities[now.min(before + 1)..=now.max(before.saturating_sub(1))]
            .fill(((area.bottom() - at.y) / area.height()).clamp(0.0, 1.0).powi(2));
    }
    let painter = ui.painter();
    let point = |fraction: f32| area.lerp_inside([fraction, 1.0 - style.opacity_at(fraction).sqrt()]);
    painter.rect_filled(outer, theme::RADIUS, theme::palette(ui.style()).raised);
    for band in 0..100u8 {
        let fraction = f32::from(band) / 100.0;
        let color = theme::rgb(coloring.color_at(f32::from(band) / 99.0));
        let top = pos2(point(fraction).x, point(fraction + 0.005).y.min(area.bottom() - 2.0));
        painter.rect_filled(Rect::from_min_max(top, pos2(point(fraction + 0.01).x + 0.5, area.bottom())), 0.0, color);
    }
    for knot in 0..style.opacities.len() {
        painter.circle_filled(point(knot as f32 / last), 3.0, ui.visuals().text_color());
    }
    response.on_hover_text("Draw how opaque each value is");
}
