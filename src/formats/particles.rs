//! The ends of particles' paths, as tables.

use super::Sink;
use super::chunks::write_rows;
use super::csv::cell_text;
use std::io::Write;
use tetrascope_core::compute::Array;
use tetrascope_core::compute::kernels::{ParticleEnd, STATUS_OUTSIDE};
use tetrascope_core::data::{Data, Particles, Seeds};
use tetrascope_core::error::{Result, bail, failure};

const STATUS_NAMES: [&str; 3] = ["inside", "left", "outside"];

/// The names of those that only some runs have.
pub fn optional_columns(particles: &Particles) -> Vec<&'static str> {
    let mut names = Vec::new();
    for (name, is_there) in [
        ("ftle", particles.ftle.is_some()),
        ("t_start", !particles.release_times.is_empty()),
        ("residence", particles.has_residence),
        ("patch", particles.exits.is_some()),
    ] {
        if is_there {
            names.push(name);
        }
    }
    names
}

pub fn end_time(particles: &Particles, end: &ParticleEnd) -> f64 {
    particles.start + end.elapsed.copysign(particles.duration)
}

/// A seed outside the mesh has none.
pub fn residence(end: &ParticleEnd) -> f32 {
    if end.status == STATUS_OUTSIDE { f32::NAN } else { end.residence }
}

pub(crate) fn write_csv(data: &Data, sink: &mut Sink) -> Result<()> {
    let particles = data.particles().ok_or_else(|| failure!("only traced particles can be saved as CSV"))?;
    let ends = particles.ends.host()?;
    let ftle = particles.ftle.as_ref().map(Array::host).transpose()?;
    let listed = if let Seeds::Points(points) = &particles.seeds { points.host()? } else { &[] };
    let exits = particles.exits.as_ref().map(|exits| exits.patches.host()).transpose()?;
    let patch_names: Vec<String> =
        particles.exits.iter().flat_map(|exits| &exits.names).map(|name| cell_text(name)).collect();
    let releases = &particles.release_times;
    write!(sink.out, "x0,y0,z0,status,t_end,x1,y1,z1")?;
    for name in optional_columns(particles) {
        write!(sink.out, ",{name}")?;
    }
    writeln!(sink.out)?;
    write_rows(sink.out, ends.len(), |index, row| {
        let seed = match &particles.seeds {
            Seeds::Lattice(lattice) => lattice.point(lattice.coords(index)),
            Seeds::Points(_) => particles.origin + listed[index],
        };
        let end = particles.origin + ends[index].position;
        let status = STATUS_NAMES[ends[index].status as usize];
        let time = end_time(particles, &ends[index]);
        write!(row, "{},{},{},{status},{time},{},{},{}", seed.x, seed.y, seed.z, end.x, end.y, end.z)?;
        if let Some(values) = ftle {
            write_cell(row, values[index])?;
        }
        if !releases.is_empty() {
            write!(row, ",{}", releases[index % releases.len()])?;
        }
        if particles.has_residence {
            write_cell(row, residence(&ends[index]))?;
        }
        if let Some(exits) = exits {
            write!(row, ",{}", patch_names.get(exits[index] as usize).map_or("", String::as_str))?;
        }
        writeln!(row)
    })
}

fn write_cell(row: &mut impl Write, value: f32) -> std::io::Result<()> {
    if value.is_nan() { write!(row, ",nan") } else { write!(row, ",{value}") }
}

/// The original block tracer's output: `i j k: x y z` for each lattice seed in the mesh.
pub(crate) fn write_last_positions(data: &Data, sink: &mut Sink) -> Result<()> {
    let Some(particles @ Particles { seeds: Seeds::Lattice(lattice), .. }) = data.particles() else {
        bail!("only particles from a lattice can be saved as .txt")
    };
    let ends = particles.ends.host()?;
    write_rows(sink.out, ends.len(), |index, row| {
        let coords = lattice.coords(index);
        let end = particles.origin + ends[index].position;
        match ends[index].status {
            STATUS_OUTSIDE => Ok(()),
            _ => writeln!(row, "{} {} {}: {} {} {}", coords.x, coords.y, coords.z, end.x, end.y, end.z),
        }
    })
}
