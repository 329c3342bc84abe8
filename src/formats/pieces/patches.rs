//! Finds the faces of a flow's tets that lie on the file's patches, and brings the patches' values to the points.
//!
//! A patch shares only places with the mesh, and its polygons may be cut in any way. So a face lies on a polygon if all its
//! corners are the polygon's, where a point that stands between others counts as those.

use super::averaging::Averaging;
use super::cell_list::EDGES;
use super::cells::Cells;
use super::{DataArray, Piece, Reading, StatedPatch};
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{PatchKind, Scalar, TetFlow, area_vector, smooth_regions};
use tetrascope_core::error::{Result, failure};

/// A patch of the file; or, without a name, a smooth part of the boundary that is in none.
pub struct Group {
    pub name: String,
    pub stated: Option<StatedPatch>,
}

pub struct Face {
    /// Four times its tet, plus the opposite corner.
    pub number: u32,
    pub group: usize,
    /// Counted through the cells of all the patches, or `NONE`.
    pub polygon: u32,
}

#[derive(Default)]
pub struct Patches {
    pub groups: Vec<Group>,
    pub faces: Vec<Face>,
    /// From the polygons to the points.
    averaging: Option<Averaging>,
    /// Each point of a slip patch with the patch's normal there, once for each such patch.
    slip_normals: Vec<(u32, DVec3)>,
}

pub fn face_corners(tets: &[[u32; 4]], face: u32) -> [u32; 3] {
    [1, 2, 3].map(|offset| tets[face as usize / 4][(face as usize + offset) % 4])
}

/// As long as the face's area.
pub fn outward_area(points: &[DVec3], tets: &[[u32; 4]], face: u32) -> DVec3 {
    let corners = face_corners(tets, face).map(|corner| points[corner as usize]);
    let area = area_vector(corners);
    let opposite = points[tets[face as usize / 4][face as usize % 4] as usize];
    if area.dot(corners[0] - opposite) < 0.0 { -area } else { area }
}

/// For each point of the cells, the polygons that it lies on, in order.
fn polygons_by_point(cells: &Cells, pieces: &[Piece]) -> Result<HashMap<u32, Vec<u32>>> {
    let key = |place: DVec3| cells.rounding.apply(place).to_array().map(f64::to_bits);
    let mut by_place: HashMap<_, Vec<u32>> = HashMap::new();
    let mut polygon = 0;
    let mut spare = [0; 8];
    for piece in pieces {
        for cell in 0..piece.cell_count() {
            for &corner in piece.cell(cell, &mut spare).1 {
                let place = piece.points.get(corner as usize);
                let place =
                    place.ok_or_else(|| failure!("a face of `{}` has a point index out of range", piece.name))?;
                by_place.entry(key(*place)).or_default().push(polygon);
            }
            polygon += 1;
        }
    }
    let given = cells.points[..cells.given_count()].par_iter().enumerate();
    let found = given.filter_map(|(point, &place)| Some((point as u32, by_place.get(&key(place))?.clone())));
    let mut by_point: HashMap<u32, Vec<u32>> = found.collect();

    let mut add_between = |point: u32, others: &[u32]| {
        let common = common_polygons(&by_point, others);
        if !common.is_empty() {
            by_point.entry(point).or_insert(common);
        }
    };
    for (index, others) in cells.means.iter().enumerate() {
        add_between((cells.given_count() + index) as u32, others);
    }
    for (_, nodes) in &cells.split.quadratic {
        for (edge, ends) in EDGES.iter().enumerate() {
            add_between(nodes[4 + edge], &ends.map(|end| nodes[end]));
        }
    }
    Ok(by_point)
}

fn common_polygons(by_point: &HashMap<u32, Vec<u32>>, points: &[u32]) -> Vec<u32> {
    let mut common = points.first().and_then(|first| by_point.get(first)).cloned().unwrap_or_default();
    for point in points.iter().skip(1) {
        common.retain(|polygon| by_point.get(point).is_some_and(|own| own.binary_search(polygon).is_ok()));
    }
    common
}

