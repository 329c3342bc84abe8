//! What clicks and drags in the view do besides navigation: probing, measuring, the lasso, and placing a layer by points.

use crate::App;
use crate::Event;
use crate::viewport::handles::Overlay;
use crate::widgets::theme;
use egui::{Color32, Response, Ui};
use glam::{DVec2, DVec3};
use tetrascope_algorithms::geometry::lasso::Lasso;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::data::Camera;
use tetrascope_core::error::Result;
use tetrascope_render::annotations::unit;
use tetrascope_scene::Preset;
use tetrascope_scene::numbers::number;
use tetrascope_scene::{LayerId, Operation, Picked, pick};

/// How near a click must come to a point, in the window's points.
const REACH: f64 = 6.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    Probe,
    Measure,
    Lasso,
    Pairs,
    Level,
}

#[derive(Default)]
pub struct Tools {
    pub active: Option<Tool>,
    pub marks: Vec<(LayerId, Picked)>,
    /// In the pixels of its camera.
    outline: Option<(Camera, Vec<DVec2>)>,
}

impl Tools {
    pub fn switch(&mut self, tool: Tool) {
        *self = Self { active: (self.active != Some(tool)).then_some(tool), ..Self::default() };
    }

    fn has_outline(&self) -> bool {
        self.outline.as_ref().is_some_and(|(_, corners)| corners.len() > 2)
    }

    fn points(&self) -> Vec<DVec3> {
        self.marks.iter().map(|(_, picked)| picked.point).collect()
    }
}

/// With the digits that single precision has over a scene of this size.
fn coordinates(point: DVec3, extent: f64) -> String {
    let decimals = (5.0 - extent.log10()).clamp(0.0, 12.0) as usize;
    point.to_array().map(|value| format!("{value:.decimals$}")).join(",  ")
}

impl App {
    pub(crate) fn use_tools(&mut self, overlay: &Overlay, response: &Response) {
        let pixel = response.interact_pointer_pos().map(|at| overlay.pixel(at));
        match (self.tools.active, pixel) {
            (Some(Tool::Lasso), Some(pixel)) if response.dragged_by(egui::PointerButton::Primary) => {
                self.tools.outline.take_if(|_| response.drag_started());
                let start =
                    overlay.ui.input(|input| input.pointer.press_origin()).map_or(pixel, |at| overlay.pixel(at));
                let (_, corners) = self.tools.outline.get_or_insert((overlay.camera, vec![start]));
                if corners.last().is_none_or(|last| last.distance(pixel) > 3.0) {
                    corners.push(pixel);
                }
            }
            (Some(Tool::Lasso), _) => _ = self.tools.outline.take_if(|(camera, _)| *camera != overlay.camera),
            (Some(_), Some(pixel)) if response.clicked() => self.start_pick(overlay, pixel),
            (None, Some(pixel)) if response.double_clicked() => self.start_pick(overlay, pixel),
            _ => {}
        }
        let Some(tool) = self.tools.active else { return };
        if response.hovered() {
            overlay.ui.ctx().set_cursor_icon(egui::CursorIcon::Crosshair);
        }
        self.paint_marks(overlay, tool);
        let panel = egui::Area::new(egui::Id::unique("tool"))
            .fixed_pos(overlay.area.min + egui::vec2(12.0, 12.0))
            .fade_in(false);
        panel.show(overlay.ui.ctx(), |ui| {
            theme::card(ui.style(), theme::ACCENT).show(ui, |ui| {
                ui.set_width(270.0);
                ui.label(theme::strong(crate::commands::Command::Use(tool).entry().name, 14.0));
                if let Err(error) = self.tool_card(ui, tool) {
                    self.tools.marks.clear();
                    self.report(error);
                }
            })
        });
    }

    fn start_pick(&mut self, overlay: &Overlay, pixel: DVec2) {
        // A pair starts on the selected layer, and ends on another.
        let on_selected = match self.tools.active {
            Some(Tool::Pairs) => Some(self.tools.marks.len().is_multiple_of(2)),
            Some(Tool::Level) => Some(true),
            _ => None,
        };
        let layers = self
            .scene
            .layers
            .iter()
            .filter(|layer| on_selected.is_none_or(|wanted| wanted == (Some(layer.id) == self.selected)));
        let (ids, items): (Vec<_>, Vec<_>) = layers.filter_map(|layer| Some((layer.id, layer.item()?))).unzip();
        let camera = overlay.camera;
        let reach = REACH * f64::from(overlay.ui.pixels_per_point());
        self.runner.spawn_task("", move |_, _| {
            Ok(Event::Picked(pick(&items, &camera, pixel, reach)?.map(|picked| (ids[picked.item], picked))))
        });
    }

    pub(crate) fn take_pick(&mut self, found: Option<(LayerId, Picked)>) {
        let most = match (self.tools.active, &found) {
            (None, Some((_, picked))) => {
                return self.view.look(tetrascope_scene::ViewState {
                    orbit: self.view.view_state.orbit.pivoting_on(picked.point),
                    ..Default::default()
                });
            }
            (Some(Tool::Probe), _) => 1,
            (Some(Tool::Measure), Some(_)) => 2,
            (Some(Tool::Level), Some(_)) => 3,
            _ => usize::MAX,
        };
        if self.tools.marks.len() >= most {
            self.tools.marks.clear();
        }
        self.tools.marks.extend(found);
    }

