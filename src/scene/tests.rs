use super::*;
use glam::{DVec2, DVec3, UVec2, UVec3, Vec3};
use tetrascope_algorithms::geometry::lasso::Lasso;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_algorithms::poisson::Options;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Field, Grid, Lattice, Mesh, Points, Scalar};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{camera_at, cloud, on_both_backends, random_vector, sphere};
use tetrascope_formats::json::Versioned;

fn content() -> Arc<Content> {
    Arc::new(Content::new(&Device::cpu(), Data::Points(sphere(100))).unwrap())
}

fn do_next(scene: &mut Scene) -> LayerId {
    let (id, request) = scene.next_work().unwrap();
    scene.deliver(id, Evaluated { request, content: content() });
    id
}

fn weighted(input: LayerId, point_weight: f32) -> Recipe {
    Recipe::Derived(vec![input], Operation::Reconstruct(Options { point_weight, ..Options::default() }))
}

#[test]
fn an_edit_reaches_everything_made_from_the_layer_and_undo_needs_no_work() {
    let mut scene = Scene::default();
    let mut history = History::default();
    let source = scene.add("source", Recipe::Demo(Demo::Surface));
    let middle = scene.add("middle", weighted(source, 1.0));
    let last = scene.add("last", weighted(middle, 1.0));
    assert_eq!([(); 3].map(|()| do_next(&mut scene)), [source, middle, last]);
    let settled = scene.clone();
    for weight in [2.0, 3.0] {
        history.record(scene.clone());
        scene.layer_mut(middle).unwrap().recipe = weighted(source, weight);
    }
    assert_eq!([(); 2].map(|()| do_next(&mut scene)), [middle, last]);
    history.undo(&mut scene, ViewState::default());
    assert!(scene == settled && scene.next_work().is_none() && !history.can_undo());
    history.redo(&mut scene, ViewState::default());
    assert_eq!(scene.layer(middle).unwrap().recipe, weighted(source, 3.0));
}

#[test]
fn abandoned_work_leaves_the_last_result_or_no_layer() {
    let mut scene = Scene::default();
    let source = scene.add("source", Recipe::Demo(Demo::Surface));
    let result = scene.add("result", weighted(source, 1.0));
    let mut unloaded = scene.clone();
    unloaded.cancel(source);
    assert!(unloaded.layers.is_empty());

    for _ in 0..2 {
        do_next(&mut scene);
    }
    scene.layer_mut(result).unwrap().recipe = weighted(source, 2.0);
    scene.cancel(result);
    scene.remove(source);
    assert!(scene.next_work().is_none() && scene.layer(result).unwrap().recipe == weighted(source, 1.0));
    assert_eq!((scene.listed().count(), scene.layers.len()), (1, 2));
    scene.remove(result);
    assert!(scene.layers.is_empty());
}

/// A source and two steps from it, all current.
fn chain() -> (Scene, [LayerId; 3]) {
    let mut scene = Scene::default();
    let source = scene.add("source", Recipe::Demo(Demo::Surface));
    let middle = scene.add("middle", weighted(source, 1.0));
    let last = scene.add("last", weighted(middle, 1.0));
    while scene.next_work().is_some() {
        do_next(&mut scene);
    }
    (scene, [source, middle, last])
}

fn show_preview(scene: &mut Scene, id: LayerId) {
    let request = scene.work_for(scene.layer(id).unwrap()).unwrap();
    let mut content = Content::new(&Device::cpu(), Data::Points(sphere(10))).unwrap();
    content.is_preview = true;
    scene.deliver(id, Evaluated { request, content: content.into() });
}

fn states_of<const N: usize>(scene: &Scene, ids: [LayerId; N]) -> [State; N] {
    ids.map(|id| scene.states()[&id])
}

#[test]
fn cancel_brings_back_the_last_finished_result_and_its_settings_whatever_was_previewed() {
    let (mut scene, [source, middle, last]) = chain();
    let before = scene.clone();
    scene.layer_mut(middle).unwrap().recipe = weighted(source, 2.0);
    assert_eq!(states_of(&scene, [source, middle, last]), [State::Current, State::Working, State::Working]);
    show_preview(&mut scene, middle);
    show_preview(&mut scene, last);
    assert_eq!(states_of(&scene, [middle, last]), [State::Preview; 2]);
    scene.cancel(last);
    assert!(scene == before);
    assert_eq!(states_of(&scene, [middle, last]), [State::Current; 2]);
}

