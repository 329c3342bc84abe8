//! What can be seen of splats from all round, as a cloud with normals and colours; see `kernels/splats/surface.cu`.

use super::Views;
use glam::Vec3;
use tetrascope_core::compute::kernels::{Aabb, SurfacePoint};
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::{Points, Splats};
use tetrascope_core::error::{Result, ensure};

const VIEW_COUNT: u32 = 48;
const SIDES: [f64; 2] = [96.0, 768.0];

/// `cells` gives for the subject's longest side the number of cells that the points are to fill.
pub fn visible_surface(device: &Device, splats: &Splats, cells: impl Fn(f64) -> f64) -> Result<Points> {
    device.stage("depth maps")?;
    let quiet = &device.quietly();
    let views = Views::new(device, splats, &[])?;
    let longest = views.focus.size().max_element();
    let side = (1.5 * cells(longest)).clamp(SIDES[0], SIDES[1]) as u32;
    let kept = views.focus.padded(0.05 * longest);
    let [low, high] = [kept.low, kept.high].map(|corner| (corner - splats.origin).as_vec3());
    let gaussians = splats.gaussians.on(device)?;
    let points = device.buffer(side * side)?;
    let flags = device.buffer(side * side)?;

    let mut found: Vec<SurfacePoint> = Vec::new();
    for number in 0..VIEW_COUNT {
        device.progress().set_fraction(number as f32 / VIEW_COUNT as f32);
        let view = views.all_round(number, VIEW_COUNT, side);
        let projected = views.project(quiet, &view)?;
        let medians = projected.medians(quiet)?;
        let image = projected.image(quiet)?;
        let lens = view.lens(splats.origin, projected.nearest);
        let bounds = Aabb { low, high };
        launch!(device, side * side, back_project { gaussians, medians, image, lens, bounds, points, flags })?;
        found.extend(device.gather(&points, &device.compact(&flags)?)?.to_vec()?);
    }
    ensure!(!found.is_empty(), "the splats are too faint to have a surface");
    let vectors = |of: fn(&SurfacePoint) -> Vec3| found.iter().map(of).collect::<Vec<_>>();
    let colors: Vec<u32> = found.iter().map(|point| point.color).collect();
    Points::new(splats.origin, vectors(|point| point.position))
        .with_normals(vectors(|point| point.normal))?
        .with_colors(colors)
}
