//! Gives each part of a flow's boundary its kind: the one that its file states, or else the one that the flow shows.
//!
//! A part is open if fluid crosses it. That is plain where the file has values on the boundary. Otherwise only the cells
//! beside it tell, and they move even at a wall. But there they move along it; or, where the flow meets it head on, much
//! more slowly towards it than the fluid further in.

use super::Reading;
use super::patches::{Face, Patches, face_corners, outward_area};
use glam::DVec3;
use tetrascope_core::data::{Patch, PatchKind, TetFlow};
use tetrascope_core::error::Result;

/// In an open part, the least share of the speed that is across it: by its own values, and by its cells'.
const OWN_SHARE: f64 = 0.01;
const CELL_SHARE: f64 = 0.2;
/// And the least that its cells have of the speed across it further in.
const INNER_SHARE: f64 = 0.75;
/// A wall may lie flush with an opening. Its faces are those with less than this share.
const FACE_SHARE: f64 = 0.15;
/// A closed patch with one of these in its name has no friction.
const SLIP_WORDS: [&str; 5] = ["symm", "slip", "empty", "wedge", "frontandback"];

/// How the fluid moves at some faces. Each is a sum over those, weighted by area, and over the frames.
#[derive(Clone, Copy, Default)]
pub struct Crossing {
    pub across: f64,
    pub speed: f64,
    pub across_further_in: f64,
    /// Whether the values are those of the cells beside the faces.
    pub is_of_cells: bool,
}

impl std::ops::AddAssign for Crossing {
    fn add_assign(&mut self, more: Self) {
        self.across += more.across;
        self.speed += more.speed;
        self.across_further_in += more.across_further_in;
        self.is_of_cells |= more.is_of_cells;
    }
}

impl Crossing {
    fn is_open(&self) -> bool {
        if !self.is_of_cells {
            return self.across > OWN_SHARE * self.speed;
        }
        self.across > CELL_SHARE * self.speed && self.across > INNER_SHARE * self.across_further_in
    }
}

/// Sums over some faces.
#[derive(Clone, Default)]
struct Summary {
    faces: Vec<u32>,
    area: f64,
    outward: DVec3,
    /// Each face's middle, times its area.
    moment: DVec3,
    /// The part of the area that faces along the axis on which the mesh is one cell thick.
    side_area: f64,
    crossing: Crossing,
}

impl Summary {
    fn add(&mut self, mesh: &TetFlow, face: &Face, crossing: Crossing) -> Result<()> {
        let points = mesh.points.host()?;
        let tets = mesh.tets.host()?;
        let area = outward_area(points, tets, face.number);
        let corners = face_corners(tets, face.number).map(|corner| points[corner as usize]);
        self.faces.push(face.number);
        self.area += area.length();
        self.outward += area;
        self.moment += area.length() * corners.iter().sum::<DVec3>() / 3.0;
        self.side_area += area.dot(mesh.normal()).abs();
        self.crossing += crossing;
        Ok(())
    }

    fn inferred_kind(&self, name: &str) -> PatchKind {
        let name = name.to_lowercase().replace(['_', '-', ' '], "").replace("noslip", "");
        if self.crossing.is_open() {
            PatchKind::Open
        } else if self.side_area > 0.99 * self.area || SLIP_WORDS.iter().any(|word| name.contains(word)) {
            PatchKind::Slip
        } else {
            PatchKind::Wall
        }
    }

    fn patch(&self, name: &str, kind: PatchKind, is_inferred: bool) -> Patch {
        Patch {
            name: name.into(),
            kind,
            area: self.area,
            faces: self.faces.clone().into(),
            is_inferred,
            lacks_velocity: self.crossing.is_of_cells,
            shift: DVec3::ZERO,
        }
    }
}

/// Two halves at one place are a seam, which needs no shift. Two that are turned against each other stay open.
fn link_cyclic(patch: &mut Patch, own: &Summary, partner: Option<&Summary>, reading: &Reading) {
    let shift = partner.map_or(DVec3::ZERO, |partner| partner.moment / partner.area - own.moment / own.area);
    let is_parallel = partner.is_some_and(|partner| (own.outward + partner.outward).length() < 1e-3 * own.area);
    if shift.length() < 1e-3 * own.area.sqrt() {
        patch.kind = PatchKind::Open;
    } else if is_parallel {
        patch.shift = DVec3::select(shift.abs().cmplt(DVec3::splat(1e-7 * shift.length())), DVec3::ZERO, shift);
    } else {
        patch.kind = PatchKind::Open;
        reading.warn(format!(
            "The cyclic patch `{}` is turned against its partner, so particles leave there.",
            patch.name
        ));
    }
}

/// The file's patches in their order, and then the walls that are in none. `crossings` has one for each face.
pub fn patches(found: &Patches, mesh: &TetFlow, crossings: &[Crossing], reading: &Reading) -> Result<Vec<Patch>> {
    let crossing = |index: usize| crossings.get(index).copied().unwrap_or_default();
    let mut summaries = vec![Summary::default(); found.groups.len()];
    for (index, face) in found.faces.iter().enumerate() {
        summaries[face.group].add(mesh, face, crossing(index))?;
    }
    let mut patches = Vec::new();
    for (group, summary) in found.groups.iter().zip(&summaries).filter(|(group, _)| !group.name.is_empty()) {
        let Some(stated) = &group.stated else {
            patches.push(summary.patch(&group.name, summary.inferred_kind(&group.name), true));
            continue;
        };
        let mut patch = summary.patch(&group.name, stated.kind, false);
        if stated.kind == PatchKind::Cyclic {
            let partner = found.groups.iter().position(|other| other.name == stated.partner);
            link_cyclic(&mut patch, summary, partner.map(|partner| &summaries[partner]), reading);
        }
        patches.push(patch);
    }

    let mut wall = Summary::default();
    let mut slip = Summary::default();
    for (index, face) in found.faces.iter().enumerate().filter(|(_, face)| found.groups[face.group].name.is_empty()) {
        let own = crossing(index);
        match summaries[face.group].inferred_kind("") {
            PatchKind::Slip => slip.add(mesh, face, own)?,
            PatchKind::Open if own.across > FACE_SHARE * own.speed => {}
            _ => wall.add(mesh, face, own)?,
        }
    }
    for (name, kind, summary) in [("wall", PatchKind::Wall, wall), ("slip", PatchKind::Slip, slip)] {
        if !summary.faces.is_empty() {
            patches.push(summary.patch(name, kind, true));
        }
    }
    Ok(patches)
}
