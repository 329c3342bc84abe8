//! Exports, images and videos. Each is of the scene as it was when it was asked for, and waits until all that it needs
//! of that is current.

use crate::runner::{Event, FileAccess, Runner};
use crate::widgets::messages::{Messages, Tone};
use crate::workers::Workers;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::compute::Device;
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{InFile, Result, bail, failure};
use tetrascope_formats::png::{self, Image};
use tetrascope_formats::video::VideoWriter;
use tetrascope_formats::{WriteOptions, files};
use tetrascope_render::{Gpu, Renderer, Video, View};
use tetrascope_scene::{
    Content, Document, LayerId, Measurement, Operation, Readiness, Scene, Series, SeriesTarget, ViewState, complete,
    export, plots,
};

/// How a video's camera moves.
#[derive(Clone, Copy, PartialEq)]
pub enum Shot {
    AlongPath,
    /// While the clock runs, in this many frames.
    Still(usize),
}

pub enum Product {
    Layer(LayerId, WriteOptions),
    /// A flow, and the first member.
    Series(LayerId, Box<Operation>, Series),
    Plot(LayerId, Measurement),
    Image,
    DepthMap,
    Video(Shot),
}

struct Output {
    product: Product,
    /// None for an image that goes to the clipboard.
    path: Option<PathBuf>,
    document: Document,
    /// The files that the scene's layers were read from.
    sources: Vec<PathBuf>,
}

/// Those that wait for layers to be current.
#[derive(Default)]
pub struct Outputs(Vec<Output>);

fn sources_of(scene: &Scene) -> impl Iterator<Item = PathBuf> {
    scene.layers.iter().filter_map(|layer| layer.content()).flat_map(|content| content.files.clone())
}

fn content_of(scene: &Scene, id: LayerId) -> Result<&Arc<Content>> {
    scene.layer(id).and_then(|layer| layer.content()).ok_or_else(|| failure!("the layer is gone"))
}

/// The scene as it is, at `fraction` of its figure's size.
pub fn draw_image(
    device: &Device,
    gpu: Arc<Gpu>,
    Document { scene, view_state }: &Document,
    fraction: f32,
) -> Result<Image> {
    let scale = fraction * View::of(view_state, scene.figure.size, &scene.figure).scale;
    let size = (scene.figure.size.as_vec2() * fraction).round().as_uvec2().max(glam::UVec2::ONE);
    let view = View { scale, ..View::of(view_state, size, &scene.figure) };
    let still =
        Renderer::new(gpu, device)?.still(&scene.shown(), &view, &scene.figure, Some(view_state.orbit.target))?;
    device.progress().check()?;
    still.image.ok_or_else(|| failure!("nothing was drawn"))
}

fn film(
    device: &Device,
    gpu: Arc<Gpu>,
    document: Document,
    shot: Shot,
    path: &Path,
    warnings: &mut Warnings,
) -> Result<()> {
    let Document { mut scene, view_state } = document;
    let view = View::of(&view_state, scene.figure.size, &scene.figure);
    scene.figure.near = view.near;
    let video = match shot {
        Shot::AlongPath => Video::along(&scene.camera_path, scene.camera_path.frame_count(), &scene, view_state.time)?,
        Shot::Still(frames) => Video::of_time(view.camera, frames, &scene)?,
    };
    let writer = VideoWriter::start(path, scene.figure.size, video.frames.len(), scene.camera_path.rate)?;
    video.shoot(device, &mut Renderer::new(gpu, device)?, scene, Some(writer), warnings).map(drop)
}

impl Output {
    fn name(&self) -> String {
        self.path.as_ref().map_or("The image".into(), |path| path.display().to_string())
    }

