//! Splats as plain pixels, for the tests of this crate and of those above it.

use super::{Detail, Footprints, Placed, Sight, Switcher, Target, rasterize};
use glam::{DVec3, Vec4};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Bounds, Camera, Splats};
use tetrascope_core::error::Result;

pub fn project(
    device: &Device,
    switcher: &mut Switcher,
    splats: &Splats,
    tau: f32,
    camera: &Camera,
    detail: Detail,
    wait: bool,
) -> Result<Footprints> {
    let placed = Placed { splats, focus: Bounds::of([DVec3::ZERO]), tau, by_height: false, clip: Vec::new() };
    Footprints::project(
        device,
        switcher,
        &[placed],
        &Sight { camera, whole: camera.size, near: 0.01, detail: &detail, wait },
    )
}

/// Premultiplied RGBA from the tile rasteriser, and the size of the cut.
pub fn tile_picture(device: &Device, splats: &Splats, tau: f32, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    paint(device, &project(device, &mut Switcher::default(), splats, tau, camera, Detail::default(), true)?, camera)
}

pub fn paint(device: &Device, footprints: &Footprints, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    let picture = device.buffer::<u64>(camera.size.element_product())?;
    rasterize(
        device,
        footprints,
        &Target { picture: &picture, occluders: None, size: camera.size, pitch: camera.size.x },
    )?;
    let pixels =
        picture.cast::<[half::f16; 4]>().to_vec()?.iter().map(|pixel| Vec4::from_array(pixel.map(f32::from))).collect();
    Ok((pixels, footprints.coverage.splats))
}

pub fn largest_difference(a: &[Vec4], b: &[Vec4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max)
}
