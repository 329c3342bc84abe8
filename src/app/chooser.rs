//! Asks for files: by the system's dialog, off the UI thread, or by a typed path where the system has none.

use super::theme;
use crate::formats::{readable_extensions, writable_extensions};
use crate::jobs::{Series, Wake};
use crate::scene::{Content, Operation};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// A dialog that fails to open looks like one that was cancelled, but sooner than anyone could.
const TOO_SOON: Duration = Duration::from_millis(400);

pub enum Chosen {
    Open(Vec<PathBuf>),
    Export(Export, PathBuf),
}

pub enum Export {
    Layer(Arc<Content>),
    /// A flow, and the first member.
    Series(Arc<Content>, Box<Operation>, Series),
}

impl Export {
    fn extensions(&self) -> Vec<&'static str> {
        match self {
            Self::Layer(content) => writable_extensions(content.data.kind()),
            Self::Series(..) => vec!["pvd"],
        }
    }
}

struct Question {
    /// What to save; none when opening.
    export: Option<Export>,
    typed: String,
    /// None once the path is to be typed.
    dialog: Option<Receiver<Option<Vec<PathBuf>>>>,
}

pub struct Chooser {
    question: Option<Question>,
    wake: Wake,
}

impl Chooser {
    pub fn new(wake: Wake) -> Self {
        Self { question: None, wake }
    }

    pub fn is_open(&self) -> bool {
        self.question.is_some()
    }

    fn ask(
        &mut self,
        export: Option<Export>,
        typed: String,
        dialog: impl Future<Output = Option<Vec<rfd::FileHandle>>> + Send + 'static,
    ) {
        let ((answer, answered), wake, asked) = (channel(), self.wake.clone(), Instant::now());
        std::thread::spawn(move || {
            let paths = pollster::block_on(dialog).map(|files| files.iter().map(PathBuf::from).collect());
            let _ = answer.send(paths.or((asked.elapsed() > TOO_SOON).then(Vec::new)));
            wake();
        });
        self.question = Some(Question { export, typed, dialog: Some(answered) });
    }

    pub fn ask_to_open(&mut self) {
        let extensions: Vec<String> =
            readable_extensions().iter().flat_map(|lower| [lower.to_string(), lower.to_uppercase()]).collect();
        let dialog = rfd::AsyncFileDialog::new()
            .add_filter("Clouds, meshes, flows and splats", &extensions)
            .add_filter("All files", &["*"]);
        self.ask(None, String::new(), dialog.pick_files());
    }

    pub fn ask_for_typed_path(&mut self) {
        self.question = Some(Question { export: None, typed: String::new(), dialog: None });
    }

    pub fn ask_to_export(&mut self, name: &str, export: Export) {
        let extensions = export.extensions();
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}.{}", extensions.first().unwrap_or(&""));
        let dialog = extensions.iter().fold(rfd::AsyncFileDialog::new(), |dialog, extension| {
            dialog.add_filter(format!(".{extension}"), &[extension])
        });
        let picked = dialog.set_file_name(&name).save_file();
        self.ask(Some(export), name, async { picked.await.map(|file| vec![file]) });
    }

    /// Returns the answer once there is one.
    pub fn show(&mut self, context: &egui::Context) -> Option<Chosen> {
        let question = self.question.as_mut()?;
        let paths = match &question.dialog {
            Some(dialog) => dialog.try_recv().ok()?.or_else(|| {
                question.dialog = None;
                context.request_repaint();
                None
            })?,
            None => question.prompt(context)?,
        };
        match self.question.take()?.export {
            Some(export) => Some(Chosen::Export(export, paths.into_iter().next()?)),
            None => Some(Chosen::Open(paths)),
        }
    }
}

impl Question {
    /// The typed path, or no paths on cancelling.
    fn prompt(&mut self, context: &egui::Context) -> Option<Vec<PathBuf>> {
        let frame = theme::side().corner_radius(8).inner_margin(18);
        let modal = egui::Modal::new(egui::Id::unique("path")).frame(frame).show(context, |ui| {
            let title = ui
                .label(theme::strong(if self.export.is_some() { "Export to" } else { "Open a file or folder" }, 15.0));
            let field = ui
                .add(egui::TextEdit::singleline(&mut self.typed).desired_width(480.0).margin(6))
                .labelled_by(title.id);
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            field.request_focus();
            let path = PathBuf::from(self.typed.trim().trim_matches('"'));
            let verb = match &self.export {
                Some(export) => {
                    ui.label(theme::quiet(format!("Formats: .{}", export.extensions().join(", ."))));
                    if path.is_file() { "Replace" } else { "Save" }
                }
                None => "Open path",
            };
            let (accepted, cancelled) =
                ui.horizontal(|ui| (ui.button(verb).clicked(), ui.button("Cancel").clicked())).inner;
            let accepted = (accepted || (entered && verb != "Replace")) && !path.as_os_str().is_empty();
            accepted.then(|| vec![path]).or(cancelled.then(Vec::new))
        });
        modal.should_close().then(Vec::new).or(modal.inner)
    }
}
