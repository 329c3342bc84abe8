//! The selected layer's seeds, boxes and planes drawn over the view, with handles to drag them by.
use crate::App;
use crate::widgets::theme;
use egui::{Color32, Pos2, Rect, Sense, Ui};
use glam::{DVec2, DVec3};
use tetrascope_core::data::{Bounds, Camera, HalfSpace};
use tetrascope_scene::{Clip, Handles, Recipe, Seeding, Shape, flow_of};

pub struct Overlay<'a> {
    pub ui: &'a Ui,
    pub area: Rect,
    pub camera: Camera,
}

impl Overlay<'_> {
    /// The picture's pixel at a position in the window.
    pub fn pixel(&self, at: Pos2) -> DVec2 {
        (glam::Vec2::new(at.x - self.area.min.x, at.y - self.area.min.y) * self.ui.pixels_per_point()).as_dvec2()
    }

    pub fn position(&self, pixel: DVec2) -> Pos2 {
        self.area.min + egui::vec2(pixel.x as f32, pixel.y as f32) / self.ui.pixels_per_point()
    }

    /// None for what is behind the camera, at it, or far outside the view.
    pub fn to_screen(&self, point: DVec3) -> Option<Pos2> {
        let apart = self.camera.position.distance(point) > 1e-9 * point.length();
        self.camera
            .project(point)
            .filter(|pixel| apart && pixel.abs().max_element() < 1e5)
            .map(|pixel| self.position(pixel))
    }

    /// A small pyramid that shows where a camera looks.
    pub fn frustum(&self, camera: &Camera, color: Color32) {
        let size = camera.size.as_dvec2();
        let depth = 24.0 * f64::from(self.ui.pixels_per_point()) * self.camera.pixel_size(camera.position);
        let corners = [DVec2::ZERO, size * DVec2::X, size, size * DVec2::Y]
            .map(|pixel| Camera { parallel: None, ..*camera }.unproject(pixel, depth));
        for corner in (0..4).filter(|_| self.to_screen(camera.position).is_some()) {
            self.line([camera.position, corners[corner]], color);
            self.line([corners[corner], corners[(corner + 1) % 4]], color);
        }
    }

    pub fn line(&self, ends: [DVec3; 2], color: Color32) {
        if let [Some(from), Some(to)] = ends.map(|end| self.to_screen(end)) {
            self.ui.painter_at(self.area).line_segment([from, to], (1.0, color));
        }
    }

    pub fn dot(&self, label: &str, point: DVec3, sense: Sense) -> Option<egui::Response> {
        let at = self.to_screen(point).filter(|at| self.area.contains(*at))?;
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
    pub fn drag(&self, label: &str, point: DVec3, axis: Option<DVec3>) -> Option<DVec3> {
        let delta =
            Some(self.dot(label, point, Sense::drag())?.drag_delta()).filter(|delta| *delta != egui::Vec2::ZERO)?;
        let pixels = DVec2::new(delta.x.into(), delta.y.into()) * f64::from(self.ui.pixels_per_point());
        let own = self.camera.project(point)?;
        let depth = self.camera.sees(point).z;
        let Some(axis) = axis else { return Some(self.camera.unproject(own + pixels, depth) - point) };
        let step = axis * self.camera.pixel_size(point);
        let seen = self.camera.project(point + step)? - own;
        Some(step * pixels.dot(seen) / seen.length_squared().max(0.05))
    }

    /// Draws a box, and returns it changed if a handle was dragged. It stays within `limits`.
    pub fn edit_box(&self, before: Bounds, limits: Bounds) -> Option<Bounds> {
        let corners = before.corners();
        let mut bounds = before;
        let size = before.size();
        for (corner, bit) in
            (0..8).flat_map(|corner| [1, 2, 4].map(|bit| (corner, bit))).filter(|(corner, bit)| corner & bit == 0)
        {
            self.line([corners[corner], corners[corner | bit]], theme::ACCENT.gamma_multiply(0.55));
        }
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate().filter(|(axis, _)| size[*axis] > 0.0) {
            let half = DVec3::AXES[axis] * size / 2.0;
            let thinnest = limits.size()[axis] / 100.0;
            if let Some(moved) = self.drag(&format!("Low {name} side"), before.center() - half, Some(DVec3::AXES[axis]))
            {
                bounds.low[axis] = (before.low + moved)[axis].max(limits.low[axis]).min(before.high[axis] - thinnest);
            }
            if let Some(moved) =
                self.drag(&format!("High {name} side"), before.center() + half, Some(DVec3::AXES[axis]))
            {
                bounds.high[axis] = (before.high + moved)[axis].min(limits.high[axis]).max(before.low[axis] + thinnest);
            }
        }
        // A plane in a volume moves across itself.
        let across = (0..3).find(|&axis| size[axis] == 0.0 && limits.size()[axis] > 0.0);
        if let Some(moved) = self.drag("Move the box", before.center(), across.map(|axis| DVec3::AXES[axis])) {
            let moved =
                moved.max((limits.low - before.low).min(DVec3::ZERO)).min((limits.high - before.high).max(DVec3::ZERO));
            bounds = Bounds { low: before.low + moved, high: before.high + moved };
        }
        (bounds != before).then_some(bounds)
    }

    fn circle(&self, center: DVec3, normal: DVec3, radius: f64) {
        let (u, v) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
        let at = |step: u32| DVec2::from_angle(f64::from(step) / 48.0 * std::f64::consts::TAU) * radius;
        for step in 0..48 {
            self.line([at(step), at(step + 1)].map(|at| center + u * at.x + v * at.y), theme::ACCENT);
        }
    }

    fn edit_plane(&self, HalfSpace { point, normal }: &mut HalfSpace, radius: f64) {
        let facing = normal.normalize_or(DVec3::Z);
        let arm = 70.0 * self.camera.pixel_size(*point);
        self.circle(*point, facing, radius);
        self.line([*point, *point + facing * arm], theme::ACCENT);
        if let Some(moved) = self.drag("Tilt the plane", *point + facing * arm, None) {
            *normal = (facing * arm + moved).normalize_or(facing);
        }
        *point += self.drag("Move the plane", *point, Some(facing)).unwrap_or_default();
    }

    fn edit_shift(&self, at: DVec3, shift: &mut DVec3) {
        for (axis, name) in DVec3::AXES.into_iter().zip(["X", "Y", "Z"]) {
            let tip = at + axis * 70.0 * self.camera.pixel_size(at);
            self.line([at, tip], theme::ACCENT);
            *shift += self.drag(&format!("Drag along {name}"), tip, Some(axis)).unwrap_or_default();
        }
    }

    /// `flat` is the normal of a flat flow, whose plane seeds must not leave.
    fn edit_shape(&self, shape: &mut Shape, flat: DVec3) {
        let index = |label: &str, point: &mut DVec3| {
            *point += self.drag(label, *point, None).map_or(DVec3::ZERO, |moved| moved - flat * moved.dot(flat))
        };
        match shape {
            Shape::Line(ends) => {
                self.line(*ends, theme::ACCENT);
                for (label, end) in ["Start of the line", "End of the line"].into_iter().zip(ends) {
                    index(label, end);
                }
            }
            Shape::Sphere { center, radius } => {
                self.circle(*center, self.camera.position - *center, *radius);
                index("Move the seeds", center);
            }
            Shape::Plane { center, normal, radius } => {
                self.circle(*center, *normal, *radius);
                index("Move the seeds", center);
            }
        }
    }
}

