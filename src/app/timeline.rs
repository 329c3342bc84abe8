//! The flight: its keys on a timeline, its path in the view, and playing it.

use super::commands::Command;
use super::forms::{count_field, draggable, play_button};
use super::handles::Overlay;
use super::{App, theme};
use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};
use std::sync::Arc;
use tetrascope_scene::{Flight, Key, Orbit, Outlook};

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
fn retime(flight: &mut Flight, place: usize, second: f64) {
    let after = place.checked_sub(1).map_or(0.0, |before| flight.keys[before].second + LEAST_GAP);
    let until = flight.keys.get(place + 1).map_or(3600.0, |next| next.second - LEAST_GAP);
    if after <= until {
        flight.keys[place].second = second.clamp(after, until);
    }
}

impl App {
    pub(super) fn plays_flight(&self) -> bool {
        self.timeline.shown && self.scene.flight.keys.len() > 1
    }

    pub(super) fn set_flight(&mut self, flight: Flight) {
        (self.scene.flight, self.timeline) = (flight.into(), Timeline { shown: true, ..Timeline::default() });
    }

    pub(super) fn add_key(&mut self) {
        let (key, flight) = (
            Key { second: self.timeline.second, camera: self.view.outlook.camera(self.scene.figure.size) },
            Arc::make_mut(&mut self.scene.flight),
        );
        flight.even_speed |= flight.keys.is_empty();
        let place = flight.set_key(key);
        let second = key.second + if place + 1 == flight.keys.len() { KEY_SECONDS } else { 0.0 };
        self.timeline = Timeline { shown: true, playing: false, key: Some(place), second };
    }

    pub(super) fn remove_key(&mut self) {
        self.timeline
            .key
            .take()
            .into_iter()
            .for_each(|place| _ = Arc::make_mut(&mut self.scene.flight).keys.remove(place));
    }

    fn look_from(&mut self, camera: &tetrascope_core::data::Camera) {
        self.view.look(Outlook { orbit: self.view.outlook.orbit.through(camera), ..Outlook::default() });
    }

    /// Shows the flight at the timeline's second.
    fn seek(&mut self) -> Option<()> {
        let flight = self.scene.flight.clone();
        let share =
            ((self.timeline.second - flight.keys.first()?.second) / flight.seconds().max(LEAST_GAP)).clamp(0.0, 1.0);
        self.look_from(&flight.route()?.at(share));
        self.scene
            .time_span()
            .filter(|_| flight.advances_time)
            .map(|[first, last]| self.set_time(first + share * (last - first)))
    }

    fn play(&mut self, ui: &Ui) {
        self.timeline.playing &= self.plays_flight();
        let (Timeline { playing: playing @ true, second, .. }, flight) = (&mut self.timeline, &self.scene.flight)
        else {
            return;
        };
        let (start, end) = (flight.keys[0].second, flight.keys[0].second + flight.seconds());
        *second = if *second >= end {
            start
        } else {
            end.min(second.max(start) + f64::from(ui.input(|input| input.stable_dt).min(0.25)))
        };
        *playing = flight.looping || *second < end;
        self.seek();
        ui.ctx().request_repaint();
    }

    pub(super) fn timeline_bar(&mut self, ui: &mut Ui) {
        self.play(ui);
        if self.timeline.shown {
            egui::Panel::bottom("timeline").frame(theme::bar(ui.style())).show(ui, |ui| {
                let mut flight = Flight::clone(&self.scene.flight);
                ui.horizontal_wrapped(|ui| self.flight_controls(ui, &mut flight));
                let moved = self.strip(ui, &mut flight);
                ui.horizontal_wrapped(|ui| self.key_controls(ui, &mut flight));
                if flight != *self.scene.flight {
                    self.scene.flight = flight.into();
                }
                moved.then(|| self.seek());
            });
        }
    }

    fn flight_controls(&mut self, ui: &mut Ui, flight: &mut Flight) {
        ui.add_enabled_ui(self.plays_flight(), |ui| play_button(ui, "the flight", &mut self.timeline.playing));
        self.command_button(ui, Command::AddKey, true);
        ui.checkbox(&mut flight.looping, "Loop");
        ui.checkbox(&mut flight.even_speed, "Even speed")
            .on_hover_text("Cover equal distances in equal times, whatever the times of the keys between");
        if self.clock.time.is_some() {
            ui.checkbox(&mut flight.advances_time, "Run the clock")
                .on_hover_text("From the flow's first frame to its last");
        }
        let label = ui.label(theme::quiet("Rate"));
        count_field(ui, "The rate", &mut flight.rate, 1..=240, "fps").labelled_by(label.id);
        ui.menu_button("Path and film", |ui| {
            [Command::OrbitPath, Command::CapturePath, Command::SavePath, Command::SaveFilm, Command::SaveFrames]
                .into_iter()
                .for_each(|command| self.command_item(ui, command));
        });
    }

