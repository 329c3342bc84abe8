//! What each command does.

use super::availability::{is_being_moved, neighbour};
use super::steps::Circumstances;
use super::{Action, Command};
use crate::App;
use crate::document::chooser::Purpose;
use crate::document::leaving::Departure;
use crate::document::outputs::Product;
use crate::document::{self, opening};
use crate::panels::dialogs::Dialog;
use crate::panels::dialogs::export::{ExportDialog, ExportTab};
use crate::panels::dialogs::finder::Finder;
use crate::panels::inspector::{Tab, look};
use crate::viewport::tools::select;
use crate::widgets::messages::Tone;
use crate::widgets::theme;
use glam::{DQuat, DVec3};
use std::path::PathBuf;
use tetrascope_algorithms::geometry::selection::Stroke;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::error::Result;
use tetrascope_scene::{CameraPath, History, Orbit, Up, add_demo, focus};

const ORBIT_SECONDS: f64 = 12.0;
const SECONDS_A_PHOTO: f64 = 0.5;

impl App {
    pub(crate) fn perform(&mut self, action: Action, context: &egui::Context) {
        let Self { workspace, workers, files, view, panels, .. } = self;
        match action {
            Action::Run(command) => {
                if let Err(error) = self.run(command, context) {
                    self.report(error);
                }
            }
            Action::Open(paths) => opening::open(&paths, &Default::default(), workspace, &mut workers.runner),
            Action::OpenDemo(demo) => {
                let id = add_demo(&mut workspace.scene, demo);
                workspace.select([id]);
            }
            Action::Ask(purpose) => files.ask(purpose, workspace),
            Action::UseFiles(purpose, paths) => self.use_files(purpose, paths),
            Action::AddStep(step, second) => {
                if !Circumstances::new(workspace, view, workers.runner.device()).add(workspace, &step, second) {
                    panels.dialog = Some(Dialog::Finder(Finder::of_partners(step)));
                }
                panels.inspector.tab = None;
                view.tools.put_down();
            }
            Action::ShowPlot(layer, index) => panels.dock.show_plot(layer, index),
            Action::Report(error) => self.report(error),
        }
        self.workspace.refresh();
        context.request_repaint();
    }

    fn use_files(&mut self, purpose: Purpose, paths: Vec<PathBuf>) {
        let view_state = self.view_state();
        let Self { workspace, workers, files, .. } = self;
        let Some(path) = paths.first().cloned() else { return files.leaving.give_up() };
        match purpose {
            Purpose::Open | Purpose::OpenFolder => {
                opening::open(&paths, &Default::default(), workspace, &mut workers.runner)
            }
            Purpose::Locate(id) => opening::relocate(&mut workspace.scene, id, paths),
            Purpose::Pairs(id) => opening::load_pairs(id, path, &mut workers.runner),
            Purpose::Scene => document::save_scene(path, workspace, view_state, &mut workers.runner),
            Purpose::Path => document::save_camera_path(path, &workspace.scene, &mut workers.runner),
            Purpose::Data { product, .. } | Purpose::Site(product) => self.request_output(product, Some(path)),
            Purpose::Image => self.request_output(Product::Image, Some(path)),
            Purpose::Video(shot) | Purpose::Frames(shot) => self.request_output(Product::Video(shot), Some(path)),
        }
    }

    pub(crate) fn request_output(&mut self, product: Product, path: Option<PathBuf>) {
        let view_state = self.view_state();
        self.files.outputs.request(product, path, &mut self.workspace.scene, view_state, &mut self.messages);
    }