impl App {
    /// A clip's handles take the place of the operation's.
    pub(crate) fn layer_handles(&mut self, overlay: &Overlay) -> Option<()> {
        let input = self.scene.request_for(self.selected_layer()?)?.inputs.into_iter().next();
        let layer = self.scene.layer_mut(self.selected?).filter(|layer| layer.visible)?;
        let drag_box = |bounds: &mut Bounds, around: Bounds| {
            overlay
                .edit_box(*bounds, around.padded(around.size().max_element() / 2.0).join(*bounds))
                .map(|dragged| *bounds = dragged)
        };
        let focus = layer.content()?.focus;
        match &mut layer.style.as_mut()?.clip {
            Some(Clip::Box(bounds)) => return drag_box(bounds, focus),
            Some(Clip::Plane(plane)) => {
                overlay.edit_plane(plane, 0.4 * focus.size().length());
                return None;
            }
            None => {}
        }
        let input = input?;
        let Recipe::Derived(_, operation) = &mut layer.recipe else { return None };
        let seeding = match operation.handles()? {
            Handles::Box(bounds) => return drag_box(bounds, input.focus),
            Handles::Shift(transform) => {
                overlay.edit_shift(transform.pivot + transform.shift, &mut transform.shift);
                return Some(());
            }
            Handles::Seeds(seeding) => seeding,
        };
        let flow = flow_of(input.data()).ok()?;
        match seeding {
            &mut Seeding::Lattice { counts, bounds } => {
                let shown = tetrascope_core::data::Lattice::new(bounds.unwrap_or(flow.bounds), counts).ok()?.bounds;
                *seeding = Seeding::lattice(overlay.edit_box(shown, flow.bounds)?, counts.max_element());
            }
            Seeding::Spread { shape, .. } => overlay.edit_shape(shape, flow.normal()),
            Seeding::Points(_) => {}
        }
        Some(())
    }
}
