//! CGNS on HDF5: a tree of groups, each with a label and with its values in ` data`, whose axes are in reverse.

use crate::columns::index;
use crate::hdf5::{self, Numbers, damaged};
use crate::numbering::natural_order;
use crate::pieces::cell_list::*;
use crate::pieces::{DataArray, LastRead, Moment, Piece, Reading, structured_counts, vectors_by_axis};
use glam::DVec3;
use hdf5_reader::group::Group;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::error::{Result, ensure, failure};

/// The shape and the number of nodes of each `ElementType_t` from `NODE`, which is 2, to `HEXA_27`.
const ELEMENTS: [(u8, usize); 18] = [
    (POLY_VERTEX, 1),
    (POLY_LINE, 2),
    (POLY_LINE, 3),
    (TRIANGLE, 3),
    (TRIANGLE, 6),
    (QUAD, 4),
    (QUAD, 8),
    (QUAD, 9),
    (TET, 4),
    (TET, 10),
    (PYRAMID, 5),
    (PYRAMID, 14),
    (WEDGE, 6),
    (WEDGE, 15),
    (WEDGE, 18),
    (HEXAHEDRON, 8),
    (HEXAHEDRON, 20),
    (HEXAHEDRON, 27),
];
const MIXED: u32 = 20;
const PYRAMID_13: u32 = 21;
const POLYGONS: u32 = 22;
const POLYHEDRA: u32 = 23;
/// Of a node's name.
const NAME_BYTES: usize = 32;

fn children(parent: &Group, label: &str) -> Result<Vec<Group>> {
    let mut all = parent.groups().map_err(damaged)?;
    all.retain(|child| hdf5::text_attribute(child, "label") == label);
    all.sort_by_cached_key(|child| natural_order(child.name()));
    Ok(all)
}

fn child(parent: &Group, name: &str) -> Result<Group> {
    parent.group(name).map_err(|_| failure!("`{name}` is missing from `{}`", parent.name()))
}

fn data(node: &Group) -> Result<Numbers> {
    hdf5::numbers(&node.dataset(" data").map_err(|_| failure!("the values of `{}` are missing", node.name()))?, None)
}

fn names(node: &Group) -> Result<Vec<String>> {
    let bytes: Vec<u8> = data(node)?.values.iter().map(|&letter| letter as i8 as u8).collect();
    Ok(bytes.chunks(NAME_BYTES).map(|name| String::from_utf8_lossy(name).trim_matches([' ', '\0']).into()).collect())
}

fn element(number: u32) -> Result<(u8, usize)> {
    let found = if number == PYRAMID_13 { Some(&(PYRAMID, 13)) } else { ELEMENTS.get(number.wrapping_sub(2) as usize) };
    found.copied().ok_or_else(|| failure!("elements of the type {number} cannot be read"))
}

/// An `Elements_t`. Its polyhedra still list the numbers of their faces, counted from 0.
struct Section {
    name: String,
    first: usize,
    cells: CellList,
}

impl Section {
    fn read(node: &Group) -> Result<Self> {
        let kind = data(node)?.indices().first().copied().unwrap_or(0);
        let first = data(&child(node, "ElementRange")?)?.values.first().map_or(0, |&first| (first - 1.0) as usize);
        let stream = data(&child(node, "ElementConnectivity")?)?.values;
        // A face's sign tells which way it points.
        let from_zero = |values: &[f64]| values.iter().map(|value| index(value.abs() - 1.0)).collect::<Vec<u32>>();
        let mut cells = CellList::default();
        let open_kind = if kind == POLYGONS { POLYGON } else { POLYHEDRON };
        match (kind, node.group("ElementStartOffset")) {
            (POLYGONS | POLYHEDRA, Ok(offsets)) => {
                cells.push_untyped(
                    from_zero(&stream),
                    data(&offsets)?.values.iter().skip(1).map(|&end| end as usize).collect(),
                )?;
                cells.types.resize(cells.ends.len(), open_kind);
            }
            (POLYGONS | POLYHEDRA | MIXED, _) => {
                let mut rest = &stream[..];
                while let Some(&head) = rest.split_off_first() {
                    let (linear, size) = if kind == MIXED { element(index(head))? } else { (open_kind, head as usize) };
                    let nodes = rest.split_off(..size).ok_or_else(|| failure!("`{}` is cut short", node.name()))?;
                    cells.push(with_nodes(linear, size), &from_zero(nodes));
                }
            }
            _ => {
                let (linear, size) = element(kind)?;
                cells.push_alike(linear, size, &from_zero(&stream))?;
            }
        }
        Ok(Self { name: node.name().into(), first, cells })
    }
}

