//! The commands that use a graphics adapter: `render`, `fly`, `doctor`, and the demos as pictures.

use super::session::Session;
use super::values::{list, not_negative, positive};
use crate::compute::{Timings, cuda_device_names};
use crate::data::Camera;
use crate::demo::Demo;
use crate::error::{InFile, Result, ensure};
use crate::formats::{ReadOptions, cameras, files, png};
use crate::jobs::{add_demo, complete};
use crate::render::{Frame, Gpu, Item, Renderer, View, focus};
use crate::scene::{Background, Orbit, Scene, spline};
use glam::UVec2;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const DEFAULT_SIZE: UVec2 = UVec2::new(1600, 1000);
const LIVE_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn size(text: &str) -> Result<UVec2, String> {
    let size = UVec2::from_array(list(&text.to_lowercase(), 'x', positive)?);
    if size.max_element() <= Camera::MAX_SIDE {
        Ok(size)
    } else {
        Err(format!("a side is at most {}", Camera::MAX_SIDE))
    }
}

fn background(text: &str) -> Result<Background, String> {
    let color = match text.to_lowercase().as_str() {
        "transparent" => return Ok(Background::Transparent),
        "black" => Some(0),
        "white" => Some(0xFF_FFFF),
        other => other.strip_prefix('#').filter(|hex| hex.len() == 6).and_then(|hex| u32::from_str_radix(hex, 16).ok()),
    };
    let [_, red, green, blue] = color.ok_or("expected black, white, transparent or #RRGGBB")?.to_be_bytes();
    Ok(Background::Solid([red, green, blue]))
}

/// What `render` and `fly` both take.
#[derive(clap::Args)]
struct Shot {
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A cameras.json of 3D Gaussian Splatting
    #[arg(long, value_name = "FILE")]
    cameras: Option<PathBuf>,
    /// [default: the camera's]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<UVec2>,
    /// black, white, transparent or #RRGGBB [default: the window's]
    #[arg(long, value_parser = background)]
    background: Option<Background>,
    /// Nothing nearer to the camera is drawn [default: from the scene's size]
    #[arg(long, value_name = "D", value_parser = positive::<f64>)]
    near: Option<f64>,
}

impl Shot {
    fn load(&self, session: &mut Session, tau: f32) -> Result<Vec<Item>> {
        let mut scene = Scene::default();
        scene.add_files(&self.files, &ReadOptions::default());
        prepare(session, scene, tau)
    }

    fn view(&self, camera: Camera) -> View {
        let camera = self.size.map_or(camera, |size| camera.resized(size));
        View { near: self.near, background: self.background.unwrap_or(Background::Studio), ..View::new(camera) }
    }
}

/// Makes a scene's layers. A hierarchy would change nothing where every leaf is drawn, so none is built then.
fn prepare(session: &mut Session, mut scene: Scene, tau: f32) -> Result<Vec<Item>> {
    complete(&session.device, &mut scene, tau > 0.0, &mut session.warnings)?;
    session.device.take_timings()?.0.into_iter().for_each(|(name, ms)| session.timings.add(name, ms));
    let mut items = scene.shown();
    for (content, style) in &mut items {
        style.tau = tau;
        if matches!(content.data, crate::data::Data::Splats(_)) {
            session.upload(&content.data)?;
        }
    }
    Ok(items)
}

fn framing(items: &[Item], size: UVec2) -> Orbit {
    Orbit { up: items.first().map(|(content, _)| content.up).unwrap_or_default(), ..Orbit::default() }
        .framing(focus(items), size)
}

fn renderer(session: &Session) -> Result<Renderer> {
    Renderer::new(Gpu::open(&session.device)?, &session.device)
}

fn save(session: &mut Session, renderer: &Renderer, frame: &Frame, path: &Path) -> Result<()> {
    let picture = session.timed("download", |_| renderer.read(frame))?;
    session.timed("write", |_| png::write(path, &picture))
}

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    shot: Shot,
    /// A camera's img_name or index [default: the first]
    #[arg(long, requires = "cameras")]
    camera: Option<String>,
    /// Splats smaller than this many pixels are merged; 0 draws every leaf
    #[arg(long, default_value = "0", value_parser = not_negative::<f32>)]
    tau: f32,
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
}

impl Render {
    pub fn run(self, session: &mut Session) -> Result<()> {
        if let Some(path) = &self.output {
            ensure!(files::extension(path) == "png", "{}: pictures are saved as .png", path.display());
        }
        let chosen = self.shot.cameras.as_ref().map(|path| {
            let all = cameras::read(path)?;
            self.camera.as_ref().map_or(Ok(all[0].camera), |name| cameras::choose(&all, name).in_file(path))
        });
        let (chosen, items) = (chosen.transpose()?, self.shot.load(session, self.tau)?);
        let size = self.shot.size.unwrap_or(DEFAULT_SIZE);
        let view = self.shot.view(chosen.unwrap_or_else(|| framing(&items, size).camera(size)));
        let mut renderer = renderer(session)?;
        let frame = session.timed("compute", |_| renderer.draw(&items, &view))?;
        session.tell(json!({ "splats": frame.splats }));
        self.output.map_or(Ok(()), |path| save(session, &renderer, &frame, &path))
    }
}

