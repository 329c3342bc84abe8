//! Changing a flat scene.

use super::Resident;
use crate::geometry::filters::inliers;
use crate::geometry::transform::Transform;
use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::LOG_SCALE_STEPS;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Field, Points, Splats};
use tetrascope_core::error::Result;

/// Which splats are floaters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pruning {
    /// Those outside this box.
    pub crop: Option<Bounds>,
    /// Those with a larger standard deviation along any axis.
    pub largest: Option<f32>,
    /// Those with a lower opacity.
    pub faintest: f32,
    /// Of the rest, those whose neighbours are this many standard deviations further off than usual.
    pub outliers: Option<f32>,
}

pub fn centers(device: &Device, splats: &Splats) -> Result<Buffer<Vec3>> {
    let centers = device.buffer(splats.gaussians.len())?;
    launch!(device, centers.count(), splat_centers { gaussians: splats.gaussians.on(device)?, centers })?;
    Ok(centers)
}

/// The indices of the splats that are no floaters.
pub fn passing(device: &Device, splats: &Splats, pruning: &Pruning) -> Result<Buffer<u32>> {
    let gaussians = splats.gaussians.on(device)?;
    let flags = device.filled(splats.leaves, 1)?;
    if let Some(crop) = pruning.crop {
        let [low, high] = [crop.low, crop.high].map(|corner| (corner - splats.origin).as_vec3());
        launch!(device, flags.count(), keep_in_box { positions: centers(device, splats)?, low, high, flags })?;
    }
    let widest = pruning.largest.unwrap_or(f32::INFINITY);
    launch!(device, flags.count(), keep_sound_splats { gaussians, widest, faintest: pruning.faintest, flags })?;
    let kept = device.compact(&flags)?;
    let Some(sigmas) = pruning.outliers.filter(|_| !kept.is_empty()) else { return Ok(kept) };
    let kept_centers = device.gather(&centers(device, splats)?, &kept)?;
    device.gather(&kept, &inliers(device, &kept_centers, sigmas)?)
}

/// The centres, with their splats' base colours, opacities and sizes.
pub fn cloud(device: &Device, splats: &Splats) -> Result<Points> {
    let resident = Resident::new(device, splats)?;
    let count = splats.leaves;
    let colors = device.buffer(count)?;
    let opacities = device.buffer(count)?;
    let sizes = device.buffer(count)?;
    launch!(device, count as u32, splat_looks { splats: resident.view(), colors, opacities, sizes })?;

    let fields = vec![Field::new("opacity", opacities), Field::new("size", sizes)];
    Points::new(splats.origin, centers(device, splats)?).with_colors(colors)?.with_fields(fields)
}

/// Shapes and colours turn too.
pub fn placed(device: &Device, splats: &Splats, transform: &Transform) -> Result<Splats> {
    let before = Points::new(splats.origin, centers(device, splats)?);
    let after = transform.apply(device, &before)?;
    let from = Resident::new(device, splats)?;
    let to = Resident {
        gaussians: device.buffer(splats.leaves)?,
        harmonics: device.duplicate(&from.harmonics)?,
        ..from.clone()
    };
    let turn = Vec4::from(transform.rotation().as_quat());
    let mixing = device.buffer(256)?;
    let positions = after.positions().on(device)?;
    let growth = (transform.scale.ln() * f64::from(LOG_SCALE_STEPS)).round() as i32;
    launch!(device, mixing.count(), turn_basis { turn, mixing })?;
    launch!(
        device,
        positions.count(),
        move_splats { splats: from.view(), positions, turn, growth, mixing, moved: to.view() }
    )?;
    Ok(Splats {
        origin: after.origin(),
        gaussians: to.gaussians.into(),
        harmonics: to.harmonics.into(),
        ..splats.clone()
    })
}
