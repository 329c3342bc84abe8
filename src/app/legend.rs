//! The colour bars of the layers that are coloured by a field.

use super::forms::number;
use super::theme;
use crate::render::Item;
use egui::{Align2, Color32, FontId, Mesh, Painter, Rect, pos2, vec2};

const BAR: egui::Vec2 = vec2(14.0, 170.0);
const BANDS: u32 = 48;

fn title(field: &str, time_unit: &str) -> String {
    let (name, unit) = match field {
        "ftle" => ("FTLE", Some("1/")),
        "ftle_backward" => ("Back", Some("1/")),
        "residence" | "age" => (field, Some("")),
        _ => (field, None),
    };
    unit.filter(|_| !time_unit.is_empty()).map_or(name.into(), |per| format!("{name}, {per}{time_unit}"))
}

pub fn paint(painter: &Painter, area: Rect, items: &[Item], time_unit: &str) {
    let colorings = items.iter().flat_map(|(content, style)| {
        let range = style.coloring(content).map(|(_, range)| range).unwrap_or_default();
        style.shown_fields(content).into_iter().map(move |(field, colormap)| ((field.name.as_str(), range), colormap))
    });
    for (place, ((field, [low, high]), colormap)) in colorings.enumerate() {
        let bar = Rect::from_min_size(area.left_bottom() + vec2(24.0 + 104.0 * place as f32, -26.0 - BAR.y), BAR);
        painter.rect_filled(
            Rect::from_min_max(bar.min - vec2(12.0, 36.0), bar.max + vec2(70.0, 14.0)),
            7.0,
            Color32::from_black_alpha(130),
        );
        let mut mesh = Mesh::default();
        for band in 0..=BANDS {
            let share = band as f32 / BANDS as f32;
            let ([red, green, blue], y) = (colormap.at(share), bar.bottom() - share * BAR.y);
            [bar.left(), bar.right()]
                .into_iter()
                .for_each(|x| mesh.colored_vertex(pos2(x, y), Color32::from_rgb(red, green, blue)));
            if band > 0 {
                mesh.add_triangle(2 * band - 2, 2 * band - 1, 2 * band);
                mesh.add_triangle(2 * band - 1, 2 * band, 2 * band + 1);
            }
        }
        painter.add(mesh);
        let title = title(field, time_unit);
        painter.text(bar.min - vec2(0.0, 12.0), Align2::LEFT_BOTTOM, title, FontId::proportional(12.0), theme::TEXT);
        for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
            let (at, value) = (pos2(bar.right() + 7.0, bar.bottom() - share * BAR.y), low + share * (high - low));
            painter.text(at, Align2::LEFT_CENTER, number(value.into()), FontId::proportional(11.5), theme::TEXT);
        }
    }
}