/// Of the faces whose corners are all one polygon's, those that cover it. An inner face may share two edges with it, and is
/// then found from both sides. If all are, the polygon is a baffle.
fn own_faces(tets: &[[u32; 4]], found: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut keyed: Vec<_> =
        found.iter().map(|&(polygon, face)| (sorted_corners(tets, face), (polygon, face))).collect();
    keyed.sort_unstable();
    let outer: Vec<(u32, u32)> =
        keyed.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() == 1).map(|run| run[0].1).collect();
    if outer.is_empty() { found.to_vec() } else { outer }
}

fn sorted_corners(tets: &[[u32; 4]], face: u32) -> [u32; 3] {
    let mut corners = face_corners(tets, face);
    corners.sort_unstable();
    corners
}

/// The faces that only one tet has.
fn outer_faces(tets: &[[u32; 4]]) -> Vec<u32> {
    let keyed = |face: u32| (sorted_corners(tets, face), face);
    let mut all: Vec<([u32; 3], u32)> = (0..4 * tets.len() as u32).into_par_iter().map(keyed).collect();
    all.par_sort_unstable();
    all.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() == 1).map(|run| run[0].1).collect()
}

impl Patches {
    /// With `is_on_cells`, which says where the velocity is, the faces that are in no patch are grouped too.
    pub fn new(cells: &Cells, mesh: &TetFlow, pieces: &[Piece], is_on_cells: bool, reading: &Reading) -> Result<Self> {
        let mut patches = Self::default();
        if !pieces.is_empty() {
            patches.add_named(cells, mesh, pieces, reading)?;
            patches.prepare_values(cells, mesh)?;
        }
        if is_on_cells && pieces.iter().all(|piece| piece.stated.is_none()) {
            patches.add_unnamed(mesh)?;
        }
        Ok(patches)
    }

    fn add_named(&mut self, cells: &Cells, mesh: &TetFlow, pieces: &[Piece], reading: &Reading) -> Result<()> {
        let by_point = polygons_by_point(cells, pieces)?;
        let layer = cells.points.len() as u32;
        let is_on_patch: Vec<bool> = (0..layer).into_par_iter().map(|point| by_point.contains_key(&point)).collect();
        let tets = mesh.tets.host()?;
        let with_polygon = |face: u32| {
            let corners = face_corners(tets, face).map(|corner| corner % layer);
            if !corners.iter().all(|&corner| is_on_patch[corner as usize]) {
                return None;
            }
            Some((*common_polygons(&by_point, &corners).first()?, face))
        };
        let mut found: Vec<(u32, u32)> = (0..4 * tets.len() as u32).into_par_iter().filter_map(with_polygon).collect();
        found.par_sort_unstable();
        let found: Vec<(u32, u32)> = found.chunk_by(|a, b| a.0 == b.0).flat_map(|run| own_faces(tets, run)).collect();

        let mut rest = &found[..];
        let mut end = 0;
        for piece in pieces {
            end += piece.cell_count() as u32;
            let (own, later) = rest.split_at(rest.partition_point(|&(polygon, _)| polygon < end));
            rest = later;
            if own.is_empty() {
                if piece.cell_count() > 0 && piece.stated.is_none() {
                    reading
                        .warn(format!("`{}` was left out: it has no volume, and is no patch of its own.", piece.name));
                }
                continue;
            }
            let group = self.groups.iter().position(|group| group.name == piece.name).unwrap_or(self.groups.len());
            if group == self.groups.len() {
                self.groups.push(Group { name: piece.name.clone(), stated: piece.stated.clone() });
            }
            self.faces.extend(own.iter().map(|&(polygon, number)| Face { number, group, polygon }));
        }
        Ok(())
    }

