//! A field along a line or at a point over time, and flow rates.

use crate::background::{ContentKey, Latest};
use crate::commands::{Action, Commands};
use crate::document::chooser::Purpose;
use crate::document::outputs::Product;
use crate::runner::Runner;
use crate::widgets::form::{Form, within};
use crate::widgets::theme;
use crate::workspace::Workspace;
use egui::{Align, Layout, Ui};
use std::sync::Arc;
use tetrascope_scene::controls::{menu, vector};
use tetrascope_scene::numbers::{number, ticks};
use tetrascope_scene::plots::{Table, plot};
use tetrascope_scene::{Figure, LayerId, Measurement, Scene};

const FORM_WIDTH: f32 = 270.0;

#[derive(Default)]
pub struct Plots {
    /// A layer, and one of its measurements.
    pub chosen: Option<(LayerId, usize)>,
    /// None for the one that colours the layer.
    field: Option<String>,
    table: Latest<(ContentKey, Measurement, Option<f64>), Table>,
}

/// Each with its name.
fn all_plots(scene: &Scene) -> Vec<((LayerId, usize), String)> {
    let mut all = Vec::new();
    for layer in scene.listed() {
        let measurements = layer.style.iter().flat_map(|style| style.measurements.iter());
        for (index, measurement) in measurements.enumerate().filter(|(_, measurement)| measurement.is_plot()) {
            let kind = match measurement {
                Measurement::Profile(_) => "Profile",
                Measurement::FlowRate => "Flow rate",
                _ => "Over time",
            };
            all.push(((layer.id, index), format!("{kind} {}, {}", index + 1, layer.name)));
        }
    }
    all
}

/// The same ticks as a legend has. They all count as major ones, so that each gets its label.
fn round_marks(input: egui_plot::GridInput) -> Vec<egui_plot::GridMark> {
    let (low, high) = input.bounds;
    ticks([low, high], false)
        .into_iter()
        .map(|(value, _)| egui_plot::GridMark { value, step_size: (high - low) / 2.0 })
        .collect()
}

/// The line is broken where there are no values. `now` is marked on a plot over time.
fn draw(ui: &mut Ui, Table(columns): &Table, column: usize, figure: &Figure, now: Option<f64>) {
    let palette = theme::palette(ui.style());
    let title = |name: &str| match figure.unit_of(name, "") {
        unit if unit.is_empty() => name.to_owned(),
        unit => format!("{name} ({unit})"),
    };
    let (across, xs) = &columns[0];
    let (name, ys) = &columns[column];
    let points: Vec<[f64; 2]> = xs.iter().zip(ys).map(|(&x, &y)| [x, y]).collect();
    if points.iter().all(|[_, y]| !y.is_finite()) {
        return theme::hint(ui, "There is no data there.");
    }
    let chart = egui_plot::Plot::new((across, name)).x_axis_label(title(across)).y_axis_label(title(name));
    let digits = |mark: egui_plot::GridMark, _: &_| number(mark.value);
    let chart = chart.x_axis_formatter(digits).y_axis_formatter(digits);
    let chart = chart.x_grid_spacer(round_marks).y_grid_spacer(round_marks).grid_color(palette.hovered);
    let shown = chart.y_axis_min_width(36.0).allow_scroll(false).show(ui, |chart| {
        for run in points.split(|[_, y]| !y.is_finite()).filter(|run| !run.is_empty()) {
            chart.line(egui_plot::Line::new(name, run.to_vec()).color(palette.accent).width(1.8));
        }
        if let [only] = points[..] {
            chart.points(egui_plot::Points::new(name, vec![only]).color(palette.accent).radius(3.5));
        }
        if let Some(now) = now {
            chart.vline(egui_plot::VLine::new("Now", now).color(palette.outline));
        }
    });
    shown.response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Plot of {name}")));
}