#[test]
fn a_layer_whose_input_changed_is_out_of_date_once_cancelled_until_it_is_resumed() {
    let (mut scene, [source, middle, last]) = chain();
    scene.layer_mut(source).unwrap().recipe = Recipe::Demo(Demo::City);
    do_next(&mut scene);
    scene.cancel(middle);
    assert_eq!(states_of(&scene, [source, middle, last]), [State::Current, State::OutOfDate, State::OutOfDate]);
    assert!(scene.next_work().is_none());
    assert_eq!(scene.for_output(&[source]).layers.len(), 1);
    assert_eq!(scene.for_output(&[last]).next_work().unwrap().0, middle);
    scene.resume(&[last]);
    assert_eq!([(); 2].map(|()| do_next(&mut scene)), [middle, last]);
}

#[test]
fn a_failure_keeps_the_settings_and_the_last_result() {
    let (mut scene, [source, middle, last]) = chain();
    scene.layer_mut(middle).unwrap().recipe = weighted(source, 2.0);
    let (_, request) = scene.next_work().unwrap();
    scene.fail(middle, request, Error::Failed("no".into()));
    assert_eq!(states_of(&scene, [middle, last]), [State::Failed, State::OutOfDate]);
    let layer = scene.layer(middle).unwrap();
    assert!(layer.recipe == weighted(source, 2.0) && layer.content().is_some());
}

#[test]
fn the_scripts_of_a_long_chain_grow_with_its_length() {
    let (mut scene, [.., mut last]) = chain();
    for _ in 0..300 {
        last = scene.add("step", weighted(last, 1.0));
        do_next(&mut scene);
    }
    let scripts = scene.scripts().unwrap();
    assert!(scripts.iter().all(|script| script.new_lines.lines().count() == 1));
    assert_eq!(scripts[2].standalone.as_ref().unwrap().lines().count(), 3);
    assert!(scripts[302].standalone.is_none());
    assert_eq!(scene.script(scene.layer(last).unwrap()).unwrap().lines().count(), 303);
}

#[test]
fn the_size_of_an_ftle_field_counts_the_ends_of_its_particles() {
    let flow =
        tetrascope_core::testing::flow_on(tetrascope_core::testing::cube_of_tets(2, |_| true), &[0.0], |_, _| DVec3::X);
    let timing = tetrascope_algorithms::flow::Timing { duration: Some(0.1), ..Default::default() };
    let tracing = Tracing::new(Seeding::Lattice { counts: UVec3::splat(10), bounds: None }, timing);
    let device = &Device::cpu();
    let operation = operations::ftle::Ftle::new(tracing).into();
    let run = Engine::new(device).run(&operation, &[&Dataset::new(Data::Flow(flow))], &RunControl::default()).unwrap();
    assert_eq!(Content::new(device, run.result.data).unwrap().bytes(), 56 * 1000);
}

#[test]
fn framing_ignores_strays_and_shows_every_corner() {
    let points = [sphere(1000).positions().host().unwrap(), &[Vec3::splat(500.0)]].concat();
    let Content { focus: Bounds { low, high }, bounds, .. } =
        Content::new(&Device::cpu(), Data::Points(cloud(points))).unwrap();
    assert!(bounds.size().abs_diff_eq(DVec3::splat(501.0), 0.01));
    assert!(low.abs_diff_eq(DVec3::NEG_ONE, 0.01) && high.abs_diff_eq(DVec3::ONE, 0.01));
    for (up, _) in Up::ALL {
        let camera = Orbit { up, ..Orbit::default() }
            .framing(Bounds { low, high }, UVec2::new(300, 700))
            .camera(UVec2::new(300, 700));
        for seen in
            (Bounds { low, high }).corners().map(|corner| camera.rotation.inverse() * (corner - camera.position))
        {
            assert!((seen.truncate().abs() * camera.focal / seen.z).cmplt(camera.principal_point).all());
        }
    }
}

