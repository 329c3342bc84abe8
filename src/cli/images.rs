//! The commands that use a graphics adapter: `render`, `fly`, `doctor`, and the demos as images.

use super::scene_options::{DEFAULT_SIZE, SceneOptions, framing};
use super::session::Session;
use serde_json::json;
use std::path::{Path, PathBuf};
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::compute::cuda_device_names;
use tetrascope_core::error::Error;
use tetrascope_core::error::{InFile, Result, ensure};
use tetrascope_formats::video::{self, VideoWriter};
use tetrascope_formats::{cameras, files, png};
use tetrascope_render::{Gpu, Renderer, View};
use tetrascope_render::{InteropKind, Video};
use tetrascope_scene::Recipe;
use tetrascope_scene::add_demo;
use tetrascope_scene::complete;
use tetrascope_scene::{CameraPath, Document, Scene, ViewState, focus};

const ORBIT_SECONDS: f64 = 4.0;

pub fn renderer(session: &Session) -> Result<Renderer> {
    Renderer::new(Gpu::open(session.device.get()?)?, session.device.get()?)
}

fn draw(
    session: &mut Session,
    renderer: &mut Renderer,
    Document { scene, view_state }: &Document,
    path: Option<&Path>,
) -> Result<()> {
    let view = View::of(view_state, scene.figure.size, &scene.figure);
    let still = renderer.still(&scene.shown(), &view, &scene.figure, path.map(|_| view_state.orbit.target))?;
    session.timings.add("compute", still.ms);
    session.timings.add_all(&still.timings);
    session.tell(json!({ "splats": still.lod_stats.splats }));
    session.timed("write", |_| {
        path.zip(still.image).map_or(Ok(()), |(path, image)| png::write_for_print(path, &image, scene.figure.dpi))
    })
}

#[derive(clap::Args)]
pub struct Render {
    /// A camera's name or index [default: the first]
    #[arg(long, requires = "cameras")]
    camera: Option<String>,
    /// Save the scene as it is drawn
    #[arg(long, value_name = "OUT.tscope")]
    save_scene: Option<PathBuf>,
    /// Save each pixel's depth along the camera's axis, or NaN
    #[arg(long, value_name = "OUT.npy", conflicts_with = "panorama")]
    depth_map: Option<PathBuf>,
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scene_options: SceneOptions,
}

impl Render {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let outputs = [(&self.output, "png"), (&self.depth_map, "npy"), (&self.save_scene, Document::EXTENSION)];
        for (path, extension) in outputs {
            let Some(path) = path else { continue };
            ensure!(files::extension(path) == extension, "{}: this is saved as .{extension}", path.display());
            files::check_writable(path)?;
        }
        let read_camera =
            |path| cameras::read_one(path, self.camera.as_deref(), &session.opener, &mut session.warnings);
        let chosen = self.scene_options.cameras.as_deref().map(read_camera).transpose()?;
        let mut document = self.scene_options.load(session, chosen.map(|camera| camera.size), 0.0)?;
        if let Some(camera) = chosen {
            document.view_state =
                ViewState { orbit: document.view_state.orbit.through(&camera), camera: chosen, ..document.view_state };
        }
        let renderer = &mut renderer(session)?;
        draw(session, renderer, &document, self.output.as_deref())?;
        if let Some(path) = &self.depth_map {
            renderer.save_depth_map(&document, path)?;
        }
        self.save_scene.map_or(Ok(()), |path| document.save(&path))
    }
}

#[derive(clap::Args)]
pub struct Fly {
    /// Circle once around the data
    #[arg(long, conflicts_with_all = ["cameras", "path"])]
    orbit: bool,
    /// A .tpath saved from the window [default: the path of a scene file]
    #[arg(long, value_name = "FILE", conflicts_with = "cameras")]
    path: Option<PathBuf>,
    /// This many frames along the spline [default: one a camera, or from the path's length and rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=CameraPath::MAX_FRAMES as i64))]
    frames: Option<u32>,
    /// Frames a second [default: the path's, or 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=240))]
    rate: Option<u32>,
    /// Run the clock from a flow's first frame to its last; without a path, the camera stands still
    #[arg(long)]
    advance_time: bool,
    /// Draw 60 frames a second with the splats that there are, as the window does, instead of waiting for each cut
    #[arg(long)]
    live: bool,
    /// A folder for numbered PNGs, or an .mp4
    #[arg(short, long, value_name = "DIR|OUT.mp4")]
    output: Option<PathBuf>,
    /// Draw only every Mth frame from the Ith, and keep those that the folder has already
    #[arg(long, value_name = "I/M", requires = "output", conflicts_with = "live", value_parser = super::values::shard)]
    shard: Option<[u32; 2]>,
    /// Replace the frames that another job left in the folder
    #[arg(long, requires = "shard")]
    overwrite: bool,
    #[command(flatten)]
    scene_options: SceneOptions,
}

/// Tells a video from any other: by its scene and cameras, and the size and time of each file that the scene names.
fn stamp_of(video: &Video, scene: &Scene, opened: &[PathBuf]) -> Result<String> {
    let mut inputs = opened.to_vec();
    for layer in &scene.layers {
        if let Recipe::Files(paths, _) = &layer.recipe {
            inputs.extend(paths.iter().cloned());
        }
    }
    inputs.sort();
    inputs.dedup();
    let mut versions = Vec::new();
    for path in &inputs {
        let metadata = path.metadata().in_file(path)?;
        versions.push((metadata.len(), metadata.modified().in_file(path)?));
    }
    let mut sum = flate2::Crc::new();
    sum.update(&serde_json::to_vec(&(scene, &video.frames, versions)).map_err(Error::from_display)?);
    Ok(format!("{:08x}", sum.sum()))
}

