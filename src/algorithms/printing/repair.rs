//! Mends a mesh: welds its cracks, drops what does not belong, turns its faces, and fills its holes.
//!
//! Each step touches only what is at fault, so a sound mesh stays as it is. No vertex moves, and none is added.

use super::edges::{Edges, Sets, has_collapsed};
use super::{WELD_FRACTION, holes, shells};
use crate::geometry::mesh::without_unused_vertices;
use glam::{DVec3, I64Vec3, UVec3, Vec2};
use rayon::prelude::*;
use std::collections::HashMap;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Bounds, Coordinates, Mesh, Texture, select_fields, weld};
use tetrascope_core::error::{Result, ensure};

#[derive(serde::Serialize)]
pub struct Repair {
    #[serde(skip)]
    pub mesh: Mesh,
    pub vertices_welded: usize,
    pub triangles_dropped: usize,
    pub triangles_turned: usize,
    pub holes_filled: usize,
}

/// The triangles while they are mended.
pub struct Faces<'a> {
    pub coordinates: Coordinates<'a>,
    pub triangles: Vec<UVec3>,
    /// The face of the input that each is, or that it borders on if it fills a hole.
    pub sources: Vec<u32>,
    pub is_turned: Vec<bool>,
}

impl Faces<'_> {
    pub fn corners(&self, face: usize) -> [DVec3; 3] {
        self.triangles[face].to_array().map(|corner| self.coordinates.get(corner as usize))
    }

    pub fn area_vector(&self, face: usize) -> DVec3 {
        let [a, b, c] = self.corners(face);
        (b - a).cross(c - a) / 2.0
    }

    pub fn turn(&mut self, face: usize) {
        let UVec3 { x, y, z } = self.triangles[face];
        self.triangles[face] = UVec3::new(x, z, y);
        self.is_turned[face] ^= true;
    }

    fn retain(&mut self, is_kept: &[bool]) {
        let kept = || (0..is_kept.len()).filter(|&face| is_kept[face]);
        self.triangles = kept().map(|face| self.triangles[face]).collect();
        self.sources = kept().map(|face| self.sources[face]).collect();
        self.is_turned = kept().map(|face| self.is_turned[face]).collect();
    }

    /// The vertices that a weld may touch: the ends of edges that are open, not manifold or of no length.
    fn loose_vertices(&self, vertex_count: usize) -> Vec<u32> {
        let mut is_loose = vec![false; vertex_count];
        for sides in Edges::of(&self.triangles).iter() {
            let [from, to] = [sides[0].from as usize, sides[0].to as usize];
            if sides.len() != 2 || self.coordinates.get(from) == self.coordinates.get(to) {
                is_loose[from] = true;
                is_loose[to] = true;
            }
        }
        (0..vertex_count as u32).filter(|&vertex| is_loose[vertex as usize]).collect()
    }

    /// `target` gives for each of `loose` the vertex that it becomes. Returns how many are gone.
    fn merge(&mut self, vertex_count: usize, loose: &[u32], mut target: impl FnMut(usize) -> u32) -> usize {
        let mut targets: Vec<u32> = (0..vertex_count as u32).collect();
        for (place, &vertex) in loose.iter().enumerate() {
            targets[vertex as usize] = target(place);
        }
        self.triangles.par_iter_mut().for_each(|triangle| *triangle = triangle.map(|corner| targets[corner as usize]));
        loose.iter().filter(|&&vertex| targets[vertex as usize] != vertex).count()
    }

    fn weld_equal(&mut self, vertex_count: usize) -> usize {
        let loose = self.loose_vertices(vertex_count);
        let (kept, numbers) = weld(loose.len(), |place| self.coordinates.get(loose[place] as usize));
        self.merge(vertex_count, &loose, |place| loose[kept[numbers[place] as usize] as usize])
    }

    /// Each vertex joins the first that is within reach and has joined no other, so no chain of them can creep.
    fn weld_near(&mut self, vertex_count: usize) -> usize {
        let loose = self.loose_vertices(vertex_count);
        let bounds = Bounds::of((0..self.triangles.len()).flat_map(|face| self.corners(face)));
        let reach = WELD_FRACTION * bounds.size().length();
        let coordinates = self.coordinates;
        let mut cells: HashMap<I64Vec3, Vec<u32>> = HashMap::new();
        let cell_of = |point: DVec3| ((point - bounds.low) / (8.0 * reach)).floor().as_i64vec3();
        self.merge(vertex_count, &loose, |place| {
            let point = coordinates.get(loose[place] as usize);
            let mut near_cells = Bounds::of([point]).padded(reach).corners().map(cell_of).to_vec();
            near_cells.dedup();
            let near = near_cells.iter().filter_map(|cell| cells.get(cell)).flatten().copied();
            let first = near.filter(|&other| coordinates.get(other as usize).distance(point) <= reach).min();
            first.unwrap_or_else(|| {
                cells.entry(cell_of(point)).or_default().push(loose[place]);
                loose[place]
            })
        })
    }

    /// Of those with the same corners, the first stays.
    fn drop_collapsed_and_repeated(&mut self) {
        let key_of = |(face, triangle): (usize, &UVec3)| {
            let mut corners = triangle.to_array();
            corners.sort_unstable();
            (corners, face as u32)
        };
        let mut keys: Vec<_> = self.triangles.par_iter().enumerate().map(key_of).collect();
        keys.par_sort_unstable();
        let mut is_kept = vec![false; keys.len()];
        for same in keys.chunk_by(|a, b| a.0 == b.0) {
            is_kept[same[0].1 as usize] = !has_collapsed(same[0].0.into());
        }
        self.retain(&is_kept);
    }

    /// At an edge with over two faces, two patches stay: closed ones before open ones, and then the larger. The others
    /// go if they are open, or a wall inside a solid. Returns whether any did.
    fn drop_dangling(&mut self) -> bool {
        let edges = Edges::of(&self.triangles);
        let count = self.triangles.len();
        let mut sets = Sets::of_patches(&edges, count);
        let patches: Vec<usize> = (0..count as u32).map(|face| sets.root(face) as usize).collect();
        let mut areas = vec![0.0; count];
        for face in 0..count {
            areas[patches[face]] += self.area_vector(face).length();
        }
        let mut is_open = vec![false; count];
        for sides in edges.iter().filter(|sides| sides.len() == 1) {
            is_open[patches[sides[0].face as usize]] = true;
        }
        let mut is_dropped = vec![false; count];
        for sides in edges.iter().filter(|sides| sides.len() > 2) {
            let mut meeting: Vec<usize> = sides.iter().map(|side| patches[side.face as usize]).collect();
            meeting.retain(|&patch| !is_dropped[patch]);
            // A patch that meets the edge from both sides runs on through it.
            let ends_here =
                |patch: usize| sides.iter().filter(|side| patches[side.face as usize] == patch).count() == 1;
            meeting.sort_by_cached_key(|&patch| {
                (ends_here(patch), is_open[patch], std::cmp::Reverse(areas[patch].to_bits()))
            });
            for (rank, &patch) in meeting.iter().enumerate().skip(2) {
                let is_inner_wall = rank % 2 == 0 && rank + 1 == meeting.len();
                is_dropped[patch] |= ends_here(patch) && (is_open[patch] || is_inner_wall);
            }
        }
        self.retain(&patches.iter().map(|&patch| !is_dropped[patch]).collect::<Vec<bool>>());
        self.triangles.len() < count
    }

    /// The first `own_count` are the input's own. Those that fill holes get no image.
    fn into_mesh(self, device: &Device, input: &Mesh, own_count: usize) -> Result<Mesh> {
        let sources = self.sources.into();
        let mut texture = None;
        if let Some(selected) = input.texture().map(|texture| texture.select(&sources)).transpose()? {
            let mut coordinates = selected.coordinates().host()?.to_vec();
            for (corners, _) in coordinates.iter_mut().zip(&self.is_turned).filter(|(_, is_turned)| **is_turned) {
                corners.swap(1, 2);
            }
            coordinates[own_count..].fill([Vec2::ZERO; 3]);
            let mut face_images = selected.face_images().host()?.to_vec();
            face_images[own_count..].fill(Texture::BARE);
            texture = Some(Texture::new(selected.images().clone(), coordinates, face_images)?);
        }
        let mut vertices = input.vertices().clone();
        if self.is_turned.contains(&true) && vertices.normals().is_some() {
            let turned = Mesh::new(vertices.clone(), self.triangles.clone())?;
            vertices = vertices.with_normals(crate::geometry::mesh::vertex_normals(device, &turned)?)?;
        }
        let fields = select_fields(device, input.face_fields(), &sources)?;
        let mesh = Mesh::new(vertices, self.triangles)?.with_face_fields(fields)?.with_texture(texture)?;
        without_unused_vertices(device, &mesh)
    }
}

