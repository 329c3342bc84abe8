//! Streaklines: seeds that release a particle again and again, as a nozzle releases dye.
//!
//! The time is cut at the releases. Each stretch traces the particles that are still in the mesh, and the new ones, from
//! where they are. So the frames are passed through once, however many releases there are.

use super::schedule::Schedule;
use super::{Timing, TraceStats, Tracer};
use glam::DVec3;
use tetrascope_core::compute::kernels::{NONE, ParticleEnd, STATUS_INSIDE, STATUS_LEFT, STATUS_OUTSIDE};
use tetrascope_core::compute::zeroed_vec;
use tetrascope_core::data::{Field, Lines, MAX_ELEMENTS, Particles, Points, Seeds};
use tetrascope_core::error::{Result, ensure};

const MAX_RELEASES: f64 = 1e5;

/// The whole periods by which an unwrapped position lies outside a periodic domain.
fn periods_outside(tracer: &Tracer, position: DVec3) -> DVec3 {
    let mut outside = DVec3::ZERO;
    for &shift in &tracer.locator.shifts[1..] {
        outside += shift * ((position - outside).dot(shift) / shift.length_squared() * (1.0 - 1e-6)).round();
    }
    outside
}

/// A particle for each seed and release, seed by seed. Their `elapsed` counts from the first release.
pub fn streak_particles(tracer: &Tracer, seeds: &Seeds, every: f64) -> Result<(Particles, TraceStats)> {
    let Schedule { start, duration, step, .. } = tracer.schedule;
    let releases = (duration.abs() / every * (1.0 - 1e-9)).ceil();
    ensure!(releases <= MAX_RELEASES, "{releases} releases are past the limit of {MAX_RELEASES}");
    let releases = releases as usize;
    ensure!(seeds.count() * releases <= MAX_ELEMENTS, "the particles are past the limit of {MAX_ELEMENTS}");
    let nozzles = seeds.offsets(tracer.flow.origin, 0..seeds.count())?;
    let release_times: Vec<f64> = (0..releases).map(|n| start + (n as f64 * every).copysign(duration)).collect();

    let mut ends = zeroed_vec::<ParticleEnd>(nozzles.len() * releases)?;
    let mut live = Vec::new();
    for (release, &time) in release_times.iter().enumerate() {
        let elapsed = release as f64 * every;
        let older = live.len();
        let mut periods: Vec<DVec3> =
            live.iter().map(|&row: &usize| periods_outside(tracer, ends[row].position)).collect();
        for (seed, &position) in nozzles.iter().enumerate() {
            ends[seed * releases + release] = ParticleEnd { position, elapsed, exit: NONE, ..ParticleEnd::default() };
            live.push(seed * releases + release);
            periods.push(DVec3::ZERO);
        }
        let length = if release + 1 == releases { duration.abs() - elapsed } else { every };
        let step = if tracer.schedule.control.is_some() { tracer.timing.step } else { Some(step) };
        let timing = Timing { start: Some(time), duration: Some(length.copysign(duration)), step, ..tracer.timing };
        let positions: Vec<DVec3> =
            live.iter().zip(&periods).map(|(&row, periods)| ends[row].position - periods).collect();
        let [from, to] = [release, release + 1].map(|done| (done as f32 / releases as f32).powi(2));
        let (stretch, _) = tracer.retimed(timing)?.trace_within(&Seeds::Points(positions.into()), from..to)?;
        for (index, (&row, further)) in live.iter().zip(stretch.ends.host()?).enumerate() {
            let so_far = ends[row];
            // One that cannot be found again lies on the very boundary.
            let is_lost = index < older && further.status == STATUS_OUTSIDE;
            ends[row] = ParticleEnd {
                position: further.position + periods[index],
                elapsed: elapsed + further.elapsed,
                status: if is_lost { STATUS_LEFT } else { further.status },
                steps: so_far.steps + further.steps,
                exit: further.exit,
                residence: so_far.residence + further.residence,
            };
        }
        live.retain(|&row| ends[row].status == STATUS_INSIDE);
    }

    let count = |status: u32| ends.iter().filter(|end| end.status == status).count() as u64;
    let trace_stats = TraceStats {
        seeds: ends.len() as u64,
        inside: count(STATUS_INSIDE),
        left: count(STATUS_LEFT),
        outside: count(STATUS_OUTSIDE),
        steps: ends.iter().map(|end| u64::from(end.steps)).sum(),
    };
    let repeated: Vec<DVec3> = nozzles.iter().flat_map(|&nozzle| std::iter::repeat_n(nozzle, releases)).collect();
    Ok((Particles { release_times, ..tracer.particles(&Seeds::Points(repeated.into()), ends.into()) }, trace_stats))
}

/// One line a seed, through its particles that are still in the mesh, from the oldest to the seed. They have an `age`.
pub fn streaklines(particles: &Particles) -> Result<Lines> {
    let ends = particles.ends.host()?;
    let releases = particles.release_times.len();
    let nozzles = particles.seeds.offsets(particles.origin, (0..ends.len()).step_by(releases))?;
    let mut positions = Vec::new();
    let mut ages = Vec::new();
    let mut starts = vec![0];
    for (own_ends, nozzle) in ends.chunks(releases).zip(nozzles) {
        for (end, time) in own_ends.iter().zip(&particles.release_times).filter(|(end, _)| end.status == STATUS_INSIDE)
        {
            positions.push(end.position.as_vec3());
            ages.push((particles.start + particles.duration - time).abs() as f32);
        }
        positions.push(nozzle.as_vec3());
        ages.push(0.0);
        starts.push(positions.len() as u32);
    }
    Lines::new(Points::new(particles.origin, positions).with_field(Field::new("age", ages))?, starts, Vec::new())
}