#[test]
fn zooming_keeps_the_point_under_the_cursor() {
    let mut orbit = Orbit::default();
    let size = UVec2::new(800, 600);
    let cursor = DVec2::new(100.0, 450.0);
    let point = orbit.camera(size).unproject(cursor, orbit.distance);
    orbit.zoom_about(point, 0.3);
    assert!(orbit.camera(size).unproject(cursor, orbit.distance).distance(point) < 1e-12);
}

#[test]
fn results_past_the_undo_budget_are_made_again() {
    let mut scene = Scene::default();
    let mut history = History::default();
    let source = scene.add("source", Recipe::Demo(Demo::Surface));
    let result = scene.add("result", weighted(source, 0.0));
    for weight in [1.0, 2.0, 3.0] {
        while scene.next_work().is_some() {
            do_next(&mut scene);
        }
        history.record(scene.clone());
        history.close();
        scene.layer_mut(result).unwrap().recipe = weighted(source, weight);
    }
    assert_eq!(history.trim(&scene, content().bytes()).len(), 1);
    let needs_work = [(); 3].map(|()| {
        history.undo(&mut scene, ViewState::default());
        scene.next_work().is_some()
    });
    assert_eq!(needs_work, [false, false, true]);
}

#[test]
fn an_orbit_is_found_again_from_its_camera() {
    let random = &mut fastrand::Rng::with_seed(4);
    let size = UVec2::new(80, 60);
    for n in 0..60 {
        let [yaw, pitch, roll] = (random_vector(random).as_dvec3() * 1.5).to_array();
        let target = random_vector(random).as_dvec3();
        let orbit = Orbit {
            target,
            yaw,
            pitch,
            roll,
            field_of_view: 60.0,
            orthographic: n % 2 == 0,
            up: Up::ALL[n % 3].0,
            distance: 5.0,
        };
        let found = Orbit { up: orbit.up, ..Orbit::default() }.through(&orbit.camera(size));
        assert!(
            DVec3::new(found.yaw, found.pitch, found.roll).abs_diff_eq(DVec3::new(yaw, pitch, roll), 1e-9)
                && found.target.abs_diff_eq(target, 1e-9)
        );
        let pivoted = orbit.pivoting_on(DVec3::X).camera(size);
        assert!(
            pivoted.project(DVec3::X).unwrap().abs_diff_eq(pivoted.principal_point, 1e-6)
                && (orbit.orthographic || pivoted.position.abs_diff_eq(orbit.camera(size).position, 1e-9))
        );
    }
}

#[test]
fn a_flight_passes_its_keys_and_can_keep_an_even_speed() {
    let keys = [2.0, 3.0, 7.0].map(camera_at);
    let camera_path = CameraPath::through(keys, 1.0);
    assert_eq!(
        ([0.0, 0.5, 1.0].map(|fraction| camera_path.spline().unwrap().at(fraction)), camera_path.frame_count()),
        (keys, 61)
    );
    let even = CameraPath { even_speed: true, ..camera_path }.spline().unwrap();
    assert!(even.fractions(11).all(|fraction| (even.at(fraction).position.z + 2.0 + 5.0 * fraction).abs() < 0.01));
    let orbit = Orbit::default();
    let size = UVec2::splat(99);
    let circle = CameraPath::orbit(orbit, None, size, 4.0).spline().unwrap();
    assert!(
        circle.at(1.0).position.abs_diff_eq(circle.at(0.0).position, 1e-9)
            && circle.fractions(4).eq([0.0, 0.25, 0.5, 0.75])
    );
    assert!(
        circle.fractions(50).all(|fraction| circle
            .at(fraction)
            .project(orbit.target)
            .unwrap()
            .distance(DVec2::splat(49.5))
            < 0.5)
    );
    assert_eq!(CameraPath::through([keys[0]], 1.0).spline().unwrap().at(0.3), keys[0]);
}

