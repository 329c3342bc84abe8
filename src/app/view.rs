//! The picture in the middle of the window, and steering its camera.

use super::commands::Command;
use super::handles::Overlay;
use super::messages::Tone;
use super::{App, legend, theme};
use crate::data::Bounds;
use crate::jobs::Viewport;
use crate::render::{Frame, View, focus};
use crate::scene::{LayerId, Orbit, Recipe, Scene, Up};
use egui::{Key, PointerButton, Rect, Response, Sense, Ui};
use glam::{DVec2, DVec3, UVec2};

const RADIANS_A_POINT: f64 = 0.006;
const ZOOM_A_POINT: f64 = 0.004;
/// In distances to the target a second.
const FLIGHT_SPEED: f64 = 0.6;
const FLIGHT_KEYS: [(Key, DVec3); 6] = [
    (Key::W, DVec3::Z),
    (Key::S, DVec3::NEG_Z),
    (Key::D, DVec3::X),
    (Key::A, DVec3::NEG_X),
    (Key::Q, DVec3::Y),
    (Key::E, DVec3::NEG_Y),
];

pub struct ViewPanel {
    viewport: Viewport,
    pub orbit: Orbit,
    /// What to frame, until the user steers.
    framed: Option<Bounds>,
    shown: Option<(Frame, egui::TextureId)>,
    /// By their place on the keyboard, whatever its layout.
    held: Vec<Key>,
}

impl ViewPanel {
    pub fn new(viewport: Viewport) -> Self {
        Self { viewport, orbit: Orbit::default(), framed: None, shown: None, held: Vec::new() }
    }

    pub fn is_busy(&self) -> bool {
        self.viewport.is_busy()
    }

    /// Its time in milliseconds, and its splats.
    pub fn last_frame(&self) -> Option<(f64, usize)> {
        self.shown.as_ref().map(|(frame, _)| (frame.ms, frame.splats))
    }

    pub fn up(&self) -> Up {
        self.orbit.up
    }

    pub fn set_up(&mut self, up: Up) {
        self.orbit.up = up;
    }

    pub fn frame(&mut self, bounds: Bounds) {
        self.framed = Some(bounds);
    }

    /// Opened data is brought into view. A result leaves the camera where it is.
    pub fn notice(&mut self, scene: &Scene, id: LayerId) {
        let opened = scene.layer(id).filter(|layer| !matches!(layer.recipe, Recipe::Derived(..)));
        let Some(content) = opened.and_then(|layer| layer.content()) else { return };
        let (shown, own) = (scene.shown(), content.focus);
        // Unrelated data may lie so far off that framing everything would show nothing.
        let together = focus(&shown).size().length() < 8.0 * own.size().length();
        if shown.len() == 1 || !together {
            self.orbit = Orbit { up: content.up, ..Orbit::default() };
        }
        self.frame(if together { focus(&shown) } else { own });
    }