#[derive(clap::Args)]
pub struct Fly {
    #[command(flatten)]
    shot: Shot,
    /// Circle once around the data
    #[arg(long, required_unless_present = "cameras", conflicts_with = "cameras")]
    orbit: bool,
    /// This many frames along the spline through the cameras [default: one a camera, or 120 around an orbit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    frames: Option<u32>,
    /// Splats smaller than this many pixels are merged; 0 draws every leaf
    #[arg(long, default_value = "3", value_parser = not_negative::<f32>)]
    tau: f32,
    /// Pace the frames at 60 a second, as the window does
    #[arg(long)]
    live: bool,
    /// A folder for the frames, as numbered PNGs
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Fly {
    fn path(&self, keys: Option<Vec<Camera>>, items: &[Item]) -> Vec<Camera> {
        match (keys, self.frames) {
            (Some(keys), None) => keys,
            (Some(keys), Some(count)) => {
                (0..count).map(|n| spline(&keys, f64::from(n) / f64::from(count.max(2) - 1))).collect()
            }
            (None, count) => {
                let (size, count) = (self.shot.size.unwrap_or(DEFAULT_SIZE), count.unwrap_or(120));
                let start = framing(items, size);
                let turned =
                    |n| Orbit { yaw: start.yaw + std::f64::consts::TAU * f64::from(n) / f64::from(count), ..start };
                let distance = (0..count).map(|n| turned(n).framing(focus(items), size).distance).fold(0.0, f64::max);
                (0..count).map(|n| Orbit { distance, ..turned(n) }.camera(size)).collect()
            }
        }
    }

    pub fn run(self, session: &mut Session) -> Result<()> {
        let keys = self.shot.cameras.as_deref().map(cameras::read).transpose()?;
        if let Some(folder) = &self.output {
            ensure!(files::extension(folder) != "mp4", "{}: frames are saved as PNGs in a folder", folder.display());
            std::fs::create_dir_all(folder).in_file(folder)?;
        }
        let items = self.shot.load(session, self.tau)?;
        let path = self.path(keys.map(|keys| keys.iter().map(|named| named.camera).collect()), &items);
        let (mut renderer, digits) = (renderer(session)?, path.len().to_string().len().max(4));
        let (mut frames, mut times, mut stages) = (Vec::new(), Vec::new(), Vec::new());
        for (number, camera) in path.into_iter().enumerate() {
            let started = Instant::now();
            let frame = renderer.draw(&items, &self.shot.view(camera))?;
            if let Some(folder) = &self.output {
                save(session, &renderer, &frame, &folder.join(format!("frame_{number:0digits$}.png")))?;
            }
            frames.push(json!({ "ms": frame.ms, "splats": frame.splats }));
            times.push(frame.ms);
            stages.push(frame.timings);
            if self.live {
                std::thread::sleep(LIVE_FRAME.saturating_sub(started.elapsed()));
            }
        }
        times.sort_by(f64::total_cmp);
        session.timings.add("compute", times.iter().sum());
        Timings::median(&stages).0.into_iter().for_each(|(name, ms)| session.timings.add(name, ms));
        let (median, p99) = (
            times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]),
            times[(times.len() * 99).div_ceil(100) - 1],
        );
        session.tell(json!({ "frames": frames, "median_ms": median, "p99_ms": p99 }));
        Ok(())
    }
}

pub fn demos(session: &mut Session, demos: &[Demo], folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).in_file(folder)?;
    let (mut renderer, mut paths) = (renderer(session)?, Vec::new());
    for &demo in demos {
        let mut scene = Scene::default();
        add_demo(&mut scene, demo);
        let items = prepare(session, scene, 1.0)?;
        let camera = framing(&items, DEFAULT_SIZE).camera(DEFAULT_SIZE);
        let frame = renderer.draw(&items, &View::new(camera))?;
        let path = folder.join(format!("{demo:?}.png").to_lowercase());
        save(session, &renderer, &frame, &path)?;
        paths.push(path.display().to_string());
    }
    session.tell(json!({ "pictures": paths }));
    Ok(())
}

pub fn doctor(session: &mut Session) -> Result<()> {
    let ffmpeg =
        std::process::Command::new("ffmpeg").arg("-version").output().is_ok_and(|output| output.status.success());
    let computes_on =
        format!("{} ({})", if session.device.is_cuda() { "CUDA" } else { "the CPU" }, session.device.description());
    session.tell(json!({ "computes_on": computes_on, "cuda_devices": cuda_device_names(), "ffmpeg": ffmpeg }));
    match Gpu::open(&session.device) {
        Ok(gpu) => {
            let renderer = Renderer::new(gpu.clone(), &session.device)?;
            renderer.check_interop()?;
            session.tell(json!({ "adapter": gpu.name(), "interop": renderer.interop() }));
        }
        Err(error) => {
            session.warnings.push(format!("Nothing can be drawn: {error}."));
            session.tell(json!({ "adapter": null, "interop": "none" }));
        }
    }
    Ok(())
}
