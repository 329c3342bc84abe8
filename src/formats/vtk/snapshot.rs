//! Makes the pieces of one moment into data: a flow, a lattice, a mesh, lines or a cloud.

use super::data_array::DataArray;
use super::ghosts::{ghost_cells, hidden_points, is_ghost_array};
use super::piece::Piece;
use super::slab::slab;
use super::split::{Split, has_volume};
use super::velocity::{self, Choice};
use super::{flow, grid, surface};
use crate::ReadOptions;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::BTreeSet;
use tetrascope_core::data::{Data, Frame, MAX_ELEMENTS, Warnings, tet_volume, weld};
use tetrascope_core::error::{Result, ensure};

/// The times that a file gives itself.
#[derive(Clone, Copy, Default)]
pub struct OwnTimes {
    pub stated: Option<f64>,
    /// The number that ends its velocity's name.
    pub in_name: Option<f64>,
}

pub struct Snapshot {
    /// A flow is still without its frames.
    pub data: Data,
    /// Those, each with the time in its array's name, or else zero.
    pub frames: Vec<(f64, Frame)>,
    pub times: OwnTimes,
}

impl Snapshot {
    pub(super) fn of(data: Data) -> Self {
        Self { data, frames: Vec::new(), times: OwnTimes::default() }
    }
}

/// The points of all the pieces, and their cells as simplices.
pub struct Cells {
    pub points: Vec<DVec3>,
    pub split: Split,
}

impl Cells {
    /// Brings the arrays on points into the order of the new points.
    fn new(pieces: &[Piece], ghosts: &[bool], arrays: &mut [DataArray], needs_welding: bool) -> Result<Self> {
        let given: Vec<DVec3> = pieces.iter().flat_map(|piece| &piece.points).copied().collect();
        let unchanged = || (0..given.len() as u32).collect::<Vec<_>>();
        let (kept, numbers) =
            if needs_welding { weld(given.len(), |index| given[index]) } else { (unchanged(), unchanged()) };
        let mut points: Vec<DVec3> = kept.iter().map(|&index| given[index as usize]).collect();
        let mut split = Split::default();
        let mut first_point = 0;
        let mut first_cell = 0;
        for piece in pieces {
            let numbers = &numbers[first_point..][..piece.points.len()];
            split.add_piece(piece, numbers, &points, first_cell, |cell| !ghosts[cell])?;
            first_point += piece.points.len();
            first_cell += piece.cell_count();
        }
        let means = split.split_polyhedra(kept.len());
        for corners in &means {
            points.push(corners.iter().map(|&corner| points[corner as usize]).sum::<DVec3>() / corners.len() as f64);
        }
        arrays.par_iter_mut().filter(|array| !array.on_cells).for_each(|array| array.rearrange(&kept, &means));
        Ok(Self { points, split })
    }

    /// Cells are weighted by their volumes, or by their areas where there are no tetrahedra.
    pub fn average_onto_points(&self, array: &mut DataArray) {
        let Self { points, split } = self;
        if !split.tets.is_empty() {
            let tets = split.tets.iter().zip(&split.tet_owners);
            return array
                .onto_points(points.len(), tets.map(|(tet, &owner)| (&tet[..], owner, tet_volume(points, tet))));
        }
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            (b - a).cross(c - a).length()
        };
        let triangles: &[[u32; 3]] = bytemuck::cast_slice(&split.triangles);
        let owned = triangles.iter().zip(&split.triangle_owners);
        array.onto_points(points.len(), owned.map(|(triangle, &owner)| (&triangle[..], owner, area(triangle))));
    }

    fn warn_of_lost_volume(&self, warnings: &mut Warnings) {
        let Split { skipped, straightened, .. } = self.split;
        if skipped > 0 {
            warnings.push(format!(
                "Skipped {skipped} surface, line, vertex, collapsed or unknown cells, which have no volume."
            ));
        }
        if straightened > 0 {
            warnings.push(format!("Only the corners of {straightened} cells of higher order are used."));
        }
    }
}

