//! The arrays of each kind of data, in the data's own coordinates and types.

use crate::array::NdArray;
use glam::DVec3;
use std::sync::Arc;
use tetrascope_core::compute::{Array, Device, Progress};
use tetrascope_core::data::{Data, Field, Frame, Particles, Points, Scalar, SolverFields, Splat, Splats, TetFlow};
use tetrascope_core::error::Result;
use tetrascope_formats::particles::{end_time, optional_columns, residence};
use tetrascope_formats::{normals_to_write, position_type};

const VELOCITY: &str = "velocity";
const SPLAT_FIELDS: [&str; 4] = ["scales", "rotations", "opacities", "harmonics"];

fn places(all: impl Iterator<Item = DVec3>) -> NdArray {
    NdArray::rows(Scalar::F64, 3, &all.collect::<Vec<_>>())
}

fn positions(points: &Points) -> Result<NdArray> {
    let coordinates = points.coordinates()?;
    let coordinate = |row: usize, axis: usize| coordinates.get(row)[axis];
    Ok(NdArray::of(Field::from_fn("", position_type(points)?, points.len(), 3, coordinate)?.numbers()?))
}

fn of_each_splat<T>(splats: &Splats, value: impl Fn(Splat) -> T) -> Result<Vec<T>> {
    let flat = splats.flat(&Device::cpu())?;
    let splat = flat.unpacker()?;
    Ok((0..flat.leaves).map(splat).map(value).collect())
}

fn ends(particles: &Particles) -> Result<NdArray> {
    Ok(places(particles.ends.host()?.iter().map(|end| particles.origin + end.position)))
}

/// On a lattice, the rows get its three axes.
fn shaped(data: &Data, mut array: NdArray) -> NdArray {
    if let Data::Grid(grid) = data {
        array.shape.splice(..1, grid.lattice().counts.to_array().map(|count| count as usize));
    }
    array
}

fn points(data: &Data) -> Result<NdArray> {
    Ok(match data {
        Data::Points(points) => positions(points)?,
        Data::Mesh(mesh) => positions(mesh.vertices())?,
        Data::Lines(lines) => positions(lines.vertices())?,
        Data::Flow(flow) => places(flow.points.host()?.iter().map(|point| flow.origin + point)),
        Data::Splats(splats) => places(of_each_splat(splats, |splat| splat.position)?.into_iter()),
        Data::Particles(particles) => ends(particles)?,
        Data::Grid(grid) => {
            let lattice = grid.lattice();
            shaped(data, places((0..lattice.len()).map(|index| lattice.point(lattice.coords(index)))))
        }
    })
}

fn colors(packed: &[u32]) -> NdArray {
    let channels: Vec<u8> = packed.iter().flat_map(|color| color.to_le_bytes().into_iter().take(3)).collect();
    NdArray::rows(Scalar::U8, 3, &channels)
}

/// None where this data has no such thing.
pub fn array(data: &Data, name: &str) -> Result<Option<NdArray>> {
    Ok(match (name, data, data.points()) {
        ("points", ..) => Some(points(data)?),
        ("normals", _, Some(points)) => normals_to_write(points)?.map(NdArray::of),
        ("colors", _, Some(points)) => points.colors().map(Array::host).transpose()?.map(colors),
        ("triangles", Data::Mesh(mesh), _) => Some(NdArray::rows(Scalar::U32, 3, mesh.triangles().host()?)),
        ("line_starts", Data::Lines(lines), _) => Some(NdArray::flat(Scalar::U32, lines.starts().host()?)),
        ("tets", Data::Flow(flow), _) => Some(NdArray::rows(Scalar::U32, 4, flow.tets.host()?)),
        ("times", Data::Flow(flow), _) => Some(NdArray::flat(Scalar::F64, flow.frames.times())),
        _ => None,
    })
}

fn particle_names(particles: &Particles) -> Vec<&'static str> {
    [vec!["seed", "end", "status", "t_end"], optional_columns(particles)].concat()
}

fn particle_field(particles: &Particles, name: &str) -> Result<Option<NdArray>> {
    let Particles { origin, seeds, release_times, .. } = particles;
    let all = particles.ends.host()?;
    Ok(Some(match (name, &particles.ftle, &particles.exits) {
        ("seed", ..) => places(seeds.offsets(*origin, 0..all.len())?.iter().map(|offset| origin + offset)),
        ("end", ..) => ends(particles)?,
        ("status", ..) => NdArray::flat(Scalar::U8, &Vec::from_iter(all.iter().map(|end| end.status as u8))),
        ("t_end", ..) => NdArray::flat(Scalar::F64, &Vec::from_iter(all.iter().map(|end| end_time(particles, end)))),
        ("t_start", ..) => NdArray::flat(Scalar::F64, &release_times.repeat(all.len() / release_times.len())),
        ("residence", ..) => NdArray::flat(Scalar::F32, &Vec::from_iter(all.iter().map(residence))),
        ("ftle", Some(ftle), _) => NdArray::flat(Scalar::F32, ftle.host()?),
        // No patch is then -1.
        ("patch", _, Some(exits)) => NdArray::flat(Scalar::I32, exits.patches.host()?),
        _ => return Ok(None),
    }))
}

