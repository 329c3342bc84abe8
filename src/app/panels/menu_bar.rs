//! The bar along the top.

use crate::commands::steps::Circumstances;
use crate::commands::table::{MENUS, Menu};
use crate::commands::{Action, Command, Commands};
use crate::document;
use crate::settings::Settings;
use crate::widgets::{buttons, theme};
use crate::workspace::Workspace;
use egui::containers::menu::SubMenuButton;
use egui::{Align, Layout, Ui};
use tetrascope_algorithms::demo::Demo;
use tetrascope_scene::operations::Group;

fn submenu(ui: &mut Ui, title: &str, entries: impl FnOnce(&mut Ui)) {
    let button = buttons::menu_entry(title, false).right_text(SubMenuButton::arrow_atom(None));
    let (response, _) = SubMenuButton::from_button(button).ui(ui, entries);
    response.accessible_name(title);
}

fn recent_and_demos(ui: &mut Ui, settings: &Settings, commands: &mut Commands) {
    submenu(ui, "Recent", |ui| {
        if settings.recent.is_empty() {
            ui.label(theme::quiet("Nothing has been opened yet"));
        }
        for paths in settings.recent.iter().filter(|paths| !paths.is_empty()) {
            if ui.button(super::start::name_of(paths)).on_hover_text(paths[0].display().to_string()).clicked() {
                commands.push(Action::Open(paths.clone()));
            }
        }
    });
    submenu(ui, "Demos", |ui| {
        for demo in Demo::ALL {
            if ui.button(demo.title()).clicked() {
                commands.push(Action::OpenDemo(demo));
            }
        }
    });
}

/// The same as the list that *Add step* opens.
fn steps(ui: &mut Ui, workspace: &Workspace, circumstances: Circumstances, commands: &mut Commands) {
    let offers = circumstances.offers(workspace);
    ui.separator();
    for (group, title) in Group::ALL {
        submenu(ui, title, |ui| {
            for offer in offers.iter().filter(|offer| offer.step.group == group) {
                let text = format!("{}{}", offer.step.label, if offer.takes_second { "…" } else { "" });
                let button = egui::Button::new(text).shortcut_text(offer.availability.err().unwrap_or_default());
                if buttons::offered(ui, offer.step.label, button, offer.availability)
                    .on_hover_text(offer.step.tip)
                    .clicked()
                {
                    commands.push(Action::AddStep(offer.step, None));
                }
            }
        });
    }
}

pub fn show(
    ui: &mut Ui,
    workspace: &Workspace,
    settings: &Settings,
    circumstances: Circumstances,
    commands: &mut Commands,
) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        theme::logo(ui, 20.0);
        ui.add_space(6.0);
        for Menu { title, groups } in MENUS {
            ui.menu_button(title, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    for entry in group.iter() {
                        commands.menu_entry(ui, entry.command);
                    }
                    match group[0].command {
                        Command::New => recent_and_demos(ui, settings, commands),
                        Command::AddStep => steps(ui, workspace, circumstances, commands),
                        _ => {}
                    }
                }
            });
        }
        ui.separator();
        for command in [Command::Open, Command::Save, Command::Undo, Command::Redo] {
            commands.icon_button(ui, command);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for command in [Command::Export, Command::Search] {
                commands.flat_button(ui, command, format!("{}  {}", command.entry().icon, command.entry().name));
            }
            if let Some(name) = document::scene_name(workspace) {
                ui.centered_and_justified(|ui| ui.add(egui::Label::new(theme::quiet(name)).truncate()));
            }
        });
    });
}