    fn run(&mut self, command: Command, context: &egui::Context) -> Result<()> {
        use Command::*;
        let view_state = self.view_state();
        let Self { workspace, workers, files, view, panels, messages, .. } = self;
        let orbit = view_state.orbit;
        let seen_from = |direction: DVec3| orbit.seen_from(orbit.up.frame() * direction);
        let export = |tab| Some(Dialog::Export(Box::new(ExportDialog::new(tab))));
        match command {
            New => files.leaving.request(Departure::New),
            Open => files.ask(Purpose::Open, workspace),
            OpenFolder => files.ask(Purpose::OpenFolder, workspace),
            OpenByPath => files.chooser.ask(Purpose::Open, String::new(), true),
            Locate => {
                if let Some(id) = workspace.lost_layer() {
                    files.ask(Purpose::Locate(id), workspace);
                }
            }
            Save | SaveAs => match workspace.history.path().filter(|_| command == Save) {
                Some(path) => document::save_scene(path.into(), workspace, view_state, &mut workers.runner),
                None => files.ask(Purpose::Scene, workspace),
            },
            Restore => {
                if let Some(path) = files.recovery.offer() {
                    opening::open_scene(path, None, &mut workers.runner);
                }
            }
            DiscardUnsaved => files.recovery.discard_offer(),
            Export => panels.dialog = export(if workspace.shows_figure { ExportTab::Image } else { ExportTab::Data }),
            ExportImage => panels.dialog = export(ExportTab::Image),
            ExportVideo => panels.dialog = export(ExportTab::Video),
            CopyImage => self.request_output(Product::Image, None),
            SavePath => files.ask(Purpose::Path, workspace),
            Screenshot => self.screenshots.take_numbered(context),
            Quit => files.leaving.request(Departure::Quit),

            Undo | Redo => {
                let step = if command == Undo { History::undo } else { History::redo };
                if let Some(other) = step(&mut workspace.history, &mut workspace.scene, view_state) {
                    self.arrive(other);
                }
            }
            Cancel if view.tools.active().is_some() => view.tools.put_down(),
            Cancel => {
                if workers.runner.cancel(&mut workspace.scene) {
                    files.outputs.drop_waiting(&mut workers.runner, messages);
                }
            }
            // Results may lie on a GPU that has failed, so they are all made again.
            UseCpu => {
                workers.switch_to(workers.runner.device().host())?;
                files.outputs.drop_waiting(&mut workers.runner, messages);
                self.forget_results(&|_| true);
            }
            Reload | Rename | Duplicate | MoveUp | MoveDown | Hide | Solo | Remove | CopyScript | Frame | Clip
            | Move => self.run_on_layers(command, context)?,

            FrameAll => view.viewpoint.frame(focus(&workspace.scene.shown())),
            Front => view.viewpoint.turn_to(seen_from(DVec3::NEG_Y)),
            Right => view.viewpoint.turn_to(seen_from(DVec3::X)),
            Top => view.viewpoint.turn_to(seen_from(DVec3::Z)),
            Orthographic => view.viewpoint.turn_to(Orbit { orthographic: !orbit.orthographic, ..orbit }),
            SetUp(up) => {
                view.viewpoint.turn_to(Orbit { up, roll: 0.0, ..orbit });
                workspace.scene.figure.grid = workspace.scene.figure.grid.and(Some(up));
            }
            FlipUp => return self.run(SetUp(if orbit.up == Up::NegY { Up::Y } else { Up::NegY }), context),
            Figure => workspace.shows_figure ^= true,
            Panels => panels.are_hidden ^= true,
            Dock(tab) => panels.dock.tab = (panels.dock.tab != Some(tab)).then_some(tab),
            LightTheme => {
                let background = &mut workspace.scene.figure.background;
                if *background == theme::backdrop(files.settings.light) {
                    *background = theme::backdrop(!files.settings.light);
                }
                files.settings.light ^= true;
            }

            Navigate => view.tools.put_down(),
            Use(tool) => view.tools.switch(tool),
            DeleteSelected => select::make_step(workspace, "Edited", false, true),
            KeepSelected => select::make_step(workspace, "Kept", true, true),
            SelectedToLayer => select::make_step(workspace, "Selection", true, false),
            InvertSelection => select::edit_strokes(workspace, |strokes| strokes.push(Stroke::Invert)),
            ClearSelection => select::edit_strokes(workspace, Vec::clear),

            Play => workspace.timeline.playing ^= true,
            StepBack => workspace.timeline.step(&mut workspace.scene, -1.0),
            StepForward => workspace.timeline.step(&mut workspace.scene, 1.0),
            Keyframes => workspace.timeline.shows_keys ^= true,
            AddKey => workspace.timeline.add_key(&mut workspace.scene, &view.viewpoint),
            RemoveKey => workspace.timeline.remove_key(&mut workspace.scene),
            OrbitPath => {
                let camera_path = CameraPath::orbit(orbit, None, workspace.scene.figure.size, ORBIT_SECONDS);
                workspace.timeline.set_path(&mut workspace.scene, camera_path);
            }
            CapturePath => {
                let cameras = workspace.scene.captures.iter().map(|named| named.camera);
                let camera_path = CameraPath::through(cameras, SECONDS_A_PHOTO);
                workspace.timeline.set_path(&mut workspace.scene, camera_path);
            }

            AddStep => panels.dialog = Some(Dialog::Finder(Finder::of_steps())),
            Search => panels.dialog = Some(Dialog::Finder(Finder::of_everything())),
            Keys => panels.dialog = Some(Dialog::Keys),
            Manual => panels.dialog = Some(Dialog::Manual(0)),
            Preferences => panels.dialog = Some(Dialog::Preferences),
            About => panels.dialog = Some(Dialog::About),
        }
        Ok(())
    }

