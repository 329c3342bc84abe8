//! Selecting a part of the active layer. Each drag adds a stroke to its style, and keeps changing that until it ends, so
//! the view highlights what it takes meanwhile.

use crate::commands::{Command, Commands};
use crate::viewport::overlay::Overlay;
use crate::viewport::picker::{Aim, Hit, Picker};
use crate::widgets::form::Form;
use crate::widgets::histogram::Histogram;
use crate::widgets::{buttons, theme};
use crate::workspace::Workspace;
use egui::{Button, PointerButton, Rect, Response, Ui};
use glam::{DVec2, DVec3};
use std::sync::Arc;
use tetrascope_algorithms::geometry::selection::{Region, Stroke};
use tetrascope_core::data::{Bounds, Camera};
use tetrascope_scene::controls::{Controls, Unit, menu, range, slider};
use tetrascope_scene::numbers::count;
use tetrascope_scene::operations::select::Select;
use tetrascope_scene::{Content, FieldSource};

/// In pixels, between the corners of an outline or of a brush's path.
const LEAST_STEP: f64 = 3.0;
/// A longer path goes on in a new stroke, so that each frame has as little to do as the first.
const LONGEST_BRUSH_PATH: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Box,
    Lasso,
    Brush,
    Sphere,
    Range,
}

/// A drag in the view.
struct Gesture {
    camera: Camera,
    pixels: Vec<DVec2>,
    /// Of a sphere, once the picker has found it.
    center: Option<DVec3>,
    subtracts: bool,
    /// Whether the layer's last stroke is this gesture's.
    has_stroke: bool,
    is_released: bool,
}

pub struct Selecting {
    shape: Shape,
    subtracts: bool,
    /// In the window's points.
    brush_radius: f32,
    /// The one whose histogram is shown.
    field: String,
    gesture: Option<Gesture>,
    /// Shown until the next is known.
    last_count: usize,
}

impl Default for Selecting {
    fn default() -> Self {
        Self {
            shape: Shape::Lasso,
            subtracts: false,
            brush_radius: 24.0,
            field: String::new(),
            gesture: None,
            last_count: 0,
        }
    }
}

pub fn edit_strokes(workspace: &mut Workspace, edit: impl FnOnce(&mut Vec<Stroke>)) {
    if let Some(style) = workspace.active_style_mut() {
        edit(Arc::make_mut(&mut style.selection));
    }
}

fn set_stroke(workspace: &mut Workspace, region: Region, subtracts: bool, replaces_last: bool) {
    edit_strokes(workspace, |strokes| {
        if replaces_last {
            strokes.pop();
        }
        strokes.push(if subtracts { Stroke::Subtract(region) } else { Stroke::Add(region) });
    });
}

/// Turns the active layer's selection into a step, which keeps either what is selected or the rest.
pub fn make_step(workspace: &mut Workspace, name: &str, keep: bool, replaces: bool) {
    let strokes = workspace.strokes().to_vec();
    edit_strokes(workspace, Vec::clear);
    workspace.derive(Select { strokes, keep }.into(), name, replaces);
}

impl Gesture {
    fn ends(&self) -> [DVec2; 2] {
        [self.pixels[0], self.pixels[self.pixels.len() - 1]]
    }

    /// None while it takes nothing yet. `brush_radius` is in pixels.
    fn region(&self, shape: Shape, brush_radius: f64) -> Option<Region> {
        let camera = self.camera;
        let [first, last] = self.ends();
        match shape {
            Shape::Box if self.pixels.len() > 1 => {
                Some(Region::Outline { camera, corners: vec![first, first.with_x(last.x), last, first.with_y(last.y)] })
            }
            Shape::Lasso if self.pixels.len() > 2 => Some(Region::Outline { camera, corners: self.pixels.clone() }),
            Shape::Brush => Some(Region::Brush { camera, path: self.pixels.clone(), radius: brush_radius }),
            Shape::Sphere => self
                .center
                .map(|center| Region::Sphere { center, radius: first.distance(last) * camera.pixel_size(center) }),
            _ => None,
        }
    }
}

/// Something by whose values elements can be selected.
struct Criterion<'a> {
    name: &'a str,
    sample: &'a [f64],
    /// If it is a coordinate.
    axis: Option<usize>,
}

impl<'a> Criterion<'a> {
    fn all_of(content: &'a Content) -> Vec<Self> {
        let mut all = Vec::new();
        for field in &content.fields {
            let axis = if let FieldSource::Axis(axis) = field.source { Some(axis) } else { None };
            all.push(Self { name: &field.name, sample: &field.sample, axis });
        }
        all.extend(content.splat_samples.iter().map(|(name, sample)| Self { name, sample, axis: None }));
        all
    }

