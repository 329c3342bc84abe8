//! The timeline's bar: playing, the time, and a strip with the frames of a flow and the keys of the camera path.

use crate::commands::{Command, Commands};
use crate::timeline::{KEY_SECONDS, frame_times, retime};
use crate::viewport::Viewpoint;
use crate::widgets::form::within;
use crate::widgets::theme::{self, CAMERA_PATH, GAP, RADIUS};
use crate::widgets::{buttons, fields, icon};
use crate::workspace::Workspace;
use egui::{Align, Align2, FontId, Layout, Rect, Response, Sense, Ui, pos2, vec2};
use std::sync::Arc;
use tetrascope_scene::numbers::ticks;
use tetrascope_scene::{CameraPath, Keyframe, Orbit};

const STRIP_HEIGHT: f32 = 32.0;
/// Of more keys or frames, only every so many are marked.
const MOST_MARKED: usize = 200;

/// A scale from one moment to another.
struct Strip {
    response: Response,
    area: Rect,
    span: [f64; 2],
}

impl Strip {
    fn show(ui: &mut Ui, span: [f64; 2], unit: &str) -> Self {
        let (outer, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), STRIP_HEIGHT), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Timeline"));
        let palette = theme::palette(ui.style());
        ui.painter().rect_filled(outer, RADIUS, palette.raised);
        let strip = Self { response, area: outer.shrink2(vec2(20.0, 0.0)), span };
        for (value, text) in ticks(span, false) {
            let at = pos2(strip.x_of(value), outer.bottom() - 1.0);
            ui.painter().text(
                at,
                Align2::CENTER_BOTTOM,
                text + &fields::suffix(unit),
                FontId::proportional(10.0),
                palette.quiet,
            );
        }
        strip
    }

    fn x_of(&self, moment: f64) -> f32 {
        egui::lerp(self.area.x_range(), egui::remap_clamp(moment, self.span[0]..=self.span[1], 0.0..=1.0) as f32)
    }

    fn moment_at(&self, x: f32) -> f64 {
        egui::lerp(self.span[0]..=self.span[1], f64::from(egui::remap_clamp(x, self.area.x_range(), 0.0..=1.0)))
    }

    /// The moment at which it is being pressed.
    fn pressed(&self) -> Option<f64> {
        self.response.interact_pointer_pos().map(|at| self.moment_at(at.x))
    }

    fn mark_frames(&self, ui: &Ui, moments: &[f64]) {
        for &moment in moments.iter().step_by(moments.len() / MOST_MARKED + 1) {
            ui.painter().vline(
                self.x_of(moment),
                self.area.top() + 6.0..=self.area.top() + 15.0,
                (1.0, theme::palette(ui.style()).outline),
            );
        }
    }

    fn mark_playhead(&self, ui: &Ui, moment: f64) {
        ui.painter().vline(self.x_of(moment), self.area.y_range(), (2.0, theme::palette(ui.style()).accent));
    }
}

pub fn is_needed(workspace: &Workspace) -> bool {
    workspace.timeline.shows_keys || workspace.scene.time_span().is_some()
}

fn time_field(ui: &mut Ui, Workspace { scene, timeline, .. }: &mut Workspace) {
    let (Some(mut time), Some([first, last])) = (timeline.time, scene.time_span()) else { return };
    let label = ui.label(theme::quiet("Time"));
    let field = fields::draggable(&mut time, (last - first) / 300.0).suffix(fields::suffix(&scene.figure.time_unit));
    let response = ui.add(field.min_size(vec2(theme::NUMBER_WIDTH, theme::ROW))).labelled_by(label.id);
    fields::keep_within(&response, "The time", &mut time, first..=last);
    timeline.set_time(scene, time);
}

fn strip_of_time(ui: &mut Ui, Workspace { scene, timeline, .. }: &mut Workspace) {
    let Some(span) = scene.time_span() else { return };
    let strip = Strip::show(ui, span, &scene.figure.time_unit);
    strip.mark_frames(ui, &frame_times(scene));
    if let Some(time) = strip.pressed() {
        timeline.set_time(scene, time);
    }
    strip.mark_playhead(ui, timeline.time.unwrap_or(span[0]));
}