fn face(sections: &[Section], number: u32) -> Result<&[u32]> {
    let number = number as usize;
    let section = sections.iter().rev().find(|section| section.first <= number);
    let found = section.filter(|section| number - section.first < section.cells.len());
    found
        .map(|section| section.cells.get(number - section.first).1)
        .ok_or_else(|| failure!("a cell has a face out of range"))
}

/// The zone's cells, and then each section's faces or edges. They have no points yet.
fn unstructured_pieces(zone: &Group) -> Result<Vec<Piece>> {
    let mut sections = children(zone, "Elements_t")?.iter().map(Section::read).collect::<Result<Vec<_>>>()?;
    sections.sort_by_key(|section| section.first);
    let kinds = || sections.iter().flat_map(|section| &section.cells.types);
    let top = kinds().map(|&kind| dimension(kind)).max().unwrap_or(0);
    // The largest section of a polyhedral zone holds its inner faces.
    let has_polyhedra = kinds().any(|&kind| kind == POLYHEDRON);
    let flat = sections.iter().filter(|section| has_polyhedra && section.cells.types.contains(&POLYGON));
    let inner = flat.max_by_key(|section| section.cells.len()).map(|section| section.first);
    let mut body = CellList::default();
    let mut pieces = vec![Piece::default()];
    for section in &sections {
        let mut patch = CellList::default();
        for (kind, nodes) in (0..section.cells.len()).map(|cell| section.cells.get(cell)) {
            if kind == POLYHEDRON {
                body.push_polyhedron(&nodes.iter().map(|&number| face(&sections, number)).collect::<Result<Vec<_>>>()?);
            } else if dimension(kind) == top {
                body.push(kind, nodes);
            } else if dimension(kind) + 1 == top && inner != Some(section.first) {
                patch.push(kind, nodes);
            }
        }
        if patch.len() > 0 {
            pieces.push(Piece { cells: patch.into(), name: section.name.clone(), ..Piece::default() });
        }
    }
    pieces[0].cells = body.into();
    Ok(pieces)
}

fn zone_pieces(zone: &Group) -> Result<Vec<Piece>> {
    if names(&child(zone, "ZoneType")?)?.first().is_some_and(|kind| kind == "Unstructured") {
        return unstructured_pieces(zone);
    }
    // The counts of points along each axis come first, then those of cells and of points on the boundary.
    let sizes = data(zone)?.values;
    let count = |axis: usize| if axis < sizes.len() / 3 { sizes[axis] } else { 1.0 };
    Ok(vec![Piece { counts: Some(structured_counts(DVec3::from_array([0, 1, 2].map(count)))?), ..Piece::default() }])
}

fn points(coordinates: &Group) -> Result<Vec<DVec3>> {
    let axes = ["CoordinateX", "CoordinateY", "CoordinateZ"].into_iter().map_while(|name| coordinates.group(name).ok());
    vectors_by_axis(&axes.map(|axis| Ok(data(&axis)?.values)).collect::<Result<Vec<_>>>()?)
}

/// The name that a zone's list gives for a step.
fn pointer(zone: &Group, list: &str, step: usize) -> Result<Option<String>> {
    let Some(list) = children(zone, "ZoneIterativeData_t")?.iter().find_map(|lists| lists.group(list).ok()) else {
        return Ok(None);
    };
    names(&list)?.into_iter().nth(step).map(Some).ok_or_else(|| failure!("`{}` is cut short", list.name()))
}

fn add_solution(solution: &Group, arrays: &mut Vec<DataArray>) -> Result<()> {
    let location = solution.group("GridLocation").map_or(Ok(Vec::new()), |node| names(&node))?;
    let on_cells = match location.first().map(String::as_str) {
        None | Some("Vertex") => false,
        Some("CellCenter") => true,
        Some(_) => return Ok(()),
    };
    let has_rind =
        solution.group("Rind").map_or(Ok(false), |rind| data(&rind).map(|own| own.values.iter().any(|&n| n != 0.0)))?;
    ensure!(!has_rind, "`{}` has rind planes, which cannot be read", solution.name());
    for node in children(solution, "DataArray_t")? {
        let Numbers { values, scalar, .. } = data(&node)?;
        arrays.push(DataArray { name: node.name().into(), width: 1, values, scalar, on_cells });
    }
    Ok(())
}