impl Plots {
    /// A button, if the active layer has a flow rate that is not yet plotted.
    fn offer_flow_rate(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let Some(layer) = workspace.active_mut() else { return };
        let has_one = layer.content().is_some_and(|content| content.has_flow_rate());
        let Some(style) = layer.style.as_mut().filter(|style| !style.measurements.contains(&Measurement::FlowRate))
        else {
            return;
        };
        if has_one
            && ui.button("Plot the flow rate").on_hover_text("Through the active layer's openings or plane").clicked()
        {
            self.chosen = Some((layer.id, style.measurements.len()));
            Arc::make_mut(&mut style.measurements).push(Measurement::FlowRate);
        }
    }
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, runner: &mut Runner, commands: &mut Commands) {
        self.offer_flow_rate(ui, workspace);
        let all = all_plots(&workspace.scene);
        let Some(&(mut chosen, _)) = all.iter().find(|(own, _)| Some(*own) == self.chosen).or(all.last()) else {
            return theme::hint(ui, "The Plot tool places a line or a point in the view, and its values appear here.");
        };
        let (id, index) = chosen;
        let figure = workspace.scene.figure.clone();
        let Some(layer) = workspace.scene.layer_mut(id) else { return };
        let (Some(content), Some(style)) = (layer.content().cloned(), &mut layer.style) else { return };
        let mut measurement = style.measurements[index].clone();
        let is_over_time = !matches!(measurement, Measurement::Profile(_));
        let time = workspace.timeline.time.filter(|_| !is_over_time);
        let (source, wanted) = (content.clone(), measurement.clone());
        let question = (ContentKey::of(&content), measurement.clone(), time);
        let answer = self
            .table
            .ask(runner, question, move |device| plot(device, &source, &wanted, time))
            .map(|(_, answer)| answer);

        let columns = answer.and_then(|answer| answer.as_ref().ok()).map_or(&[][..], |table| &table.0);
        let names: Vec<(usize, &str)> = columns.iter().map(|(name, _)| name.as_str()).enumerate().skip(1).collect();
        let column_of =
            |name: Option<&str>| names.iter().find(|(_, own)| Some(*own) == name).map(|(column, _)| *column);
        let height = content.is_cloud_or_mesh().then_some("z");
        let mut column =
            [self.field.as_deref(), style.field.as_deref(), height].into_iter().find_map(column_of).unwrap_or(1);

        let room = ui.available_rect_before_wrap();
        let (left, right) = room.split_left_right_at_x(room.left() + FORM_WIDTH.min(room.width() / 2.0));
        let mut is_removed = false;
        let list = egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(theme::ROW);
        list.show(&mut within(ui, left, Layout::top_down(Align::LEFT)), |ui| {
            let form = &mut Form::new(ui, &figure);
            menu(form, "Plot", &mut chosen, &all.iter().map(|(own, name)| (*own, name.as_str())).collect::<Vec<_>>());
            if menu(form, "Field plotted", &mut column, &names) {
                self.field = Some(columns[column].0.clone());
            }
            for (point, label) in
                measurement.points_mut().iter_mut().zip(if is_over_time { ["At", ""] } else { ["From", "To"] })
            {
                vector(form, label, point, content.extent() / 300.0);
            }
            form.horizontal(|ui| {
                if ui.button("Save as CSV…").clicked() {
                    commands.push(Action::Ask(Purpose::Data {
                        product: Product::Plot(id, measurement.clone()),
                        extensions: vec!["csv"],
                    }));
                }
                is_removed = ui.button("Remove plot").clicked();
            });
        });
        self.chosen = Some(chosen);
        if is_removed {
            Arc::make_mut(&mut style.measurements).remove(index);
        } else if measurement != style.measurements[index] {
            Arc::make_mut(&mut style.measurements)[index] = measurement;
        }

        let ui = &mut within(ui, right.with_min_x(right.left() + 3.0 * theme::GAP), Layout::top_down(Align::LEFT));
        match answer {
            Some(Ok(table)) if column < table.0.len() => {
                draw(ui, table, column, &figure, workspace.timeline.time.filter(|_| is_over_time))
            }
            Some(Err(error)) => theme::hint(ui, format!("There is no plot: {error}.")),
            _ => {}
        }
    }
}
