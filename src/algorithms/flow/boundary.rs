//! A flow's boundary as a mesh, and the patches that it falls into.
//!
//! The file's patches come first. Of the other faces, the walls make one patch, and each smooth opening one of its own.

use super::faces::{faces_from, joined_tets, patch_faces};
use super::{CellLocator, Tracer};
use crate::geometry::mesh::used_vertices;
use glam::{DVec3, UVec3};
use tetrascope_core::compute::kernels::{NONE, OPENING, SEAM, SLIP, WALL};
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::data::{
    Exits, Mesh, Particles, PatchKind, Points, TetFlow, UniqueNames, area_vector, smooth_regions,
};
use tetrascope_core::error::Result;

/// Some of the faces at which a flow ends, facing outwards.
pub struct Boundary {
    pub mesh: Mesh,
    /// For each vertex, its point of the flow.
    pub points: Array<u32>,
    /// For each triangle, its tet.
    pub tets: Array<u32>,
    /// For each triangle, its face in the locator's numbering, in order; and what kind of boundary that is.
    pub(super) faces: Vec<u32>,
    pub(super) kinds: Vec<u32>,
}

pub struct BoundaryPatch {
    pub name: String,
    pub kind: PatchKind,
    pub area: f64,
    pub center: DVec3,
    /// In the locator's numbering.
    pub(super) faces: Vec<u32>,
}

impl Boundary {
    /// All of it, but for the seams between its parts.
    pub fn of(device: &Device, flow: &TetFlow, locator: &CellLocator) -> Result<Self> {
        Self::of_kinds(device, flow, locator, |kind| kind != SEAM)
    }

