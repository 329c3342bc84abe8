//! Meshes rasterised by compute, against the hardware's picture of them.

use super::tests::{figure, image_from, item};
use super::*;
use glam::{DVec3, UVec3, Vec2, Vec3, Vec4};
use tetrascope_core::data::{Data, Field, HalfSpace, Mesh, Texture};
use tetrascope_core::testing::{camera_at, on_both_backends, torus};
use tetrascope_formats::images::texture_image;
use tetrascope_formats::png::{self, Image};
use tetrascope_scene::{Clip, Shading, Style};

/// Two images of two pixels each, and faces with none.
fn texture_for(mesh: &Mesh) -> Result<Texture> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("image.png");
    let mut images = Vec::new();
    for pixels in [[[255, 0, 0, 255], [0, 0, 255, 255]], [[0, 255, 0, 255], [255; 4]]] {
        png::write(&path, &Image { size: UVec2::new(2, 1), rgba: pixels.concat() })?;
        images.push(texture_image(std::fs::read(&path)?, false)?);
    }
    let positions = mesh.vertices().positions().host()?;
    let place = |index: u32| 0.5 + 0.4 * positions[index as usize].truncate();
    let coordinates: Vec<[Vec2; 3]> =
        mesh.triangles().host()?.iter().map(|corners| corners.to_array().map(place)).collect();
    let face_images = (0..coordinates.len()).map(|face| [0, 1, u32::MAX][face / 5001 % 3]).collect();
    Texture::new(images.into(), coordinates, face_images)
}

/// The same ring in each way of colouring and shading it.
fn rings(device: &Device) -> Result<Vec<Item>> {
    let ring = torus(200, 60, 0.4);
    let heights =
        ring.vertices().positions().host()?.iter().map(|position| position.x + position.z).collect::<Vec<_>>();
    let classes = (0..ring.triangles().len()).map(|face| (face / 3000) as f32).collect::<Vec<_>>();
    let textured = item(device, Data::Mesh(ring.clone().with_texture(Some(texture_for(&ring)?))?));
    let ring = ring.with_vertices(ring.vertices().clone().with_field(Field::new("slope", heights))?)?;
    let (content, plain) = item(device, Data::Mesh(ring.with_face_field(Field::new("part", classes))?));
    let by = |name: &str| Style { field: Some(name.into()), ..plain.clone() };
    let clip = Some(Clip::Plane(HalfSpace { point: DVec3::ZERO, normal: DVec3::new(0.6, 0.0, 0.8) }));
    let styles = [
        Style { field: None, shading: Shading::Flat, ..plain.clone() },
        Style { clip, ..by("slope") },
        Style { by_class: true, hidden_classes: [2, 5].into(), ..by("part") },
        Style { shading: Shading::Edges, ..by("part") },
    ];
    Ok(styles.map(|style| (content.clone(), style)).into_iter().chain([textured]).collect())
}

fn compute_draws_what_the_hardware_draws(device: &Device) -> Result<()> {
    let far = camera_at(4.0).resized(UVec2::new(260, 196));
    // From beside the tube, triangles are large, tiny, off the image and behind the eye.
    let close = Camera { position: DVec3::new(0.9, 0.0, -0.47), focal: far.focal / 6.0, ..far };
    let parallel = Camera { parallel: Some(4.0), ..far };
    for (number, ring) in rings(device)?.into_iter().enumerate() {
        // The hardware shades a pixel once and compute each sample, which shows in lines that are a pixel apart.
        let tolerance = if ring.1.shading == Shading::Edges { 0.06 } else { 0.02 };
        for camera in [far, close, parallel] {
            let items = std::slice::from_ref(&ring);
            let computed = image_from(device, items, camera, &figure())?;
            let expected = image_from(&device.unstressed(), items, camera, &figure())?;
            let gaps: Vec<f32> = computed.iter().zip(&expected).map(|(a, b)| (*a - *b).abs().max_element()).collect();
            let covered = expected.iter().filter(|pixel| pixel.truncate() != Vec3::ZERO).count();
            let mean = gaps.iter().sum::<f32>() / covered as f32;
            let far_off = gaps.iter().filter(|&&gap| gap > 0.3).count();
            assert!(
                covered > 3000 && mean > 0.0 && mean < tolerance && far_off < covered / 200,
                "{number}: {covered} {mean} {far_off}"
            );
        }
    }
    Ok(())
}

fn a_closed_mesh_has_no_cracks_and_the_later_of_two_shows(device: &Device) -> Result<()> {
    // A sheet across the view, whose triangles grow from a tenth of a pixel to ten.
    const SIDE: u32 = 150;
    let spread = |step: u32| 8.0 * (step as f32 / SIDE as f32).powi(4) - 3.0;
    let corners = (0..(SIDE + 1) * (SIDE + 1)).map(|n| Vec3::new(spread(n % (SIDE + 1)), spread(n / (SIDE + 1)), 0.0));
    let firsts = (0..SIDE * SIDE).map(|n| n / SIDE * (SIDE + 1) + n % SIDE);
    let triangles =
        firsts.flat_map(|n| [UVec3::new(n, n + 1, n + SIDE + 1), UVec3::new(n + 1, n + SIDE + 2, n + SIDE + 1)]);
    let mesh = Mesh::new(tetrascope_core::testing::cloud(corners.collect()), triangles.collect())?;
    let (content, style) = item(device, Data::Mesh(mesh));
    let layers = [[0, 0, 255], [255, 0, 0]].map(|color| (content.clone(), Style { color, ..style.clone() }));
    let camera = camera_at(3.0).resized(UVec2::new(390, 294));
    let pixels = image_from(device, &layers, camera, &figure())?;
    assert!(pixels == image_from(device, &layers, camera, &figure())?);
    let is_red = |pixel: &Vec4| pixel.x > 0.6 && pixel.z < 0.2;
    assert_eq!(pixels.iter().filter(|pixel| !is_red(pixel)).count(), 0);
    Ok(())
}

on_both_backends!(compute_draws_what_the_hardware_draws, a_closed_mesh_has_no_cracks_and_the_later_of_two_shows);