    fn paint_marks(&self, overlay: &Overlay, tool: Tool) {
        let painter = overlay.ui.painter_at(overlay.area);
        let points = self.tools.points();
        let joined = points.windows(2).step_by(if tool == Tool::Pairs { 2 } else { 1 });
        for pair in joined {
            overlay.line([pair[0], pair[1]], theme::ACCENT);
        }
        for at in points.iter().filter_map(|&point| overlay.to_screen(point)) {
            painter.circle(at, 4.5, Color32::WHITE, (2.0, Color32::BLACK));
        }
        if let Some((_, corners)) = &self.tools.outline {
            let corners: Vec<_> = corners.iter().map(|&pixel| overlay.position(pixel)).collect();
            painter.extend(
                [(3.5, Color32::BLACK), (1.5, theme::ACCENT)]
                    .map(|stroke| egui::Shape::closed_line(corners.clone(), stroke)),
            );
        }
    }

    /// Makes a layer of what is inside the lasso's outline, or of the rest.
    pub(crate) fn apply_lasso(&mut self, keep_inside: bool) {
        if let Some((camera, outline)) = self.tools.outline.clone().filter(|_| self.tools.has_outline()) {
            self.finish_tool("cut out", Operation::Lasso(Lasso { camera, outline, keep_inside }));
        }
    }

    fn finish_tool(&mut self, result: &'static str, operation: Operation) {
        self.accept(None, &Preset::new("", "", result, operation));
        self.tools = Tools::default();
    }

    fn tool_card(&mut self, ui: &mut Ui, tool: Tool) -> Result<()> {
        let points = self.tools.points();
        let name = self.selected_layer().map_or(String::new(), |layer| layer.name.clone());
        let hint = match (tool, &points[..]) {
            (Tool::Probe, []) => "Click to see a point's coordinates and values.".into(),
            (Tool::Measure, [] | [_]) => "Click two points.".into(),
            (Tool::Lasso, _) => format!("Draw round a part of {name}. It is taken at every depth."),
            (Tool::Pairs, all) if all.len().is_multiple_of(2) => {
                format!("Pair {}: click a point of {name}.", all.len() / 2 + 1)
            }
            (Tool::Pairs, _) => "Now click the same point on the other layer.".into(),
            (Tool::Level, _) => format!("Click three points of {name} that should be level, such as on the floor."),
            _ => String::new(),
        };
        if !hint.is_empty() {
            ui.label(theme::quiet(hint));
        }
        match (tool, &points[..]) {
            (Tool::Probe, [_]) => _ = self.probe_facts(ui),
            (Tool::Measure, &[from, to]) => {
                let length = from.distance(to);
                let rise = (to - from).dot(self.view.view_state.orbit.up.vector());
                for (label, value) in
                    [("Distance", length), ("Level", (length * length - rise * rise).max(0.0).sqrt()), ("Rise", rise)]
                {
                    ui.add(
                        egui::Label::new(
                            format!("{label}: {} {}", number(value), self.scene.figure.length_unit).trim(),
                        )
                        .selectable(true),
                    );
                }
            }
            (Tool::Level, &[a, b, c]) if ui.button("Level the layer").clicked() => {
                self.finish_tool(
                    "levelled",
                    Operation::Transform(Transform::levelling([a, b, c], self.view.view_state.orbit.up.vector())?),
                );
            }
            (Tool::Pairs, all) if all.len() >= 6 && ui.button("Move the layer").clicked() => {
                self.finish_tool("placed", Operation::Transform(Transform::matching(all.as_chunks().0)?));
            }
            _ => {}
        }
        ui.horizontal(|ui| {
            for (keep_inside, label) in [(false, "Delete inside"), (true, "Keep inside")] {
                if self.tools.has_outline() && ui.button(label).clicked() {
                    self.apply_lasso(keep_inside);
                }
            }
            if tool == Tool::Pairs && !points.is_empty() && ui.button("Take back a point").clicked() {
                self.tools.marks.pop();
            }
            if ui.button("Done").clicked() {
                self.tools = Tools::default();
            }
        });
        Ok(())
    }

    fn probe_facts(&self, ui: &mut Ui) -> Option<()> {
        let (id, Picked { point, values, .. }) = self.tools.marks.first()?;
        let (layer, (content, style)) = self.scene.layer(*id).and_then(|layer| Some((layer, layer.item()?)))?;
        ui.label(theme::quiet(&layer.name));
        ui.add(egui::Label::new(coordinates(*point, content.focus.size().max_element())).selectable(true));
        for (name, value) in values {
            let own = if style.field.as_ref() == Some(name) { &style.unit } else { "" };
            let value = if value.is_finite() {
                format!("{} {}", number(*value), unit(name, own, &self.scene.figure))
            } else {
                "no data".into()
            };
            ui.add(egui::Label::new(format!("{name}: {}", value.trim())).selectable(true));
        }
        Some(())
    }
}