    fn steer(&mut self, ui: &Ui, response: &Response, size: UVec2) {
        if let Some(bounds) = self.framed {
            self.orbit = self.orbit.framing(bounds, size);
        }
        let (before, camera, scale) = (self.orbit, self.orbit.camera(size), f64::from(ui.pixels_per_point()));
        let to_glam = |points: egui::Vec2| DVec2::new(points.x.into(), points.y.into());
        let (drag, modifiers) = (to_glam(response.drag_delta()), ui.input(|input| input.modifiers));
        if response.dragged_by(PointerButton::Primary) && !modifiers.shift {
            self.orbit.turn(drag * RADIANS_A_POINT);
        } else if response.dragged() {
            self.orbit.travel((-drag * scale / camera.focal).extend(0.0));
        }
        let factor = ui.input(|input| {
            (-f64::from(input.smooth_scroll_delta.y) * ZOOM_A_POINT).exp() / f64::from(input.zoom_delta())
        });
        if let Some(cursor) = response.hover_pos().filter(|_| factor != 1.0) {
            self.orbit
                .zoom_about(camera.unproject(to_glam(cursor - response.rect.min) * scale, self.orbit.distance), factor);
        }

        ui.input(|input| {
            for event in &input.events {
                if let egui::Event::Key { physical_key, key, pressed, modifiers, .. } = event {
                    let key = physical_key.unwrap_or(*key);
                    self.held.retain(|held| *held != key);
                    self.held.extend((*pressed && !modifiers.command).then_some(key));
                }
            }
            self.held.retain(|_| input.focused);
        });
        let heading: DVec3 =
            FLIGHT_KEYS.iter().filter(|(key, _)| self.held.contains(key)).map(|(_, heading)| heading).sum();
        if heading != DVec3::ZERO && !ui.ctx().text_edit_focused() {
            let pace = if modifiers.shift { 4.0 } else { 1.0 } * if modifiers.alt { 0.25 } else { 1.0 };
            self.orbit.travel(heading * FLIGHT_SPEED * pace * f64::from(ui.input(|input| input.stable_dt).min(0.1)));
            ui.ctx().request_repaint();
        }
        self.framed = self.framed.filter(|_| self.orbit == before);
    }

    fn adopt(&mut self, frame: Frame, state: &eframe::egui_wgpu::RenderState) {
        let (mut renderer, view) = (state.renderer.write(), frame.texture.create_view(&Default::default()));
        let id = renderer.register_native_texture(&state.device, &view, wgpu::FilterMode::Nearest);
        if let Some((_, old)) = self.shown.replace((frame, id)) {
            renderer.free_texture(&old);
        }
    }
}

impl App {
    pub(super) fn central_view(&mut self, ui: &mut Ui, window: &mut eframe::Frame) {
        let (area, scale) = (ui.available_rect_before_wrap(), ui.pixels_per_point());
        let size =
            UVec2::new((area.width() * scale).round() as u32, (area.height() * scale).round() as u32).max(UVec2::ONE);
        let response = ui.interact(area, ui.scope_id().with("view"), Sense::drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "View"));
        self.view.steer(ui, &response, size);

        let items = self.scene.shown();
        // The near plane follows the zoom, so that coming close never cuts the data away.
        let near = Some(self.view.orbit.distance * 2e-3);
        let view = View { near, scale, time: self.clock.time, ..View::new(self.view.orbit.camera(size)) };
        match (self.view.viewport.show(items.clone(), view), window.wgpu_render_state()) {
            (Some(Ok(frame)), Some(state)) => self.view.adopt(frame, state),
            (Some(Err(error)), _) => self.messages.push(Tone::Error, error.to_string()),
            _ => {}
        }
        if let Some((_, id)) = self.view.shown {
            ui.painter().image(
                id,
                area,
                Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0)),
                egui::Color32::WHITE,
            );
        }
        self.seed_handles(&Overlay { ui, area, camera: view.camera });
        legend::paint(&ui.painter_at(area), area, &items, &self.scene.time_unit);
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            ui.painter().rect_stroke(area.shrink(6.0), 8.0, (2.0, theme::ACCENT), egui::StrokeKind::Inside);
        }
        if self.scene.layers.is_empty() {
            let middle = Rect::from_center_size(area.center(), egui::vec2(420.0, 300.0));
            ui.scope_builder(egui::UiBuilder::new().max_rect(middle), |ui| ui.vertical_centered(|ui| self.welcome(ui)));
        }
        ui.advance_cursor_after_rect(area);
    }

    fn welcome(&mut self, ui: &mut Ui) {
        ui.label(theme::strong("Drop a file here", 24.0));
        ui.label(theme::quiet("A scan, a mesh, a flow simulation or a splat capture"));
        ui.add_space(12.0);
        ui.spacing_mut().interact_size = egui::vec2(180.0, 30.0);
        self.commands.extend(ui.button("Choose a file…").clicked().then_some(Command::Open));
        ui.add_space(18.0);
        ui.label(theme::quiet("or start from a demo"));
        self.demo_buttons(ui);
    }
}
