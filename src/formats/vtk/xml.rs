//! The data sets of VTK's XML files: unstructured, polygonal, image, structured and rectilinear, whole or in parts.
use super::arrays::{Container, child, number, parse};
use super::multiblock;
use crate::columns::{index, scalar_named};
use crate::pieces::cell_list::{POLY_LINE, POLY_VERTEX, POLYGON, POLYHEDRON, STRIP};
use crate::pieces::{CellList, DataArray, Meshes, Piece, Reading, structured_counts, vectors};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use roxmltree::Node;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::error::{Result, bail, ensure, failure};

fn arrays<'a, 'input>(parent: Node<'a, 'input>, group: &str) -> Vec<Node<'a, 'input>> {
    let is_numeric = |node: &Node| node.attribute("type").is_none_or(|name| scalar_named(name).is_ok());
    child(parent, group)
        .iter()
        .flat_map(Node::children)
        .filter(|node| node.has_tag_name("DataArray"))
        .filter(is_numeric)
        .collect()
}

fn named<'a, 'input>(parent: Node<'a, 'input>, group: &str, name: &str) -> Result<Node<'a, 'input>> {
    arrays(parent, group)
        .into_iter()
        .find(|array| array.attribute("Name") == Some(name))
        .ok_or_else(|| failure!("the {name} of the {group} are missing"))
}

fn numbers<const N: usize>(node: Node, attribute: &str) -> Result<Option<[f64; N]>> {
    let Some(text) = node.attribute(attribute) else { return Ok(None) };
    let values = text.split_whitespace().map(|word| parse(word.as_bytes())).collect::<Result<Vec<_>>>()?;
    values.try_into().map(Some).map_err(|_| failure!("expected {N} numbers for {attribute}"))
}

/// `depth` counts the files that led to this one.
pub fn read(bytes: &[u8], path: &Path, depth: u32, reading: &Reading) -> Result<Vec<Piece>> {
    let container = Container::new(bytes)?;
    let document = container.document()?;
    let set = document.root_element().first_element_child().ok_or_else(|| failure!("the data set is missing"))?;
    let kind = set.tag_name().name();
    let nodes = set.children().filter(|node| node.has_tag_name("Piece"));
    let mut pieces = Vec::new();
    if multiblock::names_files(kind) {
        pieces = multiblock::read(set, path, depth, reading)?;
    } else {
        for node in nodes.filter(|node| node.attribute("NumberOfPoints") != Some("0")) {
            reading.opener.progress.check()?;
            pieces.push(PieceElement { container: &container, set, node }.read(&reading.meshes)?);
        }
    }
    let time =
        named(set, "FieldData", "TimeValue").or_else(|_| named(document.root_element(), "FieldData", "TimeValue"));
    if let (Ok(time), Some(first)) = (time, pieces.first_mut()) {
        first.time = container.values(time, f64::from)?.first().copied();
    }
    Ok(pieces)
}

/// A `Piece` element, and the file that it is in.
#[derive(Clone, Copy)]
struct PieceElement<'a, 'input> {
    container: &'a Container<'a>,
    set: Node<'a, 'input>,
    node: Node<'a, 'input>,
}

impl PieceElement<'_, '_> {
    fn indices(&self, group: &str, name: &str) -> Result<Vec<u32>> {
        self.container.values(named(self.node, group, name)?, index)
    }

    fn offsets(&self, group: &str, name: &str) -> Result<Vec<usize>> {
        self.container.values(named(self.node, group, name)?, |offset| offset as usize)
    }

    fn data_array(&self, array: Node, on_cells: bool) -> Result<DataArray> {
        Ok(DataArray {
            name: array.attribute("Name").unwrap_or("").into(),
            width: array.attribute("NumberOfComponents").map_or(Ok(1), |_| number(array, "NumberOfComponents"))?,
            values: self.container.values(array, f64::from)?,
            scalar: scalar_named(array.attribute("type").unwrap_or("Float64"))?,
            on_cells,
        })
    }

    fn read(&self, meshes: &Meshes) -> Result<Piece> {
        let Self { container, set, node } = *self;
        let mut piece = Piece::default();
        for (group, on_cells) in [("PointData", false), ("CellData", true)] {
            let decoded = arrays(node, group).into_par_iter().map(|array| self.data_array(array, on_cells));
            piece.arrays.extend(decoded.collect::<Result<Vec<_>>>()?);
        }
        if let Some(&points) = arrays(node, "Points").first() {
            piece.points = meshes
                .points
                .get(container.fingerprint(points)?, || Ok(vectors(&container.values(points, f64::from)?, 3)))?;
        }
        let mut first_node = DVec3::ZERO;
        if let Some([x0, x1, y0, y1, z0, z1]) = numbers(node, "Extent")? {
            first_node = DVec3::new(x0, y0, z0);
            piece.counts = Some(structured_counts(DVec3::new(x1, y1, z1) - first_node + 1.0)?);
        } else {
            let count: usize = number(node, "NumberOfPoints")?;
            ensure!(piece.points.len() == count, "expected {count} points, but found {}", piece.points.len());
        }
        match set.tag_name().name() {
            "UnstructuredGrid" => piece.cells = self.cells(meshes)?,
            "PolyData" => piece.cells = self.poly_cells()?.into(),
            "ImageData" => self.place_image(&mut piece, first_node)?,
            "RectilinearGrid" => {
                let axes = arrays(node, "Coordinates").into_iter().map(|axis| container.values(axis, f64::from));
                piece.place_on_axes(axes.collect::<Result<Vec<_>>>()?.try_into().unwrap_or_default())?;
            }
            "StructuredGrid" => {}
            other => bail!("VTK data sets of the kind {other} cannot be read"),
        }
        piece.checked()
    }

