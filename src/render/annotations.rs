//! Legends, the axes and the scale bar, as shapes that the window and saved images both draw.

use epaint::emath::Align2;
use epaint::text::{FontData, FontDefinitions, FontsView};
use epaint::{Color32, FontFamily, FontId, Mesh, Pos2, Rect, Shape, pos2, vec2};
use glam::DVec3;
use tetrascope_core::data::Camera;
use tetrascope_scene::numbers::number;
use tetrascope_scene::{Background, Colormap, Figure, Item};

const BAR_WIDTH: f32 = 14.0;
const BANDS: u32 = 64;
const AXIS_LENGTH: f32 = 30.0;
const AXIS_COLORS: [Color32; 3] =
    [Color32::from_rgb(232, 96, 92), Color32::from_rgb(112, 190, 84), Color32::from_rgb(84, 148, 244)];

/// What is to be annotated.
pub struct Annotations<'a> {
    pub items: &'a [Item],
    pub figure: &'a Figure,
    pub camera: &'a Camera,
    /// The scale bar is true at this point's depth.
    pub pivot: DVec3,
}

pub fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    fonts
        .font_data
        .insert("regular".into(), FontData::from_static(include_bytes!("../../assets/fonts/Inter-Regular.otf")).into());
    fonts.families.entry(FontFamily::Proportional).or_default().insert(0, "regular".into());
    fonts
}

/// A field's unit: the style's, or else what follows from the figure's.
pub fn unit(field: &str, own: &str, Figure { time_unit: time, length_unit: length, .. }: &Figure) -> String {
    match field {
        _ if !own.is_empty() => own.into(),
        "ftle" | "ftle_backward" if !time.is_empty() => format!("1/{time}"),
        "residence" | "age" => time.clone(),
        "distance" | "size" => length.clone(),
        _ if tetrascope_core::data::VELOCITY_FIELDS.contains(&field) && !time.is_empty() && !length.is_empty() => {
            format!("{length}/{time}")
        }
        _ => String::new(),
    }
}

/// A colour map from `from` to `to`, swept along `across`.
pub fn color_bar(colormap: Colormap, from: Pos2, to: Pos2, across: epaint::Vec2) -> Shape {
    let mut mesh = Mesh::default();
    for band in 0..=BANDS {
        let fraction = band as f32 / BANDS as f32;
        let [red, green, blue] = colormap.at(fraction);
        let at = from.lerp(to, fraction);
        for corner in [at, at + across] {
            mesh.colored_vertex(corner, Color32::from_rgb(red, green, blue));
        }
        if band > 0 {
            mesh.add_triangle(2 * band - 2, 2 * band - 1, 2 * band);
            mesh.add_triangle(2 * band - 1, 2 * band, 2 * band + 1);
        }
    }
    mesh.into()
}

/// Where each axis ends in the corner of the area, with the furthest first.
pub fn axis_tips(area: Rect, camera: &Camera) -> (Pos2, [(usize, Pos2); 3]) {
    let middle = area.right_top() + vec2(-52.0, 52.0);
    let mut axes = [0, 1, 2];
    let seen = |axis: usize| (camera.rotation.inverse() * DVec3::AXES[axis]).as_vec3();
    axes.sort_by(|&a, &b| seen(b).z.total_cmp(&seen(a).z));
    (middle, axes.map(|axis| (axis, middle + vec2(seen(axis).x, seen(axis).y) * AXIS_LENGTH)))
}

struct Pen<'a, 'b> {
    fonts: &'a mut FontsView<'b>,
    shapes: Vec<Shape>,
    ink: Color32,
    /// Behind text, which may lie over the data.
    paper: Color32,
}

impl Pen<'_, '_> {
    fn text(&mut self, at: Pos2, anchor: Align2, text: &str, color: Color32) {
        self.shapes.push(Shape::text(self.fonts, at, anchor, text, FontId::proportional(13.0), color));
    }

    /// Puts paper under the shapes from `first` on, and returns its extent.
    fn back(&mut self, first: usize) -> Rect {
        let around = self.shapes[first..]
            .iter()
            .fold(Rect::NOTHING, |rect, shape| rect.union(shape.visual_bounding_rect()))
            .expand(9.0);
        self.shapes.insert(first, Shape::rect_filled(around, 6.0, self.paper));
        around
    }

