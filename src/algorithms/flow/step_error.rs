//! An estimate of the error that the time step causes: a sample of the seeds is traced again with half of it.

use super::{Timing, Tracer};
use tetrascope_core::compute::kernels::STATUS_OUTSIDE;
use tetrascope_core::compute::sample_indices;
use tetrascope_core::data::{Particles, Seeds};
use tetrascope_core::error::Result;

const SAMPLE_SIZE: usize = 1000;

/// How far the sampled particles' ends move, in the mesh's units.
#[derive(Debug, Clone, Copy, Default)]
pub struct StepError {
    pub median: f64,
    pub p95: f64,
    pub max: f64,
}

/// `particles` are those that this tracer gave.
pub fn step_error(tracer: &Tracer, particles: &Particles) -> Result<StepError> {
    let ends = particles.ends.host()?;
    let in_mesh: Vec<usize> = (0..ends.len()).filter(|&index| ends[index].status != STATUS_OUTSIDE).collect();
    let sample: Vec<usize> = sample_indices(in_mesh.len(), SAMPLE_SIZE).iter().map(|&n| in_mesh[n as usize]).collect();
    if sample.is_empty() {
        return Ok(StepError::default());
    }
    let mut timing = Timing { duration: Some(particles.duration), ..tracer.timing };
    match tracer.schedule.control {
        // Its error goes with the fifth power of the step.
        Some(control) => timing.tolerance = Some(control.tolerance / 32.0),
        None => {
            let taken = tracer.schedule.intervals.iter().map(|(_, interval)| interval.step.abs());
            timing.step = Some(taken.fold(0.0, f64::max) / 2.0);
        }
    }
    let seeds = Seeds::Points(particles.seeds.offsets(particles.origin, sample.iter().copied())?.into());
    let (finer, _) = tracer.retimed(timing)?.trace(&seeds)?;
    let pairs = sample.iter().zip(finer.ends.host()?);
    let mut distances: Vec<f64> = pairs.map(|(&index, finer)| ends[index].position.distance(finer.position)).collect();
    distances.sort_by(f64::total_cmp);
    let at = |fraction: f64| distances[(fraction * (distances.len() - 1) as f64).round() as usize];
    Ok(StepError { median: at(0.5), p95: at(0.95), max: at(1.0) })
}
