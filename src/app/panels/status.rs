//! The bar along the bottom: what is under the cursor, how far the job is, the log, and where things are computed.

use super::dock::DockTab;
use crate::commands::{Command, Commands};
use crate::runner::Runner;
use crate::viewport::ViewPanel;
use crate::viewport::picker::Hit;
use crate::viewport::tools::measure::value_text;
use crate::widgets::{buttons, icon, theme};
use crate::workspace::Workspace;
use egui::{Align, Layout, RichText, Ui};
use std::time::{Duration, Instant};
use tetrascope_scene::{Lengths, Scene, Version};

/// The time that is left is told once this many seconds and this fraction of the job are over.
const SECONDS_BEFORE_ESTIMATE: f32 = 2.0;
const FRACTION_BEFORE_ESTIMATE: f32 = 0.05;

/// All the layers that one edit has left to be computed, as one job. Or else the first of the other tasks.
#[derive(Default)]
pub struct Job {
    /// When the layers' job started, and with which edit.
    started: Option<(Instant, Version)>,
    layer_count: usize,
    /// It never falls.
    fraction: f32,
}

impl Job {
    pub fn follow(&mut self, workspace: &Workspace, runner: &Runner) {
        let left = workspace.unfinished_count();
        let version = workspace.history.version();
        if left == 0 || self.started.is_none_or(|(_, own)| own != version) {
            *self = Self { started: (left > 0).then(|| (Instant::now(), version)), ..Self::default() };
        }
        self.layer_count = self.layer_count.max(left);
        if let Some(task) = runner.tasks().next().filter(|_| runner.is_making_a_layer() && left > 0) {
            let done = (self.layer_count - left) as f32 + task.progress.state().1.unwrap_or(0.0);
            self.fraction = self.fraction.max(done / self.layer_count as f32);
        }
    }

    fn show(&self, ui: &mut Ui, runner: &Runner, is_tool_active: bool, commands: &mut Commands) {
        let Some(task) = runner.tasks().next() else { return };
        let (stage, own_fraction) = task.progress.state();
        let (started, fraction) = match self.started {
            Some((started, _)) if runner.is_making_a_layer() => (started, self.fraction),
            _ => (task.started, own_fraction.unwrap_or(0.0)),
        };
        let mut text = if stage.is_empty() { task.title.clone() } else { format!("{}: {stage}", task.title) };
        let seconds = started.elapsed().as_secs_f32();
        if seconds > SECONDS_BEFORE_ESTIMATE && fraction > FRACTION_BEFORE_ESTIMATE {
            let left = (seconds * (1.0 - fraction) / fraction).ceil() as u32;
            text += &format!(", {}:{:02} left", left / 60, left % 60);
        }
        if buttons::icon_button(ui, icon::CLOSE, "Cancel").clicked() {
            // The first one only puts the tool down.
            for _ in 0..=usize::from(is_tool_active) {
                commands.push(Command::Cancel);
            }
        }
        let bar = egui::ProgressBar::new(fraction.max(0.04)).desired_width(140.0).desired_height(6.0);
        ui.add(bar.fill(theme::palette(ui.style()).accent)).accessible_name("Progress");
        ui.add(egui::Label::new(text).truncate());
        ui.ctx().request_repaint_after(Duration::from_millis(100));
    }
}

/// The position, and the value of the field that colours the layer.
fn readout(hit: &Hit, scene: &Scene) -> Option<String> {
    let layer = scene.layer(hit.layer)?;
    let content = layer.content()?;
    let style = layer.style.as_ref()?;
    let mut text = format!("{}     {}", layer.name, Lengths { content, figure: &scene.figure }.position(hit.point));
    if let Some(coloring) = style.coloring(content)
        && let Some((name, value)) = hit.values.iter().find(|(name, _)| *name == coloring.field.name)
    {
        let value = if coloring.by_class {
            coloring.field.class_name(*value as u8)
        } else {
            value_text(name, *value, style, &scene.figure)
        };
        text += &format!("     {name} {value}");
    }
    Some(text)
}

pub fn cursor_and_job(
    ui: &mut Ui,
    job: &Job,
    workspace: &Workspace,
    view: &ViewPanel,
    runner: &Runner,
    unread: usize,
    commands: &mut Commands,
) {
    let (_, bar) = ui.allocate_space(egui::vec2(ui.available_width(), theme::ROW));
    let ui = &mut crate::widgets::form::within(ui, bar, Layout::right_to_left(Align::Center));
    let device = if runner.device().is_cuda() { format!("{}  GPU", icon::GPU) } else { format!("{}  CPU", icon::CPU) };
    commands.flat_button(ui, Command::Dock(DockTab::Diagnostics), theme::quiet(device));
    let log = match unread {
        0 => theme::quiet(format!("{}  Log", icon::LOG)),
        _ => RichText::new(format!("{}  {unread}", icon::WARNING)).color(theme::palette(ui.style()).caution),
    };
    commands.flat_button(ui, Command::Dock(DockTab::Log), log);
    job.show(ui, runner, view.tools.active().is_some(), commands);
    if let Some(text) = view.picker.under_cursor.as_ref().and_then(|hit| readout(hit, &workspace.scene)) {
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.label(theme::quiet(text)));
    }
}