    fn cells(&self, meshes: &Meshes) -> Result<Arc<CellList>> {
        let count: usize = number(self.node, "NumberOfCells")?;
        if count == 0 {
            return Ok(Arc::default());
        }
        let fingerprints = arrays(self.node, "Cells").into_iter().map(|array| self.container.fingerprint(array));
        meshes.cells.get((count, fingerprints.collect::<Result<Vec<_>>>()?), || {
            let types = self.container.values(named(self.node, "Cells", "types")?, |kind| kind as u8)?;
            ensure!(types.len() == count, "expected {count} cells, but found {}", types.len());
            let mut cells = CellList { types, ..CellList::default() };
            cells.push_untyped(self.indices("Cells", "connectivity")?, self.offsets("Cells", "offsets")?)?;
            cells.check()?;
            Ok(if cells.types.contains(&POLYHEDRON) { with_faces(&cells, &self.polyhedron_faces()?) } else { cells })
        })
    }

    /// For each cell, its number of faces, and then each face's size and corners.
    fn polyhedron_faces(&self) -> Result<Vec<Vec<u32>>> {
        let runs = |values: &str, ends: &str| -> Result<Vec<Vec<u32>>> {
            Ok(streams(&self.indices("Cells", values)?, &self.offsets("Cells", ends)?))
        };
        if named(self.node, "Cells", "faces").is_ok() {
            return runs("faces", "faceoffsets");
        }
        // Newer files list the faces once, and the cells by them.
        let faces = runs("face_connectivity", "face_offsets")?;
        let mut all = Vec::new();
        for cell in runs("polyhedron_to_faces", "polyhedron_offsets")? {
            let mut stream = vec![cell.len() as u32];
            for face in cell.iter().filter_map(|&face| faces.get(face as usize)) {
                stream.push(face.len() as u32);
                stream.extend(face);
            }
            all.push(stream);
        }
        Ok(all)
    }

    fn poly_cells(&self) -> Result<CellList> {
        let mut cells = CellList::default();
        for (group, kind) in [("Verts", POLY_VERTEX), ("Lines", POLY_LINE), ("Polys", POLYGON), ("Strips", STRIP)] {
            if number(self.node, &format!("NumberOf{group}")).unwrap_or(0usize) > 0 {
                cells.push_untyped(self.indices(group, "connectivity")?, self.offsets(group, "offsets")?)?;
                cells.types.resize(cells.ends.len(), kind);
            }
        }
        Ok(cells)
    }

    fn place_image(&self, piece: &mut Piece, first_node: DVec3) -> Result<()> {
        let turn =
            numbers(self.set, "Direction")?.map_or(DMat3::IDENTITY, |rows| DMat3::from_cols_array(&rows).transpose());
        let spacing = numbers(self.set, "Spacing")?.map_or(DVec3::ONE, DVec3::from_array);
        let origin = numbers(self.set, "Origin")?.map_or(DVec3::ZERO, DVec3::from_array);
        let steps = turn * DMat3::from_diagonal(spacing);
        piece.place_evenly(origin + steps * first_node, steps)
    }
}

/// The runs that end at `ends`. One whose end is out of order, as -1 is, has nothing.
fn streams(values: &[u32], ends: &[usize]) -> Vec<Vec<u32>> {
    let mut runs = Vec::new();
    let mut start = 0;
    for &end in ends {
        match values.get(start..end) {
            Some(run) => {
                runs.push(run.to_vec());
                start = end;
            }
            None => runs.push(Vec::new()),
        }
    }
    runs
}

/// Replaces each polyhedron's corners by its faces.
fn with_faces(given: &CellList, faces: &[Vec<u32>]) -> CellList {
    let mut cells = CellList::default();
    for cell in 0..given.len() {
        match given.get(cell) {
            (POLYHEDRON, _) => cells.push(POLYHEDRON, faces.get(cell).map_or(&[], Vec::as_slice)),
            (kind, corners) => cells.push(kind, corners),
        }
    }
    cells
}
