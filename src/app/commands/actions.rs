//! When each command can be given, and what it does.

use crate::App;
use crate::Viewport;
use crate::commands::Command;
use crate::document::chooser::Purpose;
use crate::document::leaving::Departure;
use crate::document::outputs::Product;
use crate::panels::dialogs::Dialog;
use crate::panels::status::Status;
use crate::viewport::tools::Tool;
use crate::widgets::messages::Tone;
use tetrascope_core::compute::Device;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_render::Renderer;
use tetrascope_scene::{CameraPath, History, Recipe, Up, focus};

impl App {
    pub(crate) fn allows(&self, command: Command) -> bool {
        use Command::*;
        let layer = self.selected_layer();
        let keys = self.scene.camera_path.keys.len();
        let content = layer.and_then(|layer| layer.content());
        let has_content = self.scene.listed().any(|layer| layer.content().is_some());
        match command {
            Save | SaveAs => !self.scene.layers.is_empty() || self.history.path().is_some(),
            Reload => layer.is_some_and(|layer| {
                matches!(layer.recipe, Recipe::Files(..)) || self.scene.states()[&layer.id].is_stalled()
            }),
            Locate => self.lost_layer().is_some(),
            Restore | DiscardUnsaved => self.recovery.has_offer(),
            Export => layer.is_some_and(|layer| self.scene.kind_of(layer).is_some()),
            CopyScript | Frame => content.is_some(),
            Undo => self.history.can_undo(),
            Redo => self.history.can_redo(),
            Rename | Duplicate | MoveUp | MoveDown | Remove => layer.is_some(),
            Cancel => self.tools.active.is_some() || self.runner.tasks().next().is_some(),
            UseCpu => {
                self.runner.device().is_cuda() || self.scene.layers.iter().any(|layer| layer.results.failure.is_some())
            }
            Use(Tool::Lasso | Tool::Pairs | Tool::Level) => content
                .is_some_and(|content| matches!(content.data(), Data::Points(_) | Data::Mesh(_) | Data::Splats(_))),
            SaveImage | CopyImage | FrameAll | Use(_) | AddKey | OrbitPath => has_content,
            Play => self.clock.time.is_some() || self.plays_camera_path(),
            StepBack | StepForward => self.clock.time.is_some(),
            RemoveKey => self.timeline.shown && self.timeline.key.is_some_and(|key| key < keys),
            CapturePath => self.scene.captures.len() > 1,
            SavePath | SaveVideo | SaveFrames => keys > 1,
            _ => true,
        }
    }

    /// Whether a command that switches something has switched it on.
    pub(crate) fn is_on(&self, command: Command) -> bool {
        match command {
            Command::Orthographic => self.view.view_state.orbit.orthographic,
            Command::SetUp(up) => self.view.view_state.orbit.up == up,
            Command::LightTheme => self.settings.light,
            Command::TypedPaths => self.settings.typed_paths,
            Command::Figure => self.showing_figure,
            Command::Use(tool) => self.tools.active == Some(tool),
            Command::Timeline => self.timeline.shown,
            _ => false,
        }
    }

    pub(crate) fn execute(&mut self, command: Command, context: &egui::Context) {
        if let Err(error) = self.attempt(command, context) {
            self.report(error);
        }
        context.request_repaint();
    }

