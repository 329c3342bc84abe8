//! Legends: a colour map with round ticks, or a list of classes.

use super::{Annotations, Pen};
use epaint::emath::Align2;
use epaint::{Color32, Mesh, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use tetrascope_scene::{Coloring, Figure, Style};

const BAR_WIDTH: f32 = 14.0;
const BANDS: u32 = 64;
const CLASS_ROW: f32 = 19.0;

/// Where one has been drawn.
pub struct Legend {
    /// Among the items.
    pub item: usize,
    pub extent: Rect,
    /// What `Style::legend_position` stands for.
    pub foot: Pos2,
}

fn color([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// A colour map from `from` to `to`, swept along `across`.
pub fn color_bar(coloring: &Coloring, from: Pos2, to: Pos2, across: Vec2) -> Shape {
    let mut mesh = Mesh::default();
    for band in 0..=BANDS {
        let fraction = band as f32 / BANDS as f32;
        let at = from.lerp(to, fraction);
        for corner in [at, at + across] {
            mesh.colored_vertex(corner, color(coloring.color_at(fraction)));
        }
        if band > 0 {
            mesh.add_triangle(2 * band - 2, 2 * band - 1, 2 * band);
            mesh.add_triangle(2 * band - 1, 2 * band, 2 * band + 1);
        }
    }
    mesh.into()
}

fn title(coloring: &Coloring, style: &Style, figure: &Figure, is_first: bool) -> String {
    let field = &coloring.field.name;
    if is_first && !style.legend_title.is_empty() {
        return style.legend_title.clone();
    }
    let name = field.replace("ftle_backward", "Backward FTLE").replace("ftle", "FTLE");
    let unit = figure.unit_of(field, &style.unit);
    if unit.is_empty() { name } else { format!("{name} ({unit})") }
}

impl Pen<'_, '_> {
    /// A pointed end says that there are values beyond it. Returns the top.
    fn color_scale(&mut self, coloring: &Coloring, foot: Pos2) -> Pos2 {
        let height = (0.35 * self.area.height()).min(200.0);
        let top = foot - vec2(0.0, height);
        self.add(color_bar(coloring, foot, top, vec2(BAR_WIDTH, 0.0)));
        for ((end, outwards, fraction), is_clipped) in
            [(foot, 1.0, 0.0), (top, -1.0, 1.0)].into_iter().zip(coloring.clips())
        {
            if is_clipped {
                let corners = vec![end, end + vec2(BAR_WIDTH, 0.0), end + vec2(BAR_WIDTH / 2.0, 8.0 * outwards)];
                self.add(Shape::convex_polygon(corners, color(coloring.color_at(fraction)), Stroke::NONE));
            }
        }
        for (value, text) in coloring.ticks() {
            let at = foot + vec2(BAR_WIDTH, -coloring.fraction_of(value) as f32 * height);
            self.add(Shape::line_segment([at, at + vec2(4.0, 0.0)], (1.0, self.ink)));
            self.text(at + vec2(8.0, 0.0), Align2::LEFT_CENTER, &text, self.ink);
        }
        top - vec2(0.0, 13.0)
    }

    /// Returns the top.
    fn class_list(&mut self, coloring: &Coloring, style: &Style, foot: Pos2) -> Pos2 {
        let mut at = foot;
        for &class in coloring.field.classes.iter().rev().filter(|class| !style.hidden_classes.contains(class)) {
            let swatch = Rect::from_min_size(at - vec2(0.0, 7.0), Vec2::splat(BAR_WIDTH));
            self.add(Shape::rect_filled(swatch, 3.0, color(coloring.field.class_color(class))));
            self.text(
                at + vec2(BAR_WIDTH + 8.0, 0.0),
                Align2::LEFT_CENTER,
                &coloring.field.class_name(class),
                self.ink,
            );
            at.y -= CLASS_ROW;
        }
        at + vec2(0.0, 5.0)
    }

    /// Those that have not been moved stand in a row. One that would repeat another is left out.
    pub(super) fn legends(&mut self, canvas: &Annotations) {
        let mut in_row = self.area.left_bottom() + vec2(22.0, -28.0);
        let mut drawn = Vec::new();
        for (item, (content, style)) in canvas.items.iter().enumerate() {
            let mut moved = style.legend_position.map(|at| self.area.lerp_inside([at.x, at.y]));
            for (index, coloring) in style.colorings(content).iter().enumerate() {
                let title = title(coloring, style, canvas.figure, index == 0);
                let Coloring { colormap, range, is_logarithmic, is_reversed, by_class, .. } = *coloring;
                let looks = (title.clone(), colormap, range, [is_logarithmic, is_reversed, by_class]);
                let next_foot = moved.as_mut().unwrap_or(&mut in_row);
                let foot = *next_foot;
                if drawn.contains(&looks) || foot.x > self.area.right() {
                    continue;
                }
                drawn.push(looks);
                let extent = self.on_paper(9.0, |pen| {
                    let top =
                        if by_class { pen.class_list(coloring, style, foot) } else { pen.color_scale(coloring, foot) };
                    pen.text(top, Align2::LEFT_BOTTOM, &title, pen.ink);
                });
                next_foot.x = extent.right() + 17.0;
                if index == 0 {
                    self.drawing.legends.push(Legend { item, extent, foot });
                }
            }
        }
    }
}
