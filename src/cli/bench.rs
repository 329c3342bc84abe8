//! `bench`: what the other commands do not time by themselves.

use super::session::Session;
use crate::error::{Result, ensure};
use serde_json::json;

#[derive(clap::Args)]
pub struct Bench {
    /// How many random 32-bit keys to sort with their indices
    #[arg(long, default_value = "20000000", value_parser = clap::value_parser!(u32).range(1..=crate::data::MAX_ELEMENTS as i64))]
    keys: u32,
    /// Instead, move the time of a 512 x 512 FTLE slice of this flow, and time each new picture as the window makes it
    #[cfg(feature = "window")]
    #[arg(long, value_name = "FLOW", requires = "duration")]
    slider: Option<std::path::PathBuf>,
    /// The slice's duration
    #[arg(long, value_name = "T", value_parser = super::values::positive::<f64>)]
    duration: Option<f64>,
}

impl Bench {
    pub fn run(self, session: &mut Session) -> Result<()> {
        #[cfg(feature = "window")]
        if let Some(path) = self.slider {
            return slider(session, path, self.duration);
        }
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<u32> = (0..self.keys).map(|_| random.u32(..)).collect();
        let on_device = session.timed("upload", |session| session.device.upload(&keys))?;
        let [sorted, order] = session.compute(|device, _| device.sort(&on_device, None, 32))?;
        let (sorted, order) = (sorted.to_vec()?, order.to_vec()?);
        let carried = order.iter().zip(&sorted).all(|(&index, &key)| keys[index as usize] == key);
        ensure!(carried && sorted.iter().zip(&order).is_sorted_by(|a, b| a < b), "the sort gave a wrong order");
        session.tell(json!({ "keys": self.keys }));
        Ok(())
    }
}

#[cfg(feature = "window")]
fn slider(session: &mut Session, path: std::path::PathBuf, duration: Option<f64>) -> Result<()> {
    use crate::flow::{Method, Timing};
    use crate::jobs::{Event, Runner, complete};
    use crate::render::{Gpu, Renderer, View, focus};
    use crate::scene::{Operation, Orbit, Recipe, Scene, Seeding, Tracing};
    use glam::{UVec2, UVec3};
    const MOVES: u32 = 20;

    let mut scene = Scene::default();
    let source = scene.add_files(&[path], &Default::default());
    let tracing = Tracing::new(
        Seeding::Lattice { counts: UVec3::new(512, 1, 512), bounds: None },
        Timing { duration, ..Timing::default() },
    );
    scene.add("slice", Recipe::Derived(source, Operation::Ftle { tracing, method: Method::Lattice, both: false }));
    complete(&session.device, &mut scene, false, &mut session.warnings)?;
    let ([first, last], size) = (scene.time_span().unwrap_or_default(), UVec2::new(1920, 1080));
    let view = View::new(Orbit::default().framing(focus(&scene.shown()), size).camera(size));
    let mut renderer = Renderer::new(Gpu::open(&session.device)?, &session.device)?;
    let (wake, woken) = std::sync::mpsc::channel();
    let mut runner =
        Runner::new(session.device.reporting_to(Default::default()), std::sync::Arc::new(move || _ = wake.send(())));
    renderer.draw(&scene.shown(), &view)?;
    let mut times = Vec::new();
    for step in 1..=MOVES {
        let moved = std::time::Instant::now();
        scene.follow(first + (last - first - duration.unwrap_or(0.0)) * f64::from(step) / f64::from(MOVES));
        runner.update(&mut scene);
        while runner.running().is_some() && woken.recv().is_ok() {
            if let Some(Event::Failed(message)) = runner.update(&mut scene).pop() {
                crate::error::bail!("{message}");
            }
            renderer.draw(&scene.shown(), &view)?;
        }
        times.push(moved.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    session.tell(json!({ "median_ms": times[times.len() / 2], "longest_ms": times.last() }));
    Ok(())
}
