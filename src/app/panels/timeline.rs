//! The camera path: its keys on a timeline, its path in the view, and playing it.

use crate::App;
use crate::commands::Command;
use crate::viewport::handles::Overlay;
use crate::widgets::forms::{count_field, draggable, play_button};
use crate::widgets::theme;
use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};
use std::sync::Arc;
use tetrascope_scene::{CameraPath, Keyframe, Orbit, ViewState};

/// From a new key to where the next will go.
const KEY_SECONDS: f64 = 2.0;
const LEAST_GAP: f64 = 0.02;
/// A path with more keys is drawn straight between them, and without handles.
const MOST_EDITED: usize = 200;
const PATH_COLOR: Color32 = Color32::from_rgb(244, 180, 72);

#[derive(Default)]
pub struct Timeline {
    pub shown: bool,
    pub playing: bool,
    /// The selected one.
    pub key: Option<usize>,
    second: f64,
}

/// Moves a key in time, but not past its neighbours.
fn retime(camera_path: &mut CameraPath, index: usize, second: f64) {
    let after = index.checked_sub(1).map_or(0.0, |before| camera_path.keys[before].second + LEAST_GAP);
    let until = camera_path.keys.get(index + 1).map_or(3600.0, |next| next.second - LEAST_GAP);
    if after <= until {
        camera_path.keys[index].second = second.clamp(after, until);
    }
}

impl App {
    pub(crate) fn plays_camera_path(&self) -> bool {
        self.timeline.shown && self.scene.camera_path.keys.len() > 1
    }

    pub(crate) fn set_camera_path(&mut self, camera_path: CameraPath) {
        self.scene.camera_path = camera_path.into();
        self.timeline = Timeline { shown: true, ..Timeline::default() };
    }

    pub(crate) fn add_key(&mut self) {
        let key =
            Keyframe { second: self.timeline.second, camera: self.view.view_state.camera(self.scene.figure.size) };
        let camera_path = Arc::make_mut(&mut self.scene.camera_path);
        camera_path.even_speed |= camera_path.keys.is_empty();
        let index = camera_path.set_key(key);
        let second = key.second + if index + 1 == camera_path.keys.len() { KEY_SECONDS } else { 0.0 };
        self.timeline = Timeline { shown: true, playing: false, key: Some(index), second };
    }

    pub(crate) fn remove_key(&mut self) {
        if let Some(index) = self.timeline.key.take() {
            Arc::make_mut(&mut self.scene.camera_path).keys.remove(index);
        }
    }

    fn look_from(&mut self, camera: &tetrascope_core::data::Camera) {
        self.view.look(ViewState { orbit: self.view.view_state.orbit.through(camera), ..ViewState::default() });
    }

    /// Shows the camera path at the timeline's second.
    fn seek(&mut self) -> Option<()> {
        let camera_path = self.scene.camera_path.clone();
        let fraction = ((self.timeline.second - camera_path.keys.first()?.second)
            / camera_path.seconds().max(LEAST_GAP))
        .clamp(0.0, 1.0);
        self.look_from(&camera_path.spline()?.at(fraction));
        self.scene
            .time_span()
            .filter(|_| camera_path.advances_time)
            .map(|[first, last]| self.set_time(first + fraction * (last - first)))
    }

    fn play(&mut self, ui: &Ui) {
        self.timeline.playing &= self.plays_camera_path();
        let (Timeline { playing: playing @ true, second, .. }, camera_path) =
            (&mut self.timeline, &self.scene.camera_path)
        else {
            return;
        };
        let start = camera_path.keys[0].second;
        let end = camera_path.keys[0].second + camera_path.seconds();
        *second = if *second >= end {
            start
        } else {
            end.min(second.max(start) + f64::from(ui.input(|input| input.stable_dt).min(0.25)))
        };
        *playing = camera_path.looping || *second < end;
        self.seek();
        ui.ctx().request_repaint();
    }

    pub(crate) fn timeline_bar(&mut self, ui: &mut Ui) {
        self.play(ui);
        if self.timeline.shown {
            egui::Panel::bottom("timeline").frame(theme::bar(ui.style())).show(ui, |ui| {
                let mut camera_path = CameraPath::clone(&self.scene.camera_path);
                ui.horizontal_wrapped(|ui| self.camera_path_controls(ui, &mut camera_path));
                let moved = self.strip(ui, &mut camera_path);
                ui.horizontal_wrapped(|ui| self.key_controls(ui, &mut camera_path));
                if camera_path != *self.scene.camera_path {
                    self.scene.camera_path = camera_path.into();
                }
                moved.then(|| self.seek());
            });
        }
    }

    fn camera_path_controls(&mut self, ui: &mut Ui, camera_path: &mut CameraPath) {
        ui.add_enabled_ui(self.plays_camera_path(), |ui| {
            play_button(ui, "the camera path", &mut self.timeline.playing)
        });
        self.command_button(ui, Command::AddKey, true);
        ui.checkbox(&mut camera_path.looping, "Loop");
        ui.checkbox(&mut camera_path.even_speed, "Even speed")
            .on_hover_text("Cover equal distances in equal times, whatever the times of the keyframes between");
        if self.clock.time.is_some() {
            ui.checkbox(&mut camera_path.advances_time, "Run the clock")
                .on_hover_text("From the flow's first frame to its last");
        }
        let label = ui.label(theme::quiet("Rate"));
        count_field(ui, "The rate", &mut camera_path.rate, 1..=240, "fps").labelled_by(label.id);
        ui.menu_button("Path and video", |ui| {
            for command in
                [Command::OrbitPath, Command::CapturePath, Command::SavePath, Command::SaveVideo, Command::SaveFrames]
            {
                self.command_item(ui, command);
            }
        });
    }