#[test]
fn point_pairs_give_the_motion_and_three_points_a_level() {
    let random = &mut fastrand::Rng::with_seed(5);
    for count in (3..7).cycle().take(40) {
        let motion = Transform {
            pivot: DVec3::ZERO,
            degrees: random_vector(random).as_dvec3() * 180.0,
            scale: 1.0,
            shift: DVec3::splat(5e6),
        }
        .pose();
        let pairs: Vec<_> = (0..count)
            .map(|_| random_vector(random).as_dvec3())
            .map(|point| [point, motion.transform_point3(point)])
            .collect();
        assert!(Transform::matching(&pairs, false).unwrap().pose().abs_diff_eq(motion, 1e-5));
        let three = [0, 1, 2].map(|n| pairs[n][0]);
        let heights =
            three.map(|point| Transform::levelling(three, DVec3::Y).unwrap().pose().transform_point3(point).y);
        assert!((heights[0] - heights[1]).abs() + (heights[0] - heights[2]).abs() < 1e-9);
    }
    assert!(Transform::matching(&[0.0, 1.0, 2.0].map(|x| [DVec3::X * x; 2]), false).is_err());
}

#[test]
fn picking_gives_true_coordinates_and_values() {
    let far = DVec3::new(5e5, 5e6, 0.0);
    let middle = DVec2::new(32.5, 24.5);
    let vertices = Points::new(far, vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y])
        .with_fields(vec![Field::new("f", vec![0.0, 0.0, 8.0])])
        .unwrap();
    let lattice = Lattice::new(Bounds::of([far]).padded(1.0), UVec3::new(3, 3, 1)).unwrap();
    let all = [
        Data::Mesh(Mesh::new(vertices, vec![UVec3::new(0, 1, 2)]).unwrap()),
        Data::Points(
            Points::new(far, vec![Vec3::Z, Vec3::ZERO, Vec3::X - Vec3::Z])
                .with_fields(vec![Field::new("f", vec![1.0, 4.0, 2.0])])
                .unwrap(),
        ),
        Data::Grid(Grid::new(lattice, vec![Field::new("f", (0..9u8).map(f32::from).collect::<Vec<_>>())]).unwrap()),
        Data::Splats(tetrascope_core::testing::splats_of(
            &[(-1.0, 0.1), (0.0, 4.0), (1.0, 0.9)]
                .map(|(z, opacity)| tetrascope_core::testing::round_splat(far + DVec3::Z * z, 0.1, opacity, Vec3::X)),
            0,
        )),
    ];
    for data in all {
        let content = Arc::new(Content::new(&Device::cpu(), data).unwrap());
        let items = [(content.clone(), Style::suggested(&content))];
        let camera = tetrascope_core::data::Camera { position: far - DVec3::Z * 5.0, ..camera_at(5.0) };
        let picked = pick(&items, &camera, middle, 2.0, None).unwrap().unwrap();
        assert!(picked.point.abs_diff_eq(far, 1e-6) && picked.values[0].1 == 4.0, "{picked:?}");
        assert_eq!(pick(&items, &camera, DVec2::ZERO, 2.0, None).unwrap(), None);
    }
}

fn a_lasso_takes_what_is_seen_inside_it(device: &Device) -> Result<()> {
    let ball = sphere(2000);
    let corner = DVec2::new(32.5, 24.5);
    for (keep_inside, parallel) in [(true, None), (false, None), (true, Some(5.0))] {
        let lasso = Lasso {
            camera: tetrascope_core::data::Camera { parallel, ..camera_at(5.0) },
            outline: vec![corner, corner + DVec2::X * 99.0, corner + DVec2::Y * 99.0],
            keep_inside,
        };
        let expected = ball
            .positions()
            .host()?
            .iter()
            .zip(0..)
            .filter(|(point, _)| (point.x > 0.0 && point.y >= 0.0) == keep_inside)
            .map(|(_, index)| index);
        assert!(lasso.passing(device, DVec3::ZERO, &ball.positions().on(device)?)?.to_vec()?.into_iter().eq(expected));
    }
    Ok(())
}

