//! The image in the middle of the window, and what is drawn over it.

pub mod captures;
pub mod handles;
pub mod navigation;
pub mod tools;
pub mod worker;

use crate::App;
use crate::Drawn;
use crate::Viewport;
use crate::commands::Command;
use crate::viewport::handles::Overlay;
use crate::viewport::navigation::Navigation;
use crate::viewport::tools::Tool;
use crate::widgets::theme;
use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, Sense, Ui};
use glam::{DVec3, UVec2};
use std::collections::VecDeque;
use tetrascope_algorithms::splats::LodStats;
use tetrascope_core::data::{Bounds, Camera};
use tetrascope_render::View;
use tetrascope_render::annotations::{self, Annotations};
use tetrascope_scene::{Background, Figure, LayerId, Orbit, Scene, ViewState, focus};

pub const FRAMES_KEPT: usize = 120;

pub struct ViewPanel {
    pub viewport: Viewport,
    /// Its time is the clock's business.
    pub view_state: ViewState,
    /// The latest frames' times in milliseconds, and their splats.
    pub frames: VecDeque<(f64, LodStats)>,
    /// What to frame, until the user navigates.
    framed: Option<Bounds>,
    size: UVec2,
    shown: Option<egui::TextureId>,
    /// Keeps `shown` alive, where frames are copied from another adapter.
    copy: Option<egui::TextureHandle>,
    navigation: Navigation,
}

impl ViewPanel {
    pub fn new(viewport: Viewport) -> Self {
        let view_state = Default::default();
        let frames = Default::default();
        let framed = Default::default();
        let shown = Default::default();
        let navigation = Default::default();
        Self { viewport, view_state, frames, framed, size: UVec2::ONE, shown, copy: None, navigation }
    }

    pub fn is_busy(&self) -> bool {
        self.viewport.is_busy()
    }

    pub fn camera(&self) -> Camera {
        self.view_state.camera(self.size)
    }

    pub fn frame(&mut self, bounds: Bounds) {
        self.framed = Some(bounds);
        self.view_state.camera = None;
    }

    /// What was framed stays so.
    pub fn turn_to(&mut self, orbit: Orbit) {
        self.view_state.orbit = orbit;
        self.view_state.camera = None;
    }

    pub fn look(&mut self, view_state: ViewState) {
        self.view_state = view_state;
        self.framed = None;
    }

    /// Opened data is brought into view. A result leaves the camera where it is.
    pub fn notice(&mut self, scene: &Scene, id: LayerId) {
        let Some(content) =
            scene.layer(id).filter(|layer| layer.recipe.inputs().is_empty()).and_then(|layer| layer.content())
        else {
            return;
        };
        let shown = scene.shown();
        let own = content.focus;
        // Unrelated data may lie so far off that framing everything would show nothing.
        let together = focus(&shown).size().length() < 8.0 * own.size().length();
        if shown.len() == 1 || !together {
            self.turn_to(Orbit {
                up: if scene.captures.is_empty() { content.up } else { self.view_state.orbit.up },
                ..Orbit::default()
            });
        }
        self.frame(if together { focus(&shown) } else { own });
    }

    fn adopt(&mut self, Drawn { frame, copy }: Drawn, context: &egui::Context, graphics: Option<&RenderState>) {
        self.frames.drain(..(self.frames.len() + 1).saturating_sub(FRAMES_KEPT));
        self.frames.push_back((frame.ms, frame.lod_stats));
        if let Some(image) = copy {
            let image = egui::ColorImage::from_rgba_premultiplied(image.size.as_usizevec2().into(), &image.rgba);
            self.shown =
                Some(self.copy.insert(context.load_texture("view", image, egui::TextureOptions::NEAREST)).id());
        } else if let Some(graphics) = graphics {
            let mut renderer = graphics.renderer.write();
            let view = frame.texture.create_view(&Default::default());
            let id = renderer.register_native_texture(&graphics.device, &view, wgpu::FilterMode::Nearest);
            if let Some(old) = self.shown.replace(id) {
                renderer.free_texture(&old);
            }
        }
    }
}

impl App {
    pub(crate) fn central_view(&mut self, ui: &mut Ui, graphics: Option<&RenderState>) {
        let area = ui.available_rect_before_wrap();
        let scale = ui.pixels_per_point();
        let size =
            UVec2::new((area.width() * scale).round() as u32, (area.height() * scale).round() as u32).max(UVec2::ONE);
        let response = ui.interact(area, ui.scope_id().with("view"), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "View"));
        let panel = &mut self.view;
        let before = panel.framed.map_or(panel.view_state.orbit, |bounds| panel.view_state.orbit.framing(bounds, size));
        panel.view_state.orbit = before;
        panel.size = size;
        panel.navigation.navigate(
            &mut panel.view_state.orbit,
            ui,
            &response,
            size,
            self.tools.active != Some(Tool::Lasso),
        );
        if panel.view_state.orbit != before {
            panel.framed = None;
            panel.view_state.camera = None;
            self.timeline.playing = false;
        }

