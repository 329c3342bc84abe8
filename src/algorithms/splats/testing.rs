//! Splats as plain pixels, for the tests of this crate and of those above it.

use super::{LodSelector, LodSettings, LodStats, Pixels, Placed, ProjectedSplats, SplatView, Target};
use glam::Vec4;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Bounds, Camera, Splats};
use tetrascope_core::error::Result;

pub struct Frame {
    pub splats: ProjectedSplats,
    pub lod_stats: LodStats,
}

pub fn project(
    device: &Device,
    selector: &mut LodSelector,
    splats: &Splats,
    tau: f32,
    camera: &Camera,
    detail: LodSettings,
    wait: bool,
) -> Result<Frame> {
    let placed = Placed { tau, ..Placed::whole(splats, Bounds::of([splats.origin])) };
    let view = SplatView { detail, wait, needs_depths: true, ..SplatView::plain(*camera, 0.01) };
    let (splats, lod_stats) = super::project(device, selector, &[placed], &view)?;
    Ok(Frame { splats, lod_stats })
}

/// Premultiplied RGBA from the tile rasteriser, and the size of the cut.
pub fn tile_image(device: &Device, splats: &Splats, tau: f32, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    let frame = project(device, &mut LodSelector::default(), splats, tau, camera, LodSettings::default(), true)?;
    paint(device, &frame, camera)
}

pub fn paint(device: &Device, frame: &Frame, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    let image = device.buffer::<u64>(camera.size.element_product())?;
    frame.splats.blend(device, &Target { pixels: Pixels::Layer(&image), occluders: None, pitch: camera.size.x })?;
    let halves = image.cast::<[half::f16; 4]>().to_vec()?;
    Ok((halves.iter().map(|pixel| Vec4::from_array(pixel.map(f32::from))).collect(), frame.lod_stats.splats))
}

pub fn largest_difference(a: &[Vec4], b: &[Vec4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max)
}

/// The peak signal-to-noise ratio of the colours.
pub fn decibels(a: &[Vec4], b: &[Vec4]) -> f32 {
    let squares: f32 = a.iter().zip(b).map(|(a, b)| (a - b).truncate().length_squared()).sum();
    -10.0 * (squares / (3 * a.len()) as f32).log10()
}