    pub(super) fn of_kinds(
        device: &Device,
        flow: &TetFlow,
        locator: &CellLocator,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Result<Self> {
        let neighbors = locator.neighbors(device)?;
        let all = faces_from(device, &neighbors, SEAM)?;
        let with_kinds = all.to_vec()?.into_iter().zip(device.gather(&neighbors, &all)?.to_vec()?);
        let (faces, kinds): (Vec<u32>, Vec<u32>) = with_kinds.filter(|&(_, kind)| is_wanted(kind)).unzip();

        let points = flow.points.on(device)?;
        let tets = joined_tets(device, flow, &locator.tets)?;
        let triangles = device.buffer(faces.len())?;
        launch!(
            device,
            triangles.count(),
            boundary_triangles { points, tets, faces: device.upload(&faces)?, triangles }
        )?;
        let (indices, triangles) = used_vertices(device, &triangles, points.count())?;
        let mesh = Mesh::from_kernels(vertices_at(device, flow, &points, &indices)?, triangles);
        let cells: Vec<u32> = faces.iter().map(|face| face / 4).collect();
        let tets = device.gather(&locator.tree.order, &device.upload(&cells)?)?.into();
        Ok(Self { mesh, points: indices.into(), tets, faces, kinds })
    }

    /// The numbers of its faces that are walls, and that are open.
    pub fn count_walls_and_openings(&self) -> [usize; 2] {
        [WALL, OPENING].map(|kind| self.kinds.iter().filter(|&&own| own == kind).count())
    }

    /// Where it is at some time. This may read files.
    pub fn mesh_at(&self, device: &Device, flow: &TetFlow, time: f64) -> Result<Mesh> {
        let Some((pair, blend)) = flow.frames_around(time).filter(|_| flow.motion.is_some()) else {
            return Ok(self.mesh.clone());
        };
        let points = device.upload(&flow.points_between(pair, blend, device.progress())?)?;
        self.mesh.with_vertices(vertices_at(device, flow, &points, &self.points.on(device)?)?)
    }

    /// The first are the flow's own, in their order.
    pub fn patches(&self, device: &Device, flow: &TetFlow, locator: &CellLocator) -> Result<Vec<BoundaryPatch>> {
        let triangles = self.mesh.triangles().host()?;
        let positions = self.mesh.vertices().positions().host()?;
        let corners = |row: usize| triangles[row].to_array().map(|vertex| positions[vertex as usize].as_dvec3());
        let describe = |name: String, kind: PatchKind, rows: &[usize]| {
            let mut patch = BoundaryPatch { name, kind, area: 0.0, center: DVec3::ZERO, faces: Vec::new() };
            for &row in rows {
                let area = area_vector(corners(row)).length();
                patch.area += area;
                patch.center += area * corners(row).iter().sum::<DVec3>() / 3.0;
                patch.faces.push(self.faces[row]);
            }
            patch.center = flow.origin + patch.center / patch.area.max(f64::MIN_POSITIVE);
            patch
        };

        let mut patches = Vec::new();
        let mut is_named = vec![false; self.faces.len()];
        for (patch, faces) in flow.patches.iter().zip(patch_faces(device, flow, locator)?) {
            let rows: Vec<usize> =
                faces.to_vec()?.iter().filter_map(|face| self.faces.binary_search(face).ok()).collect();
            for &row in &rows {
                is_named[row] = true;
            }
            // A cyclic patch has become a seam, and has no rows.
            patches.push(BoundaryPatch { area: patch.area, ..describe(patch.name.clone(), patch.kind, &rows) });
        }
        let unnamed =
            |kind: u32| (0..self.faces.len()).filter(|&row| !is_named[row] && self.kinds[row] == kind).collect();
        let mut names = UniqueNames::besides(&flow.patches.iter().map(|patch| patch.name.as_str()).collect::<Vec<_>>());
        for (kind, name, patch_kind) in [(WALL, "wall", PatchKind::Wall), (SLIP, "slip", PatchKind::Slip)] {
            let rows: Vec<usize> = unnamed(kind);
            if !rows.is_empty() {
                patches.push(describe(names.claim(name), patch_kind, &rows));
            }
        }

        // The two sides of a flat flow's slab are no openings.
        let mut open_rows: Vec<usize> = unnamed(OPENING);
        open_rows.retain(|&row| area_vector(corners(row)).normalize().dot(flow.normal()).abs() < 0.99);
        let open_triangles: Vec<UVec3> = open_rows.iter().map(|&row| triangles[row]).collect();
        let areas: Vec<DVec3> = open_rows.iter().map(|&row| area_vector(corners(row))).collect();
        let mut regions: Vec<Vec<usize>> = Vec::new();
        for (&row, region) in open_rows.iter().zip(smooth_regions(&open_triangles, &areas)) {
            regions.resize(regions.len().max(region as usize + 1), Vec::new());
            regions[region as usize].push(row);
        }
        let mut openings: Vec<_> = regions.iter().map(|rows| describe(String::new(), PatchKind::Open, rows)).collect();
        // By size, and those of one size by place, so that their numbers do not depend on the order of the cells.
        let rank = |patch: &BoundaryPatch| {
            let place = ((patch.center - flow.origin) / flow.bounds.size().max_element() * 1e4).round().as_ivec3();
            (-(patch.area.ln() * 1e4).round() as i64, place.to_array())
        };
        openings.sort_by_key(rank);
        for (index, opening) in openings.into_iter().enumerate() {
            patches.push(BoundaryPatch { name: names.claim(&format!("opening {}", index + 1)), ..opening });
        }
        Ok(patches)
    }

    /// The patch by which each of a tracer's particles left.
    pub fn exits(tracer: &Tracer, particles: &Particles) -> Result<Exits> {
        let Tracer { device, flow, locator, .. } = *tracer;
        let all = Self::of(device, flow, locator)?.patches(device, flow, locator)?;
        let mut patch_of_face = std::collections::HashMap::new();
        for (number, patch) in all.iter().enumerate() {
            patch_of_face.extend(patch.faces.iter().map(|&face| (face, number as u32)));
        }
        let ends = particles.ends.host()?;
        let patches: Vec<u32> = ends.iter().map(|end| patch_of_face.get(&end.exit).copied().unwrap_or(NONE)).collect();
        Ok(Exits { names: all.into_iter().map(|patch| patch.name).collect(), patches: patches.into() })
    }
}

fn vertices_at(device: &Device, flow: &TetFlow, points: &Buffer<DVec3>, indices: &Buffer<u32>) -> Result<Points> {
    let narrowed = device.buffer(indices.len())?;
    launch!(device, indices.count(), narrow_points { points, indices, narrowed })?;
    Ok(Points::new(flow.origin, narrowed))
}
