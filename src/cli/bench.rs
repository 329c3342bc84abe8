//! `bench`: the figures of `docs/performance.md`, from generated inputs.

use super::session::{Output, Session};
use super::values::positive;
use glam::UVec3;
use serde_json::json;
use tetrascope_algorithms::demo::workloads;
use tetrascope_algorithms::flow::Timing;
use tetrascope_algorithms::geometry::{Neighborhood, Smoothing, neighbor_table};
use tetrascope_algorithms::poisson::{self, Resolution};
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure};
use tetrascope_scene::operations::ftle::Ftle;
use tetrascope_scene::operations::normals::Normals;
use tetrascope_scene::with_hierarchy;
use tetrascope_scene::{Operation, Seeding, Tracing};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Job {
    /// 20 M random 32-bit keys with their indices
    Sort,
    /// The 16 nearest of 5 M points
    Neighbors,
    /// Oriented normals of 5 M points
    Normals,
    /// Rings and 100 iterations on 10 M vertices
    Smooth,
    /// Poisson on 5 M points, at depth 10
    Reconstruct,
    /// 6 M tetrahedra, a lattice of 8 M seeds, 2,000 steps
    Ftle,
    /// The hierarchy of 6.4 M splats
    Build,
    /// Frames of 6.4 M splats at 1080p, with every leaf
    #[cfg(feature = "render")]
    Leaves,
    /// Live frames of 52 M splats through a pool of 3 GB
    #[cfg(feature = "render")]
    Stream,
    /// From the time slider to the image of a 512 x 512 FTLE slice
    #[cfg(feature = "window")]
    Slider,
    /// The UI thread's work during a long load, a long job and with 200 layers; cancel; a brush on 5 M points and splats
    #[cfg(feature = "window")]
    Window,
}

#[derive(clap::Args)]
pub struct Bench {
    job: Job,
    /// Multiplies the number of elements
    #[arg(long, default_value = "1", value_parser = |text: &str| positive::<f64>(text).and_then(|scale| if scale <= 12.0 { Ok(scale) } else { Err("it is at most 12".into()) }))]
    scale: f64,
    /// For slider: this flow instead of the demo's
    #[arg(long, value_name = "FLOW")]
    flow: Option<std::path::PathBuf>,
    /// For slider: the slice's duration
    #[arg(long, value_name = "T", default_value = "1", value_parser = positive::<f64>)]
    duration: f64,
}

fn operate(session: &mut Session, data: &Data, operation: Operation) -> Result<()> {
    session
        .operate(&[operation], &[data], "generated data".as_ref(), &Output { output: None, ..Default::default() })
        .map(drop)
}

fn sort(session: &mut Session, count: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
    let on_device = session.timed("upload", |session| session.device.get()?.upload(&keys))?;
    let [sorted, order] = session.compute(|device, _| device.sort(&on_device, None, 32))?;
    let sorted = sorted.to_vec()?;
    let order = order.to_vec()?;
    let carried = order.iter().zip(&sorted).all(|(&index, &key)| keys[index as usize] == key);
    ensure!(carried && sorted.iter().zip(&order).is_sorted_by(|a, b| a < b), "the sort gave a wrong order");
    session.tell(json!({ "keys": count }));
    Ok(())
}

fn ftle(counts: UVec3, timing: Timing) -> Operation {
    Ftle::new(Tracing::new(Seeding::Lattice { counts, bounds: None }, timing)).into()
}

