//! One uniform XDMF grid: a topology, a geometry and attributes.

use super::functions::Function;
use super::item::{Item, items_in, keyword, sizes};
use super::xpath::Includes;
use crate::pieces::cell_list::*;
use crate::pieces::{DataArray, Piece, Reading, structured_counts, vectors, vectors_by_axis};
use glam::{DMat3, DVec3};
use roxmltree::Node;
use std::path::Path;
use tetrascope_core::error::{Result, bail, ensure, failure};

/// How a topology's name starts, its shape, and its corners. A higher order has its number of nodes after `_`.
const SHAPES: [(&str, u8, usize); 10] = [
    ("POLYVERTEX", POLY_VERTEX, 1),
    ("POLYLINE", POLY_LINE, 2),
    ("EDGE", POLY_LINE, 2),
    ("POLYGON", POLYGON, 0),
    ("TRI", TRIANGLE, 3),
    ("QUAD", QUAD, 4),
    ("TET", TET, 4),
    ("PYRAMID", PYRAMID, 5),
    ("WEDGE", WEDGE, 6),
    ("HEX", HEXAHEDRON, 8),
];
/// In a mixed topology, each cell starts with its number here. With no nodes listed, their count comes next.
const MIXED: [(u32, u8, usize); 18] = [
    (1, POLY_VERTEX, 0),
    (2, POLY_LINE, 0),
    (3, POLYGON, 0),
    (4, TRIANGLE, 3),
    (5, QUAD, 4),
    (6, TET, 4),
    (7, PYRAMID, 5),
    (8, WEDGE, 6),
    (9, HEXAHEDRON, 8),
    (34, POLY_LINE, 3),
    (35, QUAD, 9),
    (36, TRIANGLE, 6),
    (37, QUAD, 8),
    (38, TET, 10),
    (39, PYRAMID, 13),
    (40, WEDGE, 15),
    (48, HEXAHEDRON, 20),
    (50, HEXAHEDRON, 27),
];
const MIXED_POLYHEDRON: u32 = 16;

/// An element with a type, and its data items.
#[derive(Clone, PartialEq, Hash)]
struct Typed {
    kind: String,
    items: Vec<Item>,
}

#[derive(Clone)]
struct Attribute {
    name: String,
    on_cells: bool,
    is_vector: bool,
    /// Of a finite element function.
    degree: Option<usize>,
    items: Vec<Item>,
}

#[derive(Clone)]
pub struct Block {
    name: String,
    topology: Typed,
    /// The points along each axis of a structured one, z first; or the nodes of each cell.
    sizes: Vec<usize>,
    base: usize,
    geometry: Typed,
    attributes: Vec<Attribute>,
}

fn mixed_cells(mut stream: &[u32], base: u32) -> Result<CellList> {
    fn next(stream: &mut &[u32]) -> Result<usize> {
        stream.split_off_first().map(|&value| value as usize).ok_or_else(|| failure!("the topology is cut short"))
    }
    let corners = |stream: &mut &[u32], size: usize| -> Result<Vec<u32>> {
        let size = if size == 0 { next(stream)? } else { size };
        (0..size).map(|_| Ok((next(stream)? as u32).wrapping_sub(base))).collect()
    };
    let mut cells = CellList::default();
    while let Some(&number) = stream.split_off_first() {
        if number == MIXED_POLYHEDRON {
            let faces = (0..next(&mut stream)?).map(|_| corners(&mut stream, 0)).collect::<Result<Vec<_>>>()?;
            cells.push_polyhedron(&faces.iter().map(Vec::as_slice).collect::<Vec<_>>());
            continue;
        }
        let found = MIXED.into_iter().find(|&(own, ..)| own == number);
        let (_, linear, size) = found.ok_or_else(|| failure!("cells of the type {number} cannot be read"))?;
        cells.push(with_nodes(linear, size), &corners(&mut stream, size)?);
    }
    Ok(cells)
}

