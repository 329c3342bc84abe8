//! A property test. After any sequence of edits, cancels, undos, opens, saves and exports, given at any moment of the work
//! in the background, what is saved or exported equals a fresh evaluation of its recipe.

use super::*;
use std::collections::HashMap;
use tetrascope_algorithms::geometry::Smoothing;
use tetrascope_algorithms::geometry::filters::Filter;
use tetrascope_algorithms::poisson::{Options, Resolution};
use tetrascope_scene::{Document, Operation, Recipe, State};

/// A layer's recipe with those of all that it is made from, whatever their ids.
fn lineage(scene: &Scene, id: LayerId) -> String {
    match &scene.layer(id).unwrap().recipe {
        Recipe::Derived(inputs, operation) => format!("{operation:?} of {}", lineage(scene, inputs[0])),
        Recipe::Files(paths, _) => format!("{:?}", paths[0].file_name()),
        Recipe::Demo(demo) => format!("{demo:?}"),
    }
}

fn lineages(scene: &Scene) -> Vec<String> {
    scene.layers.iter().map(|layer| lineage(scene, layer.id)).collect()
}

fn positions(data: &Data) -> Vec<glam::Vec3> {
    data.points().unwrap().positions().host().unwrap().to_vec()
}

/// None if it cannot be computed.
fn evaluated_afresh(scene: &Scene, id: LayerId) -> Option<Vec<glam::Vec3>> {
    let mut fresh = scene.clone();
    fresh.forget_results(&|_| true);
    let mut fresh = fresh.for_output(&[id]);
    tetrascope_scene::complete(&Device::cpu(), &mut fresh, true, &mut Vec::new()).ok()?;
    Some(positions(fresh.layer(id)?.content()?.data()))
}

struct User {
    app: App,
    context: egui::Context,
    random: fastrand::Rng,
    folder: tempfile::TempDir,
    /// Each export that was asked for, with the scene at that moment.
    exports: Vec<(PathBuf, Scene, LayerId)>,
    /// What each scene file must hold.
    saved: HashMap<PathBuf, Vec<String>>,
    /// Each document has a name of its own for its first layer. This is the file that it belongs in.
    homes: HashMap<String, PathBuf>,
}

impl User {
    fn new(seed: u64, gpu: Arc<Gpu>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let context = egui::Context::default();
        let app = App::new(&context, gpu, Device::cpu(), Start::default()).unwrap();
        let random = fastrand::Rng::with_seed(seed);
        let mut user =
            Self { app, context, random, folder, exports: Vec::new(), saved: HashMap::new(), homes: HashMap::new() };
        for (name, count) in [("a", 1500), ("b", 2000)] {
            let mut scene = Scene::default();
            let ball = written(user.folder.path().join(format!("{name}.ply")), &Data::Points(sphere(count)));
            let mut last = scene.add(name, Recipe::Files(vec![ball], Default::default()));
            for step in 0..3 {
                last = scene.add("step", Recipe::Derived(vec![last], user.operation(step)));
            }
            let path = user.folder.path().join(format!("{name}.tscope"));
            user.saved.insert(path.clone(), lineages(&scene));
            user.homes.insert(name.into(), path.clone());
            Document { scene, view_state: Default::default() }.save(&path).unwrap();
        }
        user.open();
        user.wait_for(|app| !app.workspace.scene.layers.is_empty());
        user
    }

    /// Reconstruction has a rough preview, and smoothing shows its progress.
    fn operation(&mut self, step: usize) -> Operation {
        match step {
            0 => Filter { voxel: Some(0.02 + 0.1 * self.random.f64()), ..Filter::default() }.into(),
            1 => Options {
                resolution: Resolution::Depth(self.random.u32(7..=9)),
                point_weight: self.random.f32(),
                ..Options::default()
            }
            .into(),
            _ => Smoothing { iterations: self.random.u32(1..600), ..Smoothing::FOR_MESH }.into(),
        }
    }

    fn frame(&mut self) {
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(600.0, 200.0)));
        let input = egui::RawInput { screen_rect, ..Default::default() };
        self.context.run_ui(input, |ui| self.app.frame(ui, None)).textures_delta.clear();
        if self.app.files.leaving.is_asking() {
            self.app.take_answer(crate::document::leaving::Answer::Leave, &self.context);
        }
    }

    fn wait_for(&mut self, is_done: impl Fn(&App) -> bool) {
        while !is_done(&self.app) {
            self.frame();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn command(&mut self, command: Command) {
        if commands::availability::availability(&self.app, command).is_ok() {
            self.app.commands.push(command);
        }
    }

    fn open(&mut self) {
        let name = *self.random.choice(&["a", "b"]).unwrap();
        self.app.perform(Action::Open(vec![self.homes[name].clone()]), &self.context);
    }

    fn edit(&mut self) {
        let step = self.random.usize(..3);
        let operation = self.operation(step);
        let before = self.app.workspace.scene.clone();
        if let Recipe::Derived(_, own) = &mut self.app.workspace.scene.layers[step + 1].recipe {
            *own = operation;
        }
        self.app.record_edits(before, &self.context);
    }

    /// At once, so that no scene that is being opened can come between.
    fn save(&mut self) {
        self.saved
            .insert(self.homes[&self.app.workspace.scene.layers[0].name].clone(), lineages(&self.app.workspace.scene));
        self.app.perform(Command::Save.into(), &self.context);
    }

    fn export(&mut self) {
        let id = self.app.workspace.scene.layers[self.random.usize(1..4)].id;
        let path = self.folder.path().join(format!("export {}.ply", self.exports.len()));
        self.exports.push((path.clone(), self.app.workspace.scene.clone(), id));
        self.app.request_output(Product::Layer(id, Default::default()), Some(path));
    }

    fn act(&mut self) {
        match self.random.u32(..14) {
            _ if self.app.workspace.scene.layers.is_empty() => self.command(Command::Redo),
            0..4 => self.edit(),
            4..6 => self.command(Command::Cancel),
            6..8 => self.command(Command::Undo),
            8 => self.command(Command::Redo),
            9 => self.open(),
            10 => self.save(),
            _ => self.export(),
        }
        for _ in 0..self.random.u32(1..30) {
            self.frame();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Returns how many exports were written.
    fn check(mut self) -> usize {
        self.wait_for(|app| !app.has_work());
        let scene = &self.app.workspace.scene;
        for (id, state) in scene.states() {
            assert!(state == State::Current || state.is_stalled(), "{state:?} with no work left");
            if state == State::Current {
                let shown = positions(scene.layer(id).unwrap().content().unwrap().data());
                assert!(Some(shown) == evaluated_afresh(scene, id), "{} is not current", lineage(scene, id));
            }
        }
        for (path, expected) in &self.saved {
            assert_eq!(&lineages(&Document::open(path).unwrap().scene), expected);
        }
        self.exports.retain(|(path, ..)| path.exists());
        for (path, scene, id) in &self.exports {
            assert!(Some(positions(&read(path))) == evaluated_afresh(scene, *id), "{}", lineage(scene, *id));
        }
        self.exports.len()
    }
}

#[test]
fn whatever_is_saved_or_exported_equals_a_fresh_evaluation() {
    let gpu = Gpu::open(&Device::cpu()).unwrap();
    let seeds = std::env::var("TETRASCOPE_TEST_CYCLES").map_or(4, |count| count.parse().unwrap());
    let mut exports = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut user = User::new(seed, gpu.clone());
        for _ in 0..40 {
            user.act();
        }
        exports += user.check();
    }
    assert!(exports >= seeds as usize, "only {exports} exports were written");
}
