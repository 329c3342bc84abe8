//! What is dragged in the view: dots that move freely, arrows that move along a line, and rings that turn.

use super::overlay::Overlay;
use crate::widgets::{buttons, theme};
use egui::{Color32, Pos2, Rect, Response, Sense, Shape, Vec2};
use glam::{DVec2, DVec3};

/// In the window's points.
const GRIP: f32 = 18.0;
const HEAD: f32 = 13.0;

fn lit(response: &Response, color: Color32) -> Color32 {
    if response.hovered() || response.dragged() { Color32::WHITE } else { color }
}

impl Overlay<'_> {
    fn grip(&self, label: &str, at: Pos2, sense: Sense) -> Response {
        let rect = Rect::from_center_size(at, Vec2::splat(GRIP)).intersect(self.area);
        buttons::painted(self.ui, rect, self.ui.scope_id().with(label), label, sense).on_hover_text(label)
    }

    /// In pixels of the picture.
    fn drag_of(&self, response: &Response) -> Option<DVec2> {
        let delta = response.drag_delta() * self.ui.pixels_per_point();
        (delta != Vec2::ZERO).then(|| DVec2::new(delta.x.into(), delta.y.into()))
    }

    pub fn dot(&self, label: &str, point: DVec3, sense: Sense) -> Option<Response> {
        let at = self.to_screen(point).filter(|at| self.area.contains(*at))?;
        let response = self.grip(label, at, sense);
        self.painter().circle(at, 4.5, lit(&response, theme::HANDLE), (1.0, Color32::BLACK));
        Some(response)
    }

    /// How far a dot was dragged, across the view.
    pub fn drag_dot(&self, label: &str, point: DVec3) -> Option<DVec3> {
        let pixels = self.drag_of(&self.dot(label, point, Sense::drag())?)?;
        Some(self.camera.unproject(self.camera.project(point)? + pixels, self.camera.sees(point).z) - point)
    }

    /// How far an arrow was dragged along itself. `length` is in the window's points. One that is seen from its end is
    /// left out.
    pub fn drag_arrow(&self, label: &str, from: DVec3, direction: DVec3, length: f32, color: Color32) -> Option<DVec3> {
        let shaft = direction * self.length_at(from, length);
        let foot = self.to_screen(from)?;
        let neck = self
            .to_screen(from + shaft)
            .filter(|neck| self.area.contains(*neck) && neck.distance(foot) > 0.12 * length)?;
        let along = (neck - foot).normalized();
        let response = self.grip(label, neck + 0.4 * HEAD * along, Sense::drag());
        let color = lit(&response, color);
        self.outlined(vec![foot, neck], 2.0, color);
        let head = vec![neck + HEAD * along, neck - 0.4 * HEAD * along.rot90(), neck + 0.4 * HEAD * along.rot90()];
        self.painter().add(Shape::convex_polygon(head, color, (0.8, Color32::from_black_alpha(140))));
        let seen = self.pixel(neck) - self.pixel(foot);
        Some(shaft * self.drag_of(&response)?.dot(seen) / seen.length_squared())
    }

    /// By how many radians a ring was turned about its axis. It can be gripped anywhere.
    pub fn drag_ring(&self, label: &str, center: DVec3, axis: DVec3, radius: f32, color: Color32) -> Option<f64> {
        let corners = self.circle(center, axis, self.length_at(center, radius));
        let middle = self.to_screen(center)?;
        let pointer = self.ui.input(|input| input.pointer.latest_pos()).unwrap_or(self.area.min);
        let nearest = corners.iter().copied().min_by(|a, b| a.distance(pointer).total_cmp(&b.distance(pointer)))?;
        let response = self.grip(label, nearest, Sense::drag());
        self.outlined(corners, 1.8, lit(&response, color));
        let now = self.pixel(pointer) - self.pixel(middle);
        let before = now - self.drag_of(&response)?;
        // The picture's y points down, so its angles grow with a turn about an axis that points away.
        let sign = axis.dot(center - self.camera.position).signum();
        Some(sign * before.perp_dot(now).atan2(before.dot(now)))
    }
}