    fn run_on_layers(&mut self, command: Command, context: &egui::Context) -> Result<()> {
        let Self { workspace, workers, view, panels, messages, .. } = self;
        let Some(active) = workspace.active().cloned() else { return Ok(()) };
        let selected = workspace.selected().to_vec();
        match command {
            Command::Reload if workspace.state(active.id).is_stalled() => workspace.scene.resume(&selected),
            Command::Reload => self.forget_results(&|layer| selected.contains(&layer.id)),
            Command::Rename => {
                panels.are_hidden = false;
                panels.layers.renaming = Some((active.id, active.name));
            }
            Command::Duplicate => {
                let copies: Vec<_> = selected.into_iter().filter_map(|id| workspace.scene.duplicate(id)).collect();
                workspace.select(copies);
            }
            Command::MoveUp | Command::MoveDown => {
                if let Some(sibling) = neighbour(workspace, if command == Command::MoveUp { -1 } else { 1 }) {
                    workspace.scene.move_to(active.id, sibling);
                }
            }
            Command::Hide => {
                for id in selected {
                    workspace.set_visible(id, !active.visible);
                }
            }
            Command::Solo => workspace.show_only(&selected),
            Command::Remove => {
                let removed: Vec<_> = selected.iter().filter_map(|&id| workspace.scene.layer(id).cloned()).collect();
                let parent = workspace.scene.parent_of(&active);
                for id in selected {
                    workspace.scene.remove(id);
                }
                workspace.select(parent);
                workers.runner.discard(removed);
            }
            Command::CopyScript => {
                context.copy_text(workspace.scene.script(&active)?);
                messages.push(Tone::Note, format!("The commands that make {} are on the clipboard.", active.name));
            }
            Command::Frame => {
                let contents = selected.iter().filter_map(|&id| workspace.scene.layer(id)?.content());
                if let Some(bounds) = contents.map(|content| content.focus).reduce(|a, b| a.join(b)) {
                    view.viewpoint.frame(bounds);
                }
            }
            Command::Clip => {
                if let Some((content, style)) = active.content().zip(workspace.active_style_mut()) {
                    style.clip = style.clip.is_none().then(|| look::first_clip_plane(content));
                }
                workspace.shows_figure = false;
                panels.inspector.tab = Some(Tab::Look);
                view.tools.put_down();
            }
            Command::Move => {
                if let Some(content) = active.content().filter(|_| !is_being_moved(workspace)) {
                    let unmoved = Transform::new(content.focus.center(), DQuat::IDENTITY, DVec3::ZERO);
                    workspace.derive(unmoved.into(), "Transformed", true);
                }
                panels.inspector.tab = None;
                view.tools.put_down();
            }
            _ => unreachable!("{command:?} is not about layers"),
        }
        Ok(())
    }
}
