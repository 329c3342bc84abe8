//! One `.vtu` file: its tetrahedra, and the velocity on their points.

use super::arrays::{Container, Values, child, number};
use crate::error::{Result, bail, ensure};
use crate::formats::ReadOptions;
use crate::formats::columns::index;
use glam::DVec3;
use rayon::prelude::*;
use roxmltree::Node;

const TETRA: f64 = 10.0;
/// Types below this are points, lines and surfaces.
const FIRST_VOLUME_TYPE: f64 = 10.0;
const VELOCITY_NAMES: [&str; 4] = ["velocity", "u", "v", "vel"];

pub struct Snapshot {
    pub points: Vec<DVec3>,
    pub tets: Vec<[u32; 4]>,
    pub skipped_cells: usize,
    pub velocity: Option<(String, Vec<DVec3>)>,
    pub array_names: Vec<String>,
    pub time: Option<f64>,
}

fn arrays<'a, 'input>(parent: Node<'a, 'input>, group: &str) -> Vec<Node<'a, 'input>> {
    child(parent, group).iter().flat_map(Node::children).filter(|node| node.has_tag_name("DataArray")).collect()
}

fn name<'a>(array: &Node<'a, '_>) -> &'a str {
    array.attribute("Name").unwrap_or("")
}

fn vectors(values: &Values, count: usize, what: &str) -> Result<Vec<DVec3>> {
    ensure!(values.len() / 3 == count, "expected {what} for {count} points, but found {} values", values.len());
    Ok((0..count)
        .into_par_iter()
        .map(|n| DVec3::new(values.get(3 * n), values.get(3 * n + 1), values.get(3 * n + 2)))
        .collect())
}

fn choose_velocity<'a, 'input>(arrays: &[Node<'a, 'input>], options: &ReadOptions) -> Result<Option<Node<'a, 'input>>> {
    let candidates: Vec<Node> =
        arrays.iter().copied().filter(|array| number(*array, "NumberOfComponents") == Ok(3)).collect();
    let named = |wanted: &str| candidates.iter().copied().find(|array| name(array).eq_ignore_ascii_case(wanted));
    match &options.velocity {
        Some(wanted) if named(wanted).is_none() => {
            bail!(
                "there is no vector array `{wanted}`; there are: {}",
                candidates.iter().map(name).collect::<Vec<_>>().join(", ")
            )
        }
        Some(wanted) => Ok(named(wanted)),
        None => Ok(VELOCITY_NAMES.into_iter().find_map(named).or((candidates.len() == 1).then(|| candidates[0]))),
    }
}

impl Snapshot {
    pub fn parse(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let container = Container::new(bytes)?;
        let document = container.document()?;
        let grid = child(document.root_element(), "UnstructuredGrid")?;
        let piece = child(grid, "Piece")?;
        ensure!(
            grid.children().filter(|node| node.has_tag_name("Piece")).count() == 1,
            "files of several pieces cannot be read"
        );
        let (point_count, cell_count): (usize, usize) =
            (number(piece, "NumberOfPoints")?, number(piece, "NumberOfCells")?);
        let points =
            vectors(&container.values(child(child(piece, "Points")?, "DataArray")?)?, point_count, "positions")?;

        let cell_array = |wanted: &str| match arrays(piece, "Cells").iter().find(|array| name(array) == wanted) {
            Some(array) => container.values(*array),
            None => bail!("the cells' {wanted} are missing"),
        };
        let (corners, offsets, types) = (cell_array("connectivity")?, cell_array("offsets")?, cell_array("types")?);
        ensure!(
            offsets.len() == cell_count && types.len() == cell_count,
            "expected {cell_count} cells, but found {}",
            types.len()
        );
        let volumes = (0..cell_count).into_par_iter().filter(|&cell| types.get(cell) >= FIRST_VOLUME_TYPE);
        let tets = volumes.map(|cell| {
            ensure!(types.get(cell) == TETRA, "cells of type {} cannot be read, only tetrahedra", types.get(cell));
            let end = offsets.get(cell) as usize;
            ensure!((4..=corners.len()).contains(&end), "a cell's offset is out of range");
            let tet = [4, 3, 2, 1].map(|back| index(corners.get(end - back)));
            ensure!(tet.iter().all(|&corner| (corner as usize) < point_count), "a cell has a point index out of range");
            Ok(tet)
        });
        let mut tets = tets.collect::<Result<Vec<_>>>()?;
        tets.retain(|tet| (1..4).all(|n| !tet[..n].contains(&tet[n])));

        let on_points = arrays(piece, "PointData");
        let velocity = choose_velocity(&on_points, options)?.map(|array| {
            vectors(&container.values(array)?, point_count, "velocities").map(|values| (name(&array).into(), values))
        });
        let time = arrays(grid, "FieldData")
            .into_iter()
            .find(|array| name(array) == "TimeValue")
            .map(|array| container.values(array));
        Ok(Self {
            points,
            skipped_cells: cell_count - tets.len(),
            tets,
            velocity: velocity.transpose()?,
            array_names: on_points.iter().map(|array| name(array).into()).collect(),
            time: time.transpose()?.filter(|values| values.len() > 0).map(|values| values.get(0)),
        })
    }
}
