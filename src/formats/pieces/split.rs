//! Cuts cells into tetrahedra and triangles. Every quad is cut along the diagonal through its lowest point, so the two
//! cells on it agree; a cell is then the cone from its own lowest point over the faces that lack it.
use super::Piece;
use super::cell_list::*;
use crate::polygons::{push_fan, push_polygon, push_strip};
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use std::collections::HashMap;
use tetrascope_core::error::{Result, ensure, failure};

type Faces = &'static [&'static [usize]];
const HEXAHEDRON_FACES: Faces =
    &[&[0, 1, 2, 3], &[4, 5, 6, 7], &[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[3, 0, 4, 7]];
const VOXEL_FACES: Faces = &[&[0, 1, 3, 2], &[4, 5, 7, 6], &[0, 1, 5, 4], &[1, 3, 7, 5], &[3, 2, 6, 7], &[2, 0, 4, 6]];
pub const WEDGE_FACES: Faces = &[&[0, 1, 2], &[3, 4, 5], &[0, 1, 4, 3], &[1, 2, 5, 4], &[2, 0, 3, 5]];
const PYRAMID_FACES: Faces = &[&[0, 1, 2, 3], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]];
/// Four at the corners, and four around a diagonal of the octahedron that is left.
const TEN_NODES: [[usize; 4]; 8] =
    [[0, 4, 6, 7], [4, 1, 5, 8], [6, 5, 2, 9], [7, 8, 9, 3], [6, 8, 4, 5], [6, 8, 5, 9], [6, 8, 9, 7], [6, 8, 7, 4]];
const SIX_NODES: [[usize; 3]; 4] = [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]];
/// A quadratic triangle's nodes as those of a tet whose fourth corner is its first.
const TRIANGLE_AS_TET: [usize; 10] = [0, 1, 2, 0, 3, 4, 5, 0, 3, 5];
const CELLS_PER_TASK: usize = 1 << 14;

/// Each tet, triangle and line has an owner: its cell, counted through all the pieces.
#[derive(Default)]
pub struct Split {
    pub tets: Vec<[u32; 4]>,
    pub tet_owners: Vec<u32>,
    pub triangles: Vec<UVec3>,
    pub triangle_owners: Vec<u32>,
    pub lines: Vec<Vec<u32>>,
    pub line_owners: Vec<u32>,
    /// Each point of a cell of vertices, and that cell.
    pub vertex_owners: Vec<[u32; 2]>,
    /// The quadratic tets and triangles, each after its number, in the order of those.
    pub quadratic: Vec<(u32, [u32; 10])>,
    /// Cells with no volume or of an unknown type, and curved ones of which only the corners were used.
    pub skipped: usize,
    pub straightened: usize,
    /// Each with its owner and faces, until `split_polyhedra`.
    polyhedra: Vec<(u32, Vec<Vec<u32>>)>,
}

fn is_valid(tet: &[u32; 4]) -> bool {
    (1..4).all(|n| !tet[..n].contains(&tet[n]))
}

/// The tets from `tip` over a face, which is cut as a fan from its lowest point.
fn cone(tip: u32, len: usize, corner: impl Fn(usize) -> u32) -> impl Iterator<Item = [u32; 4]> {
    let first = (0..len).min_by_key(|&n| corner(n)).unwrap_or(0);
    (2..len)
        .map(move |n| [tip, corner(first), corner((first + n - 1) % len), corner((first + n) % len)])
        .filter(is_valid)
}

pub fn split_convex(corners: &[u32], faces: Faces) -> impl Iterator<Item = [u32; 4]> {
    let tip = corners.iter().copied().min().unwrap_or(0);
    faces.iter().flat_map(move |face| cone(tip, face.len(), |n| corners[face[n]]))
}

/// The first parts are copied on all cores, since much of the time goes into touching new memory.
fn append_all<T: bytemuck::Pod + Send + Sync>(all: &mut Vec<T>, parts: Vec<&[T]>) -> Result<()> {
    if !all.is_empty() {
        all.extend(parts.into_iter().flatten());
        return Ok(());
    }
    *all = tetrascope_core::compute::zeroed_vec(parts.iter().map(|part| part.len()).sum())?;
    let mut rest = &mut all[..];
    let places: Vec<&mut [T]> = parts.iter().filter_map(|part| rest.split_off_mut(..part.len())).collect();
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(part));
    Ok(())
}

