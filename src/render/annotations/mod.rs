//! What is written over an image, as shapes that the window and saved images both draw: legends, measurements, the time,
//! lattices' outlines, the axes and the scale bar.

mod legends;

pub use legends::{Legend, color_bar};

use epaint::emath::Align2;
use epaint::text::{FontData, FontDefinitions, FontsView};
use epaint::{Color32, FontFamily, FontId, Pos2, Rect, Shape, pos2, vec2};
use glam::DVec3;
use tetrascope_core::data::{Camera, Data};
use tetrascope_scene::numbers::{fixed, quantity, round_below};
use tetrascope_scene::{Figure, Item, Lengths, Measurement, Style};

const AXIS_LENGTH: f32 = 30.0;
pub const AXIS_COLORS: [Color32; 3] =
    [Color32::from_rgb(232, 96, 92), Color32::from_rgb(112, 190, 84), Color32::from_rgb(84, 148, 244)];
pub const MEASUREMENT_COLOR: Color32 = Color32::from_rgb(255, 214, 90);

/// What is to be annotated.
pub struct Annotations<'a> {
    pub items: &'a [Item],
    pub figure: &'a Figure,
    pub camera: &'a Camera,
    /// The scale bar is true at this point's depth.
    pub pivot: DVec3,
    pub time: Option<f64>,
}

impl Annotations<'_> {
    pub fn is_empty(&self) -> bool {
        let &Figure { legend, axes, scale_bar, time_label, .. } = self.figure;
        let has_own =
            self.items.iter().any(|(_, style)| !style.measurements.is_empty() || style.extras.contains(Style::OUTLINE));
        !(legend || axes || scale_bar || has_own || (time_label && self.time.is_some()))
    }
}

#[derive(Default)]
pub struct Drawing {
    pub shapes: Vec<Shape>,
    pub legends: Vec<Legend>,
}

pub fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let regular = FontData::from_static(include_bytes!("../../../assets/fonts/Inter-Regular.otf"));
    fonts.font_data.insert("regular".into(), regular.into());
    fonts.families.entry(FontFamily::Proportional).or_default().insert(0, "regular".into());
    fonts
}

/// Where the axes start in the corner of the area, and where each ends, with the furthest first.
pub fn axis_tips(area: Rect, camera: &Camera) -> (Pos2, [(usize, Pos2); 3]) {
    let middle = area.right_top() + vec2(-52.0, 52.0);
    let mut axes = [0, 1, 2];
    let seen = |axis: usize| (camera.rotation.inverse() * DVec3::AXES[axis]).as_vec3();
    axes.sort_by(|&a, &b| seen(b).z.total_cmp(&seen(a).z));
    (middle, axes.map(|axis| (axis, middle + vec2(seen(axis).x, seen(axis).y) * AXIS_LENGTH)))
}

struct Pen<'a, 'b> {
    fonts: &'a mut FontsView<'b>,
    area: Rect,
    drawing: Drawing,
    ink: Color32,
    /// Behind text, which may lie over the data.
    paper: Color32,
}

impl Pen<'_, '_> {
    fn add(&mut self, shape: Shape) {
        self.drawing.shapes.push(shape);
    }

    fn text(&mut self, at: Pos2, anchor: Align2, text: &str, color: Color32) {
        let shape = Shape::text(self.fonts, at, anchor, text, FontId::proportional(13.0), color);
        self.add(shape);
    }

    /// Puts paper under what `draw` adds, and returns its extent.
    fn on_paper(&mut self, margin: f32, draw: impl FnOnce(&mut Self)) -> Rect {
        let first = self.drawing.shapes.len();
        draw(self);
        let extents = self.drawing.shapes[first..].iter().map(Shape::visual_bounding_rect);
        let around = extents.fold(Rect::NOTHING, Rect::union).expand(margin);
        self.drawing.shapes.insert(first, Shape::rect_filled(around, 6.0, self.paper));
        around
    }

    fn axes(&mut self, camera: &Camera) {
        let (middle, tips) = axis_tips(self.area, camera);
        for (axis, tip) in tips {
            self.add(Shape::line_segment([middle, tip], (2.0, AXIS_COLORS[axis])));
            self.add(Shape::circle_filled(tip, 9.0, AXIS_COLORS[axis]));
            self.text(tip, Align2::CENTER_CENTER, ["X", "Y", "Z"][axis], Color32::BLACK);
        }
    }

