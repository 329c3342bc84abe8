//! The image in the middle of the window, and what is drawn over it.

mod captures;
mod gizmos;
mod handles;
mod legends;
mod navigation;
mod overlay;
pub mod picker;
pub mod picture;
pub mod tools;
mod viewpoint;
pub mod worker;

pub use viewpoint::Viewpoint;

use crate::commands::{Action, Commands};
use crate::widgets::{buttons, theme};
use crate::workers::Workers;
use crate::workspace::Workspace;
use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, Response, Sense, Ui};
use glam::{DVec3, UVec2};
use navigation::Navigation;
use overlay::Overlay;
use picker::{Aim, Picker};
use picture::Picture;
use tetrascope_core::data::NamedCamera;
use tetrascope_render::View;
use tetrascope_render::annotations::{self, Annotations};
use tetrascope_scene::{Background, Figure, Orbit, Scene, Up, ViewState};
use tools::Tools;

#[derive(Default)]
pub struct ViewPanel {
    pub viewpoint: Viewpoint,
    pub picture: Picture,
    pub tools: Tools,
    pub picker: Picker,
    pub hides_captures: bool,
    navigation: Navigation,
}

/// The figure as the window shows it: always with axes, and with white for transparency.
fn figure_in_window(figure: &Figure) -> Figure {
    let is_clear = figure.background == Background::Transparent;
    Figure {
        background: if is_clear { Background::Solid([255; 3]) } else { figure.background },
        axes: true,
        ..figure.clone()
    }
}

/// A saved image shows as much from top to bottom as the view does, and may be narrower.
fn shade_outside_image(painter: &egui::Painter, area: Rect, size: UVec2) {
    let side = (area.width() - area.height() * size.x as f32 / size.y as f32) / 2.0;
    if side > 0.0 {
        for outside in [area.with_max_x(area.left() + side), area.with_min_x(area.right() - side)] {
            painter.rect_filled(outside, 0.0, Color32::from_black_alpha(130));
        }
    }
}

impl ViewPanel {
    pub fn set_captures(&mut self, scene: &mut Scene, cameras: Vec<NamedCamera>) {
        let up = Up::of(cameras.iter().map(|named| &named.camera));
        self.viewpoint.turn_to(Orbit { up, ..self.viewpoint.state.orbit });
        scene.captures = cameras.into();
        self.hides_captures = false;
    }

    /// Lets go of all that was drawn, while the start page is in the view's place.
    pub fn clear(&mut self, workers: &mut Workers) {
        let view = View::of(&ViewState::default(), UVec2::ONE, &Figure::default());
        workers.viewport.show(Vec::new(), view);
        self.picture.hide();
        self.picker = Picker::default();
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        workers: &mut Workers,
        commands: &mut Commands,
        graphics: Option<&RenderState>,
    ) {
        let area = ui.available_rect_before_wrap();
        let scale = ui.pixels_per_point();
        let size =
            UVec2::new((area.width() * scale).round() as u32, (area.height() * scale).round() as u32).max(UVec2::ONE);
        let response = ui.interact(area, ui.scope_id().with("view"), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "View"));
        self.navigate(ui, &response, size, workspace);

        let figure = figure_in_window(&workspace.scene.figure);
        let time = workspace.timeline.time;
        let view = View { scale, time, live: true, ..View::of(&self.viewpoint.state, size, &figure) };
        let overlay = Overlay { ui, area, camera: view.camera };
        self.take_picks(&overlay, &response, workspace, workers, commands);
        self.tools.follow_pointer(&overlay, &response, workspace, &mut self.picker);

        let shown = workspace.scene.layers.iter().filter_map(|layer| Some((layer.id, layer.item()?)));
        let (ids, items): (Vec<_>, Vec<_>) = shown.unzip();
        match workers.viewport.show(items.clone(), view) {
            Some(Ok(drawn)) => self.picture.adopt(drawn, ui.ctx(), graphics),
            Some(Err(error)) => commands.push(Action::Report(error)),
            None => {}
        }
        let painter = ui.painter_at(area);
        self.picture.paint(&painter, area, figure.background);
        if workspace.shows_figure || workspace.timeline.shows_keys {
            shade_outside_image(&painter, area, figure.size);
        }