    fn title(&self) -> &'static str {
        match self.product {
            Product::Layer(..) | Product::Plot(..) => "Saving",
            Product::Series(..) => "Series",
            Product::Image | Product::DepthMap => "Drawing",
            Product::Video(_) => "Video",
        }
    }

    fn produce(self, device: &Device, gpu: Arc<Gpu>, warnings: &mut Warnings) -> Result<Event> {
        let Self { product, path, mut document, mut sources } = self;
        complete(device, &mut document.scene, true, warnings)?;
        let Some(path) = path else { return draw_image(device, gpu, &document, 1.0).map(Event::Image) };
        let scene = &document.scene;
        sources.extend(sources_of(scene));
        if path.canonicalize().is_ok_and(|real| sources.contains(&real)) {
            bail!(
                "{}: a layer is read from this file, so it cannot be replaced; save under another name",
                path.display()
            );
        }
        match product {
            Product::Layer(id, options) => export(device, &path, content_of(scene, id)?.data(), options, warnings)?,
            Product::Series(flow, first, series) => {
                // The user has agreed to replace the list, if there is one.
                let target = SeriesTarget { path: &path, overwrite: path.exists(), inputs: &sources };
                series.write(device, &content_of(scene, flow)?.dataset, &first, &target, warnings)?;
            }
            Product::Plot(id, measurement) => {
                let table = plots::plot(device, content_of(scene, id)?, &measurement, document.view_state.time)?;
                files::write_atomic(&path, |out| table.write_csv(out))?;
            }
            Product::Image => png::write_for_print(&path, &draw_image(device, gpu, &document, 1.0)?, scene.figure.dpi)?,
            Product::DepthMap => Renderer::new(gpu, device)?.save_depth_map(&document, &path)?,
            Product::Video(shot) => film(device, gpu, document, shot, &path, warnings)?,
        }
        path.canonicalize().map(Event::Saved).in_file(&path)
    }
}

impl Outputs {
    pub fn is_waiting(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn request(
        &mut self,
        product: Product,
        path: Option<PathBuf>,
        scene: &mut Scene,
        view_state: ViewState,
        messages: &mut Messages,
    ) {
        let wanted = match product {
            Product::Layer(id, _) | Product::Series(id, ..) | Product::Plot(id, _) => vec![id],
            Product::Image | Product::DepthMap | Product::Video(_) => {
                scene.listed().filter(|layer| layer.visible).map(|layer| layer.id).collect()
            }
        };
        scene.resume(&wanted);
        let document = Document { scene: scene.for_output(&wanted), view_state };
        let mut output = Output { product, path, document, sources: sources_of(scene).collect() };
        if output.document.scene.catch_up(scene) == Readiness::Waiting {
            messages.push(Tone::Note, format!("{} waits for the work to finish.", output.name()));
        }
        self.0.push(output);
    }

    /// Starts those that have nothing left to wait for. Those for one file keep their order.
    pub fn advance(&mut self, scene: &Scene, workers: &mut Workers, messages: &mut Messages) {
        for mut output in std::mem::take(&mut self.0) {
            let is_next = self.0.iter().all(|earlier| earlier.path != output.path);
            match output.document.scene.catch_up(scene) {
                Readiness::Stalled(error) => {
                    messages.push(Tone::Error, format!("{} was not saved: {error}", output.name()))
                }
                Readiness::OnItsOwn if is_next => {
                    let gpu = workers.gpu.clone();
                    let path = output.path.clone().unwrap_or_default();
                    workers.runner.spawn_task_on(&path, FileAccess::Export, output.title(), |device, warnings| {
                        output.produce(device, gpu, warnings)
                    });
                }
                Readiness::OnItsOwn | Readiness::Waiting => self.0.push(output),
            }
        }
    }

    /// For when the work that they wait for has been given up.
    pub fn drop_waiting(&mut self, runner: &mut Runner, messages: &mut Messages) {
        for output in std::mem::take(&mut self.0) {
            messages.push(Tone::Warning, format!("{} was not saved, as its work was cancelled.", output.name()));
            runner.discard(output);
        }
    }
}