    /// The keys and the playhead. Returns whether that was moved.
    fn strip(&mut self, ui: &mut Ui, flight: &mut Flight) -> bool {
        let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), 34.0), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Keys"));
        let end = flight.keys.first().map_or(0.0, |first| first.second + flight.seconds());
        let (area, span) = (outer.shrink2(vec2(12.0, 0.0)), ((end + KEY_SECONDS) / 10.0).ceil() * 10.0);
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
        for place in (0..flight.keys.len()).step_by(flight.keys.len() / MOST_EDITED + 1) {
            let at = pos2(x_of(flight.keys[place].second), area.top() + 11.0);
            let handle = ui.interact(
                Rect::from_center_size(at, vec2(14.0, 20.0)),
                response.id.with(place),
                Sense::click_and_drag(),
            );
            handle.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Key {}", place + 1)));
            if let Some(pointer) = handle.interact_pointer_pos() {
                if handle.dragged() {
                    retime(flight, place, second_at(pointer.x));
                }
                (self.timeline.key, self.timeline.second) = (Some(place), flight.keys[place].second);
                self.look_from(&flight.keys[place].camera);
            }
            let color = if self.timeline.key == Some(place) { ui.visuals().text_color() } else { PATH_COLOR };
            let corners = [vec2(0.0, -7.0), vec2(6.0, 0.0), vec2(0.0, 7.0), vec2(-6.0, 0.0)].map(|offset| at + offset);
            painter.add(egui::Shape::convex_polygon(corners.into(), color, egui::Stroke::NONE));
        }
        let pointer = response.interact_pointer_pos().inspect(|pointer| self.timeline.second = second_at(pointer.x));
        painter.vline(x_of(self.timeline.second.min(span)), outer.y_range(), (2.0, theme::ACCENT));
        pointer.is_some()
    }

    fn key_controls(&mut self, ui: &mut Ui, flight: &mut Flight) {
        let Some(place) = self.timeline.key.filter(|&place| place < flight.keys.len()) else {
            ui.label(theme::quiet("Steer to a view and add a key. Click a key to edit it, and drag it to retime it."));
            return;
        };
        let (Key { mut second, camera }, mut number) = (flight.keys[place], |label: &str, value: &mut f64, speed| {
            let name = ui.label(theme::quiet(label));
            draggable(ui, value, speed).labelled_by(name.id).changed()
        });
        let orbit = self.view.outlook.orbit.through(&camera);
        let (mut degrees, mut roll) = (orbit.field_of_view, orbit.roll.to_degrees());
        if number("Second", &mut second, 0.02) {
            retime(flight, place, second);
        }
        if number("Key's field of view", &mut degrees, 0.2) | number("Key's roll", &mut roll, 0.2) {
            flight.keys[place].camera =
                Orbit { field_of_view: degrees.clamp(1.0, 150.0), roll: roll.to_radians(), ..orbit }
                    .camera(camera.size);
            self.look_from(&flight.keys[place].camera);
        }
        if ui.button("Set from view").clicked() {
            flight.keys[place].camera = self.view.outlook.camera(camera.size);
        }
        self.command_button(ui, Command::RemoveKey, false);
    }

    pub(super) fn path_handles(&mut self, overlay: &Overlay) -> Option<()> {
        let flight = Some(self.scene.flight.clone()).filter(|_| self.timeline.shown && !self.timeline.playing)?;
        let editable = flight.keys.len() <= MOST_EDITED;
        let points = if editable {
            flight.route()?.outline()
        } else {
            flight.keys.iter().map(|key| key.camera.position).collect()
        };
        points.windows(2).for_each(|pair| overlay.line([pair[0], pair[1]], PATH_COLOR));
        for (place, Key { camera, .. }) in flight.keys.iter().enumerate().filter(|_| editable) {
            overlay.frustum(camera, PATH_COLOR);
            if let Some(moved) = overlay.drag(&format!("Move key {}", place + 1), camera.position, None) {
                Arc::make_mut(&mut self.scene.flight).keys[place].camera.position += moved;
                self.timeline.key = Some(place);
            }
        }
        Some(())
    }
}
