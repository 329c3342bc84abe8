//! Where a slice of a lattice lies inside the flow that it came from, so that it can be cut at the wall.
//!
//! The boundary's triangles cross the slice's plane in segments. Each of many rows across the slice collects the places
//! at which segments cross it, and the winding number between those gives its stretches inside the fluid.

use super::Content;
use glam::{DVec2, DVec3};
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, Lattice, Mesh};
use tetrascope_core::error::Result;

/// As in `shaders/slice.wgsl`.
const ROWS: usize = 4096;

/// For each row, where it is crossed and in which direction. Lengths are in the lattice's nodes.
fn crossings(wall: &Mesh, lattice: &Lattice, axis: usize, position: f32) -> Result<Vec<Vec<(f32, i32)>>> {
    let [across, up] = [[1, 2], [0, 2], [0, 1]][axis];
    let corner = lattice.bounds.low - wall.vertices().origin();
    let offsets = wall.vertices().positions().host()?;
    // A plane that lies on the boundary is taken to be just inside it.
    let level = (corner[axis] + f64::from(position) * lattice.bounds.size()[axis]) * (1.0 - 1e-5);
    let scale = DVec2::new(1.0 / lattice.spacing()[across], ROWS as f64 / lattice.bounds.size()[up]);
    let in_slice = |point: DVec3| DVec2::new(point[across] - corner[across], point[up] - corner[up]) * scale;
    let mut rows = vec![Vec::new(); ROWS];
    for triangle in wall.triangles().host()? {
        let corners = triangle
            .to_array()
            .map(|vertex| corner + lattice.axes.transpose() * (offsets[vertex as usize].as_dvec3() - corner));
        let mut ends = [None; 2];
        for side in 0..3 {
            let from = corners[side];
            let to = corners[(side + 1) % 3];
            let rises = to[axis] > level;
            if (from[axis] > level) != rises {
                // Both triangles on an edge must find the very same point.
                let [low, high] = if rises { [from, to] } else { [to, from] };
                ends[usize::from(rises)] =
                    Some(in_slice(low.lerp(high, (level - low[axis]) / (high[axis] - low[axis]))));
            }
        }
        let [Some(start), Some(end)] = ends else { continue };
        let [first, last] = [start.y.min(end.y), start.y.max(end.y)].map(|y| ((y - 0.5).ceil() as usize).min(ROWS));
        for (row, found) in rows.iter_mut().enumerate().take(last).skip(first) {
            let x = start.x + (row as f64 + 0.5 - start.y) / (end.y - start.y) * (end.x - start.x);
            found.push((x as f32, if end.y > start.y { 1 } else { -1 }));
        }
    }
    Ok(rows)
}

/// The index at which each row starts, and one more; then the bits of the places at which rows enter and leave the fluid.
fn section(wall: &Mesh, lattice: &Lattice, axis: usize, position: f32) -> Result<Vec<u32>> {
    let mut words = vec![0; ROWS + 1];
    for (row, mut found) in crossings(wall, lattice, axis, position)?.into_iter().enumerate() {
        words[row] = words.len() as u32;
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winding = 0;
        for (x, direction) in found {
            if winding == 0 || winding + direction == 0 {
                words.push(x.to_bits());
            }
            winding += direction;
        }
    }
    words[ROWS] = words.len() as u32;
    Ok(words)
}

impl Content {
    /// None unless this lattice was computed from a flow that stands still, and the slice is a plane.
    pub fn section(&self, lattice: &Lattice, axis: usize, position: f32) -> Result<Option<Array<u32>>> {
        let is_plane = (0..3).all(|other| other == axis || lattice.counts[other] > 1);
        let still = self.flow.as_ref().filter(|flow| matches!(flow.data(), Data::Flow(own) if own.motion.is_none()));
        let Some(wall) = still.and_then(|flow| flow.surface.as_ref()).filter(|_| is_plane) else {
            return Ok(None);
        };
        self.section.get((axis, position), || Ok(section(wall, lattice, axis, position)?.into())).map(Some)
    }
}
