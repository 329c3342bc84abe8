//! Decides what lies across each face: a cell, a seam, a periodic boundary, a wall or an opening.
//!
//! Faces with the same corners are matched through a hash table. One that is left over is a wall if it moves with its fluid
//! in every frame. Otherwise it is a seam if the mesh goes on just beyond it, and else an opening. The file's patches and the
//! user's choices then overrule that.

use super::CellLocator;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::{MAX_SHIFTS, MOST_SEAM_TRIES, OPENING, SLIP, Tet, WALL};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Patch, PatchKind, TetFlow};
use tetrascope_core::error::{Result, ensure};

/// A point rests if it is never faster than this fraction of the flow's top speed.
const RESTING_FRACTION: f32 = 2e-5;

/// Boundary faces whose centres lie in one of these boxes are what the box says. Openings win over walls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Boundaries {
    pub walls: Vec<Bounds>,
    pub openings: Vec<Bounds>,
    /// The axes along which the domain repeats.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrap: Vec<usize>,
}

fn wrap_shifts(flow: &TetFlow, boundaries: &Boundaries) -> Vec<DVec3> {
    let periods = boundaries.wrap.iter().map(|&axis| DVec3::AXES[axis] * flow.bounds.size());
    periods.filter(|period| *period != DVec3::ZERO).flat_map(|period| [period, -period]).collect()
}

/// Zero, and then each step that a periodic boundary takes.
pub(super) fn shifts_of(flow: &TetFlow, boundaries: &Boundaries) -> Result<Vec<DVec3>> {
    let mut shifts = vec![DVec3::ZERO];
    for shift in flow.patches.iter().map(|patch| patch.shift).chain(wrap_shifts(flow, boundaries)) {
        if !shifts.contains(&shift) {
            shifts.push(shift);
        }
    }
    ensure!(shifts.len() <= MAX_SHIFTS as usize, "there are over {} periodic directions", MAX_SHIFTS / 2);
    Ok(shifts)
}

/// The faces whose neighbour is this kind of boundary, or a later one.
pub(super) fn faces_from(device: &Device, neighbors: &Buffer<u32>, kind: u32) -> Result<Buffer<u32>> {
    let flags = device.buffer(neighbors.len())?;
    launch!(device, flags.count(), faces_at_least { neighbors, kind, flags })?;
    device.compact(&flags)
}

/// The tets, with one number for all the points at a place.
pub(super) fn joined_tets(device: &Device, flow: &TetFlow, tets: &Buffer<Tet>) -> Result<Buffer<Tet>> {
    let Some(twins) = &flow.twins else { return Ok(tets.clone()) };
    Ok(device.gather(&twins.on(device)?, &tets.cast())?.cast())
}

fn match_faces(device: &Device, flow: &TetFlow, tets: &Buffer<Tet>) -> Result<Buffer<u32>> {
    let faces = 4 * tets.count();
    let capacity = 5 * tets.count();
    let hash_table = device.filled(capacity, 0xFF)?;
    let slots = device.buffer(faces)?;
    let partners = device.filled(faces, 0xFF)?;
    launch!(device, faces, faces_insert { tets, hash_table, capacity, slots })?;
    launch!(device, faces, faces_pair { hash_table, slots, partners })?;
    let speeds = flow.slip_speeds().on(device)?;
    let resting = RESTING_FRACTION * flow.top_speed();
    launch!(device, faces, faces_link { tets, partners, speeds, resting, lowest: slots })?;
    Ok(slots)
}

struct Linker<'a> {
    device: &'a Device,
    flow: &'a TetFlow,
    locator: &'a CellLocator,
    neighbors: Buffer<u32>,
    /// For each of the flow's patches, in the locator's numbering.
    patch_faces: Vec<Buffer<u32>>,
}

