//! Exports, images and videos. Each is of the scene as it was when it was asked for, and waits until all that it needs
//! of that is current.

use crate::App;
use crate::Event;
use crate::FileAccess;
use crate::widgets::messages::Tone;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::compute::Device;
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{InFile, Result, bail, failure};
use tetrascope_formats::video::VideoWriter;
use tetrascope_formats::{self as formats, png};
use tetrascope_render::Video;
use tetrascope_render::{Gpu, Renderer, View};
use tetrascope_scene::Series;
use tetrascope_scene::SeriesTarget;
use tetrascope_scene::complete;
use tetrascope_scene::{Content, Document, LayerId, Operation, Readiness, Scene};

pub enum Product {
    Layer(LayerId),
    /// A flow, and the first member.
    Series(LayerId, Box<Operation>, Series),
    Image,
    Video,
}

pub struct Output {
    product: Product,
    /// None for an image that goes to the clipboard.
    path: Option<PathBuf>,
    document: Document,
    /// The files that the scene's layers were read from.
    sources: Vec<PathBuf>,
}

fn sources_of(scene: &Scene) -> impl Iterator<Item = PathBuf> {
    scene.layers.iter().filter_map(|layer| layer.content()).flat_map(|content| content.files.clone())
}

fn content_of(scene: &Scene, id: LayerId) -> Result<&Arc<Content>> {
    scene.layer(id).and_then(|layer| layer.content()).ok_or_else(|| failure!("the layer is gone"))
}

impl Output {
    fn name(&self) -> String {
        self.path.as_ref().map_or("The image".into(), |path| path.display().to_string())
    }

    fn title(&self) -> &'static str {
        match self.product {
            Product::Layer(_) => "Saving",
            Product::Series(..) => "Member",
            Product::Image => "Drawing",
            Product::Video => "Frame",
        }
    }

    fn produce(self, device: &Device, gpu: Arc<Gpu>, warnings: &mut Warnings) -> Result<Event> {
        let Self { product, path, document: Document { mut scene, view_state }, mut sources } = self;
        complete(device, &mut scene, true, warnings)?;
        sources.extend(sources_of(&scene));
        if let Some(path) = path.as_deref().filter(|path| path.canonicalize().is_ok_and(|real| sources.contains(&real)))
        {
            bail!(
                "{}: a layer is read from this file, so it cannot be replaced; save under another name",
                path.display()
            );
        }
        let view = View::of(&view_state, scene.figure.size, &scene.figure);
        let target = path.as_deref().unwrap_or(Path::new(""));
        match product {
            Product::Layer(id) => formats::write(
                target,
                &content_of(&scene, id)?.data(),
                Default::default(),
                device.progress(),
                warnings,
            )?,
            Product::Series(flow, first, series) => {
                // The user has agreed to replace the list, if there is one.
                let target = SeriesTarget { path: target, overwrite: target.exists(), inputs: &sources };
                series.write(device, &content_of(&scene, flow)?.dataset, &first, &target, warnings)?;
            }
            Product::Image => {
                let pivot = Some(view_state.orbit.target);
                let still = Renderer::new(gpu, device)?.still(&scene.shown(), &view, &scene.figure, pivot)?;
                device.progress().check()?;
                let Some(image) = still.image else { return Ok(Event::Done) };
                if path.is_none() {
                    return Ok(Event::Image(image));
                }
                png::write(target, &image)?;
            }
            Product::Video => {
                scene.figure.near = view.near;
                let count = scene.camera_path.frame_count();
                let video = Video::along(&scene.camera_path, count, &scene, view_state.time)?;
                let writer = VideoWriter::start(target, scene.figure.size, count, scene.camera_path.rate)?;
                video.shoot(device, &mut Renderer::new(gpu, device)?, scene, Some(writer), warnings)?;
            }
        }
        target.canonicalize().map(Event::Saved).in_file(target)
    }
}

impl App {
    pub(crate) fn request_output(&mut self, product: Product, path: Option<PathBuf>) {
        let wanted = match product {
            Product::Layer(id) | Product::Series(id, ..) => vec![id],
            Product::Image | Product::Video => {
                self.scene.listed().filter(|layer| layer.visible).map(|layer| layer.id).collect()
            }
        };
        self.scene.resume(&wanted);
        let document = Document { scene: self.scene.for_output(&wanted), view_state: self.view_state() };
        let mut output = Output { product, path, document, sources: sources_of(&self.scene).collect() };
        if output.document.scene.catch_up(&self.scene) == Readiness::Waiting {
            self.messages.push(Tone::Note, format!("{} waits for the work to finish.", output.name()));
        }
        self.outputs.push(output);
    }

    /// Starts the outputs that have nothing left to wait for. Those for one file keep their order.
    pub(crate) fn advance_outputs(&mut self) {
        for mut output in std::mem::take(&mut self.outputs) {
            let is_next = self.outputs.iter().all(|earlier| earlier.path != output.path);
            match output.document.scene.catch_up(&self.scene) {
                Readiness::Stalled(error) => {
                    self.messages.push(Tone::Error, format!("{} was not saved: {error}", output.name()))
                }
                Readiness::OnItsOwn if is_next => {
                    let gpu = self.gpu.clone();
                    let path = output.path.clone().unwrap_or_default();
                    self.runner.spawn_task_on(&path, FileAccess::Export, output.title(), |device, warnings| {
                        output.produce(device, gpu, warnings)
                    });
                }
                Readiness::OnItsOwn | Readiness::Waiting => self.outputs.push(output),
            }
        }
    }

    /// For when the work that they wait for has been given up.
    pub(crate) fn drop_waiting_outputs(&mut self) {
        for output in std::mem::take(&mut self.outputs) {
            self.messages.push(Tone::Warning, format!("{} was not saved, as its work was cancelled.", output.name()));
            self.runner.discard(output);
        }
    }

    pub(crate) fn is_exporting(&self) -> bool {
        !self.outputs.is_empty() || self.runner.has_file_task(FileAccess::Export)
    }
}
