//! The cells and points that a file marks as not its own, or as blanked.

use super::data_array::DataArray;
use super::piece::Piece;

/// The bits of `vtkGhostType` for a cell that another piece owns, that finer cells replace, or that is hidden.
const NOT_REAL: u8 = 1 | 8 | 32;
/// The bit of `vtkGhostType` for a point that is blanked, and with it every cell that has it.
const HIDDEN_POINT: u8 = 2;

pub fn is_ghost_array(array: &DataArray) -> bool {
    array.name.starts_with("vtkGhost")
}

fn ghost_array(piece: &Piece, on_cells: bool) -> Option<&DataArray> {
    piece.arrays.iter().find(|array| array.on_cells == on_cells && array.width == 1 && is_ghost_array(array))
}

/// For each point of a piece, whether it is blanked; empty if none is.
pub fn hidden_points(piece: &Piece) -> Vec<bool> {
    let flags = ghost_array(piece, false).filter(|array| array.name == "vtkGhostType");
    flags.map_or(Vec::new(), |array| array.values.iter().map(|&bits| bits as u8 & HIDDEN_POINT != 0).collect())
}

/// For each cell of a piece, whether it is to be dropped.
pub fn ghost_cells(piece: &Piece) -> Vec<bool> {
    let mut ghosts: Vec<bool> = match ghost_array(piece, true) {
        Some(array) if array.name == "vtkGhostLevels" => array.values.iter().map(|&level| level > 0.0).collect(),
        Some(array) => array.values.iter().map(|&bits| bits as u8 & NOT_REAL != 0).collect(),
        None => vec![false; piece.cell_count()],
    };
    let hidden = hidden_points(piece);
    if piece.counts.is_some() && hidden.contains(&true) {
        let mut spare = [0; 8];
        for (cell, is_ghost) in ghosts.iter_mut().enumerate() {
            let (_, corners) = piece.cell(cell, &mut spare);
            *is_ghost |= corners.iter().any(|&corner| hidden[corner as usize]);
        }
    }
    ghosts
}
