//! Cells with a volume, or flat ones with a velocity: a flow, and the frames that its file holds.

use super::data_array::DataArray;
use super::slab::Slab;
use super::snapshot::{Cells, Snapshot};
use super::surface;
use super::velocity::{self, Choice, split_suffix};
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Bounds, Data, Frame, PlanarMesh, SolverFields, TetFlow, Warnings};
use tetrascope_core::error::Result;

/// An array as values on the points, and as it was given if that was on cells.
struct FlowArray<'a> {
    on_points: &'a DataArray,
    on_cells: Option<&'a DataArray>,
}

impl FlowArray<'_> {
    fn add_to(&self, fields: &mut SolverFields, name: &str, copies: usize) -> Result<()> {
        fields.on_points.push(self.on_points.field(name, copies)?);
        if let Some(on_cells) = self.on_cells {
            fields.on_cells.push(on_cells.field(name, 1)?);
        }
        Ok(())
    }
}

/// A flat flow loses the part of its velocity along `normal`, and has the rest twice: for each side of its slab.
fn frame(velocity: &DataArray, normal: DVec3, copies: usize) -> Result<Frame> {
    let in_plane = |index: usize| {
        let whole = velocity.vector(index % velocity.len());
        whole - normal * whole.dot(normal)
    };
    Frame::new(&(0..copies * velocity.len()).into_par_iter().map(in_plane).collect::<Vec<_>>())
}

/// Gives each frame its velocity and fields. Returns the fields that belong to no frame, and the frames in order of time.
fn frames(
    arrays: &[FlowArray],
    members: &[(usize, Option<f64>)],
    normal: DVec3,
) -> Result<(SolverFields, Vec<(f64, Frame)>)> {
    let copies = if normal == DVec3::ZERO { 1 } else { 2 };
    let mut frames = Vec::new();
    for &(index, time) in members {
        frames.push((time.unwrap_or(0.0), frame(arrays[index].on_points, normal, copies)?));
    }
    let mut constant = SolverFields::default();
    for (index, array) in arrays.iter().enumerate() {
        if members.iter().any(|&(velocity, _)| velocity == index) {
            continue;
        }
        let name = array.on_points.name.as_str();
        let (stem, time) = split_suffix(name);
        match members.iter().position(|&(_, own_time)| time.is_some() && own_time == time) {
            Some(frame) => array.add_to(&mut frames[frame].1.fields, stem, copies)?,
            None if frames.len() == 1 => array.add_to(&mut frames[0].1.fields, name, copies)?,
            None => array.add_to(&mut constant, name, copies)?,
        }
    }
    frames.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok((constant, frames))
}

/// The mesh, and for each of its tets the cell that it was cut from.
fn tets(cells: Cells, slab: Option<Slab>, arrays: &[DataArray]) -> Result<(TetFlow, Vec<u32>)> {
    let Some(slab) = slab else { return Ok((TetFlow::new(cells.points, cells.split.tets)?, cells.split.tet_owners)) };
    let owners = slab.triangles.iter().map(|&triangle| cells.split.triangle_owners[triangle as usize]).collect();
    let planar_mesh = Some(PlanarMesh { mesh: surface::mesh(&cells, arrays)?, normal: slab.normal });
    Ok((TetFlow { bounds: Bounds::of(cells.points), planar_mesh, ..TetFlow::new(slab.points, slab.tets)? }, owners))
}

/// `slab` stands in for cells that are flat.
pub fn flow(
    cells: Cells,
    slab: Option<Slab>,
    arrays: &[DataArray],
    choice: Option<Choice>,
    warnings: &mut Warnings,
) -> Result<Snapshot> {
    let average = |array: &DataArray| {
        let mut averaged = array.clone();
        cells.average_onto_points(&mut averaged);
        averaged
    };
    let averaged: Vec<Option<DataArray>> =
        arrays.par_iter().map(|array| array.on_cells.then(|| average(array))).collect();
    let mut both = Vec::new();
    for (array, averaged) in arrays.iter().zip(&averaged) {
        both.push(FlowArray {
            on_points: averaged.as_ref().unwrap_or(array),
            on_cells: array.on_cells.then_some(array),
        });
    }
    let members = choice.as_ref().map_or(&[][..], |choice| &choice.members);
    if let Some(velocity) = members.first().and_then(|&(index, _)| both[index].on_cells) {
        warnings.push(format!("`{}` is given on cells, and was averaged to the points by volume.", velocity.name));
    }

    let (mesh, owners) = tets(cells, slab, arrays)?;
    let (fields, frames) = frames(&both, members, mesh.normal())?;
    let flow = TetFlow {
        source_cells: arrays.iter().any(|array| array.on_cells).then(|| owners.into()),
        velocity_name: choice.map(|choice| choice.name),
        array_names: arrays.iter().map(|array| array.name.clone()).collect(),
        vector_names: velocity::vector_names(arrays),
        fields,
        ..mesh
    };
    Ok(Snapshot { frames, ..Snapshot::of(Data::Flow(flow)) })
}
