//! The selected layer's seeds drawn over the view, with handles to drag them by.
use super::{App, theme};
use crate::data::{Bounds, Camera};
use crate::scene::{Recipe, Seeding, Shape, flow_of};
use egui::{Color32, Pos2, Rect, Sense, Ui};
use glam::{DVec2, DVec3};

pub struct Overlay<'a> {
    pub ui: &'a Ui,
    pub area: Rect,
    pub camera: Camera,
}

impl Overlay<'_> {
    pub fn place(&self, point: DVec3) -> Option<Pos2> {
        let at = self.camera.project(point)?.as_vec2() / self.ui.pixels_per_point();
        Some(self.area.min + egui::vec2(at.x, at.y))
    }

    pub fn line(&self, ends: [DVec3; 2], color: Color32) {
        if let [Some(from), Some(to)] = ends.map(|end| self.place(end)) {
            self.ui.painter_at(self.area).line_segment([from, to], (1.0, color));
        }
    }

    pub fn dot(&self, label: &str, point: DVec3, sense: Sense) -> Option<egui::Response> {
        let at = self.place(point).filter(|at| self.area.contains(*at))?;
        let response = self.ui.interact(
            Rect::from_center_size(at, egui::Vec2::splat(16.0)),
            self.ui.scope_id().with(label),
            sense,
        );
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, label));
        let color = if response.hovered() || response.dragged() { Color32::WHITE } else { theme::ACCENT };
        self.ui.painter_at(self.area).circle(at, 4.5, color, (1.0, Color32::BLACK));
        Some(response.on_hover_text(label))
    }

    /// How far a handle was dragged: along `axis`, or else across the view.
    fn drag(&self, label: &str, point: DVec3, axis: Option<usize>) -> Option<DVec3> {
        let delta =
            Some(self.dot(label, point, Sense::drag())?.drag_delta()).filter(|delta| *delta != egui::Vec2::ZERO)?;
        let pixels = DVec2::new(delta.x.into(), delta.y.into()) * f64::from(self.ui.pixels_per_point());
        let (own, depth) =
            (self.camera.project(point)?, (self.camera.rotation.inverse() * (point - self.camera.position)).z);
        let Some(axis) = axis else { return Some(self.camera.unproject(own + pixels, depth) - point) };
        let step = DVec3::AXES[axis] * depth / self.camera.focal.y;
        let seen = self.camera.project(point + step)? - own;
        Some(step * pixels.dot(seen) / seen.length_squared().max(0.05))
    }

    /// Draws a box, and returns it changed if a handle was dragged. It stays within `limits`.
    pub fn edit_box(&self, before: Bounds, limits: Bounds) -> Option<Bounds> {
        let (corners, mut bounds, size) = (before.corners(), before, before.size());
        for (corner, bit) in
            (0..8).flat_map(|corner| [1, 2, 4].map(|bit| (corner, bit))).filter(|(corner, bit)| corner & bit == 0)
        {
            self.line([corners[corner], corners[corner | bit]], theme::ACCENT.gamma_multiply(0.55));
        }
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate().filter(|(axis, _)| size[*axis] > 0.0) {
            let (half, thinnest) = (DVec3::AXES[axis] * size / 2.0, limits.size()[axis] / 100.0);
            if let Some(moved) = self.drag(&format!("Low {name} side"), before.centre() - half, Some(axis)) {
                bounds.low[axis] = (before.low + moved)[axis].max(limits.low[axis]).min(before.high[axis] - thinnest);
            }
            if let Some(moved) = self.drag(&format!("High {name} side"), before.centre() + half, Some(axis)) {
                bounds.high[axis] = (before.high + moved)[axis].min(limits.high[axis]).max(before.low[axis] + thinnest);
            }
        }
        // A plane in a volume moves across itself.
        let across = (0..3).find(|&axis| size[axis] == 0.0 && limits.size()[axis] > 0.0);
        if let Some(moved) = self.drag("Move the box", before.centre(), across) {
            let moved =
                moved.max((limits.low - before.low).min(DVec3::ZERO)).min((limits.high - before.high).max(DVec3::ZERO));
            bounds = Bounds { low: before.low + moved, high: before.high + moved };
        }
        (bounds != before).then_some(bounds)
    }

    fn circle(&self, centre: DVec3, normal: DVec3, radius: f64) {
        let (u, v) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
        let at = |step: u32| DVec2::from_angle(f64::from(step) / 48.0 * std::f64::consts::TAU) * radius;
        (0..48)
            .for_each(|step| self.line([at(step), at(step + 1)].map(|at| centre + u * at.x + v * at.y), theme::ACCENT));
    }

    /// `flat` is the normal of a flat flow, whose plane seeds must not leave.
    fn edit_shape(&self, shape: &mut Shape, flat: DVec3) {
        let place = |label: &str, point: &mut DVec3| {
            *point += self.drag(label, *point, None).map_or(DVec3::ZERO, |moved| moved - flat * moved.dot(flat))
        };
        match shape {
            Shape::Line(ends) => {
                self.line(*ends, theme::ACCENT);
                ["Start of the line", "End of the line"]
                    .into_iter()
                    .zip(ends)
                    .for_each(|(label, end)| place(label, end));
            }
            Shape::Sphere { centre, radius } => {
                self.circle(*centre, self.camera.position - *centre, *radius);
                place("Move the seeds", centre);
            }
            Shape::Plane { centre, normal, radius } => {
                self.circle(*centre, *normal, *radius);
                place("Move the seeds", centre);
            }
        }
    }
}

impl App {
    pub(super) fn seed_handles(&mut self, overlay: &Overlay) -> Option<()> {
        let input = self.scene.order_for(self.scene.layer(self.selected?)?)?.inputs.into_iter().next()?;
        let (flow, layer) =
            (flow_of(&input.data).ok()?, self.scene.layer_mut(self.selected?).filter(|layer| layer.visible)?);
        let Recipe::Derived(_, operation) = &mut layer.recipe else { return None };
        let seeding = operation.seeding_mut()?;
        match seeding {
            &mut Seeding::Lattice { counts, bounds } => {
                let shown = crate::data::Lattice::new(bounds.unwrap_or(flow.bounds), counts).ok()?.bounds;
                *seeding = Seeding::lattice(overlay.edit_box(shown, flow.bounds)?, counts.max_element());
            }
            Seeding::Spread { shape, .. } => overlay.edit_shape(shape, flow.normal()),
            Seeding::Points(_) => {}
        }
        Some(())
    }
}
