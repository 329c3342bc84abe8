//! When each command can be given, what it lacks otherwise, and whether it has switched something on.

use super::{Command, table};
use crate::App;
use crate::viewport::tools::Tool;
use crate::workspace::Workspace;
use tetrascope_scene::operations::{OrNeed, need};
use tetrascope_scene::{Operation, Recipe};

pub struct CommandState {
    pub command: Command,
    pub availability: OrNeed<()>,
    pub is_on: bool,
}

pub fn of_all(app: &App) -> Vec<CommandState> {
    let state =
        |command| CommandState { command, availability: availability(app, command), is_on: is_on(app, command) };
    table::entries().map(|entry| state(entry.command)).collect()
}

fn need_layer_with_content(workspace: &Workspace) -> OrNeed<()> {
    need(workspace.active().is_some(), "Needs a layer")?;
    need(workspace.active_content().is_some(), "The layer has no data yet")
}

fn need_editable_layer(workspace: &Workspace) -> OrNeed<()> {
    need_layer_with_content(workspace)?;
    need(workspace.active_content().is_some_and(|content| content.can_select()), "Needs a cloud, a mesh or splats")?;
    need(workspace.active().is_some_and(|layer| layer.visible), "The layer is hidden")
}

fn need_selection(workspace: &Workspace) -> OrNeed<()> {
    need_editable_layer(workspace)?;
    let strokes = workspace.strokes();
    let count = workspace.active_content().and_then(|content| content.selected_count(strokes));
    need(!strokes.is_empty() && count != Some(0), "Nothing is selected")
}

/// `step` is -1 for the sibling above, and 1 for the one below.
pub fn neighbour(workspace: &Workspace, step: isize) -> Option<tetrascope_scene::LayerId> {
    let id = workspace.active_id()?;
    let siblings = workspace.scene.siblings(id);
    let index = siblings.iter().position(|&sibling| sibling == id)?;
    siblings.get(index.checked_add_signed(step)?).copied()
}

pub fn availability(app: &App, command: Command) -> OrNeed<()> {
    use Command::*;
    let workspace = &app.workspace;
    let Workspace { scene, history, timeline, .. } = workspace;
    let runner = &app.workers.runner;
    let key_count = scene.camera_path.keys.len();
    let need_data = || need(scene.listed().any(|layer| layer.content().is_some()), "Open a file first");
    match command {
        Save | SaveAs => need(!scene.layers.is_empty() || history.path().is_some(), "The scene is empty"),
        Reload => {
            let layer = workspace.active().ok_or("Needs a layer")?;
            need(
                matches!(layer.recipe, Recipe::Files(..)) || workspace.state(layer.id).is_stalled(),
                "The layer is not read from a file",
            )
        }
        Locate => need(workspace.lost_layer().is_some(), "No file is missing"),
        Restore | DiscardUnsaved => need(app.files.recovery.has_offer(), "No earlier window has left any"),
        Undo => need(history.can_undo(), "Nothing has been changed"),
        Redo => need(history.can_redo(), "Nothing has been undone"),
        Cancel => need(app.view.tools.active().is_some() || runner.tasks().next().is_some(), "Nothing is running"),
        UseCpu => {
            let has_failure = scene.layers.iter().any(|layer| layer.results.failure.is_some());
            need(runner.device().is_cuda() || has_failure, "It already does")
        }

        Rename | Duplicate | Hide | Solo | Remove => need(workspace.active().is_some(), "Needs a layer"),
        MoveUp => need(neighbour(workspace, -1).is_some(), "It is the first of its level"),
        MoveDown => need(neighbour(workspace, 1).is_some(), "It is the last of its level"),
        CopyScript | Frame | AddStep | Clip => need_layer_with_content(workspace),
        Use(Tool::Select | Tool::Level) | Move | InvertSelection => need_editable_layer(workspace),
        Use(Tool::Pairs) => {
            need_editable_layer(workspace)?;
            need(scene.listed().filter(|layer| layer.visible).count() > 1, "Needs a second layer in view")
        }
        DeleteSelected | KeepSelected | SelectedToLayer => need_selection(workspace),
        ClearSelection => need(!workspace.strokes().is_empty(), "Nothing is selected"),
        Export | ExportImage | ExportVideo | CopyImage | FrameAll | Use(_) | Figure | Keyframes | AddKey
        | OrbitPath => need_data(),

        Play => need(
            timeline.time.is_some() || timeline.follows_path(scene),
            "Needs two keyframes, or data that changes over time",
        ),
        StepBack | StepForward => need(timeline.time.is_some(), "Nothing changes over time"),
        RemoveKey => {
            need(timeline.shows_keys && timeline.key.is_some_and(|key| key < key_count), "Click a keyframe first")
        }
        CapturePath => need(scene.captures.len() > 1, "Open the cameras of a capture first"),
        SavePath => need(key_count > 1, "Needs two keyframes"),
        _ => Ok(()),
    }
}

pub fn is_being_moved(workspace: &Workspace) -> bool {
    workspace.active().is_some_and(|layer| matches!(layer.recipe, Recipe::Derived(_, Operation::Transform(_))))
}

fn is_on(app: &App, command: Command) -> bool {
    let workspace = &app.workspace;
    let orbit = app.view.viewpoint.state.orbit;
    match command {
        Command::Orthographic => orbit.orthographic,
        Command::SetUp(up) => orbit.up == up,
        Command::LightTheme => app.files.settings.light,
        Command::Figure => workspace.shows_figure,
        Command::Panels => !app.panels.are_hidden,
        Command::Dock(tab) => app.panels.dock.tab == Some(tab),
        Command::Navigate => app.view.tools.active().is_none(),
        Command::Use(tool) => app.view.tools.active() == Some(tool),
        Command::Clip => {
            workspace.active().and_then(|layer| layer.style.as_ref()).is_some_and(|style| style.clip.is_some())
        }
        Command::Move => is_being_moved(workspace),
        Command::Keyframes => workspace.timeline.shows_keys,
        _ => false,
    }
}
