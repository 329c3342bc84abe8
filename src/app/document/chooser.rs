//! Asks for files: by the system's dialog, off the UI thread, or by a typed path.

use crate::Wake;
use crate::document::outputs::{Product, Shot};
use crate::widgets::messages::{Messages, Tone};
use crate::widgets::{buttons, theme};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::mpsc::{Receiver, channel};
use tetrascope_formats::{files, readable_extensions, streamed_sog, video};
use tetrascope_scene::{CameraPath, Document, LayerId};

/// rfd gives the same answer for a dialog that was cancelled and for one that could not open.
const NOTHING_CHOSEN: &str = "Nothing was chosen. If no dialog appeared, Preferences let you type paths instead.";

pub enum Purpose {
    Open,
    OpenFolder,
    /// Where a layer's files are now.
    Locate(LayerId),
    /// A table of control points for a step.
    Pairs(LayerId),
    /// With the extensions that can hold it, the wanted one first.
    Data {
        product: Product,
        extensions: Vec<&'static str>,
    },
    /// The folder for a streamed SOG.
    Site(Product),
    Scene,
    Path,
    Image,
    Video(Shot),
    Frames(Shot),
}

impl Purpose {
    fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a file or folder",
            Self::OpenFolder => "Open a folder",
            Self::Locate(_) => "Where is the layer's file now?",
            Self::Pairs(_) => "Open rows of name,x0,y0,z0,x1,y1,z1",
            Self::Data { .. } => "Export to",
            Self::Frames(_) => "Save the frames in the folder",
            Self::Site(_) => "Save the levels in the folder",
            _ => "Save as",
        }
    }

    /// None unless a file is to be written.
    fn extensions(&self) -> Vec<&'static str> {
        match self {
            Self::Open | Self::OpenFolder | Self::Locate(_) | Self::Pairs(_) | Self::Frames(_) | Self::Site(_) => {
                Vec::new()
            }
            Self::Data { extensions, .. } => extensions.clone(),
            Self::Scene => vec![Document::EXTENSION],
            Self::Path => vec![CameraPath::EXTENSION],
            Self::Image => vec!["png"],
            Self::Video(_) => vec!["mp4"],
        }
    }

    /// The path with the usual extension, if it needs one and has none that fits.
    fn completed(&self, path: PathBuf) -> PathBuf {
        if matches!(self, Self::Site(_)) && !streamed_sog::is_at(&path) {
            return path.join(streamed_sog::META);
        }
        let extensions = self.extensions();
        let own = files::extension(&path);
        let stays = extensions.contains(&own.as_str())
            || (matches!(self, Self::Data { product: Product::Layer(..), .. }) && !own.is_empty());
        extensions.first().filter(|_| !stays).map_or(path.clone(), |usual| path.with_added_extension(usual))
    }

    /// Whether saving there would replace a file, or the frames of another video.
    fn would_replace(&self, path: &Path) -> bool {
        match self {
            Self::Open | Self::OpenFolder | Self::Locate(_) | Self::Pairs(_) => false,
            Self::Frames(_) => !video::frames_in(path).is_empty(),
            _ => self.completed(path.into()).exists(),
        }
    }

    /// The system's dialog asks only about the very file that was named, and not about one with an added extension.
    fn needs_confirming(&self, path: &Path) -> bool {
        self.would_replace(path) && (matches!(self, Self::Frames(_)) || self.completed(path.into()) != path)
    }
}

struct Question {
    purpose: Purpose,
    typed: String,
    /// None once the path is to be typed.
    dialog: Option<Receiver<Vec<PathBuf>>>,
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

    /// `name` is suggested for what is saved.
    pub fn ask(&mut self, purpose: Purpose, name: String, typed: bool) {
        let name = purpose.extensions().first().map(|usual| format!("{name}.{usual}")).unwrap_or_default();
        if !self.is_open() {
            self.question =
                Some(Question { dialog: (!typed).then(|| self.start_dialog(&purpose, &name)), purpose, typed: name });
        }
    }

