//! The data sets of VTK's XML files: unstructured, polygonal, image, structured and rectilinear, whole or in parts.
use super::arrays::{Container, child, number, parse};
use super::data_array::DataArray;
use super::piece::{POLY_LINE, POLY_VERTEX, POLYGON, POLYHEDRON, Piece, STRIP, structured_counts, vectors};
use crate::columns::{Scalar, index};
use crate::files::{Opener, beside};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use roxmltree::Node;
use std::path::Path;
use tetrascope_core::error::{InFile, Result, bail, ensure, failure};

fn arrays<'a, 'input>(parent: Node<'a, 'input>, group: &str) -> Vec<Node<'a, 'input>> {
    let is_numeric = |node: &Node| node.attribute("type").is_none_or(|name| Scalar::named(name).is_ok());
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

/// `whole` says that the file may be a list of other files.
pub fn read(bytes: &[u8], path: &Path, whole: bool, opener: &Opener) -> Result<Vec<Piece>> {
    let container = Container::new(bytes)?;
    let document = container.document()?;
    let set = document.root_element().first_element_child().ok_or_else(|| failure!("the data set is missing"))?;
    let kind = set.tag_name().name();
    let nodes = set.children().filter(|node| node.has_tag_name("Piece"));
    let mut pieces: Vec<Piece> = if kind.starts_with('P') && kind != "PolyData" && whole {
        let sources =
            nodes.filter_map(|node| node.attribute("Source")).map(|source| beside(path, source)).collect::<Vec<_>>();
        let parts = sources
            .par_iter()
            .map(|path| opener.read(path).and_then(|bytes| read(&bytes, path, false, opener)).in_file(path));
        parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
    } else {
        let filled = nodes.filter(|node| node.attribute("NumberOfPoints") != Some("0"));
        filled
            .map(|node| opener.progress.check().and_then(|()| read_piece(&container, set, node)?.checked()))
            .collect::<Result<_>>()?
    };
    if let (Ok(time), Some(first)) = (named(set, "FieldData", "TimeValue"), pieces.first_mut()) {
        first.time = container.values(time, f64::from)?.first().copied();
    }
    Ok(pieces)
}

fn read_piece(container: &Container, set: Node, node: Node) -> Result<Piece> {
    let mut piece = Piece::default();
    for (group, on_cells) in [("PointData", false), ("CellData", true)] {
        let decoded = arrays(node, group).into_par_iter().map(|array| {
            let width = array.attribute("NumberOfComponents").map_or(Ok(1), |_| number(array, "NumberOfComponents"))?;
            Ok(DataArray {
                name: array.attribute("Name").unwrap_or("").into(),
                width,
                values: container.values(array, f64::from)?,
                is_bytes: array.attribute("type") == Some("UInt8"),
                on_cells,
            })
        });
        piece.arrays.extend(decoded.collect::<Result<Vec<_>>>()?);
    }
    let [x0, x1, y0, y1, z0, z1] = numbers(node, "Extent")?.unwrap_or_default();
    let low = DVec3::new(x0, y0, z0);
    piece.counts =
        node.attribute("Extent").map(|_| structured_counts(DVec3::new(x1, y1, z1) - low + 1.0)).transpose()?;
    if let Some(&points) = arrays(node, "Points").first() {
        piece.points = vectors(container.values(points, f64::from)?);
    }
    if piece.counts.is_none() {
        let count: usize = number(node, "NumberOfPoints")?;
        ensure!(piece.points.len() == count, "expected {count} points, but found {}", piece.points.len());
    }
    let indices = |group: &str, name: &str| container.values(named(node, group, name)?, index);
    let offsets = |group: &str, name: &str| container.values(named(node, group, name)?, |offset| offset as usize);
    match set.tag_name().name() {
        "UnstructuredGrid" => {
            let count: usize = number(node, "NumberOfCells")?;
            if count == 0 {
                return Ok(piece);
            }
            piece.types = container.values(named(node, "Cells", "types")?, |kind| kind as u8)?;
            ensure!(piece.types.len() == count, "expected {count} cells, but found {}", piece.types.len());
            piece.push_cells(indices("Cells", "connectivity")?, &offsets("Cells", "offsets")?)?;
            if piece.types.contains(&POLYHEDRON) {
                let faces = match named(node, "Cells", "faces") {
                    Ok(_) => streams(&indices("Cells", "faces")?, &offsets("Cells", "faceoffsets")?),
                    Err(_) => {
                        let faces =
                            streams(&indices("Cells", "face_connectivity")?, &offsets("Cells", "face_offsets")?);
                        let cells = streams(
                            &indices("Cells", "polyhedron_to_faces")?,
                            &offsets("Cells", "polyhedron_offsets")?,
                        );
                        let sized = |face: &u32| {
                            faces
                                .get(*face as usize)
                                .map_or(Vec::new(), |face| [&[face.len() as u32], &face[..]].concat())
                        };
                        cells
                            .iter()
                            .map(|cell| [cell.len() as u32].into_iter().chain(cell.iter().flat_map(sized)).collect())
                            .collect()
                    }
                };
                piece = with_faces(piece.checked()?, &faces);
            }
        }
        "PolyData" => {
            for (group, kind) in [("Verts", POLY_VERTEX), ("Lines", POLY_LINE), ("Polys", POLYGON), ("Strips", STRIP)] {
                if number(node, &format!("NumberOf{group}")).unwrap_or(0usize) > 0 {
                    piece.push_cells(indices(group, "connectivity")?, &offsets(group, "offsets")?)?;
                    piece.types.resize(piece.ends.len(), kind);
                }
            }
        }
        "ImageData" => {
            let turn =
                numbers(set, "Direction")?.map_or(DMat3::IDENTITY, |rows| DMat3::from_cols_array(&rows).transpose());
            let steps = turn * DMat3::from_diagonal(numbers(set, "Spacing")?.map_or(DVec3::ONE, DVec3::from_array));
            piece.place_evenly(numbers(set, "Origin")?.map_or(DVec3::ZERO, DVec3::from_array) + steps * low, steps)?;
        }
        "RectilinearGrid" => {
            let axes = arrays(node, "Coordinates").into_iter().map(|axis| container.values(axis, f64::from));
            piece.place_on_axes(axes.collect::<Result<Vec<_>>>()?.try_into().unwrap_or_default())?;
        }
        "StructuredGrid" => {}
        other => bail!("VTK data sets of the kind {other} cannot be read"),
    }
    Ok(piece)
}

/// The runs that end at `ends`. One whose end is out of order, as -1 is, has nothing.
fn streams(values: &[u32], ends: &[usize]) -> Vec<Vec<u32>> {
    let mut start = 0;
    ends.iter().map(|&end| values.get(start..end).inspect(|_| start = end).unwrap_or_default().to_vec()).collect()
}

/// Replaces each polyhedron's corners by its faces.
fn with_faces(piece: Piece, faces: &[Vec<u32>]) -> Piece {
    let mut corners = Vec::new();
    let mut ends = Vec::new();
    let mut spare = [0; 8];
    for cell in 0..piece.types.len() {
        corners.extend_from_slice(match piece.cell(cell, &mut spare) {
            (POLYHEDRON, _) => faces.get(cell).map_or(&[], Vec::as_slice),
            (_, own) => own,
        });
        ends.push(corners.len());
    }
    Piece { corners, ends, ..piece }
}