/// The arrays that every piece has, end to end.
fn join_arrays(pieces: &mut [Piece], warnings: &mut Warnings) -> Vec<DataArray> {
    for piece in pieces.iter_mut() {
        piece.arrays.retain(|array| !is_ghost_array(array));
    }
    let mut left_out: BTreeSet<String> =
        pieces.iter().flat_map(|piece| &piece.arrays).map(|array| array.name.clone()).collect();
    let mut joined = Vec::new();
    for mut array in std::mem::take(&mut pieces[0].arrays) {
        let is_alike = |other: &&DataArray| {
            other.name == array.name && other.width == array.width && other.on_cells == array.on_cells
        };
        let others: Option<Vec<&DataArray>> =
            pieces[1..].iter().map(|piece| piece.arrays.iter().find(is_alike)).collect();
        let Some(others) = others else { continue };
        for other in others {
            array.values.extend(&other.values);
        }
        if array.is_rounded() {
            warnings.push(format!("The whole numbers of `{}` that have over 53 bits were rounded.", array.name));
        }
        left_out.remove(&array.name);
        joined.push(array);
    }
    if !left_out.is_empty() {
        let names = Vec::from_iter(left_out).join(", ");
        warnings.push(format!("Left out, as they are not in every piece: {names:.300}."));
    }
    joined
}

/// Takes out the arrays on cells that have a namesake on points, as many solvers write both.
fn take_namesakes(arrays: &mut Vec<DataArray>) -> Vec<DataArray> {
    let on_points: Vec<String> =
        arrays.iter().filter(|array| !array.on_cells).map(|array| array.name.clone()).collect();
    arrays.extract_if(.., |array| array.on_cells && on_points.contains(&array.name)).collect()
}

pub fn snapshot(mut pieces: Vec<Piece>, options: &ReadOptions, warnings: &mut Warnings) -> Result<Snapshot> {
    let point_count: usize = pieces.iter().map(|piece| piece.points.len()).sum();
    ensure!(point_count > 0, "there are no points");
    ensure!(point_count <= MAX_ELEMENTS / 2, "{point_count} points are past the limit of {}", MAX_ELEMENTS / 2);
    let ghosts: Vec<bool> = pieces.iter().flat_map(ghost_cells).collect();
    let hidden = hidden_points(&pieces[0]);
    let mut arrays = join_arrays(&mut pieces, warnings);
    let namesakes = take_namesakes(&mut arrays);
    let given_count = arrays.len();
    // A lattice with a mask is a sample of a flow, whose velocity has holes and is not for tracing.
    if pieces[0].lattice.is_none() || options.velocity.is_some() || !arrays.iter().any(DataArray::is_mask) {
        velocity::join_components(&mut arrays);
    }
    let choice = velocity::choose(&arrays, options.velocity.as_deref())?;
    let times = OwnTimes { stated: pieces[0].time, in_name: choice.as_ref().and_then(Choice::first_time) };
    if let [Piece { lattice: Some(lattice), .. }] = pieces[..]
        && choice.is_none()
        && arrays.iter().any(|array| !array.on_cells)
    {
        let grid = grid::grid(lattice, &arrays[..given_count], &hidden, warnings)?;
        return Ok(Snapshot { times, ..Snapshot::of(Data::Grid(grid)) });
    }

    // Some solvers give every cell its own points, so a volume is welded even if it comes in one piece.
    let may_be_flow = choice.is_some() || pieces[0].types.iter().any(|&kind| has_volume(kind));
    let needs_welding = pieces.len() > 1 || (pieces[0].counts.is_none() && may_be_flow);
    let cells = Cells::new(&pieces, &ghosts, &mut arrays, needs_welding)?;
    drop(pieces);
    let snapshot = if !cells.split.tets.is_empty() {
        cells.warn_of_lost_volume(warnings);
        flow::flow(cells, None, &arrays, choice, warnings)?
    } else if let Some(slab) = choice.as_ref().and_then(|_| slab(&cells.points, &cells.split.triangles)) {
        flow::flow(cells, Some(slab), &arrays, choice, warnings)?
    } else {
        arrays.truncate(given_count);
        arrays.extend(namesakes);
        Snapshot::of(surface::surface(&cells, &arrays, warnings)?)
    };
    Ok(Snapshot { times, ..snapshot })
}
