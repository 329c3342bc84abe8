//! Splats as plain pixels, for the tests of this crate and of those above it.

use super::{LodSelector, LodSettings, Placed, ProjectedSplats, SplatView, Target, rasterize};
use glam::{DVec3, Vec4};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Bounds, Camera, Splats};
use tetrascope_core::error::Result;

pub fn project(
    device: &Device,
    selector: &mut LodSelector,
    splats: &Splats,
    tau: f32,
    camera: &Camera,
    detail: LodSettings,
    wait: bool,
) -> Result<ProjectedSplats> {
    let placed = Placed { splats, focus: Bounds::of([DVec3::ZERO]), tau, by_height: false, clip: Vec::new() };
    ProjectedSplats::project(
        device,
        selector,
        &[placed],
        &SplatView { camera, whole: camera.size, near: 0.01, detail: &detail, wait, looks_all_round: false },
    )
}

/// Premultiplied RGBA from the tile rasteriser, and the size of the cut.
pub fn tile_image(device: &Device, splats: &Splats, tau: f32, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    paint(
        device,
        &project(device, &mut LodSelector::default(), splats, tau, camera, LodSettings::default(), true)?,
        camera,
    )
}

pub fn paint(device: &Device, projected_splats: &ProjectedSplats, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    let image = device.buffer::<u64>(camera.size.element_product())?;
    rasterize(
        device,
        projected_splats,
        &Target { image: &image, occluders: None, size: camera.size, pitch: camera.size.x },
    )?;
    let pixels =
        image.cast::<[half::f16; 4]>().to_vec()?.iter().map(|pixel| Vec4::from_array(pixel.map(f32::from))).collect();
    Ok((pixels, projected_splats.lod_stats.splats))
}

pub fn largest_difference(a: &[Vec4], b: &[Vec4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max)
}