impl Fly {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let mp4 = self.output.as_ref().filter(|path| files::extension(path) == "mp4");
        if let Some(path) = mp4 {
            video::check_encoder().in_file(path)?;
        }
        let saved = self.path.as_deref().map(CameraPath::open).transpose()?;
        let read_cameras = |path| cameras::read(path, &session.opener, &mut session.warnings);
        let cameras = self.scene_options.cameras.as_deref().map(read_cameras).transpose()?;
        let through = cameras.map(|cameras| CameraPath::through(cameras.into_iter().map(|named| named.camera), 1.0));
        let one_each = through.as_ref().map(|camera_path| camera_path.keys.len());
        let given = through.or(saved);
        let size = given.as_ref().and_then(|camera_path| Some(camera_path.keys.first()?.camera.size));
        let Document { scene, view_state } = self.scene_options.load(session, size, 3.0)?;

        let circle =
            || CameraPath::orbit(view_state.orbit, Some(focus(&scene.shown())), scene.figure.size, ORBIT_SECONDS);
        let mut camera_path =
            given.or(self.orbit.then(circle)).unwrap_or_else(|| CameraPath::clone(&scene.camera_path));
        let is_still = camera_path.keys.is_empty();
        if is_still && !self.advance_time {
            return Err(Error::Usage("give the camera path by --cameras, --path or --orbit".into()));
        }
        camera_path.rate = self.rate.unwrap_or(camera_path.rate);
        camera_path.advances_time |= self.advance_time;
        let usual_count = if is_still {
            Video::STILL_SECONDS as usize * camera_path.rate as usize
        } else {
            camera_path.frame_count()
        };
        let count = self.frames.map(|count| count as usize).or(one_each).unwrap_or(usual_count);
        let mut video = if is_still {
            Video::of_time(view_state.camera(scene.figure.size), count, &scene)?
        } else {
            Video::along(&camera_path, count, &scene, view_state.time)?
        };
        video.live = self.live;

        if self.frames.is_none() && one_each.is_some() {
            // Photos keep their own sizes, unless one is asked for or they are to be one video.
            let has_one_size = scene.figure.panorama || mp4.is_some();
            let size = self.scene_options.size.or(has_one_size.then_some(scene.figure.size));
            for (frame, key) in video.frames.iter_mut().zip(&camera_path.keys) {
                frame.0 = key.camera.resized(size.unwrap_or(key.camera.size));
            }
        }
        let writer = match (&self.output, self.shard) {
            (Some(folder), Some(part)) => {
                let stamp = stamp_of(&video, &scene, &session.opener.opened())?;
                Some(VideoWriter::start_shard(folder, count, video::Shard { part, stamp, overwrite: self.overwrite })?)
            }
            (Some(path), None) => Some(VideoWriter::start(path, scene.figure.size, count, camera_path.rate)?),
            (None, _) => None,
        };
        let (stats, timings) =
            video.shoot(session.device.get()?, &mut renderer(session)?, scene, writer, &mut session.warnings)?;
        session.timings.add_all(&timings);
        session.tell(stats);
        Ok(())
    }
}

pub fn demos(session: &mut Session, demos: &[Demo], folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).in_file(folder)?;
    let mut renderer = renderer(session)?;
    let mut paths = Vec::new();
    for &demo in demos {
        let mut scene = Scene::default();
        let path = folder.join(format!("{demo:?}.png").to_lowercase());
        add_demo(&mut scene, demo);
        scene.figure.size = DEFAULT_SIZE;
        complete(session.device.get()?, &mut scene, false, &mut session.warnings)?;
        let view_state = ViewState { orbit: framing(&scene), ..ViewState::default() };
        draw(session, &mut renderer, &Document { scene, view_state }, Some(&path))?;
        paths.push(path.display().to_string());
    }
    session.tell(json!({ "pictures": paths }));
    Ok(())
}

pub fn doctor(session: &mut Session) -> Result<()> {
    let ffmpeg = video::check_encoder().is_ok();
    let computes_on = format!(
        "{} ({})",
        if session.device.get()?.is_cuda() { "CUDA" } else { "the CPU" },
        session.device.get()?.description()
    );
    session.tell(json!({ "computes_on": computes_on, "cuda_devices": cuda_device_names(), "ffmpeg": ffmpeg }));
    if let Some(cause) = session.device.get()?.fallback_cause() {
        session.tell(json!({ "no_cuda_because": cause }));
    }
    match Gpu::open(session.device.get()?) {
        Ok(gpu) => {
            let renderer = Renderer::new(gpu.clone(), session.device.get()?)?;
            renderer.check_interop()?;
            session.tell(json!({ "adapter": gpu.name(), "interop": renderer.interop() }));
            if let Some(cause) = renderer.copy_cause() {
                session.tell(json!({ "copies_because": cause }));
            }
        }
        Err(error) => {
            session.warnings.push(format!("Nothing can be drawn: {error}."));
            session.tell(json!({ "adapter": null, "interop": InteropKind::None }));
        }
    }
    Ok(())
}
