//! Whether a mesh can be printed, and where it is at fault. Equal positions count as one vertex.

use super::edges::{Edges, Sets, has_collapsed, welded_triangles};
use crate::geometry::TriangleTree;
use glam::DVec3;
use tetrascope_core::compute::{Device, kernel_struct};
use tetrascope_core::data::Mesh;
use tetrascope_core::error::Result;

#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub struct Topology {
    /// Closed, manifold and consistently turned.
    pub watertight: bool,
    pub boundary_edges: usize,
    pub non_manifold_edges: usize,
    /// Between two faces that look to opposite sides.
    pub misturned_edges: usize,
    /// The loops of boundary edges.
    pub holes: usize,
    pub components: usize,
    pub area: f64,
    /// Positive for a closed mesh that faces outwards.
    pub volume: f64,
}

/// Of a face. One with several has the last.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Ord, Eq)]
pub enum Fault {
    None,
    AtHole,
    Misturned,
    Crossing,
    NonManifold,
}

#[derive(serde::Serialize)]
pub struct Soundness {
    #[serde(flatten)]
    pub topology: Topology,
    /// The triangles that cross another.
    pub self_intersections: usize,
    #[serde(skip)]
    pub faults: Vec<Fault>,
}

fn examine(mesh: &Mesh) -> Result<(Topology, Vec<Fault>)> {
    let triangles = welded_triangles(mesh)?;
    let vertex_count = mesh.vertices().len();
    let mut found = Topology::default();
    let mut faults = vec![Fault::None; triangles.len()];
    let mut pieces = Sets::new(vertex_count);
    let mut rims = Sets::new(vertex_count);
    for sides in Edges::of(&triangles).iter() {
        let side = sides[0];
        pieces.join(side.from, side.to, false);
        let fault = match sides {
            [_] => Fault::AtHole,
            [_, other] if other.from == side.from => Fault::Misturned,
            [_, _] => continue,
            _ => Fault::NonManifold,
        };
        found.boundary_edges += usize::from(fault == Fault::AtHole);
        found.misturned_edges += usize::from(fault == Fault::Misturned);
        found.non_manifold_edges += usize::from(fault == Fault::NonManifold);
        found.holes += usize::from(fault == Fault::AtHole && !rims.join(side.from, side.to, false));
        for side in sides {
            faults[side.face as usize] = faults[side.face as usize].max(fault);
        }
    }

    let coordinates = mesh.vertices().coordinates()?;
    let center = mesh.vertices().bounds()?.center();
    let mut is_counted = vec![false; vertex_count];
    for &triangle in triangles.iter().filter(|&&triangle| !has_collapsed(triangle)) {
        let [a, b, c]: [DVec3; 3] = triangle.to_array().map(|corner| coordinates.get(corner as usize) - center);
        let area_vector = (b - a).cross(c - a) / 2.0;
        found.area += area_vector.length();
        found.volume += area_vector.dot(a) / 3.0;
        found.components += usize::from(!std::mem::replace(&mut is_counted[pieces.root(triangle.x) as usize], true));
    }
    found.watertight =
        found.components > 0 && found.boundary_edges + found.non_manifold_edges + found.misturned_edges == 0;
    Ok((found, faults))
}

pub fn topology(mesh: &Mesh) -> Result<Topology> {
    Ok(examine(mesh)?.0)
}

/// Triangles that only touch, or that overlap in one plane, do not cross.
pub fn soundness(device: &Device, mesh: &Mesh) -> Result<Soundness> {
    device.stage("check")?;
    let device = &device.with_room_for(128 * mesh.triangles().len())?;
    let flags = device.filled(mesh.triangles().len(), 0)?;
    if !flags.is_empty() {
        let tree = TriangleTree::of_mesh(device, mesh)?;
        device.launch_costly(flags.count(), &kernel_struct!(flag_crossing { tree: tree.view(), flags }))?;
    }
    let (topology, mut faults) = examine(mesh)?;
    let crossing = device.compact(&flags)?.to_vec()?;
    for &face in &crossing {
        faults[face as usize] = faults[face as usize].max(Fault::Crossing);
    }
    Ok(Soundness { topology, self_intersections: crossing.len(), faults })
}
