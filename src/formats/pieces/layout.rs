//! A flow's mesh, as its first moment gives it, and the way from any moment's pieces onto that mesh.

use super::averaging::Averaging;
use super::cells::Cells;
use super::frames::{Evidence, MomentArrays};
use super::patches::Patches;
use super::slab::Slab;
use super::{Piece, Reading, surface, velocity, walls};
use glam::DVec3;
use rayon::prelude::*;
use std::sync::OnceLock;
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{Bounds, Mesh, Patch, PlanarMesh, QuadraticCells, TetFlow};
use tetrascope_core::error::{Result, ensure};

pub struct Layout {
    /// Without their arrays.
    pub body: Vec<Piece>,
    pub patch_pieces: Vec<Piece>,
    /// Its tets have moved to `mesh`.
    pub cells: Cells,
    pub slab: Option<Slab>,
    /// Still without frames, patches or holes.
    pub mesh: TetFlow,
    /// For each tet, the cell that it was cut from.
    pub owners: Vec<u32>,
    pub patches: Patches,
    averaging: OnceLock<Averaging>,
}

/// The one axis, if there is only one, along which every point lies at an end of the mesh.
fn thin_axis(points: &[DVec3]) -> Option<usize> {
    let bounds = Bounds::of(points.iter().copied());
    let is_thin = |&axis: &usize| {
        let gap = |point: &DVec3| (point[axis] - bounds.low[axis]).min(bounds.high[axis] - point[axis]);
        points.iter().all(|point| gap(point) <= 1e-3 * bounds.size()[axis])
    };
    let thin: Vec<usize> = (0..3).filter(is_thin).collect();
    thin.first().copied().filter(|_| thin.len() == 1)
}

fn quadratic_cells(cells: &Cells, owners: &[u32]) -> Option<QuadraticCells> {
    let quadratic = &cells.split.quadratic;
    if quadratic.is_empty() {
        return None;
    }
    let parent = |owner: &u32| quadratic.binary_search_by_key(owner, |(own, _)| *own).map_or(NONE, |row| row as u32);
    let parents: Vec<u32> = owners.par_iter().map(parent).collect();
    let nodes: Vec<[u32; 10]> = quadratic.iter().map(|(_, nodes)| *nodes).collect();
    parents
        .iter()
        .any(|&parent| parent != NONE)
        .then(|| QuadraticCells { nodes: nodes.into(), parents: parents.into() })
}

impl Layout {
    /// `flat` stands in for cells that have no volume.
    pub fn new(
        mut cells: Cells,
        flat: Option<(Slab, Vec<[u32; 4]>)>,
        first: &MomentArrays,
        reading: &Reading,
    ) -> Result<Self> {
        let arrays = &first.arrays;
        let first_time = arrays.choice.as_ref().and_then(|choice| choice.first_time());
        let points = first.displaced(cells.points.clone(), first_time, reading)?;
        let (slab, tets) = flat.unzip();
        let mut mesh;
        let owners: Vec<u32>;
        if let Some(slab) = &slab {
            owners = slab.triangles.iter().map(|&triangle| cells.split.triangle_owners[triangle as usize]).collect();
            mesh = TetFlow::new(slab.points(&points), tets.unwrap_or_default())?;
            mesh.bounds = Bounds::of(points);
            mesh.planar_mesh = Some(PlanarMesh { mesh: surface::mesh(&cells, &arrays.all)?, normal: slab.normal });
        } else {
            cells.warn_of_lost_volume(reading);
            owners = std::mem::take(&mut cells.split.tet_owners);
            mesh = TetFlow::new(points, std::mem::take(&mut cells.split.tets))?;
            mesh.thin_axis = thin_axis(&cells.points[..cells.given_count()]);
        }
        if let Some(twins) = &cells.twins {
            let layer = twins.len();
            let twin = |point: usize| twins[point % layer] + (point / layer * layer) as u32;
            mesh.twins = Some((0..mesh.points.len()).map(twin).collect::<Vec<_>>().into());
        }
        mesh.quadratic_cells = quadratic_cells(&cells, &owners);
        mesh.velocity_name = arrays.choice.as_ref().map(|choice| choice.name.clone());
        mesh.array_names = arrays.all.iter().map(|array| array.name.clone()).collect();
        mesh.vector_names = velocity::vector_names(&arrays.all);

        let is_on_cells = arrays.velocity().is_some_and(|velocity| velocity.on_cells);
        let patches = Patches::new(&cells, &mesh, &first.patches, is_on_cells, reading)?;
        let shapes = |pieces: &[Piece]| pieces.iter().map(Piece::without_arrays).collect();
        let body = shapes(&first.body);
        let patch_pieces = shapes(&first.patches);
        Ok(Self { body, patch_pieces, cells, slab, mesh, owners, patches, averaging: OnceLock::new() })
    }