impl Block {
    pub fn parse<'a, 'input>(grid: Node<'a, 'input>, file: &Path, includes: &mut Includes<'a, 'input>) -> Result<Self> {
        let children = includes.children(grid)?;
        let find = |tag: &str| {
            let found = children.iter().copied().find(|child| child.has_tag_name(tag));
            let found = found.ok_or_else(|| failure!("a grid's {tag} is missing"))?;
            match found.attribute("Reference") {
                Some(path) => {
                    Ok(super::xpath::select(found, if path == "XML" { found.text().unwrap_or("") } else { path })?[0])
                }
                None => Ok::<_, tetrascope_core::error::Error>(found),
            }
        };
        let topology = find("Topology")?;
        let geometry = find("Geometry")?;
        let mut attributes = Vec::new();
        for &node in children.iter().filter(|child| child.has_tag_name("Attribute")) {
            let center = keyword(node, &["Center"]);
            let degree = sizes(node.attribute("ElementDegree")).first().copied();
            if ["", "NODE", "CELL"].contains(&center.as_str()) || degree.is_some() {
                attributes.push(Attribute {
                    name: node.attribute("Name").unwrap_or("").into(),
                    on_cells: center == "CELL",
                    is_vector: keyword(node, &["AttributeType", "Type"]) == "VECTOR",
                    degree,
                    items: items_in(node, file, includes, 0)?,
                });
            }
        }
        let kind = keyword(topology, &["TopologyType", "Type"]);
        let structured = topology.attribute("Dimensions").or(topology.attribute("NumberOfElements"));
        Ok(Self {
            name: grid.attribute("Name").unwrap_or("grid").into(),
            sizes: sizes(if kind.ends_with("MESH") { structured } else { topology.attribute("NodesPerElement") }),
            base: sizes(topology.attribute("BaseOffset")).first().copied().unwrap_or(0),
            topology: Typed { kind, items: items_in(topology, file, includes, 0)? },
            geometry: Typed {
                kind: keyword(geometry, &["GeometryType", "Type"]),
                items: items_in(geometry, file, includes, 0)?,
            },
            attributes,
        })
    }

    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    pub fn has_vector(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.is_vector)
    }

    fn cells(&self, reading: &Reading) -> Result<CellList> {
        let Typed { kind, items } = &self.topology;
        let stream =
            items.first().ok_or_else(|| failure!("the topology's data is missing"))?.read(reading.opener)?.indices();
        if kind == "MIXED" {
            return mixed_cells(&stream, self.base as u32);
        }
        let found = SHAPES.into_iter().find(|(start, ..)| kind.starts_with(start));
        let (_, linear, corners) = found.ok_or_else(|| failure!("the topology {kind} cannot be read"))?;
        let size = kind.split_once('_').and_then(|(_, nodes)| nodes.parse().ok()).or(self.sizes.first().copied());
        let mut cells = CellList::default();
        let stream: Vec<u32> = stream.into_iter().map(|node| node.wrapping_sub(self.base as u32)).collect();
        cells.push_alike(linear, size.unwrap_or(corners), &stream)?;
        Ok(cells)
    }

    fn geometry_values(&self, reading: &Reading) -> Result<Vec<Vec<f64>>> {
        ensure!(!self.geometry.items.is_empty(), "the geometry's data is missing");
        self.geometry.items.iter().map(|item| Ok(item.read(reading.opener)?.values)).collect()
    }

    /// Its cells, and its points if those are listed.
    pub fn mesh(&self, reading: &Reading) -> Result<Piece> {
        let mut piece = Piece { name: self.name.clone(), ..Piece::default() };
        if self.topology.kind.ends_with("MESH") {
            let count = |axis: usize| self.sizes.iter().rev().nth(axis).map_or(1.0, |&size| size as f64);
            piece.counts = Some(structured_counts(DVec3::from_array([0, 1, 2].map(count)))?);
        } else {
            piece.cells = reading.meshes.cells.get(&self.topology, || self.cells(reading))?;
        }
        if self.lists_points() {
            piece.points = reading.meshes.points.get(&self.geometry, || {
                let values = self.geometry_values(reading)?;
                match self.geometry.kind.as_str() {
                    "" | "XYZ" => Ok(vectors(&values[0], 3)),
                    "XY" => Ok(vectors(&values[0], 2)),
                    "X_Y_Z" | "X_Y" => vectors_by_axis(&values),
                    other => bail!("the geometry {other} cannot be read"),
                }
            })?;
        }
        Ok(piece)
    }

    pub fn lists_points(&self) -> bool {
        !self.geometry.kind.starts_with("VX") && !self.geometry.kind.starts_with("ORIGIN")
    }

    pub fn has_geometry_of(&self, other: &Self) -> bool {
        self.geometry == other.geometry
    }

    /// Takes those of another series on the same mesh.
    pub fn add_attributes(&mut self, other: &Self) {
        self.attributes.extend_from_slice(&other.attributes);
    }

    fn place_points(&self, piece: &mut Piece, reading: &Reading) -> Result<()> {
        let mut values = self.geometry_values(reading)?;
        ensure!(
            piece.counts.is_some() && values.len() >= 2,
            "the geometry {} does not fit its topology",
            self.geometry.kind
        );
        if self.geometry.kind.starts_with("VX") {
            values.resize(3, vec![0.0]);
            return piece.place_on_axes(values.try_into().unwrap_or_default());
        }
        // Like the sizes, these have z first.
        let [origin, spacing] = [(0, 0.0), (1, 1.0)].map(|(row, rest)| {
            DVec3::from_array([0, 1, 2].map(|axis| values[row].iter().rev().nth(axis).copied().unwrap_or(rest)))
        });
        piece.place_evenly(origin, DMat3::from_diagonal(spacing))
    }

    /// Adds its attributes to its `mesh`.
    pub fn piece(&self, mut piece: Piece, reading: &Reading) -> Result<Piece> {
        let point_count = piece.counts.map_or(piece.points.len(), |counts| counts.element_product() as usize);
        let mut functions = Vec::new();
        for Attribute { name, on_cells, degree, items, .. } in &self.attributes {
            let read = items.iter().take(2).map(|item| item.read(reading.opener)).collect::<Result<Vec<_>>>()?;
            match (degree, &read[..]) {
                (Some(degree), [dofs, values]) => {
                    functions.push(Function::new(name, *degree, dofs.indices(), values, &piece)?)
                }
                (None, [numbers, ..]) => {
                    let width = numbers.values.len() / if *on_cells { piece.cell_count() } else { point_count }.max(1);
                    let array = DataArray::on_points(name, width, numbers.values.clone(), numbers.scalar);
                    piece.arrays.push(DataArray { on_cells: *on_cells, ..array });
                }
                _ => bail!("the data of `{name}` is missing"),
            }
        }
        if !self.lists_points() {
            self.place_points(&mut piece, reading)?;
        }
        if functions.is_empty() { Ok(piece) } else { super::functions::piece_of(piece.checked()?, functions) }
    }
}