    /// The keys and the playhead. Returns whether that was moved.
    fn strip(&mut self, ui: &mut Ui, camera_path: &mut CameraPath) -> bool {
        let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), 34.0), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Keyframes"));
        let end = camera_path.keys.first().map_or(0.0, |first| first.second + camera_path.seconds());
        let area = outer.shrink2(vec2(12.0, 0.0));
        let span = ((end + KEY_SECONDS) / 10.0).ceil() * 10.0;
        let x_of = |second: f64| egui::lerp(area.x_range(), (second / span) as f32);
        let second_at =
            |x: f32| (f64::from(((x - area.left()) / area.width()).clamp(0.0, 1.0)) * span * 100.0).round() / 100.0;
        let painter = ui.painter().clone();
        painter.rect_filled(outer, 5.0, theme::raised(ui.style()));
        for second in (0..10).map(|tick| span * f64::from(tick) / 10.0) {
            painter.text(
                pos2(x_of(second), area.bottom() - 1.0),
                Align2::CENTER_BOTTOM,
                format!("{second} s"),
                FontId::proportional(10.0),
                ui.visuals().weak_text_color(),
            );
        }
        for index in (0..camera_path.keys.len()).step_by(camera_path.keys.len() / MOST_EDITED + 1) {
            let at = pos2(x_of(camera_path.keys[index].second), area.top() + 11.0);
            let handle = ui.interact(
                Rect::from_center_size(at, vec2(14.0, 20.0)),
                response.id.with(index),
                Sense::click_and_drag(),
            );
            handle
                .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Keyframe {}", index + 1)));
            if let Some(pointer) = handle.interact_pointer_pos() {
                if handle.dragged() {
                    retime(camera_path, index, second_at(pointer.x));
                }
                self.timeline.key = Some(index);
                self.timeline.second = camera_path.keys[index].second;
                self.look_from(&camera_path.keys[index].camera);
            }
            let color = if self.timeline.key == Some(index) { ui.visuals().text_color() } else { PATH_COLOR };
            let corners = [vec2(0.0, -7.0), vec2(6.0, 0.0), vec2(0.0, 7.0), vec2(-6.0, 0.0)].map(|offset| at + offset);
            painter.add(egui::Shape::convex_polygon(corners.into(), color, egui::Stroke::NONE));
        }
        let pointer = response.interact_pointer_pos().inspect(|pointer| self.timeline.second = second_at(pointer.x));
        painter.vline(x_of(self.timeline.second.min(span)), outer.y_range(), (2.0, theme::ACCENT));
        pointer.is_some()
    }

    fn key_controls(&mut self, ui: &mut Ui, camera_path: &mut CameraPath) {
        let Some(index) = self.timeline.key.filter(|&index| index < camera_path.keys.len()) else {
            ui.label(theme::quiet(
                "Navigate to a view and add a keyframe. Click one to edit it, and drag it to retime it.",
            ));
            return;
        };
        let Keyframe { mut second, camera } = camera_path.keys[index];
        let mut number = |label: &str, value: &mut f64, speed| {
            let name = ui.label(theme::quiet(label));
            draggable(ui, value, speed).labelled_by(name.id).changed()
        };
        let orbit = self.view.view_state.orbit.through(&camera);
        let mut degrees = orbit.field_of_view;
        let mut roll = orbit.roll.to_degrees();
        if number("Second", &mut second, 0.02) {
            retime(camera_path, index, second);
        }
        if number("Keyframe's field of view", &mut degrees, 0.2) | number("Keyframe's roll", &mut roll, 0.2) {
            camera_path.keys[index].camera =
                Orbit { field_of_view: degrees.clamp(1.0, 150.0), roll: roll.to_radians(), ..orbit }
                    .camera(camera.size);
            self.look_from(&camera_path.keys[index].camera);
        }
        if ui.button("Set from view").clicked() {
            camera_path.keys[index].camera = self.view.view_state.camera(camera.size);
        }
        self.command_button(ui, Command::RemoveKey, false);
    }

    pub(crate) fn path_handles(&mut self, overlay: &Overlay) -> Option<()> {
        let camera_path =
            Some(self.scene.camera_path.clone()).filter(|_| self.timeline.shown && !self.timeline.playing)?;
        let editable = camera_path.keys.len() <= MOST_EDITED;
        let points = if editable {
            camera_path.spline()?.outline()
        } else {
            camera_path.keys.iter().map(|key| key.camera.position).collect()
        };
        for pair in points.windows(2) {
            overlay.line([pair[0], pair[1]], PATH_COLOR);
        }
        for (index, Keyframe { camera, .. }) in camera_path.keys.iter().enumerate().filter(|_| editable) {
            overlay.frustum(camera, PATH_COLOR);
            if let Some(moved) = overlay.drag(&format!("Move keyframe {}", index + 1), camera.position, None) {
                Arc::make_mut(&mut self.scene.camera_path).keys[index].camera.position += moved;
                self.timeline.key = Some(index);
            }
        }
        Some(())
    }
}