    fn region(&self, ends: [f64; 2]) -> Region {
        let Some(axis) = self.axis else { return Region::Range { field: self.name.into(), ends } };
        let mut slab = Bounds::EVERYWHERE;
        [slab.low[axis], slab.high[axis]] = ends;
        Region::Box(slab)
    }

    /// Of a stroke that is a range of this.
    fn ends_of(&self, stroke: &Stroke) -> Option<[f64; 2]> {
        let (Stroke::Add(region) | Stroke::Subtract(region)) = stroke else { return None };
        let ends = match (region, self.axis) {
            (Region::Range { ends, .. }, None) => *ends,
            (Region::Box(slab), Some(axis)) => [slab.low[axis], slab.high[axis]],
            _ => return None,
        };
        (self.region(ends) == *region).then_some(ends)
    }

    fn span(&self) -> [f64; 2] {
        let finite = || self.sample.iter().copied().filter(|value| value.is_finite());
        [finite().reduce(f64::min).unwrap_or(0.0), finite().reduce(f64::max).unwrap_or(1.0)]
    }
}

impl Selecting {
    pub fn is_drawn_in_view(&self) -> bool {
        self.shape != Shape::Range
    }

    pub fn follow_pointer(
        &mut self,
        overlay: &Overlay,
        view: &Response,
        workspace: &mut Workspace,
        picker: &mut Picker,
    ) {
        let can_select = workspace.active().is_some_and(|layer| layer.visible)
            && workspace.active_content().is_some_and(|content| content.can_select());
        let pointer = view.interact_pointer_pos();
        let is_started = view.drag_started_by(PointerButton::Primary) || (view.clicked() && self.shape == Shape::Brush);
        if let Some(at) = pointer.filter(|_| is_started && can_select && self.is_drawn_in_view()) {
            let (origin, is_reversed) =
                overlay.ui.input(|input| (input.pointer.press_origin().unwrap_or(at), input.modifiers.command));
            if self.shape == Shape::Sphere {
                picker.ask(Aim::Tool, overlay, origin, workspace, |id| Some(id) == workspace.active_id());
            }
            let pixels = vec![overlay.pixel(origin)];
            let subtracts = self.subtracts != is_reversed;
            self.gesture = Some(Gesture {
                camera: overlay.camera,
                pixels,
                center: None,
                subtracts,
                has_stroke: false,
                is_released: false,
            });
        }

        let Some(gesture) = &mut self.gesture else { return };
        let [_, last] = gesture.ends();
        if let Some(pixel) = pointer
            .map(|at| overlay.pixel(at))
            .filter(|pixel| !gesture.is_released && pixel.distance(last) >= LEAST_STEP)
        {
            if self.shape == Shape::Brush && gesture.pixels.len() == LONGEST_BRUSH_PATH {
                gesture.pixels = vec![last];
                gesture.has_stroke = false;
            }
            gesture.pixels.push(pixel);
        }
        gesture.is_released |= !view.dragged_by(PointerButton::Primary);
        if let Some(region) = gesture.region(self.shape, (self.brush_radius * overlay.ui.pixels_per_point()).into()) {
            set_stroke(workspace, region, gesture.subtracts, gesture.has_stroke);
            gesture.has_stroke = true;
        }
        let awaits_center = self.shape == Shape::Sphere && gesture.center.is_none();
        if gesture.is_released && !awaits_center {
            self.gesture = None;
        }
    }

    /// A sphere that was started beside the layer comes to nothing.
    pub fn take_center(&mut self, found: Option<Hit>) {
        match (&mut self.gesture, found) {
            (Some(gesture), Some(hit)) => gesture.center = Some(hit.point),
            _ => self.gesture = None,
        }
    }

    pub fn paint(&self, overlay: &Overlay, view: &Response) {
        let ring = |center, radius| {
            overlay.painter().circle_stroke(center, radius, (3.0, egui::Color32::from_black_alpha(110)));
            overlay.painter().circle_stroke(center, radius, (1.5, theme::HANDLE));
        };
        if let Some(at) = view.hover_pos().or(view.interact_pointer_pos()).filter(|_| self.shape == Shape::Brush) {
            ring(at, self.brush_radius);
        }
        let Some(gesture) = &self.gesture else { return };
        if self.shape == Shape::Sphere {
            let [center, rim] = gesture.ends().map(|pixel| overlay.position(pixel));
            ring(center, center.distance(rim));
        } else if let Some(Region::Outline { corners, .. }) = gesture.region(self.shape, 0.0) {
            overlay.outlined(
                corners.iter().chain(&corners[..1]).map(|&pixel| overlay.position(pixel)).collect(),
                1.5,
                theme::HANDLE,
            );
        }
    }

