//! Moving the camera by mouse and keys.

use egui::{Key, PointerButton, Response, Ui};
use glam::{DVec2, DVec3, UVec2};
use tetrascope_scene::Orbit;

const RADIANS_PER_POINT: f64 = 0.006;
const ZOOM_PER_POINT: f64 = 0.004;
/// In distances to the target a second.
const FLYING_SPEED: f64 = 0.6;
const FLYING_KEYS: [(Key, DVec3); 6] = [
    (Key::W, DVec3::Z),
    (Key::S, DVec3::NEG_Z),
    (Key::D, DVec3::X),
    (Key::A, DVec3::NEG_X),
    (Key::Q, DVec3::Y),
    (Key::E, DVec3::NEG_Y),
];

/// The keys that are held, by their place on the keyboard, whatever its layout.
#[derive(Default)]
pub struct Navigation(Vec<Key>);

impl Navigation {
    /// Where a tool takes the left button's drags, the right button orbits.
    pub fn navigate(&mut self, orbit: &mut Orbit, ui: &Ui, response: &Response, size: UVec2, tool_drags: bool) {
        let camera = orbit.camera(size);
        let scale = f64::from(ui.pixels_per_point());
        let to_glam = |points: egui::Vec2| DVec2::new(points.x.into(), points.y.into());
        let drag = to_glam(response.drag_delta());
        let modifiers = ui.input(|input| input.modifiers);
        let orbiting_button = if tool_drags { PointerButton::Secondary } else { PointerButton::Primary };
        if response.dragged_by(orbiting_button) && !modifiers.shift {
            orbit.turn(drag * RADIANS_PER_POINT);
        } else if response.dragged() && !(tool_drags && response.dragged_by(PointerButton::Primary)) {
            orbit.travel((-drag * scale / camera.focal).extend(0.0));
        }
        let factor = ui.input(|input| {
            (-f64::from(input.smooth_scroll_delta.y) * ZOOM_PER_POINT).exp() / f64::from(input.zoom_delta())
        });
        // A handle under the pointer takes the hover, but not the wheel.
        if let Some(cursor) =
            ui.input(|input| input.pointer.hover_pos()).filter(|_| response.contains_pointer() && factor != 1.0)
        {
            orbit.zoom_about(
                camera.unproject(to_glam(cursor - response.rect.min) * scale, camera.sees(orbit.target).z),
                factor,
            );
        }

        ui.input(|input| {
            for event in &input.raw.events {
                if let egui::Event::Key { physical_key, key, pressed, modifiers, .. } = event {
                    let key = physical_key.unwrap_or(*key);
                    self.0.retain(|held| *held != key);
                    if *pressed && !modifiers.command {
                        self.0.push(key);
                    }
                }
            }
            self.0.retain(|_| input.focused);
        });
        let heading: DVec3 =
            FLYING_KEYS.iter().filter(|(key, _)| self.0.contains(key)).map(|(_, heading)| heading).sum();
        if heading != DVec3::ZERO && !ui.ctx().text_edit_focused() {
            let pace = if modifiers.shift { 4.0 } else { 1.0 } * if modifiers.alt { 0.25 } else { 1.0 };
            orbit.travel(heading * FLYING_SPEED * pace * f64::from(ui.input(|input| input.stable_dt).min(0.1)));
            ui.ctx().request_repaint();
        }
    }
}
