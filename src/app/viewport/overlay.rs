//! Drawing over the view, at places in the scene.

use egui::{Color32, Painter, Pos2, Rect, Ui};
use glam::{DVec2, DVec3};
use std::f64::consts::TAU;
use tetrascope_core::data::Camera;

const CIRCLE_STEPS: u32 = 64;

pub struct Overlay<'a> {
    pub ui: &'a Ui,
    pub area: Rect,
    pub camera: Camera,
}

impl Overlay<'_> {
    pub fn painter(&self) -> Painter {
        self.ui.painter_at(self.area)
    }

    /// The picture's pixel at a position in the window.
    pub fn pixel(&self, at: Pos2) -> DVec2 {
        (glam::Vec2::new(at.x - self.area.min.x, at.y - self.area.min.y) * self.ui.pixels_per_point()).as_dvec2()
    }

    pub fn position(&self, pixel: DVec2) -> Pos2 {
        self.area.min + egui::vec2(pixel.x as f32, pixel.y as f32) / self.ui.pixels_per_point()
    }

    /// None for what is behind the camera, at it, or far outside the view.
    pub fn to_screen(&self, point: DVec3) -> Option<Pos2> {
        let is_apart = self.camera.position.distance(point) > 1e-9 * point.length();
        let pixel = self.camera.project(point).filter(|pixel| is_apart && pixel.abs().max_element() < 1e5)?;
        Some(self.position(pixel))
    }

    /// The length in the scene that looks as long as this many of the window's points.
    pub fn length_at(&self, point: DVec3, points: f32) -> f64 {
        f64::from(points * self.ui.pixels_per_point()) * self.camera.pixel_size(point)
    }

    pub fn line(&self, ends: [DVec3; 2], color: Color32) {
        if let [Some(from), Some(to)] = ends.map(|end| self.to_screen(end)) {
            self.painter().line_segment([from, to], (1.0, color));
        }
    }

    /// With a dark edge, so that it shows on anything.
    pub fn outlined(&self, corners: Vec<Pos2>, width: f32, color: Color32) {
        self.painter().line(corners.clone(), (width + 1.5, Color32::from_black_alpha(110)));
        self.painter().line(corners, (width, color));
    }

    /// Its last corner is its first. Empty unless all of it is in front of the camera.
    pub fn circle(&self, center: DVec3, normal: DVec3, radius: f64) -> Vec<Pos2> {
        let (u, v) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
        let corner = |step: u32| {
            let at = DVec2::from_angle(f64::from(step) / f64::from(CIRCLE_STEPS) * TAU) * radius;
            self.to_screen(center + u * at.x + v * at.y)
        };
        (0..=CIRCLE_STEPS).map(corner).collect::<Option<_>>().unwrap_or_default()
    }

    /// A small pyramid that shows where a camera looks.
    pub fn frustum(&self, camera: &Camera, color: Color32) {
        if self.to_screen(camera.position).is_none() {
            return;
        }
        let size = camera.size.as_dvec2();
        let depth = self.length_at(camera.position, 24.0);
        let pinhole = Camera { parallel: None, ..*camera };
        let corners =
            [DVec2::ZERO, size * DVec2::X, size, size * DVec2::Y].map(|pixel| pinhole.unproject(pixel, depth));
        for corner in 0..4 {
            self.line([camera.position, corners[corner]], color);
            self.line([corners[corner], corners[(corner + 1) % 4]], color);
        }
    }
}