    pub fn card(&mut self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Commands) {
        let Some(content) = workspace.active_content().filter(|content| content.can_select()).cloned() else {
            return theme::hint(ui, "Choose a cloud, a mesh or splats among the layers.");
        };
        let shapes = [
            (Shape::Box, "Box"),
            (Shape::Lasso, "Lasso"),
            (Shape::Brush, "Brush"),
            (Shape::Sphere, "Sphere"),
            (Shape::Range, "Range"),
        ];
        if buttons::options(ui, &mut self.shape, &shapes) {
            self.gesture = None;
        }
        buttons::options(ui, &mut self.subtracts, &[(false, "Add"), (true, "Subtract")]);
        let form = &mut Form::new(ui, &workspace.scene.figure);
        match self.shape {
            Shape::Range => self.range_form(form, &content, workspace),
            Shape::Brush => {
                _ = slider(form.in_unit(Unit::Named("px")), "Radius", "", &mut self.brush_radius, 2.0..=150.0)
            }
            Shape::Sphere => theme::hint(form, "Drag from the centre outwards."),
            Shape::Box | Shape::Lasso => {}
        }
        if self.is_drawn_in_view() {
            let depth = if self.shape == Shape::Sphere { "" } else { "It goes through every depth. " };
            theme::hint(ui, format!("{depth}Ctrl does the opposite, and the right button orbits."));
        }

        let strokes = workspace.strokes();
        self.last_count =
            if strokes.is_empty() { 0 } else { content.selected_count(strokes).unwrap_or(self.last_count) };
        let (total, elements) = content.element_count();
        ui.separator();
        ui.label(format!("{} of {} {}", count(self.last_count), count(total), elements.to_lowercase()));
        for row in [
            &[(Command::InvertSelection, "Invert"), (Command::ClearSelection, "Clear")][..],
            &[
                (Command::DeleteSelected, "Delete"),
                (Command::KeepSelected, "Keep"),
                (Command::SelectedToLayer, "New layer"),
            ],
        ] {
            let width = (ui.available_width() + theme::GAP) / row.len() as f32 - theme::GAP;
            ui.horizontal(|ui| {
                for &(command, text) in row {
                    let button = Button::new((egui::Atom::grow(), text, egui::Atom::grow()));
                    commands.button(ui, command, button.gap(0.0).min_size(egui::vec2(width, theme::ROW)));
                }
            });
        }
    }

    /// A drag across the histogram adds a range. One that reaches its edge is open on that side.
    fn range_form(&mut self, form: &mut Form, content: &Content, workspace: &mut Workspace) {
        let criteria = Criterion::all_of(content);
        let mut chosen = criteria.iter().position(|criterion| criterion.name == self.field).unwrap_or(0);
        let names: Vec<_> = criteria.iter().map(|criterion| criterion.name).enumerate().collect();
        menu(form, "Values of", &mut chosen, &names);
        let Some(criterion) = criteria.get(chosen) else { return };
        self.field = criterion.name.into();

        let span = criterion.span();
        let is_logarithmic = span[0] > 0.0 && span[1] > 1e3 * span[0];
        let histogram = Histogram::show(form, "Select a range", criterion.sample, span, is_logarithmic);
        let last = workspace.strokes().last().and_then(|stroke| criterion.ends_of(stroke));
        let response = &histogram.response;
        if let (Some(at), Some(drag)) = (response.interact_pointer_pos(), response.total_drag_delta()) {
            let low = histogram.value_at(at.x.min(at.x - drag.x));
            let high = histogram.value_at(at.x.max(at.x - drag.x));
            let ends = [if low < span[0] { f64::MIN } else { low }, if high > span[1] { f64::MAX } else { high }];
            set_stroke(workspace, criterion.region(ends), self.subtracts, last.is_some() && !response.drag_started());
        }
        if let Some([low, high]) = last {
            let taken = Rect::from_x_y_ranges(histogram.x_of(low)..=histogram.x_of(high), histogram.area.y_range());
            form.painter().rect_filled(taken, 0.0, theme::palette(form.style()).accent.gamma_multiply(0.4));
        }

        let exact = last.unwrap_or([f64::MIN, f64::MAX]);
        let shown = [0, 1].map(|end| if exact[end].abs() == f64::MAX { span[end] } else { exact[end] });
        let mut typed = shown;
        range(
            form,
            "From, to",
            typed.each_mut(),
            if is_logarithmic { span[0].max(1e-5 * span[1]) } else { (span[1] - span[0]).max(1e-6) / 200.0 },
        );
        if typed != shown {
            let ends = [0, 1].map(|end| if typed[end] == shown[end] { exact[end] } else { typed[end] });
            set_stroke(workspace, criterion.region(ends), self.subtracts, last.is_some());
        }
    }
}