        // The window cannot show transparency, and stands white in for it.
        let background = Some(self.scene.figure.background)
            .filter(|own| *own != Background::Transparent)
            .unwrap_or(Background::Solid([255; 3]));
        let items = self.scene.shown();
        let figure = Figure { background, axes: true, ..self.scene.figure.clone() };
        let view = View { scale, time: self.clock.time, live: true, ..View::of(&self.view.view_state, size, &figure) };
        match self.view.viewport.show(items.clone(), view) {
            Some(Ok(drawn)) => self.view.adopt(drawn, ui.ctx(), graphics),
            Some(Err(error)) => self.report(error),
            None => {}
        }
        if self.scene.layers.is_empty() {
            self.welcome(ui, area);
        } else {
            let painter = ui.painter_at(area);
            if let Some(id) = self.view.shown {
                painter.image(id, area, Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0)), Color32::WHITE);
            }
            self.shade_outside_image(&painter, area);
            let overlay = Overlay { ui, area, camera: view.camera };
            self.capture_marks(&overlay);
            self.path_handles(&overlay);
            if self.tools.active.is_none() && !self.showing_figure && !self.timeline.playing {
                self.layer_handles(&overlay);
            }
            let canvas = Annotations {
                items: &items,
                figure: &figure,
                camera: &view.camera,
                pivot: self.view.view_state.orbit.target,
            };
            painter.extend(ui.ctx().fonts_mut(|fonts| annotations::shapes(fonts, area, &canvas)));
            self.axis_buttons(ui, area);
            self.use_tools(&overlay, &response);
        }
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            ui.painter().rect_stroke(area.shrink(6.0), 8.0, (2.0, theme::ACCENT), egui::StrokeKind::Inside);
        }
        ui.advance_cursor_after_rect(area);
    }

    /// A saved image shows as much from top to bottom as the view does, and may be narrower.
    fn shade_outside_image(&self, painter: &egui::Painter, area: Rect) {
        let size = self.scene.figure.size.as_vec2();
        let side = (area.width() - area.height() * size.x / size.y) / 2.0;
        if side > 0.0 && (self.showing_figure || self.timeline.shown) {
            for outside in [area.with_max_x(area.left() + side), area.with_min_x(area.right() - side)] {
                painter.rect_filled(outside, 0.0, Color32::from_black_alpha(130));
            }
        }
    }

    /// A click looks along an axis, and another from its other end.
    fn axis_buttons(&mut self, ui: &Ui, area: Rect) {
        let camera = self.view.camera();
        for (axis, tip) in annotations::axis_tips(area, &camera).1 {
            let label = format!("Look along {}", ["X", "Y", "Z"][axis]);
            let along = DVec3::AXES[axis];
            let button = ui.interact(
                Rect::from_center_size(tip, egui::Vec2::splat(18.0)),
                ui.scope_id().with(&label),
                Sense::click(),
            );
            button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &label));
            if button.on_hover_text(&label).clicked() {
                let is_there = (camera.rotation * DVec3::Z).dot(along) < -0.999;
                self.view.turn_to(self.view.view_state.orbit.seen_from(if is_there { -along } else { along }));
            }
        }
    }

    fn welcome(&mut self, ui: &mut Ui, area: Rect) {
        ui.painter().rect_filled(area, 0.0, ui.visuals().extreme_bg_color);
        let middle = Rect::from_center_size(area.center(), egui::vec2(420.0, 400.0)).intersect(area.shrink(8.0));
        ui.scope_builder(egui::UiBuilder::new().max_rect(middle), |ui| {
            ui.vertical_centered(|ui| {
                ui.label(theme::strong("Drop a file here", 24.0));
                ui.label(theme::quiet("A scan, a mesh, a flow simulation or a splat capture"));
                ui.add_space(10.0);
                ui.spacing_mut().interact_size = egui::vec2(180.0, 28.0);
                if ui.button("Choose a file…").clicked() {
                    self.commands.push(Command::Open);
                }
                ui.add_space(16.0);
                ui.columns(1 + usize::from(!self.settings.recent.is_empty()), |columns| {
                    for (index, ui) in columns.iter_mut().enumerate() {
                        ui.vertical_centered(|ui| {
                            ui.label(theme::quiet(["Demos", "Recent"][index]));
                            if index == 0 { self.demo_buttons(ui) } else { self.recent_buttons(ui) }
                        });
                    }
                });
            })
        });
    }
}