        self.show_handles(&overlay, workspace);
        let pivot = self.viewpoint.state.orbit.target;
        let canvas = Annotations { items: &items, figure: &figure, camera: &view.camera, pivot, time };
        let drawing = ui.ctx().fonts_mut(|fonts| annotations::shapes(fonts, area, &canvas));
        painter.extend(drawing.shapes);
        for legend in drawing.legends {
            legends::edit(&overlay, &legend, &mut workspace.scene, ids[legend.item]);
        }
        self.axis_buttons(&overlay);
        self.tools.show(&overlay, &response, workspace, commands, self.viewpoint.state.orbit.up);
        ui.advance_cursor_after_rect(area);
    }

    fn navigate(&mut self, ui: &Ui, response: &Response, size: UVec2, workspace: &mut Workspace) {
        self.viewpoint.follow_splats_up(&workspace.scene.shown());
        self.viewpoint.resize(size);
        let mut orbit = self.viewpoint.state.orbit;
        self.navigation.navigate(&mut orbit, ui, response, size, self.tools.takes_drags());
        if orbit != self.viewpoint.state.orbit {
            self.viewpoint.look(ViewState { orbit, ..ViewState::default() });
            workspace.timeline.playing &= !workspace.timeline.follows_path(&workspace.scene);
        }
    }

    /// Asks what is under the pointer, and acts on the answers to earlier clicks.
    fn take_picks(
        &mut self,
        overlay: &Overlay,
        response: &Response,
        workspace: &mut Workspace,
        workers: &mut Workers,
        commands: &mut Commands,
    ) {
        if let Some(at) = response.interact_pointer_pos().filter(|_| self.tools.active().is_none()) {
            if response.double_clicked() {
                self.picker.ask(Aim::Pivot, overlay, at, workspace, |_| true);
            } else if response.clicked() {
                let adds = overlay.ui.input(|input| input.modifiers.command);
                self.picker.ask(Aim::Layer { adds }, overlay, at, workspace, |_| true);
            }
        }
        self.picker.follow_cursor(overlay, response, workspace, self.picture.number);
        let Some((aim, found)) = self.picker.update(&mut workers.runner) else { return };
        match (aim, found) {
            (_, Err(error)) => commands.push(Action::Report(error)),
            (Aim::Pivot, Ok(Some(hit))) => {
                let orbit = self.viewpoint.state.orbit.pivoting_on(hit.point);
                self.viewpoint.look(ViewState { orbit, ..ViewState::default() });
            }
            (Aim::Layer { adds: true }, Ok(Some(hit))) => workspace.toggle(hit.layer),
            (Aim::Layer { adds: false }, Ok(Some(hit))) => workspace.select([hit.layer]),
            (Aim::Tool | Aim::Inside, Ok(found)) => self.tools.take_pick(found, workspace, commands),
            _ => {}
        }
        overlay.ui.ctx().request_repaint();
    }

    fn show_handles(&mut self, overlay: &Overlay, workspace: &mut Workspace) {
        if !self.hides_captures {
            captures::show(overlay, &workspace.scene, &mut self.viewpoint);
        }
        if workspace.timeline.playing {
            return;
        }
        if workspace.timeline.shows_keys {
            handles::of_camera_path(overlay, workspace);
        }
        if self.tools.active().is_none() && !workspace.shows_figure {
            handles::of_active_layer(overlay, workspace);
        }
    }

    /// A click looks along an axis, and another from its other end.
    fn axis_buttons(&mut self, Overlay { ui, area, camera }: &Overlay) {
        for (axis, tip) in annotations::axis_tips(*area, camera).1 {
            let label = format!("Look along {}", ["X", "Y", "Z"][axis]);
            let along = DVec3::AXES[axis];
            let rect = Rect::from_center_size(tip, egui::Vec2::splat(18.0));
            let button = buttons::painted(ui, rect, ui.scope_id().with(&label), &label, Sense::click());
            if button.hovered() {
                ui.painter().circle_stroke(tip, 10.0, (1.5, theme::HANDLE));
            }
            if button.on_hover_text(&label).clicked() {
                let is_there = (camera.rotation * DVec3::Z).dot(along) < -0.999;
                self.viewpoint.turn_to(self.viewpoint.state.orbit.seen_from(if is_there { -along } else { along }));
            }
        }
    }
}
