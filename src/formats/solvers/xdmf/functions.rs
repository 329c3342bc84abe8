//! FEniCS checkpoints: Lagrange functions on tets or triangles, whose values each cell finds through its degrees of freedom.
//!
//! A cell lists all of one component, then all of the next. Nodes that have one degree of freedom become one point, so
//! a continuous function shares points between cells and a discontinuous one does not.

use crate::hdf5::Numbers;
use crate::pieces::cell_list::{EDGES, TET, TRIANGLE, with_nodes};
use crate::pieces::{CellList, DataArray, Piece};
use glam::DVec3;
use std::collections::HashMap;
use tetrascope_core::error::{Result, bail, ensure};

/// For each of VTK's nodes, its place among FEniCS's, whose edges are 23, 13, 12, 03, 02, 01; or 12, 02, 01.
const TET_NODES: [usize; 10] = [0, 1, 2, 3, 9, 6, 8, 7, 5, 4];
const TRIANGLE_NODES: [usize; 6] = [0, 1, 2, 5, 3, 4];

pub struct Function {
    /// With the values of the degrees of freedom.
    array: DataArray,
    dofs: Vec<u32>,
    /// For each of a cell's nodes, its place in the cell's list.
    nodes: &'static [usize],
}

/// The corners that a node lies between.
fn ends(node: usize, corners: usize) -> [usize; 2] {
    if node < corners { [node, node] } else { EDGES[node - corners] }
}

impl Function {
    pub fn new(name: &str, degree: usize, dofs: Vec<u32>, values: &Numbers, mesh: &Piece) -> Result<Self> {
        let is_all = |kind: u8, size: usize| {
            mesh.cells.len() > 0
                && mesh.cells.types.iter().all(|&own| own == kind)
                && mesh.cells.corners.len() == size * mesh.cells.len()
        };
        let nodes = match (degree, is_all(TET, 4), is_all(TRIANGLE, 3)) {
            (0, true, _) | (0, _, true) => &TET_NODES[..1],
            (1, true, _) => &TET_NODES[..4],
            (2, true, _) => &TET_NODES[..],
            (1, _, true) => &TRIANGLE_NODES[..3],
            (2, _, true) => &TRIANGLE_NODES[..],
            _ => bail!(
                "`{name}` cannot be read: a function must be on tets or triangles, and of the second degree at most"
            ),
        };
        let width = dofs.len() / nodes.len() / mesh.cells.len();
        let is_in_range = dofs.iter().all(|&dof| (dof as usize) < values.values.len());
        ensure!(
            width > 0 && dofs.len() == width * nodes.len() * mesh.cells.len() && is_in_range,
            "some values of `{name}` are missing"
        );
        Ok(Self { array: DataArray::on_points(name, width, values.values.clone(), values.scalar), dofs, nodes })
    }

    fn dof(&self, cell: usize, node: usize, component: usize) -> usize {
        self.dofs[(cell * self.array.width + component) * self.nodes.len() + self.nodes[node]] as usize
    }

    /// Linear at a node that it does not have itself.
    fn value(&self, cell: usize, node: usize, component: usize, corners: usize) -> f64 {
        let own = |node: usize| self.array.values[self.dof(cell, node, component)];
        if node < self.nodes.len() { own(node) } else { ends(node, corners).map(own).iter().sum::<f64>() / 2.0 }
    }
}

/// On the nodes of the function that has the most components, and of those the most nodes.
pub fn piece_of(mesh: Piece, functions: Vec<Function>) -> Result<Piece> {
    let corners = mesh.cells.get(0).1.len();
    ensure!(
        mesh.cells.corners.iter().all(|&corner| (corner as usize) < mesh.points.len()),
        "a cell has a point index out of range"
    );
    let on_nodes = functions.iter().filter(|function| function.nodes.len() > 1);
    let leader = on_nodes.max_by_key(|function| (function.array.width > 1, function.nodes.len()));
    let node_count = leader.map_or(corners, |leader| leader.nodes.len());
    let mut numbers = HashMap::new();
    // For each new point, a cell and its node there.
    let mut sources = Vec::new();
    let mut cells = CellList::default();
    for cell in 0..mesh.cells.len() {
        let (kind, given) = mesh.cells.get(cell);
        let number = |node: usize| {
            *numbers
                .entry(leader.map_or_else(|| given[node] as usize, |leader| leader.dof(cell, node, 0)))
                .or_insert_with(|| {
                    sources.push((cell, node));
                    sources.len() as u32 - 1
                })
        };
        cells.push(with_nodes(kind, node_count), &(0..node_count).map(number).collect::<Vec<_>>());
    }
    let between = |&(cell, node): &(usize, usize)| ends(node, corners).map(|end| mesh.cells.get(cell).1[end] as usize);
    let points: Vec<DVec3> =
        sources.iter().map(between).map(|[a, b]| mesh.points[a].midpoint(mesh.points[b])).collect();

    let mut arrays = mesh.arrays.clone();
    for array in arrays.iter_mut().filter(|array| !array.on_cells) {
        let middle = |[a, b]: [usize; 2]| array.row(a).iter().zip(array.row(b)).map(|(a, b)| (a + b) / 2.0);
        array.values = sources.iter().map(between).flat_map(middle).collect();
    }
    let whole_cells: Vec<(usize, usize)> = (0..mesh.cells.len()).map(|cell| (cell, 0)).collect();
    for function in &functions {
        let on_cells = function.nodes.len() == 1;
        let mut values = Vec::new();
        for &(cell, node) in if on_cells { &whole_cells } else { &sources } {
            values.extend((0..function.array.width).map(|component| function.value(cell, node, component, corners)));
        }
        arrays.push(DataArray { name: function.array.name.clone(), values, on_cells, ..function.array });
    }
    Ok(Piece { points: points.into(), cells: cells.into(), arrays, ..mesh })
}
