//! The settings that hold for every scene.

use crate::commands::{Command, Commands};
use crate::settings::Settings;
use crate::widgets::form::Form;
use crate::widgets::theme;
use egui::Ui;
use tetrascope_scene::Figure;
use tetrascope_scene::controls::{Controls, segments};

pub fn edit(ui: &mut Ui, settings: &mut Settings, commands: &mut Commands) {
    ui.set_width(340.0);
    super::title(ui, "Preferences");
    let form = &mut Form::new(ui, &Figure::default());
    let mut is_light = settings.light;
    if segments(form, "Theme", "", &mut is_light, &[(false, "Dark"), (true, "Light")]) {
        commands.push(Command::LightTheme);
    }
    form.count("Undo memory", &mut settings.undo_mb, 0..=1_000_000, "MB");
    theme::hint(form, "Older results beyond this are computed again when undo reaches them.");
    form.switch("Type paths instead of dialogs", "", &mut settings.typed_paths);
    theme::hint(form, "For systems on which no file dialog appears.");
    if !settings.recent.is_empty() {
        form.add_space(theme::GAP);
        if form.button("Forget the recent files").clicked() {
            settings.recent.clear();
            settings.opened_at.clear();
        }
    }
}