fn strip_of_keys(ui: &mut Ui, Workspace { scene, timeline, .. }: &mut Workspace, viewpoint: &mut Viewpoint) {
    let camera_path = scene.camera_path.clone();
    let start = camera_path.keys.first().map_or(0.0, |first| first.second);
    let end = start + camera_path.seconds();
    let strip = Strip::show(ui, [0.0, ((end + KEY_SECONDS) / 10.0).ceil() * 10.0], "s");
    if let Some([first, last]) = scene.time_span().filter(|_| camera_path.advances_time && start < end) {
        let seconds: Vec<f64> =
            frame_times(scene).into_iter().map(|time| egui::remap(time, first..=last, start..=end)).collect();
        strip.mark_frames(ui, &seconds);
    }
    let in_hundredths = |second: f64| (second * 100.0).round() / 100.0;
    for (index, key) in camera_path.keys.iter().enumerate().step_by(camera_path.keys.len() / MOST_MARKED + 1) {
        let at = pos2(strip.x_of(key.second), strip.area.top() + 11.0);
        let rect = Rect::from_center_size(at, vec2(14.0, 20.0));
        let handle = buttons::painted(
            ui,
            rect,
            strip.response.id.with(index),
            &format!("Keyframe {}", index + 1),
            Sense::click_and_drag(),
        );
        if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
            retime(Arc::make_mut(&mut scene.camera_path), index, in_hundredths(strip.moment_at(pointer.x)));
        }
        if handle.clicked() || handle.is_pointer_button_down_on() {
            timeline.key = Some(index);
            timeline.second = scene.camera_path.keys[index].second;
            viewpoint.look_from(&key.camera);
        }
        let edge = if timeline.key == Some(index) {
            (2.0, ui.visuals().text_color())
        } else {
            (1.0, egui::Color32::from_black_alpha(140))
        };
        let corners = [vec2(0.0, -7.0), vec2(6.0, 0.0), vec2(0.0, 7.0), vec2(-6.0, 0.0)].map(|offset| at + offset);
        ui.painter().add(egui::Shape::convex_polygon(corners.into(), CAMERA_PATH, edge));
    }
    if let Some(second) = strip.pressed() {
        timeline.seek(scene, viewpoint, in_hundredths(second));
    }
    strip.mark_playhead(ui, timeline.second);
}

fn path_controls(ui: &mut Ui, camera_path: &mut CameraPath, has_time: bool, commands: &mut Commands) {
    commands.button(ui, Command::AddKey, egui::Button::new(format!("{}  Add keyframe", icon::KEY)));
    ui.menu_button("Path", |ui| {
        for command in [Command::OrbitPath, Command::CapturePath, Command::SavePath, Command::ExportVideo] {
            commands.menu_entry(ui, command);
        }
    });
    buttons::checkbox(ui, &mut camera_path.looping, "Loop");
    buttons::checkbox(ui, &mut camera_path.even_speed, "Even speed")
        .on_hover_text("Cover equal distances in equal times, whatever the times of the keyframes between");
    if has_time {
        buttons::checkbox(ui, &mut camera_path.advances_time, "Run the clock")
            .on_hover_text("From the flow's first frame to its last");
    }
    ui.separator();
}

fn key_controls(
    ui: &mut Ui,
    camera_path: &mut CameraPath,
    index: usize,
    viewpoint: &mut Viewpoint,
    commands: &mut Commands,
) {
    let Keyframe { mut second, camera } = camera_path.keys[index];
    let mut number = |label: &str, value: &mut f64, speed, unit| {
        let name = ui.label(theme::quiet(label));
        ui.add(fields::draggable(value, speed).suffix(fields::suffix(unit))).labelled_by(name.id).changed()
    };
    let orbit = viewpoint.state.orbit.through(&camera);
    let mut degrees = orbit.field_of_view;
    let mut roll = orbit.roll.to_degrees();
    if number("At", &mut second, 0.02, "s") {
        retime(camera_path, index, second);
    }
    if number("Key's field of view", &mut degrees, 0.2, "°") | number("Key's roll", &mut roll, 0.2, "°") {
        let changed = Orbit { field_of_view: degrees.clamp(1.0, 150.0), roll: roll.to_radians(), ..orbit };
        camera_path.keys[index].camera = changed.camera(camera.size);
        viewpoint.look_from(&camera_path.keys[index].camera);
    }
    if ui.button("Set from view").clicked() {
        camera_path.keys[index].camera = viewpoint.state.camera(camera.size);
    }
    commands.icon_button(ui, Command::RemoveKey);
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, viewpoint: &mut Viewpoint, commands: &mut Commands) {
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), STRIP_HEIGHT));
    let right = &mut within(ui, row, Layout::right_to_left(Align::Center));
    commands.icon_button(right, Command::Keyframes);
    let left = &mut within(ui, row.with_max_x(right.min_rect().left() - GAP), Layout::left_to_right(Align::Center));
    let has_time = workspace.timeline.time.is_some();
    if has_time {
        commands.icon_button(left, Command::StepBack);
    }
    let symbol = if workspace.timeline.playing { icon::PAUSE } else { icon::PLAY };
    commands.flat_button(left, Command::Play, egui::RichText::new(symbol).size(15.0));
    if has_time {
        commands.icon_button(left, Command::StepForward);
    }
    time_field(left, workspace);
    if !workspace.timeline.shows_keys {
        return strip_of_time(left, workspace);
    }
    strip_of_keys(left, workspace, viewpoint);

    let mut camera_path = CameraPath::clone(&workspace.scene.camera_path);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0 * GAP;
        path_controls(ui, &mut camera_path, has_time, commands);
        match workspace.timeline.key.filter(|&index| index < camera_path.keys.len()) {
            Some(index) => key_controls(ui, &mut camera_path, index, viewpoint, commands),
            None => theme::hint(ui, "Find a view and add a keyframe. Click one to edit it, and drag it to retime it."),
        }
    });
    if camera_path != *workspace.scene.camera_path {
        workspace.scene.camera_path = camera_path.into();
    }
}