    fn scale_bar(&mut self, canvas: &Annotations) {
        let pixels_per_point = f64::from(canvas.camera.size.y) / f64::from(self.area.height());
        let point = canvas.camera.pixel_size(canvas.pivot) * pixels_per_point;
        let length = round_below(150.0 * point);
        if !length.is_normal() {
            return;
        }
        let right = self.area.right_bottom() - vec2(24.0, 24.0);
        let left = pos2(right.x - (length / point) as f32, right.y);
        let tick = vec2(0.0, 5.0);
        let text = quantity(length, &canvas.figure.length_unit);
        self.on_paper(9.0, |pen| {
            pen.add(Shape::line(vec![left - tick, left, right, right - tick], (1.5, pen.ink)));
            pen.text(left.lerp(right, 0.5) - vec2(0.0, 4.0), Align2::CENTER_BOTTOM, &text, pen.ink);
        });
    }

    /// Its digits stay the same while the clock runs.
    fn time_label(&mut self, canvas: &Annotations, time: f64) {
        let Some([first, last]) =
            canvas.items.iter().find_map(|(content, _)| content.flow.as_ref().unwrap_or(content).time_span())
        else {
            return;
        };
        let decimals = (2.5 - (last - first).log10()).clamp(0.0, 9.0) as usize;
        let text = format!("t = {} {}", fixed(time, decimals), canvas.figure.time_unit);
        let at = self.area.center_top() + vec2(0.0, 20.0);
        self.on_paper(7.0, |pen| pen.text(at, Align2::CENTER_TOP, text.trim(), pen.ink));
    }

    fn project(&self, camera: &Camera, point: DVec3) -> Option<Pos2> {
        let pixel = camera.project(point).filter(|pixel| pixel.abs().max_element() < 1e5)?;
        Some(self.area.min + vec2(pixel.x as f32, pixel.y as f32) * self.area.height() / camera.size.y as f32)
    }

    /// The edges of a box, of which some may be flat.
    fn outline(&mut self, camera: &Camera, corners: [DVec3; 8]) {
        for corner in 0..8 {
            for bit in [1, 2, 4].into_iter().filter(|bit| corner & bit == 0) {
                if let [Some(from), Some(to)] = [corner, corner | bit].map(|end| self.project(camera, corners[end])) {
                    self.add(Shape::line_segment([from, to], (1.0, Color32::GRAY)));
                }
            }
        }
    }

    fn measurement(&mut self, canvas: &Annotations, measurement: &Measurement, lengths: Lengths) {
        let corners: Option<Vec<Pos2>> =
            measurement.points().iter().map(|&point| self.project(canvas.camera, point)).collect();
        let Some(corners) = corners.filter(|corners| !corners.is_empty()) else { return };
        let mut outline = corners.clone();
        let mut label_at =
            (corners.iter().fold(epaint::Vec2::ZERO, |sum, at| sum + at.to_vec2()) / corners.len() as f32).to_pos2();
        match measurement {
            Measurement::Area(_) => outline.push(corners[0]),
            Measurement::Angle(_) => label_at = corners[1],
            _ => {}
        }
        for stroke in [(3.5, Color32::from_black_alpha(150)), (1.5, MEASUREMENT_COLOR)] {
            self.add(Shape::line(outline.clone(), stroke));
        }
        for corner in corners {
            self.add(Shape::circle_filled(corner, 4.5, Color32::from_black_alpha(180)));
            self.add(Shape::circle_filled(corner, 3.2, MEASUREMENT_COLOR));
        }
        if !measurement.is_plot() {
            let (_, text) = measurement.rows(lengths, DVec3::Z).swap_remove(0);
            self.on_paper(4.0, |pen| pen.text(label_at - vec2(0.0, 11.0), Align2::CENTER_BOTTOM, &text, pen.ink));
        }
    }
}

pub fn shapes(fonts: &mut FontsView, area: Rect, canvas: &Annotations) -> Drawing {
    let figure = canvas.figure;
    let [_, [red, green, blue]] = figure.background.colors();
    let is_light = Color32::from_rgb(red, green, blue).intensity() > 0.5;
    let (ink, paper) = if is_light { (20, 255) } else { (235, 18) };
    let paper = Color32::from_gray(paper).gamma_multiply(0.7);
    let mut pen = Pen { fonts, area, drawing: Drawing::default(), ink: Color32::from_gray(ink), paper };
    for (content, style) in canvas.items {
        if let Data::Grid(grid) = content.data()
            && style.extras.contains(Style::OUTLINE)
        {
            pen.outline(canvas.camera, grid.lattice().corners());
        }
        for measurement in style.measurements.iter() {
            pen.measurement(canvas, measurement, Lengths { content, figure });
        }
    }
    if figure.legend {
        pen.legends(canvas);
    }
    if figure.axes {
        pen.axes(canvas.camera);
    }
    if figure.scale_bar {
        pen.scale_bar(canvas);
    }
    if let Some(time) = canvas.time.filter(|_| figure.time_label) {
        pen.time_label(canvas, time);
    }
    pen.drawing
}
