use super::*;
use crate::compute::Device;
use crate::data::{Bounds, Data};
use crate::poisson::Options;
use crate::testing::{camera_at, cloud, sphere};
use glam::{DVec2, DVec3, UVec2, Vec3};

fn content() -> Arc<Content> {
    Arc::new(Content::new(&Device::cpu(), Data::Points(sphere(100))).unwrap())
}

fn do_next(scene: &mut Scene) -> LayerId {
    let (id, order) = scene.next_work().unwrap();
    scene.deliver(id, Made { order, content: content(), preview: false });
    id
}

fn weighted(input: LayerId, point_weight: f32) -> Recipe {
    Recipe::Derived(vec![input], Operation::Reconstruct(Options { point_weight, ..Options::default() }))
}

#[test]
fn an_edit_reaches_everything_made_from_the_layer_and_undo_needs_no_work() {
    let (mut scene, mut history) = (Scene::default(), History::default());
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
    history.undo(&mut scene);
    assert!(scene == settled && scene.next_work().is_none() && !history.can_undo());
    history.redo(&mut scene);
    assert_eq!(scene.layer(middle).unwrap().recipe, weighted(source, 3.0));
}

#[test]
fn abandoned_work_leaves_the_last_result_or_no_layer() {
    let mut scene = Scene::default();
    let source = scene.add("source", Recipe::Demo(Demo::Surface));
    let result = scene.add("result", weighted(source, 1.0));
    let mut unloaded = scene.clone();
    unloaded.abandon(source);
    assert!(unloaded.layers.is_empty());

    (0..2).for_each(|_| _ = do_next(&mut scene));
    scene.layer_mut(result).unwrap().recipe = weighted(source, 2.0);
    scene.abandon(result);
    scene.remove(source);
    assert!(scene.next_work().is_none() && scene.layer(result).unwrap().recipe == weighted(source, 1.0));
}

#[test]
fn framing_ignores_strays_and_shows_every_corner() {
    let points = [sphere(1000).positions.host().unwrap(), &[Vec3::splat(500.0)]].concat();
    let Bounds { low, high } = Content::new(&Device::cpu(), Data::Points(cloud(points))).unwrap().focus;
    assert!(low.abs_diff_eq(DVec3::NEG_ONE, 0.01) && high.abs_diff_eq(DVec3::ONE, 0.01));
    for (up, _) in Up::ALL {
        let camera = Orbit { up, ..Orbit::default() }
            .framing(Bounds { low, high }, UVec2::new(300, 700))
            .camera(UVec2::new(300, 700));
        for seen in
            (Bounds { low, high }).corners().map(|corner| camera.rotation.inverse() * (corner - camera.position))
        {
            assert!((seen.truncate().abs() * camera.focal / seen.z).cmplt(camera.centre).all());
        }
    }
}

#[test]
fn zooming_keeps_the_point_under_the_cursor() {
    let (mut orbit, size, cursor) = (Orbit::default(), UVec2::new(800, 600), DVec2::new(100.0, 450.0));
    let point = orbit.camera(size).unproject(cursor, orbit.distance);
    orbit.zoom_about(point, 0.3);
    assert!(orbit.camera(size).unproject(cursor, orbit.distance).distance(point) < 1e-12);
}

#[test]
fn the_spline_passes_through_its_keys() {
    let keys = [2.0, 3.0, 7.0].map(camera_at);
    assert_eq!([0.0, 0.5, 1.0].map(|share| spline(&keys, share).position), keys.map(|key| key.position));
}
