//! What a selection's strokes come to.

use super::Content;
use crate::cached::Cached;
use glam::{DVec3, UVec3, Vec3};
use tetrascope_algorithms::geometry::selection::{Elements, Stroke};
use tetrascope_algorithms::splats::edit;
use tetrascope_core::compute::{Array, Device};
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, bail};

/// What is drawn over the layer.
#[derive(Clone)]
pub enum Highlight {
    /// Offsets from an origin.
    Points(DVec3, Array<Vec3>),
    /// Between the mesh's own vertices.
    Faces(Array<UVec3>),
}

impl Highlight {
    pub fn count(&self) -> usize {
        match self {
            Self::Points(_, positions) => positions.len(),
            Self::Faces(triangles) => triangles.len(),
        }
    }
}

#[derive(Default)]
pub struct SelectionCache {
    elements: Cached<(), Elements>,
    /// The flags before the last stroke, which is the only one that changes during a drag.
    earlier: Cached<Vec<Stroke>, Array<u8>>,
    highlight: Cached<Vec<Stroke>, Highlight>,
}

/// Splats are selected by the centres of their leaves.
fn elements_of(device: &Device, data: &Data) -> Result<Elements> {
    match data {
        Data::Points(points) => Ok(Elements::of_points(points.clone())),
        Data::Mesh(mesh) => Elements::of_faces(device, mesh),
        Data::Splats(splats) => {
            let device = device.with_room_for((splats.node_count() + 2 * splats.leaves) * splats.node_bytes())?;
            Ok(Elements::of_points(edit::cloud(&device, &splats.flat(&device)?)?))
        }
        other => bail!("only points, faces and splats can be selected, and not {}", other.kind()),
    }
}

impl Content {
    pub fn can_select(&self) -> bool {
        matches!(self.data(), Data::Points(_) | Data::Mesh(_) | Data::Splats(_))
    }

    pub fn highlight(&self, device: &Device, strokes: &[Stroke]) -> Result<Highlight> {
        let cache = &self.selection;
        // Other streams may use whatever is cached.
        let elements = cache.elements.get((), || device.finished(elements_of(device, self.data())?))?;
        cache.highlight.get(strokes.to_vec(), || {
            let (earlier, last) = strokes.split_at(strokes.len().saturating_sub(1));
            let before = cache.earlier.get(earlier.to_vec(), || {
                let flags = match cache.earlier.last() {
                    Some((done, flags)) if earlier.starts_with(&done) => {
                        elements.flags(device, Some(&flags), &earlier[done.len()..])?
                    }
                    _ => elements.flags(device, None, earlier)?,
                };
                device.finished(flags.into())
            })?;
            let indices = device.compact(&elements.flags(device, Some(&before), last)?)?;
            let centers = elements.centers();
            device.finished(match self.data().triangles() {
                Some(triangles) => Highlight::Faces(device.gather(&triangles.on(device)?, &indices)?.into()),
                None => Highlight::Points(
                    centers.origin(),
                    device.gather(&centers.positions().on(device)?, &indices)?.into(),
                ),
            })
        })
    }

    /// None until these strokes have been drawn.
    pub fn selected_count(&self, strokes: &[Stroke]) -> Option<usize> {
        self.selection.highlight.peek(&strokes.to_vec()).map(|highlight| highlight.count())
    }
}
