//! The cells and points that a file marks as not its own, or as blanked.

use super::{DataArray, Piece};

/// The bits of `vtkGhostType` for a cell that another piece owns, or that finer cells replace.
const NOT_OWN: u8 = 1 | 8;
const HIDDEN_CELL: u8 = 32;
const HIDDEN_POINT: u8 = 2;

pub fn is_ghost_array(array: &DataArray) -> bool {
    array.name.starts_with("vtkGhost")
}

/// Through all the pieces, the points or cells for which `is_marked` holds of some array's name and value.
fn marked(pieces: &[Piece], on_cells: bool, is_marked: impl Fn(&str, f64) -> bool) -> Vec<u32> {
    let mut rows = Vec::new();
    let mut first = 0;
    for piece in pieces {
        for array in piece.arrays.iter().filter(|array| array.on_cells == on_cells && array.width == 1) {
            let name = array.name.to_ascii_lowercase();
            if is_ghost_array(array) || name == "iblank" {
                let own = (0..array.len()).filter(|&row| is_marked(&name, array.values[row]));
                rows.extend(own.map(|row| (first + row) as u32));
            }
        }
        first += if on_cells { piece.cell_count() } else { piece.points.len() };
    }
    rows
}

/// For each cell of the pieces, whether it only repeats others.
pub fn ghost_cells(pieces: &[Piece]) -> Vec<bool> {
    let is_ghost = |name: &str, value: f64| match name {
        "vtkghostlevels" => value > 0.0,
        "vtkghosttype" => value as u8 & NOT_OWN != 0,
        _ => false,
    };
    let mut ghosts = vec![false; pieces.iter().map(Piece::cell_count).sum()];
    for cell in marked(pieces, true, is_ghost) {
        ghosts[cell as usize] = true;
    }
    ghosts
}

/// What is blanked, counted through all the pieces.
pub struct Hidden {
    pub points: Vec<u32>,
    pub cells: Vec<u32>,
}

impl Hidden {
    pub fn of(pieces: &[Piece]) -> Self {
        let has = |bit: u8| {
            move |name: &str, value: f64| match name {
                "vtkghosttype" => value as u8 & bit != 0,
                "iblank" => value == 0.0,
                _ => false,
            }
        };
        Self { points: marked(pieces, false, has(HIDDEN_POINT)), cells: marked(pieces, true, has(HIDDEN_CELL)) }
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty() && self.cells.is_empty()
    }

    /// For each of the pieces' points.
    pub fn point_flags(&self, pieces: &[Piece]) -> Vec<bool> {
        let mut is_hidden = vec![false; pieces.iter().map(|piece| piece.points.len()).sum()];
        for &point in &self.points {
            is_hidden[point as usize] = true;
        }
        is_hidden
    }

    /// Marks the cells that are hidden, and those of structured pieces that have a hidden point.
    pub fn mark_cells(&self, pieces: &[Piece], marks: &mut [bool]) {
        for &cell in &self.cells {
            marks[cell as usize] = true;
        }
        let is_hidden = self.point_flags(pieces);
        let mut first_point = 0;
        let mut first_cell = 0;
        let mut spare = [0; 8];
        for piece in pieces {
            for cell in (0..piece.cell_count()).filter(|_| piece.counts.is_some()) {
                let (_, corners) = piece.cell(cell, &mut spare);
                marks[first_cell + cell] |= corners.iter().any(|&corner| is_hidden[first_point + corner as usize]);
            }
            first_point += piece.points.len();
            first_cell += piece.cell_count();
        }
    }
}
