//! Where a layer comes from, and what it holds.

use crate::background::{ContentKey, Latest};
use crate::runner::Runner;
use crate::viewport::tools::measure;
use crate::widgets::table;
use crate::workspace::Workspace;
use egui::Ui;
use tetrascope_scene::facts::{self, Rows};
use tetrascope_scene::{Recipe, Up};

pub type FieldRanges = Latest<ContentKey, Rows>;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, up: Up, field_ranges: &mut FieldRanges, runner: &mut Runner) {
    let figure = workspace.scene.figure.clone();
    let Some(layer) = workspace.active_mut() else { return };
    if let Recipe::Files(paths, _) = &layer.recipe {
        let whole = std::path::absolute(&paths[0]).unwrap_or_default();
        let folder = whole.parent().map(|folder| folder.display().to_string()).unwrap_or_default();
        table::titled(ui, "Source", &[("File", crate::panels::start::name_of(paths)), ("Folder", folder)]);
    }
    let Some(content) = layer.content().cloned() else { return };
    table::titled(ui, "Contents", &facts::counts(&content, &figure));
    table::titled(ui, "Extent", &facts::extent(&content, &figure));
    if !content.patches.is_empty() {
        table::titled(ui, "Patches", &facts::patches(&content, &figure));
    }
    let key = ContentKey::of(&content);
    if let Some((answered, Ok(rows))) = field_ranges.ask(runner, key.clone(), move |_| facts::field_ranges(&content))
        && *answered == key
    {
        table::titled(ui, "Fields", rows);
    }
    measure::list(ui, layer, &figure, up);
}
