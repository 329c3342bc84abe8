//! The bar over the view: the active layer's field, map and style, and the standard views.

use super::inspector::coloring;
use crate::commands::{Command, Commands};
use crate::widgets::form::within;
use crate::widgets::{buttons, theme};
use crate::workspace::Workspace;
use egui::{Align, Layout, Ui};
use tetrascope_core::data::Data;
use tetrascope_scene::{Colormap, Content, Paths, Shading, Style};

/// A narrower bar has no room for the names of the views.
const WIDTH_FOR_NAMES: f32 = 520.0;

fn choose<T: PartialEq + Clone>(ui: &mut Ui, label: &str, width: f32, value: &mut T, choices: &[(T, &str)]) -> bool {
    let names: Vec<&str> = choices.iter().map(|(_, name)| *name).collect();
    let chosen = choices.iter().position(|(choice, _)| choice == value);
    let (_, rect) = ui.allocate_space(egui::vec2(width, theme::ROW));
    let menu =
        buttons::drop_down(&mut within(ui, rect, Layout::left_to_right(Align::Center)), label, width, &names, chosen);
    menu.response.accessible_name(label).on_hover_text(label);
    let clicked = menu.inner.filter(|&index| Some(index) != chosen);
    if let Some(index) = clicked {
        *value = choices[index].0.clone();
    }
    clicked.is_some()
}

fn look(ui: &mut Ui, style: &mut Style, content: &Content) {
    let width = (ui.available_width() / 3.0 - theme::GAP).min(128.0);
    let choices = coloring::choices(content);
    let mut choice = coloring::Choice::of(style, content);
    if choices.len() > 1 && choose(ui, "Field in view", width, &mut choice, &choices) {
        choice.apply(style, content);
    }
    if matches!(style.colorings(content)[..], [only] if !only.by_class) {
        choose(ui, "Map in view", width, &mut style.colormap, &Colormap::ALL);
    }
    let label = "Style in view";
    match content.data() {
        Data::Mesh(_) | Data::Flow(_) => choose(ui, label, width, &mut style.shading, &Shading::ALL),
        Data::Lines(lines) if lines.particles().is_some() => choose(ui, label, width, &mut style.paths, &Paths::ALL),
        Data::Grid(grid) if grid.lattice().counts.min_element() > 1 => {
            choose(ui, label, width, &mut style.volume, &[(false, "Slice"), (true, "Volume")])
        }
        _ => false,
    };
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Commands) {
    let (_, bar) = ui.allocate_space(egui::vec2(ui.available_width(), theme::ROW));
    let right = &mut within(ui, bar, Layout::right_to_left(Align::Center));
    right.spacing_mut().item_spacing.x = 0.0;
    commands.icon_button(right, Command::Frame);
    commands.icon_button(right, Command::Orthographic);
    if bar.width() > WIDTH_FOR_NAMES {
        for (command, name) in [(Command::Top, "Top"), (Command::Right, "Right"), (Command::Front, "Front")] {
            commands.flat_button(right, command, name);
        }
    }
    let left = &mut within(ui, bar.with_max_x(right.min_rect().left()), Layout::left_to_right(Align::Center));
    if let (Some(content), Some(style)) = (workspace.active_content().cloned(), workspace.active_style_mut()) {
        look(left, style, &content);
    }
}