    fn attempt(&mut self, command: Command, context: &egui::Context) -> Result<()> {
        use Command::*;
        let orbit = self.view.view_state.orbit;
        match command {
            New => self.departure = Some(Departure::New),
            Open => self.ask(Purpose::Open),
            OpenFolder => self.ask(Purpose::OpenFolder),
            OpenByPath => self.chooser.ask(Purpose::Open, String::new(), true),
            Locate => {
                if let Some(id) = self.lost_layer() {
                    self.ask(Purpose::Locate(id));
                }
            }
            Save | SaveAs => match self.history.path().filter(|_| command == Save) {
                Some(path) => self.save_scene(path.into()),
                None => self.ask(Purpose::Scene),
            },
            Restore => self.restore(),
            DiscardUnsaved => self.recovery.discard_offer(),
            SaveImage => self.ask(Purpose::Image),
            CopyImage => self.request_output(Product::Image, None),
            SavePath => self.ask(Purpose::Path),
            SaveVideo => self.ask(Purpose::Video),
            SaveFrames => self.ask(Purpose::Frames),
            Screenshot => self.screenshots.take_numbered(context),
            Quit => self.departure = Some(Departure::Quit),

            Undo | Redo => {
                let step = if command == Undo { History::undo } else { History::redo };
                let view_state = self.view_state();
                if let Some(other) = step(&mut self.history, &mut self.scene, view_state) {
                    self.arrive(other);
                }
            }
            Cancel if self.tools.active.is_some() => self.tools = Default::default(),
            Cancel => {
                if self.runner.cancel(&mut self.scene) {
                    self.drop_waiting_outputs();
                }
            }
            UseCpu => self.compute_on(self.runner.device().host())?,
            Reload | Export | Rename | Duplicate | MoveUp | MoveDown | Remove | CopyScript | Frame => {
                self.act_on_layer(command, context)?
            }

            FrameAll => self.view.frame(focus(&self.scene.shown())),
            Front | Right | Top => self.view.turn_to(orbit.seen_from(command.direction(orbit.up))),
            Orthographic => self.view.turn_to(tetrascope_scene::Orbit { orthographic: !orbit.orthographic, ..orbit }),
            SetUp(up) => self.view.turn_to(tetrascope_scene::Orbit { up, roll: 0.0, ..orbit }),
            FlipUp => return self.attempt(SetUp(if orbit.up == Up::NegY { Up::Y } else { Up::NegY }), context),
            LightTheme => self.settings.light ^= true,
            TypedPaths => self.settings.typed_paths ^= true,
            Figure => self.showing_figure ^= true,
            Use(tool) => self.tools.switch(tool),

            Play if self.plays_camera_path() => self.timeline.playing ^= true,
            Play => self.clock.playing ^= true,
            StepBack => self.step_time(-1.0),
            StepForward => self.step_time(1.0),
            Timeline => self.timeline.shown ^= true,
            AddKey => self.add_key(),
            RemoveKey => self.remove_key(),
            OrbitPath => self.set_camera_path(CameraPath::orbit(orbit, None, self.scene.figure.size, 12.0)),
            CapturePath => {
                self.set_camera_path(CameraPath::through(self.scene.captures.iter().map(|named| named.camera), 0.5))
            }
            Search => self.dialog = Some(Dialog::Search(String::new(), 0)),
            Help => self.dialog = Some(Dialog::Help),
        }
        Ok(())
    }

    fn act_on_layer(&mut self, command: Command, context: &egui::Context) -> Result<()> {
        let Some(layer) = self.selected_layer().cloned() else { return Ok(()) };
        match (command, layer.content()) {
            (Command::Reload, _) if self.scene.states()[&layer.id].is_stalled() => self.scene.resume(&[layer.id]),
            (Command::Reload, _) => self.forget_results(&|other| other.id == layer.id),
            (Command::Export, _) => {
                if let Some(kind) = self.scene.kind_of(&layer) {
                    self.ask(Purpose::Layer(layer.id, kind));
                }
            }
            (Command::Rename, _) => self.renaming = Some((layer.id, layer.name)),
            (Command::Duplicate, _) => self.selected = self.scene.duplicate(layer.id),
            (Command::MoveUp | Command::MoveDown, _) => _ = self.scene.reorder(layer.id, command == Command::MoveUp),
            (Command::Remove, _) => {
                self.scene.remove(layer.id);
                self.runner.discard(layer);
            }
            (Command::CopyScript, _) => {
                context.copy_text(self.scene.script(&layer)?);
                self.messages.push(Tone::Note, format!("The commands that make {} are on the clipboard.", layer.name));
            }
            (Command::Frame, Some(content)) => self.view.frame(content.focus),
            _ => {}
        }
        Ok(())
    }

    /// Results may lie on a GPU that has failed, so they are all made again.
    fn compute_on(&mut self, device: Device) -> Result<()> {
        let renderer = Renderer::new(self.gpu.clone(), &device)?;
        self.status = Status::new(&device, &renderer, &self.gpu, self.presenter.as_deref());
        let viewport = Viewport::new(renderer, device.threads(), self.presenter.is_some(), self.wake.clone());
        self.runner.switch_to(device);
        self.runner.discard(std::mem::replace(&mut self.view.viewport, viewport));
        self.forget_results(&|_| true);
        self.drop_waiting_outputs();
        Ok(())
    }
}