impl Linker<'_> {
    fn patches(&self) -> impl Iterator<Item = (&Patch, &Buffer<u32>)> {
        self.flow.patches.iter().zip(&self.patch_faces)
    }

    fn mark(&self, faces: &Buffer<u32>, kind: u32, lowest: u32) -> Result<()> {
        launch!(self.device, faces.count(), faces_mark { faces, kind, lowest, neighbors: self.neighbors })
    }

    /// A wall that the file states also parts the two cells on it, as a baffle does.
    fn mark_stated_patches(&self) -> Result<()> {
        for (patch, faces) in self.patches().filter(|(patch, _)| !patch.is_inferred) {
            match patch.kind {
                PatchKind::Wall => self.mark(faces, WALL, 0)?,
                PatchKind::Slip => self.mark(faces, SLIP, 0)?,
                PatchKind::Open | PatchKind::Cyclic => self.mark(faces, OPENING, SLIP)?,
            }
        }
        Ok(())
    }

    /// These leave seams as they are.
    fn mark_inferred_patches(&self) -> Result<()> {
        for (patch, faces) in self.patches().filter(|(patch, _)| patch.is_inferred) {
            match patch.kind {
                PatchKind::Wall => self.mark(faces, WALL, SLIP)?,
                PatchKind::Slip => self.mark(faces, SLIP, SLIP)?,
                PatchKind::Open | PatchKind::Cyclic => {}
            }
        }
        Ok(())
    }

    fn skip_flat_cells(&mut self, flat: &Buffer<u8>) -> Result<()> {
        let device = self.device;
        if device.compact(flat)?.is_empty() {
            return Ok(());
        }
        let points = self.flow.points.on(device)?;
        let neighbors = device.buffer(self.neighbors.len())?;
        let given = &self.neighbors;
        launch!(device, given.count(), faces_skip_flat { points, tets: self.locator.tets, flat, given, neighbors })?;
        self.neighbors = neighbors;
        Ok(())
    }

    fn find_seams(&self, faces: &Buffer<u32>, shift: DVec3, tries: u32) -> Result<()> {
        let shift = self.locator.shifts.iter().position(|known| *known == shift).expect("all shifts are listed") as u32;
        let locator = self.locator.view();
        launch!(
            self.device,
            faces.count(),
            faces_find_seams { locator, faces, shift, tries, neighbors: self.neighbors }
        )
    }

    fn find_all_seams(&self) -> Result<()> {
        let device = self.device;
        self.find_seams(&faces_from(device, &self.neighbors, OPENING)?, DVec3::ZERO, 1)?;
        for (patch, faces) in self.patches().filter(|(patch, _)| patch.kind == PatchKind::Cyclic) {
            self.find_seams(faces, patch.shift, MOST_SEAM_TRIES)?;
        }
        for shift in wrap_shifts(self.flow, &self.locator.boundaries) {
            self.find_seams(&faces_from(device, &self.neighbors, SLIP)?, shift, 1)?;
        }
        Ok(())
    }

    fn apply_boxes(&self) -> Result<()> {
        let Self { device, flow, locator, neighbors, .. } = self;
        let points = flow.points.on(device)?;
        for (kind, boxes) in [(WALL, &locator.boundaries.walls), (OPENING, &locator.boundaries.openings)] {
            for Bounds { low, high } in boxes {
                let low = low - flow.origin - locator.tolerance();
                let high = high - flow.origin + locator.tolerance();
                let tets = &locator.tets;
                launch!(device, neighbors.count(), faces_override { points, tets, low, high, kind, neighbors })?;
            }
        }
        Ok(())
    }
}

/// The faces of each of the flow's patches, in the locator's numbering.
pub(super) fn patch_faces(device: &Device, flow: &TetFlow, locator: &CellLocator) -> Result<Vec<Buffer<u32>>> {
    let mut all = Vec::new();
    if flow.patches.is_empty() {
        return Ok(all);
    }
    let places = device.invert(&locator.tree.order, locator.tets.count())?;
    for patch in &flow.patches {
        let faces = device.buffer(patch.faces.len())?;
        launch!(device, faces.count(), faces_renumber { given: patch.faces.on(device)?, places, faces })?;
        all.push(faces);
    }
    Ok(all)
}

/// For each face, the cell across it or the kind of boundary that it is. The locator has all but those.
pub(super) fn link_faces(
    device: &Device,
    flow: &TetFlow,
    locator: &CellLocator,
    flat: &Buffer<u8>,
) -> Result<Buffer<u32>> {
    let neighbors = match_faces(device, flow, &joined_tets(device, flow, &locator.tets)?)?;
    let mut linker = Linker { device, flow, locator, neighbors, patch_faces: patch_faces(device, flow, locator)? };
    linker.mark_stated_patches()?;
    linker.skip_flat_cells(flat)?;
    linker.find_all_seams()?;
    linker.mark_inferred_patches()?;
    linker.apply_boxes()?;
    Ok(linker.neighbors)
}