/// Fills the holes of up to `longest_rim` edges.
pub fn repair(device: &Device, mesh: &Mesh, longest_rim: usize) -> Result<Repair> {
    let count = mesh.triangles().len();
    let mut faces = Faces {
        coordinates: mesh.vertices().coordinates()?,
        triangles: mesh.triangles().host()?.to_vec(),
        sources: (0..count as u32).collect(),
        is_turned: vec![false; count],
    };
    device.stage("weld")?;
    let vertices_welded = faces.weld_equal(mesh.vertices().len()) + faces.weld_near(mesh.vertices().len());
    device.stage("clean")?;
    faces.drop_collapsed_and_repeated();
    while faces.drop_dangling() {
        device.progress().check()?;
    }
    let own_count = faces.triangles.len();
    ensure!(own_count > 0, "every triangle has collapsed");
    shells::make_consistent(&mut faces);
    device.stage("fill")?;
    let holes_filled = holes::fill(&mut faces, longest_rim, device.progress())?;
    device.stage("orient")?;
    shells::turn_outwards(device, &mut faces, mesh.vertices())?;
    let triangles_turned = faces.is_turned[..own_count].iter().filter(|&&is_turned| is_turned).count();
    let triangles_dropped = count - own_count;
    let is_unchanged = vertices_welded + triangles_dropped + triangles_turned + holes_filled == 0;
    let mesh = if is_unchanged { mesh.clone() } else { faces.into_mesh(device, mesh, own_count)? };
    Ok(Repair { mesh, vertices_welded, triangles_dropped, triangles_turned, holes_filled })
}