impl Split {
    /// `kind` is one of the numbers of VTK's `vtkCellType.h`. An arm lists a linear cell, and then its curved kin.
    fn push(&mut self, kind: u8, corners: &[u32], owner: u32, points: &[DVec3]) -> Result<()> {
        let position = |corner: u32| points.get(corner as usize).copied();
        let first = |count: usize| {
            corners.get(..count).ok_or_else(|| failure!("a cell of type {kind} has only {} points", corners.len()))
        };
        let before = self.tets.len();
        // Lagrange cells have any order.
        let kind = match kind {
            69 => with_nodes(TRIANGLE, corners.len()),
            71 if corners.len() <= 15 => with_nodes(TET, corners.len()),
            _ => kind,
        };
        match kind {
            TET | 71 | 78 => self.tets.extend(first(4)?.first_chunk().copied().filter(is_valid)),
            QUADRATIC_TET => {
                let nodes = first(10)?;
                self.tets.extend(TEN_NODES.map(|tet| tet.map(|n| nodes[n])).into_iter().filter(is_valid));
                self.quadratic.push((owner, std::array::from_fn(|n| nodes[n])));
            }
            VOXEL => self.tets.extend(split_convex(first(8)?, VOXEL_FACES)),
            HEXAHEDRON | 25 | 29 | 33 | 72 | 79 => self.tets.extend(split_convex(first(8)?, HEXAHEDRON_FACES)),
            WEDGE | 26 | 31 | 32 | 73 | 80 => self.tets.extend(split_convex(first(6)?, WEDGE_FACES)),
            PYRAMID | 27 | 37 | 74 | 81 => self.tets.extend(split_convex(first(5)?, PYRAMID_FACES)),
            15 | 16 => {
                // Prisms on five and six sides.
                let sides = usize::from(kind - 10);
                let (low, high) = first(2 * sides)?.split_at(sides);
                let walls = (0..sides).map(|n| vec![low[n], low[(n + 1) % sides], high[(n + 1) % sides], high[n]]);
                self.polyhedra.push((owner, walls.chain([low.to_vec(), high.to_vec()]).collect()));
            }
            TRIANGLE | 76 => push_fan(&mut self.triangles, first(3)?),
            QUAD | 23 | 28 | 30 | 70 | 77 => push_polygon(&mut self.triangles, first(4)?, position),
            POLYGON => push_polygon(&mut self.triangles, corners, position),
            STRIP => push_strip(&mut self.triangles, corners),
            PIXEL => push_strip(&mut self.triangles, first(4)?),
            QUADRATIC_TRIANGLE | 34 => {
                let nodes = first(6)?;
                self.triangles.extend(SIX_NODES.map(|triangle| UVec3::from_array(triangle.map(|n| nodes[n]))));
                self.quadratic.push((owner, TRIANGLE_AS_TET.map(|n| nodes[n])));
            }
            3 | POLY_LINE => self.lines.push(corners.to_vec()),
            1 | POLY_VERTEX => self.vertex_owners.extend(corners.iter().map(|&corner| [corner, owner])),
            _ => {}
        }
        self.skipped += usize::from(self.tets.len() == before && !matches!(kind, 15 | 16));
        self.straightened += usize::from(dimension(kind) == 3 && kind > QUADRATIC_TET);
        self.tet_owners.resize(self.tets.len(), owner);
        self.triangle_owners.resize(self.triangles.len(), owner);
        self.line_owners.resize(self.lines.len(), owner);
        Ok(())
    }

    fn push_polyhedron(&mut self, kind: u8, faces: Vec<Vec<u32>>, owner: u32) {
        if kind == POLYHEDRON {
            return self.polyhedra.push((owner, faces));
        }
        let tip = faces.iter().flatten().copied().min().unwrap_or(0);
        for face in &faces {
            self.tets.extend(cone(tip, face.len(), |n| face[n]));
        }
        self.tet_owners.resize(self.tets.len(), owner);
    }

