//! Decides what the pieces of one moment are: a flow, a lattice, a mesh, lines or a cloud.

use super::arrays::Arrays;
use super::cells::{Cells, Welding};
use super::frames::MomentArrays;
use super::ghosts::ghost_cells;
use super::layout::Layout;
use super::slab::slab;
use super::{Piece, Reading, grid, surface};
use tetrascope_core::data::{Data, MAX_ELEMENTS, Warnings};
use tetrascope_core::error::{Result, ensure};

pub enum Snapshot {
    Flow(Box<Layout>, Box<MomentArrays>),
    /// With the time that its file states.
    Other(Box<Data>, Option<f64>),
}

/// The pieces that fill the domain, of which there is at least one, and the patches of its boundary.
pub fn body_and_patches(mut pieces: Vec<Piece>) -> Result<(Vec<Piece>, Vec<Piece>)> {
    let time = pieces.iter().find_map(|piece| piece.time);
    pieces.retain(|piece| !piece.points.is_empty());
    ensure!(!pieces.is_empty(), "there are no points");
    let top = pieces.iter().map(Piece::dimension).max().unwrap_or(0);
    let is_body = |piece: &Piece| piece.name.is_empty() || top < 2 || piece.dimension() == top;
    let (mut body, patches): (Vec<Piece>, Vec<Piece>) = pieces.into_iter().partition(is_body);
    let point_count: usize = body.iter().map(|piece| piece.points.len()).sum();
    ensure!(point_count <= MAX_ELEMENTS / 2, "{point_count} points are past the limit of {}", MAX_ELEMENTS / 2);
    body[0].time = time;
    Ok((body, patches))
}

/// Some solvers give every cell its own points, so a flow is welded even if it comes in one piece.
fn welding(body: &[Piece], arrays: &Arrays) -> Welding {
    let has_own_points = |piece: &Piece| piece.counts.is_none() && piece.cells.corners.len() == piece.points.len();
    let may_be_flow = arrays.choice.is_some() || body[0].dimension() == 3;
    if arrays.velocity().is_some_and(|velocity| !velocity.on_cells) && body.iter().all(has_own_points) {
        Welding::Twins
    } else if body.len() > 1 || (body[0].counts.is_none() && may_be_flow) {
        Welding::Merge
    } else {
        Welding::None
    }
}

pub fn snapshot(pieces: Vec<Piece>, reading: &Reading) -> Result<Snapshot> {
    let (mut body, patches) = body_and_patches(pieces)?;
    let time = body[0].time;
    let mut dropped = ghost_cells(&body);
    let mut arrays = Arrays::take(&mut body, reading)?;
    if arrays.choice.is_none()
        && arrays.all.iter().any(|array| !array.on_cells)
        && let Some(lattice) = grid::whole_lattice(&body)
    {
        return Ok(Snapshot::Other(Box::new(Data::Grid(grid::grid(lattice, &body, &arrays, reading)?)), time));
    }

    let mut cells = Cells::new(&body, &dropped, welding(&body, &arrays))?;
    let may_be_flat = cells.split.tets.is_empty() && arrays.choice.is_some();
    let flat = if may_be_flat { slab(&cells.points, &cells.split.triangles) } else { None };
    if flat.is_some() || !cells.split.tets.is_empty() {
        cells.rearrange(&mut arrays.all);
        let moment = MomentArrays { body, patches, arrays };
        return Ok(Snapshot::Flow(Box::new(Layout::new(cells, flat, &moment, reading)?), Box::new(moment)));
    }

    // A surface has no holes that change, so what is blanked is simply left out.
    if !arrays.hidden.is_empty() || cells.twins.is_some() {
        arrays.hidden.mark_cells(&body, &mut dropped);
        cells = Cells::new(&body, &dropped, if body.len() > 1 { Welding::Merge } else { Welding::None })?;
    }
    arrays.all.truncate(arrays.given_count);
    arrays.all.extend(arrays.namesakes);
    cells.rearrange(&mut arrays.all);
    let mut warnings = Warnings::new();
    let data = surface::surface(&cells, &arrays.all, &mut warnings)?;
    for warning in warnings {
        reading.warn(warning);
    }
    Ok(Snapshot::Other(Box::new(data), time))
}
