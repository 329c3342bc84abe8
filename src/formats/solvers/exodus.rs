//! Exodus II, a NetCDF file of element blocks, side sets and variables, all counted from 1.

use crate::columns::index;
use crate::netcdf::{NetCdf, attribute, scalar};
use crate::pieces::cell_list::*;
use crate::pieces::{DataArray, LastRead, Moment, Piece, Reading, vectors_by_axis};
use glam::DVec3;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, failure};

/// By how an element type's name starts.
const SHAPES: [(&str, u8); 7] = [
    ("tet", TET),
    ("hex", HEXAHEDRON),
    ("wed", WEDGE),
    ("pyr", PYRAMID),
    ("tri", TRIANGLE),
    ("qua", QUAD),
    ("she", QUAD),
];

/// The corners of each side, in the order of the sides' numbers.
fn sides(kind: u8) -> &'static [&'static [usize]] {
    match kind {
        TET | QUADRATIC_TET => &[&[0, 1, 3], &[1, 2, 3], &[0, 3, 2], &[0, 2, 1]],
        HEXAHEDRON | QUADRATIC_HEXAHEDRON => {
            &[&[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[0, 4, 7, 3], &[0, 3, 2, 1], &[4, 5, 6, 7]]
        }
        WEDGE | QUADRATIC_WEDGE => &[&[0, 1, 4, 3], &[1, 2, 5, 4], &[0, 3, 5, 2], &[0, 2, 1], &[3, 4, 5]],
        PYRAMID | QUADRATIC_PYRAMID => &[&[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[0, 4, 3], &[0, 3, 2, 1]],
        TRIANGLE | QUADRATIC_TRIANGLE => &[&[0, 1], &[1, 2], &[2, 0]],
        QUAD | QUADRATIC_QUAD => &[&[0, 1], &[1, 2], &[2, 3], &[3, 0]],
        _ => &[],
    }
}

fn points(file: &NetCdf) -> Result<Vec<DVec3>> {
    let axis = |(row, name): (usize, &str)| match file.find("coord") {
        Some(all) => file.values(all, &[(0, row)]),
        None => file.all_values(name),
    };
    let axes = ["coordx", "coordy", "coordz"].into_iter().take(file.size("num_dim")).enumerate();
    vectors_by_axis(&axes.map(axis).collect::<Result<Vec<_>>>()?)
}

/// The numbers of the blocks that have elements.
fn blocks(file: &NetCdf) -> impl Iterator<Item = usize> {
    (1..=file.size("num_el_blk")).filter(|block| file.size(&format!("num_el_in_blk{block}")) > 0)
}

fn cells(file: &NetCdf) -> Result<CellList> {
    let mut cells = CellList::default();
    for block in blocks(file) {
        let connections = file.variable(&format!("connect{block}"))?;
        let name = attribute(connections, "elem_type").to_lowercase();
        let linear =
            SHAPES.iter().find(|(start, _)| name.starts_with(start)).map_or(POLY_VERTEX, |&(_, linear)| linear);
        let corners: Vec<u32> = file.values(connections, &[])?.into_iter().map(|node| index(node - 1.0)).collect();
        cells.push_alike(linear, file.size(&format!("num_nod_per_el{block}")), &corners)?;
    }
    Ok(cells)
}

fn side_set(file: &NetCdf, number: usize, cells: &CellList) -> Result<CellList> {
    let mut faces = CellList::default();
    let elements = file.all_values(&format!("elem_ss{number}"))?;
    for (element, side) in elements.into_iter().zip(file.all_values(&format!("side_ss{number}"))?) {
        let element = Some(index(element - 1.0) as usize).filter(|&element| element < cells.len());
        let (kind, nodes) = cells.get(element.ok_or_else(|| failure!("a side set has an element out of range"))?);
        let side = sides(kind).get(index(side - 1.0) as usize).copied().unwrap_or_default();
        let corners: Vec<u32> = side.iter().filter_map(|&corner| nodes.get(corner).copied()).collect();
        if !corners.is_empty() {
            faces.push(if corners.len() == 2 { POLY_LINE } else { POLYGON }, &corners);
        }
    }
    Ok(faces)
}

/// The elements, and then each side set.
fn mesh(file: &NetCdf) -> Result<Vec<Piece>> {
    let body = Piece { points: points(file)?.into(), cells: cells(file)?.into(), ..Piece::default() };
    let mut pieces = vec![body.clone()];
    let names = file.names("ss_names")?;
    let ids = file.all_values("ss_prop1").unwrap_or_default();
    for (row, id) in ids.iter().enumerate().filter(|(row, _)| file.size(&format!("num_side_ss{}", row + 1)) > 0) {
        let name = names.get(row).filter(|name| !name.is_empty()).cloned().unwrap_or(format!("side set {id}"));
        pieces.push(Piece { cells: side_set(file, row + 1, &body.cells)?.into(), name, ..body.clone() });
    }
    Ok(pieces)
}

fn arrays(file: &NetCdf, step: usize) -> Result<Vec<DataArray>> {
    let mut arrays = Vec::new();
    for (row, name) in file.names("name_nod_var")?.into_iter().enumerate() {
        let (variable, fixed) = match file.find("vals_nod_var") {
            Some(all) => (all, vec![(0, step), (1, row)]),
            None => (file.variable(&format!("vals_nod_var{}", row + 1))?, vec![(0, step)]),
        };
        arrays.push(DataArray::on_points(name, 1, file.values(variable, &fixed)?, scalar(variable)));
    }
    for (row, name) in file.names("name_elem_var")?.into_iter().enumerate() {
        let mut values = Vec::new();
        for block in blocks(file) {
            match file.find(&format!("vals_elem_var{}eb{block}", row + 1)) {
                Some(variable) => values.extend(file.values(variable, &[(0, step)])?),
                None => values.resize(values.len() + file.size(&format!("num_el_in_blk{block}")), f64::NAN),
            }
        }
        arrays.push(DataArray { name, width: 1, values, scalar: Scalar::F64, on_cells: true });
    }
    Ok(arrays)
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let file = NetCdf::open(path, reading.opener)?;
    let times = file.find("time_whole").map(|times| file.values(times, &[])).transpose()?.unwrap_or_default();
    let last_mesh = Arc::new(LastRead::new());
    let moment = |step: Option<usize>| {
        let own_path = path.to_owned();
        let last_mesh = last_mesh.clone();
        Moment::new(path, step.map(|step| times[step]), move |reading| {
            let file = NetCdf::open(&own_path, reading.opener)?;
            let mut pieces = last_mesh.get(&own_path, || mesh(&file))?.to_vec();
            pieces[0].arrays = step.map(|step| arrays(&file, step)).transpose()?.unwrap_or_default();
            Ok(pieces)
        })
    };
    Ok(if times.is_empty() { vec![moment(None)] } else { (0..times.len()).map(Some).map(moment).collect() })
}