fn splat_field(splats: &Splats, name: &str) -> Result<Option<NdArray>> {
    Ok(Some(match name {
        "scales" => NdArray::rows(Scalar::F32, 3, &of_each_splat(splats, |splat| splat.log_scale.exp())?),
        "rotations" => NdArray::rows(Scalar::F32, 4, &of_each_splat(splats, |splat| splat.rotation)?),
        "opacities" => NdArray::flat(Scalar::F32, &of_each_splat(splats, |splat| splat.opacity)?),
        "harmonics" => {
            let count = (splats.degree as usize + 1).pow(2);
            let all = of_each_splat(splats, |splat| splat.harmonics[..count].to_vec())?.concat();
            NdArray { shape: vec![splats.leaves, count, 3], ..NdArray::flat(Scalar::F32, &all) }
        }
        _ => return Ok(None),
    }))
}

fn on_points<'a>(fields: &'a SolverFields, name: &str) -> Option<&'a Field> {
    fields.on_points.iter().find(|field| field.name == name)
}

fn velocities(frame: &Frame) -> Result<Field> {
    let narrow = frame.velocities.host()?;
    let remainders = frame.remainders.as_ref().map(Array::host).transpose()?;
    let scalar = if remainders.is_some() { Scalar::F64 } else { Scalar::F32 };
    Field::from_fn(VELOCITY, scalar, narrow.len(), 3, |row, axis| {
        f64::from(narrow[row][axis]) + remainders.map_or(0.0, |remainders| remainders[row][axis].into())
    })
}

/// With the frames as its first axis. A frame that lacks the field has NaN.
fn stacked(by_frame: &[Option<Field>], first: &Field) -> Result<NdArray> {
    let mut all = Vec::new();
    for field in by_frame {
        let alike = field.as_ref().filter(|field| field.components() == first.components());
        all.push(alike.map(Field::numbers).transpose()?);
    }
    let has_one_type = all.iter().all(|numbers| numbers.is_some_and(|numbers| numbers.scalar == first.scalar()));
    let scalar = if has_one_type { first.scalar() } else { Scalar::F64 };
    let rows = first.len();
    let value = |row: usize, component| all[row / rows].map_or(f64::NAN, |numbers| numbers.get(row % rows, component));
    let mut array = NdArray::of(Field::from_fn("", scalar, all.len() * rows, first.components(), value)?.numbers()?);
    array.shape.splice(..1, [all.len(), rows]);
    Ok(array)
}

fn flow_field(flow: &TetFlow, name: &str, progress: &Arc<Progress>) -> Result<Option<NdArray>> {
    let mut by_frame = Vec::new();
    for index in 0..flow.frames.len() {
        progress.check()?;
        let frame = flow.frames.get(index, progress)?;
        by_frame.push(if name == VELOCITY {
            Some(velocities(&frame)?)
        } else {
            on_points(&frame.fields, name).cloned()
        });
    }
    match by_frame.iter().flatten().next() {
        Some(first) => stacked(&by_frame, first).map(Some),
        None => on_points(&flow.fields, name).map(|field| field.numbers().map(NdArray::of)).transpose(),
    }
}

pub fn field_names(data: &Data) -> Vec<String> {
    let mut names: Vec<&str> = data.all_fields().map(|field| field.name.as_str()).collect();
    let further = match data {
        Data::Splats(_) => SPLAT_FIELDS.to_vec(),
        Data::Flow(flow) if flow.frames.is_empty() => flow.solver_field_names(),
        Data::Flow(flow) => [vec![VELOCITY], flow.solver_field_names()].concat(),
        _ => data.particles().map(particle_names).unwrap_or_default(),
    };
    for name in further {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.into_iter().map(String::from).collect()
}

pub fn field(data: &Data, name: &str, progress: &Arc<Progress>) -> Result<Option<NdArray>> {
    if !field_names(data).iter().any(|own| own == name) {
        return Ok(None);
    }
    let array = match (data.field(name), data, data.particles()) {
        (Some(field), ..) => Some(NdArray::of(field.numbers()?)),
        (_, Data::Splats(splats), _) => splat_field(splats, name)?,
        (_, Data::Flow(flow), _) => flow_field(flow, name, progress)?,
        (.., Some(particles)) => particle_field(particles, name)?,
        _ => None,
    };
    Ok(array.map(|array| shaped(data, array)))
}
