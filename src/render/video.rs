//! Draws a scene from one camera after another.

use crate::{Renderer, Still, View};
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tetrascope_core::compute::{Device, Summary, Timings};
use tetrascope_core::data::{Camera, Warnings};
use tetrascope_core::error::{Result, ensure, failure};
use tetrascope_formats::video::VideoWriter;
use tetrascope_scene::complete;
use tetrascope_scene::{Background, CameraPath, Scene, focus};

const LIVE_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub struct Video {
    /// Each frame's camera, and what the clock shows.
    pub frames: Vec<(Camera, Option<f64>)>,
    /// Whether frames come 60 a second and take the splats that there are, as in the window.
    pub live: bool,
}

impl Video {
    /// How long one from a still camera is, unless something else is asked for.
    pub const STILL_SECONDS: u32 = 10;
    /// `count` frames along a camera path, at the figure's size. The clock stays at `time` unless the camera path advances it.
    pub fn along(camera_path: &CameraPath, count: usize, scene: &Scene, time: Option<f64>) -> Result<Self> {
        ensure!(count <= CameraPath::MAX_FRAMES, "{count} frames are past the limit of {}", CameraPath::MAX_FRAMES);
        let spline = camera_path.spline().ok_or_else(|| failure!("the path has no keyframes"))?;
        let span = scene.time_span().filter(|_| camera_path.advances_time);
        let frame = |fraction: f64| {
            (
                spline.at(fraction).resized(scene.figure.size),
                span.map(|[first, last]| first + fraction * (last - first)).or(time),
            )
        };
        Ok(Self { frames: spline.fractions(count).map(frame).collect(), live: false })
    }

    /// From one camera, while the clock runs from the first moment to the last.
    pub fn of_time(camera: Camera, count: usize, scene: &Scene) -> Result<Self> {
        let [first, last] = scene.time_span().ok_or_else(|| failure!("nothing in the scene changes over time"))?;
        let time = |frame: usize| first + (last - first) * frame as f64 / (count.max(2) - 1) as f64;
        Ok(Self { frames: (0..count).map(|frame| (camera, Some(time(frame)))).collect(), live: false })
    }

    /// Returns each frame's facts and their summary, and the timings: each stage's median, and each phase's sum.
    pub fn shoot(
        &self,
        device: &Device,
        renderer: &mut Renderer,
        mut scene: Scene,
        mut writer: Option<VideoWriter>,
        warnings: &mut Warnings,
    ) -> Result<(Value, Timings)> {
        if scene.figure.background == Background::Transparent && writer.as_ref().is_some_and(VideoWriter::is_mp4) {
            warnings.push("An MP4 cannot be transparent, so its background is black.".into());
            scene.figure.background = Background::Solid([0; 3]);
        }
        let mut facts = Vec::new();
        let mut times = Vec::new();
        let mut stages = Vec::new();
        let mut phases = Timings::default();
        let runs_clock = self.frames.windows(2).any(|pair| pair[0].1 != pair[1].1);
        for (number, &(camera, time)) in self.frames.iter().enumerate() {
            if writer.as_ref().is_some_and(|writer| !writer.wants(number)) {
                continue;
            }
            let started = Instant::now();
            device.progress().start_part(number, self.frames.len())?;
            if let Some(time) = time.filter(|_| runs_clock) {
                scene.follow(time);
            }
            complete(device, &mut scene, true, warnings)?;
            let items = scene.shown();
            let mut view = View::new(camera, &scene.figure, time);
            view.live = self.live;
            let pivot = writer.as_ref().map(|_| focus(&items).center());
            let Still { image, lod_stats, ms, mut timings } = renderer.still(&items, &view, &scene.figure, pivot)?;
            renderer.prepare_next_frame()?;
            let drawn = Instant::now();
            if let (Some(writer), Some(image)) = (&mut writer, image) {
                writer.push(number, image)?;
            }
            for (phase, ms) in
                [("compute", ms), ("download", timings.get("download")), ("write", drawn.elapsed().as_secs_f64() * 1e3)]
            {
                phases.add(phase, ms);
            }
            timings.0.retain(|(name, _)| *name != "download");
            facts.push(json!({ "ms": ms, "splats": lod_stats.splats }));
            times.push(ms);
            stages.push(timings);
            if self.live {
                std::thread::sleep(LIVE_FRAME.saturating_sub(started.elapsed()));
            }
        }
        let drawn = Instant::now();
        writer.map_or(Ok(()), VideoWriter::finish)?;
        phases.add("write", drawn.elapsed().as_secs_f64() * 1e3);
        if facts.is_empty() {
            return Ok((json!({ "frames": facts }), phases));
        }

        phases.0.extend(Timings::median(&stages).0);
        let Summary { median_ms, p99_ms, .. } = Summary::of(times);
        Ok((json!({ "frames": facts, "median_ms": median_ms, "p99_ms": p99_ms }), phases))
    }
}