fn degenerate_data_goes_through_every_operation_without_a_panic(device: &Device) -> Result<()> {
    let fixture = Document::open(&tetrascope_core::testing::fixture("scene.tscope"))?;
    let operations: Vec<_> = fixture
        .scene
        .layers
        .into_iter()
        .filter_map(|layer| {
            if let Recipe::Derived(inputs, operation) = layer.recipe { Some((inputs.len(), operation)) } else { None }
        })
        .collect();
    let shapes = [
        vec![Vec3::ONE],
        vec![Vec3::ONE; 70],
        (0..70u8).map(|x| Vec3::X * f32::from(x)).collect(),
        vec![Vec3::splat(3e38), Vec3::splat(-3e38), Vec3::ZERO, Vec3::splat(1e-40)],
    ];
    for positions in shapes {
        let odd = |value: f32| [f32::NAN, f32::INFINITY, 0.0, value].into_iter().cycle().take(positions.len());
        let fields = ["density", "height"].map(|name| Field::new(name, odd(1.0).collect::<Vec<_>>())).into();
        let points = cloud(positions.clone())
            .with_normals(odd(1.0).map(Vec3::splat).collect::<Vec<_>>())
            .unwrap()
            .with_fields(fields)
            .unwrap();
        let triangles: Vec<_> =
            (0..positions.len() as u32).map(|n| (UVec3::new(0, 1, 2) + n) % positions.len() as u32).collect();
        let splats: Vec<_> = positions
            .iter()
            .map(|point| tetrascope_core::testing::round_splat(point.as_dvec3(), 0.0, 0.0, Vec3::X))
            .collect();
        let lattice = Lattice::new(Bounds::of([DVec3::ZERO]).padded(1.0), UVec3::splat(2))?;
        let at_rest = tetrascope_core::testing::flow_on(
            (
                positions.iter().map(|point| point.as_dvec3()).collect(),
                triangles.iter().map(|t| t.extend(0).into()).collect(),
            ),
            &[0.0, 1.0],
            |_, _| DVec3::ZERO,
        );
        let all = [
            Data::Mesh(Mesh::new(points.clone(), triangles).unwrap()),
            Data::Points(points),
            Data::Splats(tetrascope_core::testing::splats_of(&splats, 1)),
            Data::Grid(
                Grid::new(lattice, vec![Field::new("speed", [f32::NAN, f32::INFINITY, 0.0, 9.0].repeat(2))]).unwrap(),
            ),
            Data::Flow(at_rest),
        ];
        for (data, (count, operation)) in
            all.iter().flat_map(|data| operations.iter().map(move |operation| (data, operation)))
        {
            let input = Dataset::new(data.clone());
            let run = Engine::new(device).run(operation, &vec![&input; *count], &RunControl::default());
            match run.and_then(|run| Content::new(device, run.result.data)) {
                Ok(content) => assert!(content.data().point_count() > 0, "{operation:?}"),
                Err(error) => assert!(matches!(error, Error::Failed(_)), "{operation:?}: {error}"),
            }
        }
    }
    Ok(())
}

fn a_filter_tells_whole_numbers_apart_on_points_and_on_faces(device: &Device) -> Result<()> {
    let serial = |name, rows| Field::from_fn(name, Scalar::U32, rows, 1, |row, _| (1 << 25) as f64 + row as f64);
    let strip = (0..8).map(|n| UVec3::new(n, n + 1, n + 2)).collect();
    let mesh =
        Mesh::new(sphere(10).with_field(serial("id", 10)?)?, strip)?.with_face_fields(vec![serial("part", 8)?])?;
    let input = Dataset::new(Data::Mesh(mesh));
    for (name, parts) in [("id", &[1.0][..]), ("part", &[1.0, 2.0, 3.0])] {
        let range = Some((name.into(), [33_554_433.0, 33_554_435.0]));
        let filter = tetrascope_algorithms::geometry::filters::Filter { range, ..Default::default() };
        let data = Engine::new(device).run(&filter.into(), &[&input], &RunControl::default())?.result.data;
        let kept = data.cell_fields()[0].numbers()?;
        assert_eq!(data.cell_fields()[0].len(), parts.len());
        assert!(parts.iter().enumerate().all(|(row, part)| kept.value(row) == 33_554_432.0 + part));
    }
    Ok(())
}