    fn start_dialog(&self, purpose: &Purpose, name: &str) -> Receiver<Vec<PathBuf>> {
        let dialog = rfd::AsyncFileDialog::new().set_title(purpose.title());
        let picked: Pin<Box<dyn Future<Output = Option<Vec<rfd::FileHandle>>> + Send>> = match purpose {
            Purpose::Open | Purpose::Locate(_) | Purpose::Pairs(_) => {
                let known = [readable_extensions(), vec![Document::EXTENSION, CameraPath::EXTENSION, "bin"]].concat();
                let extensions: Vec<String> =
                    known.iter().flat_map(|lower| [lower.to_string(), lower.to_uppercase()]).collect();
                Box::pin(
                    dialog
                        .add_filter("Data, cameras and scenes", &extensions)
                        .add_filter("All files", &["*"])
                        .pick_files(),
                )
            }
            Purpose::OpenFolder | Purpose::Frames(_) | Purpose::Site(_) => Box::pin(dialog.pick_folders()),
            _ => {
                let dialog = purpose
                    .extensions()
                    .iter()
                    .fold(dialog, |dialog, extension| dialog.add_filter(format!(".{extension}"), &[extension]));
                let picked = dialog.set_file_name(name).save_file();
                Box::pin(async { picked.await.map(|file| vec![file]) })
            }
        };
        let (answer, answered) = channel();
        let wake = self.wake.clone();
        std::thread::spawn(move || {
            let files = pollster::block_on(picked).unwrap_or_default();
            let _ = answer.send(files.iter().map(PathBuf::from).collect());
            wake();
        });
        answered
    }

    /// Returns the answer once there is one; no paths if the user cancelled.
    pub fn show(&mut self, context: &egui::Context, messages: &mut Messages) -> Option<(Purpose, Vec<PathBuf>)> {
        let question = self.question.as_mut()?;
        let paths = match question.dialog.as_ref().map(|dialog| dialog.try_recv()) {
            None => question.prompt(context)?,
            Some(Err(_)) => return None,
            Some(Ok(paths)) if paths.is_empty() => {
                messages.push(Tone::Note, NOTHING_CHOSEN.into());
                paths
            }
            Some(Ok(paths)) if !paths.iter().any(|path| question.purpose.needs_confirming(path)) => paths,
            Some(Ok(unsure)) => {
                question.typed = unsure[0].to_string_lossy().into();
                question.dialog = None;
                context.request_repaint();
                return None;
            }
        };
        let purpose = self.question.take()?.purpose;
        let paths = paths.into_iter().map(|path| purpose.completed(path)).collect();
        Some((purpose, paths))
    }
}

impl Question {
    /// The typed path, or no paths on cancelling.
    fn prompt(&mut self, context: &egui::Context) -> Option<Vec<PathBuf>> {
        let modal = theme::modal(context, "path").show(context, |ui| {
            let title = ui.label(theme::strong(self.purpose.title(), theme::TITLE_TEXT));
            let field = ui
                .add(egui::TextEdit::singleline(&mut self.typed).desired_width(480.0).margin(6))
                .labelled_by(title.id);
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            field.request_focus();
            let path = PathBuf::from(self.typed.trim().trim_matches('"'));
            let extensions = self.purpose.extensions();
            if !extensions.is_empty() {
                ui.label(theme::quiet(format!("Formats: .{}", extensions.join(", ."))));
            }
            let verb = match self.purpose {
                Purpose::Open | Purpose::OpenFolder | Purpose::Locate(_) | Purpose::Pairs(_) => "Open path",
                _ if self.purpose.would_replace(&path) => "Replace",
                _ => "Save",
            };
            ui.add_space(2.0 * theme::GAP);
            let mut accepted = false;
            let mut cancelled = false;
            ui.horizontal(|ui| {
                accepted = buttons::labelled(ui, verb, buttons::primary(ui, verb)).clicked();
                cancelled = ui.button("Cancel").clicked();
            });
            let accepted = (accepted || (entered && verb != "Replace")) && !path.as_os_str().is_empty();
            accepted.then(|| vec![path]).or(cancelled.then(Vec::new))
        });
        modal.should_close().then(Vec::new).or(modal.inner)
    }
}