impl Bench {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let scale = self.scale;
        let scan = || workloads::scan(5e6 * self.scale);
        match self.job {
            Job::Sort => sort(session, (2e7 * scale) as usize),
            Job::Neighbors => {
                let data = scan()?;
                let neighborhood = Neighborhood { k: 16, gabriel: None };
                session.upload(&data)?;
                session
                    .compute(|device, _| {
                        data.points()
                            .map(|points| neighbor_table(device, points.positions(), None, neighborhood))
                            .transpose()
                    })
                    .map(drop)
            }
            Job::Normals => operate(session, &scan()?, Normals { k: 16, ..Normals::default() }.into()),
            Job::Smooth => operate(
                session,
                &workloads::ring(1e7 * scale)?,
                Operation::Smooth(Smoothing { iterations: 100, ..Smoothing::FOR_MESH }),
            ),
            Job::Reconstruct => operate(
                session,
                &scan()?,
                Operation::Reconstruct(poisson::Options { resolution: Resolution::Depth(10), ..Default::default() }),
            ),
            Job::Ftle => {
                let timing = Timing { duration: Some(2.0), step: Some(0.001), ..Timing::default() };
                operate(
                    session,
                    &workloads::vessel(6e6 * scale)?,
                    ftle(UVec3::splat((200.0 * scale.cbrt()) as u32 + 1), timing),
                )
            }
            Job::Build => {
                let data = workloads::cities(6.4e6 * scale)?;
                session.upload(&data)?;
                session.compute(|device, _| with_hierarchy(device, data.clone(), LodSettings::default())).map(drop)
            }
            #[cfg(feature = "render")]
            Job::Leaves => fly(session, workloads::cities(6.4e6 * scale)?, LodSettings::default(), 60),
            #[cfg(feature = "render")]
            Job::Stream => {
                let detail = LodSettings { pool_mb: Some((3072.0 * scale).ceil() as u32), ..LodSettings::default() };
                let tree = with_hierarchy(session.device.get()?, workloads::cities(52e6 * scale)?, detail)?;
                fly(session, tree, detail, 600)
            }
            #[cfg(feature = "window")]
            Job::Slider => self.slider(session),
            #[cfg(feature = "window")]
            Job::Window => {
                let stats =
                    tetrascope_app::responsiveness(session.device.get()?, &scan()?, &workloads::cities(5e6 * scale)?)?;
                session.tell(stats);
                Ok(())
            }
        }
    }

    #[cfg(feature = "window")]
    fn slider(self, session: &mut Session) -> Result<()> {
        use tetrascope_app::Event;
        use tetrascope_app::Runner;
        use tetrascope_scene::complete;
        use tetrascope_scene::{Recipe, Scene};
        const MOVES: u32 = 20;

        let mut scene = Scene::default();
        let source = scene.add(
            "flow",
            self.flow.map_or(Recipe::Demo(tetrascope_algorithms::demo::Demo::Flow), |path| {
                Recipe::Files(vec![path], Default::default())
            }),
        );
        scene.derive(
            vec![source],
            ftle(UVec3::new(512, 1, 512), Timing { duration: Some(self.duration), ..Timing::default() }),
            "slice",
            false,
        );
        complete(session.device.get()?, &mut scene, false, &mut session.warnings)?;
        let [first, last] = scene.time_span().unwrap_or_default();
        let mut renderer = super::images::renderer(session)?;
        let view = tetrascope_render::View::new(
            super::scene_options::framing(&scene).camera(scene.figure.size),
            &scene.figure,
            None,
        );
        let (wake, woken) = std::sync::mpsc::channel();
        let mut runner = Runner::new(
            session.device.get()?.reporting_to(Default::default()),
            std::sync::Arc::new(move || _ = wake.send(())),
        );
        renderer.draw(&scene.shown(), &view)?;
        let mut times = Vec::new();
        for step in 1..=MOVES {
            let moved = std::time::Instant::now();
            scene.follow(first + (last - first - self.duration) * f64::from(step) / f64::from(MOVES));
            runner.update(&mut scene);
            while runner.is_busy() && woken.recv().is_ok() {
                if let Some(Event::Failed(error)) = runner.update(&mut scene).pop() {
                    return Err(error);
                }
                renderer.draw(&scene.shown(), &view)?;
            }
            times.push(moved.elapsed().as_secs_f64() * 1e3);
        }
        session.tell(json!(tetrascope_core::compute::Summary::of(times)));
        Ok(())
    }
}

/// Once round, low over the splats. With a pool the frames are live, at tau 6; without, they have every leaf.
#[cfg(feature = "render")]
fn fly(session: &mut Session, data: Data, detail: LodSettings, frames: usize) -> Result<()> {
    use tetrascope_scene::{CameraPath, Content, Evaluated, Orbit, Recipe, Scene};

    let mut scene = Scene::default();
    let live = detail.pool_mb.is_some();
    let content = std::sync::Arc::new(Content::new(session.device.get()?, data)?);
    let orbit = Orbit {
        target: content.focus.center(),
        distance: 0.6 * content.focus.size().max_element(),
        ..Orbit::default()
    };
    scene.add("cities", Recipe::Demo(tetrascope_algorithms::demo::Demo::City));
    if let Some((id, request)) = scene.next_work() {
        scene.deliver(id, Evaluated { request, content });
    }
    for style in scene.layers[0].style.iter_mut() {
        style.tau = if live { 6.0 } else { 0.0 }
    }
    scene.figure.detail = detail;
    let video = tetrascope_render::Video {
        live,
        ..tetrascope_render::Video::along(
            &CameraPath::orbit(orbit, None, scene.figure.size, 1.0),
            frames,
            &scene,
            None,
        )?
    };
    let (stats, timings) = video.shoot(
        session.device.get()?,
        &mut super::images::renderer(session)?,
        scene,
        None,
        &mut session.warnings,
    )?;
    session.timings.add_all(&timings);
    session.tell(stats);
    Ok(())
}