    pub fn cell_count(&self) -> usize {
        self.body.iter().map(Piece::cell_count).sum()
    }

    /// How many times the mesh has each of the cells' points.
    pub fn layers(&self) -> usize {
        if self.slab.is_some() { 2 } else { 1 }
    }

    pub fn averaging(&self) -> Result<&Averaging> {
        if let Some(known) = self.averaging.get() {
            return Ok(known);
        }
        // Not within `get_or_init`: a thread that waits for its tasks may take up another frame, and come here again.
        let Cells { points, split, .. } = &self.cells;
        let triangles: &[[u32; 3]] = bytemuck::cast_slice(&split.triangles);
        let averaging = match self.slab {
            Some(_) => Averaging::of_simplices(points, triangles, &split.triangle_owners),
            None => Averaging::of_simplices(points, self.mesh.tets.host()?, &self.owners),
        };
        Ok(self.averaging.get_or_init(|| averaging))
    }

    /// The mesh with what all the frames have shown of its boundary and its holes.
    pub fn finish(&self, evidence: &Evidence, reading: &Reading) -> Result<TetFlow> {
        let mut flow = self.mesh.clone();
        flow.patches = walls::patches(&self.patches, &self.mesh, &evidence.crossings, reading)?;
        flow.source_cells = self.averaging.get().map(|_| self.owners.clone().into());
        let count = evidence.holes.iter().filter(|&&is_hole| is_hole).count();
        if count > 0 {
            reading.warn(format!("{count} cells are holes: they are blanked, or a velocity there is missing or NaN."));
            self.cut_holes(&mut flow, &evidence.holes)?;
        }
        Ok(flow)
    }

    fn cut_holes(&self, flow: &mut TetFlow, holes: &[bool]) -> Result<()> {
        fn rows<T: Copy>(values: &[T], kept: &[u32]) -> Vec<T> {
            kept.iter().map(|&row| values[row as usize]).collect()
        }
        let outside_holes = |owners: &[u32]| -> Vec<u32> {
            (0..owners.len() as u32).filter(|&row| !holes[owners[row as usize] as usize]).collect()
        };
        let kept = outside_holes(&self.owners);
        ensure!(!kept.is_empty(), "every cell is blanked, or has a velocity that is not finite");
        flow.tets = rows(flow.tets.host()?, &kept).into();
        flow.source_cells = flow.source_cells.as_ref().map(|_| rows(&self.owners, &kept).into());
        if let Some(quadratic) = &mut flow.quadratic_cells {
            quadratic.parents = rows(quadratic.parents.host()?, &kept).into();
        }
        let renumbered = |face: &u32| kept.binary_search(&(face / 4)).ok().map(|tet| 4 * tet as u32 + face % 4);
        for Patch { faces, .. } in &mut flow.patches {
            *faces = faces.host()?.iter().filter_map(renumbered).collect::<Vec<_>>().into();
        }
        if let Some(PlanarMesh { mesh, .. }) = &mut flow.planar_mesh {
            let kept = outside_holes(&self.cells.split.triangle_owners);
            let triangles = rows(&self.cells.split.triangles, &kept);
            let kept = kept.into();
            let fields = mesh.face_fields().iter().map(|field| field.select(&Device::cpu(), &kept));
            *mesh = Mesh::new(mesh.vertices().clone(), triangles)?.with_face_fields(fields.collect::<Result<_>>()?)?;
        }
        Ok(())
    }
}