/// Compressible solvers store only what is conserved.
fn add_velocity_from_momentum(arrays: &mut Vec<DataArray>) {
    for axis in ["X", "Y", "Z"] {
        let find = |name: String| arrays.iter().find(|array| array.name == name);
        let name = format!("Velocity{axis}");
        if let (None, Some(momentum), Some(density)) =
            (find(name.clone()), find(format!("Momentum{axis}")), find("Density".into()))
        {
            let values =
                momentum.values.iter().zip(&density.values).map(|(momentum, density)| momentum / density).collect();
            arrays.push(DataArray { name, values, ..*momentum });
        }
    }
}

/// Without a list of them, a zone has a solution for each step, or one step with all its solutions.
fn arrays(zone: &Group, step: usize, step_count: usize) -> Result<Vec<DataArray>> {
    let solutions = match pointer(zone, "FlowSolutionPointers", step)? {
        Some(name) => vec![child(zone, &name)?],
        None if step_count > 1 => children(zone, "FlowSolution_t")?.into_iter().skip(step).take(1).collect(),
        None => children(zone, "FlowSolution_t")?,
    };
    let mut arrays = Vec::new();
    for solution in &solutions {
        add_solution(solution, &mut arrays)?;
    }
    let is_repeated = |index: usize| {
        arrays[..index].iter().any(|own| (&own.name, own.on_cells) == (&arrays[index].name, arrays[index].on_cells))
    };
    ensure!(
        !(0..arrays.len()).any(is_repeated),
        "`{}` has several solutions, and their TimeValues are missing",
        zone.name()
    );
    add_velocity_from_momentum(&mut arrays);
    Ok(arrays)
}

fn base(path: &Path, reading: &Reading) -> Result<Group> {
    let root = hdf5::open(path, reading.opener)?.root_group().map_err(damaged)?;
    let bases = children(&root, "CGNSBase_t")?;
    let rank = |base: &Group| data(base).map_or(0, |dimensions| dimensions.indices().first().copied().unwrap_or(0));
    bases.into_iter().rev().max_by_key(rank).ok_or_else(|| failure!("the CGNS base is missing"))
}

struct Reader {
    path: std::path::PathBuf,
    step_count: usize,
    zones: LastRead<Vec<Vec<Piece>>>,
}

impl Reader {
    fn pieces(&self, step: usize, reading: &Reading) -> Result<Vec<Piece>> {
        let zones = children(&base(&self.path, reading)?, "Zone_t")?;
        let shapes = self.zones.get(&self.path, || zones.iter().map(zone_pieces).collect())?;
        let mut all = Vec::new();
        for (zone, shapes) in zones.iter().zip(shapes.iter()) {
            let grid = pointer(zone, "GridCoordinatesPointers", step)?.unwrap_or("GridCoordinates".into());
            let points =
                reading.meshes.points.get((&self.path, zone.name(), &grid), || points(&child(zone, &grid)?))?;
            let first = all.len();
            all.extend(shapes.iter().map(|shape| Piece { points: points.clone(), ..shape.clone() }));
            all[first].name = zone.name().into();
            all[first].arrays = arrays(zone, step, self.step_count)?;
        }
        Ok(all)
    }
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let base = base(path, reading)?;
    let listed = children(&base, "BaseIterativeData_t")?.iter().find_map(|steps| steps.group("TimeValues").ok());
    let times: Vec<Option<f64>> = match listed {
        Some(times) => data(&times)?.values.into_iter().map(Some).collect(),
        None => vec![None],
    };
    let reader = Arc::new(Reader { path: path.into(), step_count: times.len(), zones: LastRead::new() });
    let moment = |(step, time): (usize, Option<f64>)| {
        let reader = reader.clone();
        Moment::new(path, time, move |reading| reader.pieces(step, reading))
    };
    Ok(times.into_iter().enumerate().map(moment).collect())
}
