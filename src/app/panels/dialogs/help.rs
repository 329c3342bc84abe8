//! The list of gestures and keys, and what the program is.

use crate::commands::table::{MENUS, Menu};
use crate::widgets::{table, theme};
use egui::Ui;
use tetrascope_scene::facts::Rows;

const GESTURES: [(&str, &str); 8] = [
    ("Orbit", "Left drag"),
    ("Pan", "Right, middle or Shift drag"),
    ("Zoom to the cursor", "Wheel or pinch"),
    ("Select a layer", "Click; Ctrl adds"),
    ("Set the pivot", "Double click"),
    ("Fly", "W A S D"),
    ("Fly down, up", "Q, E"),
    ("Fly faster, slower", "Shift, Alt"),
];

fn shortcuts(ui: &mut Ui, menus: &[Menu]) {
    for menu in menus {
        theme::heading(ui, menu.title);
        for entry in menu.groups.iter().copied().flatten().filter(|entry| entry.keys.is_some()) {
            table::row(ui, entry.name, &entry.shortcut(ui.ctx()));
        }
    }
}

pub fn keys(ui: &mut Ui) {
    let room = super::room(ui, egui::vec2(900.0, 560.0));
    ui.set_width(room.x);
    super::title(ui, "Mouse and keys");
    egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 8.0 * theme::GAP;
        ui.columns_const(|[first, second, third]| {
            theme::heading(first, "Mouse");
            table::rows(first, &GESTURES.map(|(name, how)| (name, how.to_owned())));
            shortcuts(first, &MENUS[2..4]);
            shortcuts(second, &MENUS[..2]);
            shortcuts(third, &MENUS[4..]);
        });
    });
}

pub fn about(ui: &mut Ui, hardware: &Rows) {
    ui.set_width(420.0);
    super::title(ui, "About Tetrascope");
    ui.horizontal(|ui| {
        theme::logo(ui, 36.0);
        ui.add_space(theme::GAP);
        ui.label(format!("Version {}", env!("CARGO_PKG_VERSION")));
    });
    theme::hint(
        ui,
        "An explorer for scans, meshes, flow simulations and Gaussian splats, under the MIT licence. The manual's Methods page credits the authors of its methods, colour maps and fonts.",
    );
    table::titled(ui, "Hardware", hardware);
}
