//! Fits a lighter scene to images of the full one, by gradient descent through the rasteriser; see
//! `kernels/splats/refine.cu`. Every step draws a new view of both, so no photos are needed and none is overfitted.

use super::tiles::Projected;
use super::{ProjectedSplats, Resident, SplatView, Views};
use glam::Vec3;
use std::ops::ControlFlow;
use tetrascope_core::compute::kernels::{BLOCKS_PER_TILE, PIXEL_SUMS, Parameters, Trainee};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Splats;
use tetrascope_core::error::Result;

/// The views have about this many pixels for each splat that is fitted, within these sides. Beyond that they come closer.
const PIXELS_PER_SPLAT: f64 = 16.0;
const SIDES: [f64; 2] = [256.0, 1024.0];

/// At the first step, in the units of `adam_changes`. They fall to nothing by the last.
fn rates(fraction_left: f32) -> Parameters {
    Parameters {
        position: Vec3::splat(0.03 * fraction_left),
        stretch: Vec3::splat(0.02 * fraction_left),
        shear: Vec3::splat(0.015 * fraction_left),
        tint: Vec3::splat(0.01 * fraction_left),
        log_opacity: 0.04 * fraction_left,
    }
}

pub(super) struct Training<'a> {
    splats: &'a Splats,
    resident: Resident,
    pub trainees: Buffer<Trainee>,
}

impl<'a> Training<'a> {
    pub fn new(device: &Device, splats: &'a Splats) -> Result<Self> {
        let resident = Resident::new(device, splats)?;
        let trainees = device.buffer(splats.leaves)?;
        launch!(device, trainees.count(), start_trainees { gaussians: resident.gaussians, trainees })?;
        Ok(Self { splats, resident, trainees })
    }

    /// The splats on the screen, as they are and sorted.
    pub fn project(&self, device: &Device, view: &SplatView, nearest: f32) -> Result<(Projected, ProjectedSplats)> {
        let Self { splats, resident, trainees } = self;
        let lens = view.lens(splats.origin, nearest);
        let antialiased = u32::from(splats.antialiased);
        let projected = Projected::new(device, splats.leaves)?;
        launch!(
            device,
            trainees.count(),
            project_trainees { splats: resident.view(), trainees, lens, antialiased, projected: projected.view() }
        )?;
        let sorted = ProjectedSplats::sort(device, projected.clone(), view, nearest)?;
        Ok((projected, sorted))
    }

    /// Of half the squared difference from `target`. Where the pairs are too many for one batch, only the first counts.
    pub fn gradients(
        &self,
        device: &Device,
        view: &SplatView,
        nearest: f32,
        target: &Buffer<u64>,
    ) -> Result<Buffer<Parameters>> {
        let Self { splats, trainees, .. } = self;
        let (Projected { splats: projected_splats, keys, .. }, sorted) = self.project(device, view, nearest)?;
        let sums = device.filled(splats.leaves * PIXEL_SUMS as usize, 0)?;
        sorted.for_each_batch(device, |batch| {
            launch!(device, sorted.tile_count() * BLOCKS_PER_TILE, add_gradients { lists: batch.lists, target, sums })?;
            Ok(ControlFlow::Break(()))
        })?;
        let lens = view.lens(splats.origin, nearest);
        let antialiased = u32::from(splats.antialiased);
        let gradients = device.buffer(splats.leaves)?;
        launch!(
            device,
            trainees.count(),
            chain_gradients { trainees, projected_splats, keys, lens, antialiased, sums, gradients }
        )?;
        Ok(gradients)
    }

    fn finish(self, device: &Device) -> Result<Splats> {
        let gaussians = device.buffer(self.splats.leaves)?;
        let fitted = Resident { gaussians, harmonics: device.duplicate(&self.resident.harmonics)?, ..self.resident };
        launch!(device, self.trainees.count(), store_trainees { trainees: self.trainees, splats: fitted.view() })?;
        Ok(Splats { gaussians: fitted.gaussians.into(), harmonics: fitted.harmonics.into(), ..self.splats.clone() })
    }
}

/// `views` are those of the full scene. No opacity of the result is above 1.
pub fn refine(device: &Device, lighter: &Splats, views: &Views, steps: u32) -> Result<Splats> {
    device.stage("refine")?;
    let quiet = &device.quietly();
    let training = Training::new(device, lighter)?;
    let trainees = &training.trainees;
    let momenta = device.filled(lighter.leaves, 0)?;
    let wanted_side = (PIXELS_PER_SPLAT * lighter.leaves as f64).sqrt();
    let side = wanted_side.clamp(SIDES[0], SIDES[1]);
    for step in 0..steps {
        let fraction = step as f32 / steps as f32;
        device.progress().set_fraction(fraction);
        let view = views.any(step, side as u32, (wanted_side / side).max(1.0));
        let target = views.project(quiet, &view)?.image(quiet)?;
        let gradients = training.gradients(quiet, &view, views.nearest(&view), &target)?;
        launch!(device, trainees.count(), adam_changes { trainees, rates: rates(1.0 - fraction), momenta, gradients })?;
        launch!(device, trainees.count(), change_trainees { changes: gradients, trainees })?;
    }
    training.finish(device)
}