    fn prepare_values(&mut self, cells: &Cells, mesh: &TetFlow) -> Result<()> {
        let points = mesh.points.host()?;
        let tets = mesh.tets.host()?;
        let mut pairs = Vec::new();
        let mut slip_areas = BTreeMap::new();
        for face in &self.faces {
            let is_slip = self.groups[face.group].stated.as_ref().is_some_and(|stated| stated.kind == PatchKind::Slip);
            for corner in face_corners(tets, face.number).map(|corner| corner % cells.points.len() as u32) {
                pairs.push((corner, face.polygon));
                if is_slip {
                    *slip_areas.entry((corner, face.group)).or_insert(DVec3::ZERO) +=
                        outward_area(points, tets, face.number);
                }
            }
        }
        self.averaging = Some(Averaging::new(&cells.points, pairs));
        self.slip_normals =
            slip_areas.into_iter().map(|((point, _), area)| (point, area.normalize_or_zero())).collect();
        Ok(())
    }

    fn add_unnamed(&mut self, mesh: &TetFlow) -> Result<()> {
        let points = mesh.points.host()?;
        let tets = mesh.tets.host()?;
        let named: HashSet<u32> = self.faces.iter().map(|face| face.number).collect();
        let slab_normal = mesh.planar_mesh.as_ref().map_or(DVec3::ZERO, |planar_mesh| planar_mesh.normal);
        let is_slab_side = |face: u32| outward_area(points, tets, face).normalize().dot(slab_normal).abs() > 0.99;
        let mut faces = outer_faces(tets);
        faces.retain(|&face| !named.contains(&face) && !is_slab_side(face));
        let triangles: Vec<UVec3> = faces.iter().map(|&face| face_corners(tets, face).into()).collect();
        let areas: Vec<DVec3> = faces.iter().map(|&face| outward_area(points, tets, face)).collect();
        let first = self.groups.len();
        for (number, region) in faces.into_iter().zip(smooth_regions(&triangles, &areas)) {
            let group = first + region as usize;
            if group == self.groups.len() {
                self.groups.push(Group { name: String::new(), stated: None });
            }
            self.faces.push(Face { number, group, polygon: NONE });
        }
        Ok(())
    }

    /// An array's values on the polygons of all the pieces; NaN where a piece has none.
    pub fn values_like(&self, like: &DataArray, pieces: &[Piece]) -> Option<DataArray> {
        self.averaging.as_ref()?;
        let mut values = Vec::new();
        let mut spare = [0; 8];
        for piece in pieces {
            let alike = piece.arrays.iter().filter(|array| array.name == like.name && array.width == like.width);
            match alike.max_by_key(|array| array.on_cells) {
                Some(array) if array.on_cells => values.extend(&array.values),
                Some(array) => {
                    for cell in 0..piece.cell_count() {
                        let (_, corners) = piece.cell(cell, &mut spare);
                        let sum = |column: usize| corners.iter().map(|&n| array.row(n as usize)[column]).sum::<f64>();
                        values.extend((0..like.width).map(|column| sum(column) / corners.len() as f64));
                    }
                }
                None => values.resize(values.len() + piece.cell_count() * like.width, f64::NAN),
            }
        }
        Some(DataArray { name: like.name.clone(), width: like.width, values, scalar: Scalar::F64, on_cells: true })
    }

    /// Gives the points of the polygons that have values the means of those.
    pub fn overrule(&self, on_points: &mut DataArray, on_polygons: &DataArray) {
        let Some(averaging) = &self.averaging else { return };
        let means = averaging.apply(on_polygons);
        for (value, mean) in on_points.values.iter_mut().zip(means.values).filter(|(_, mean)| mean.is_finite()) {
            *value = mean;
        }
    }

    /// No velocity crosses a slip patch, and a face at rest is so up to its rim.
    pub fn constrain(&self, velocities: &mut [DVec3], on_polygons: &DataArray, tets: &[[u32; 4]]) {
        for &(point, normal) in &self.slip_normals {
            let velocity = &mut velocities[point as usize];
            *velocity -= normal * velocity.dot(normal);
        }
        for face in self.faces.iter().filter(|face| face.polygon != NONE) {
            if on_polygons.vector(face.polygon as usize) == DVec3::ZERO {
                for corner in face_corners(tets, face.number) {
                    velocities[corner as usize % velocities.len()] = DVec3::ZERO;
                }
            }
        }
    }
}