on_both_backends!(
    a_filter_tells_whole_numbers_apart_on_points_and_on_faces,
    a_lasso_takes_what_is_seen_inside_it,
    degenerate_data_goes_through_every_operation_without_a_panic,
);

#[test]
fn scenes_and_paths_of_every_version_open_whole() {
    use tetrascope_core::testing::fixture;
    use tetrascope_formats::json::assert_keeps;
    let folder = tempfile::tempdir().unwrap();
    for version in 1..=Document::VERSION {
        let name = format!("{version}/scene.tscope");
        let copy = folder.path().join(&name);
        std::fs::create_dir(copy.parent().unwrap()).unwrap();
        std::fs::copy(fixture("..").join(&name), &copy).unwrap();
        Document::open(&copy).unwrap().save(&copy).unwrap();
        assert_keeps(&fixture("..").join(&name), &copy);
    }
    let copy = folder.path().join("path.tpath");
    CameraPath::open(&fixture("path.tpath")).unwrap().write(&copy).unwrap();
    assert_keeps(&fixture("path.tpath"), &copy);
}

#[test]
fn a_distance_of_version_1_is_still_to_the_vertices() {
    let scene = Document::open(&tetrascope_core::testing::fixture("scene.tscope")).unwrap().scene;
    let is_to_vertices =
        |recipe: &Recipe| matches!(recipe, Recipe::Derived(_, Operation::Distance(distance)) if distance.to_vertices);
    assert!(scene.layers.iter().any(|layer| is_to_vertices(&layer.recipe)));
}

#[test]
fn a_scene_file_that_is_wrong_or_too_new_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read(tetrascope_core::testing::fixture("scene.tscope")).unwrap();
    let changes = [
        ("/version", "99", "newer"),
        ("/scene/layers/0/id", "1", "same id"),
        ("/scene/layers/1/recipe/derived/0", "[1]", "itself"),
        ("/scene/layers/1/recipe/derived/0", "[]", "inputs"),
        ("/scene/layers/0/style/slice_axis", "3", "axis"),
        ("/scene/figure/size", "[0,0]", "size"),
        ("/scene/flight/rate", "0", "frames a second"),
        ("/scene/figure", r#"{"legnd":true}"#, "scene.figure.legnd"),
    ];
    for (pointer, value, cause) in changes {
        let mut wrong: serde_json::Value = serde_json::from_slice(&text).unwrap();
        *wrong.pointer_mut(pointer).unwrap() = serde_json::from_str(value).unwrap();
        std::fs::write(folder.path().join("a.tscope"), wrong.to_string()).unwrap();
        assert!(
            Document::open(&folder.path().join("a.tscope")).err().unwrap().to_string().contains(cause),
            "{pointer}"
        );
    }
}

#[test]
fn a_hierarchy_that_stays_in_its_file_is_picked_like_the_flat_scene() -> tetrascope_core::error::Result<()> {
    use tetrascope_core::testing::{random_splats, splats_of};
    let device = Device::cpu();
    let folder = tempfile::tempdir()?;
    let flat = splats_of(&random_splats(9000), 0);
    let tree = tetrascope_algorithms::splats::build_hierarchy(&device, &flat, 1 << 30)?;
    let path = folder.path().join("a.hier");
    let whole = Data::Splats(tree);
    tetrascope_formats::write(&path, &whole, Default::default(), &Default::default(), &mut Vec::new())?;
    let mapped = tetrascope_formats::read(
        &[path],
        &Default::default(),
        &tetrascope_formats::files::Opener::default().with_most_nodes_in_memory(5000),
        &mut Vec::new(),
    )?;
    assert!(matches!(&mapped, Data::Splats(splats) if splats.file.is_some()));
    let [flat, whole, mapped] = [Data::Splats(flat), whole, mapped].map(|data| {
        let items = [(std::sync::Arc::new(Content::new(&device, data).unwrap()), Style::default())];
        [20.0, 32.0, 41.0]
            .map(|x| pick(&items, &camera_at(3.0), glam::DVec2::new(x, 24.0), 1.0, None).unwrap().unwrap().point)
    });
    assert_eq!([mapped, whole], [flat; 2]);
    Ok(())
}