    fn legends(&mut self, area: Rect, canvas: &Annotations) {
        let mut foot = area.left_bottom() + vec2(22.0, -28.0);
        let height = (0.35 * area.height()).min(200.0);
        let mut drawn = Vec::new();
        for (content, style) in canvas.items {
            let Some((_, [low, high])) = style.coloring(content) else { continue };
            for (field, colormap) in style.shown_fields(content) {
                let name = field.name.replace("ftle_backward", "Backward FTLE").replace("ftle", "FTLE");
                let title = match unit(&field.name, &style.unit, canvas.figure) {
                    unit if unit.is_empty() => name,
                    unit => format!("{name} ({unit})"),
                };
                let first = self.shapes.len();
                let legend = (title, colormap, low, high);
                if drawn.contains(&legend) {
                    continue;
                }
                self.shapes.push(color_bar(colormap, foot, foot - vec2(0.0, height), vec2(BAR_WIDTH, 0.0)));
                self.text(foot - vec2(0.0, height + 13.0), Align2::LEFT_BOTTOM, &legend.0, self.ink);
                for fraction in [0.0, 0.25, 0.5, 0.75, 1.0] {
                    let value = number((low + fraction * (high - low)).into());
                    self.text(foot + vec2(BAR_WIDTH + 7.0, -fraction * height), Align2::LEFT_CENTER, &value, self.ink);
                }
                foot.x = self.back(first).right() + 17.0;
                drawn.push(legend);
            }
        }
    }

    fn axes(&mut self, area: Rect, camera: &Camera) {
        let (middle, tips) = axis_tips(area, camera);
        for (axis, tip) in tips {
            self.shapes.extend([
                Shape::line_segment([middle, tip], (2.0, AXIS_COLORS[axis])),
                Shape::circle_filled(tip, 9.0, AXIS_COLORS[axis]),
            ]);
            self.text(tip, Align2::CENTER_CENTER, ["X", "Y", "Z"][axis], Color32::BLACK);
        }
    }

    fn scale_bar(&mut self, area: Rect, canvas: &Annotations) {
        let point = canvas.camera.pixel_size(canvas.pivot) * f64::from(canvas.camera.size.y) / f64::from(area.height());
        let most = 150.0 * point;
        let first = self.shapes.len();
        let mut round = [5.0, 2.0, 1.0].into_iter().map(|digit| digit * 10f64.powf(most.log10().floor()));
        let Some(length) = round.find(|&length| length > 0.0 && length <= most) else { return };
        let right = area.right_bottom() - vec2(24.0, 24.0);
        let left = pos2(right.x - (length / point) as f32, right.y);
        self.shapes
            .push(Shape::line(vec![left - vec2(0.0, 5.0), left, right, right - vec2(0.0, 5.0)], (1.5, self.ink)));
        let text = format!("{} {}", number(length), canvas.figure.length_unit);
        self.text(left.lerp(right, 0.5) - vec2(0.0, 4.0), Align2::CENTER_BOTTOM, text.trim(), self.ink);
        self.back(first);
    }
}

pub fn shapes(fonts: &mut FontsView, area: Rect, canvas: &Annotations) -> Vec<Shape> {
    let [red, green, blue] = match canvas.figure.background {
        Background::Studio => [17, 19, 24],
        Background::Solid(color) => color,
        Background::Transparent => [255; 3],
    };
    let paper = Color32::from_rgb(red, green, blue);
    let ink = Color32::from_gray(if paper.intensity() > 0.5 { 20 } else { 230 });
    let mut pen = Pen { fonts, shapes: Vec::new(), ink, paper: paper.gamma_multiply(0.7) };
    if canvas.figure.legend {
        pen.legends(area, canvas);
    }
    if canvas.figure.axes {
        pen.axes(area, canvas.camera);
    }
    if canvas.figure.scale_bar {
        pen.scale_bar(area, canvas);
    }
    pen.shapes
}