    /// Adds a piece's cells that `is_real` accepts. `numbers` gives its points their places among `points`.
    pub fn add_piece(
        &mut self,
        piece: &Piece,
        numbers: &[u32],
        points: &[DVec3],
        first_owner: usize,
        is_real: impl Fn(usize) -> bool + Sync,
    ) -> Result<()> {
        // Looking numbers up is slow in a mesh whose points are in no order, and most pieces need none.
        let are_same = numbers.iter().copied().eq(0..numbers.len() as u32);
        let renumbered = |&corner: &u32| {
            ensure!((corner as usize) < numbers.len(), "a cell has a point index out of range");
            Ok(if are_same { corner } else { numbers[corner as usize] })
        };
        let count = piece.cell_count();
        let parts = (0..count.div_ceil(CELLS_PER_TASK)).into_par_iter().map(|task| {
            let cells = task * CELLS_PER_TASK..count.min((task + 1) * CELLS_PER_TASK);
            let mut part = Self::default();
            let mut spare = [0; 8];
            let mut corners = Vec::new();
            for cell in cells.filter(|cell| is_real(first_owner + cell)) {
                let owner = (first_owner + cell) as u32;
                let (kind, mut given) = piece.cell(cell, &mut spare);
                if matches!(kind, POLYHEDRON | SIMPLE_POLYHEDRON) {
                    let count = given.split_off_first().copied().unwrap_or(0);
                    let mut faces = Vec::new();
                    while let Some(face) = given.split_off_first().and_then(|&len| given.split_off(..len as usize)) {
                        faces.push(face.iter().map(renumbered).collect::<Result<Vec<_>>>()?);
                    }
                    ensure!(count >= 4 && faces.len() == count as usize, "a polyhedron's faces are missing");
                    part.push_polyhedron(kind, faces, owner);
                    continue;
                }
                corners.clear();
                for corner in given {
                    corners.push(renumbered(corner)?);
                }
                part.push(kind, &corners, owner, points)?;
            }
            Ok(part)
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        append_all(&mut self.tets, parts.iter().map(|part| &part.tets[..]).collect())?;
        append_all(&mut self.tet_owners, parts.iter().map(|part| &part.tet_owners[..]).collect())?;
        for part in parts {
            self.quadratic.extend(part.quadratic);

            self.triangles.extend(part.triangles);
            self.triangle_owners.extend(part.triangle_owners);
            self.lines.extend(part.lines);
            self.line_owners.extend(part.line_owners);
            self.vertex_owners.extend(part.vertex_owners);
            self.polyhedra.extend(part.polyhedra);
            self.skipped += part.skipped;
            self.straightened += part.straightened;
        }
        Ok(())
    }

    /// A polyhedron need not be convex and its faces may have corners in line, so it gets a new point in its middle, as
    /// does each face of more than four corners. Returns the points that each new one is the mean of.
    pub fn split_polyhedra(&mut self, point_count: usize) -> Vec<Vec<u32>> {
        let mut means = Vec::new();
        let mut known = HashMap::new();
        let mut middle = |mut corners: Vec<u32>| {
            corners.sort_unstable();
            corners.dedup();
            *known.entry(corners).or_insert_with_key(|corners| {
                means.push(corners.clone());
                (point_count + means.len() - 1) as u32
            })
        };
        for (owner, faces) in std::mem::take(&mut self.polyhedra) {
            let tip = middle(faces.concat());
            for face in &faces {
                if face.len() <= 4 {
                    self.tets.extend(cone(tip, face.len(), |n| face[n]));
                } else {
                    let hub = middle(face.clone());
                    self.tets.extend(
                        (0..face.len()).map(|n| [tip, hub, face[n], face[(n + 1) % face.len()]]).filter(is_valid),
                    );
                }
            }
            self.tet_owners.resize(self.tets.len(), owner);
        }
        means
    }
}
