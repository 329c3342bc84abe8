//! Cuts each scene for a camera, projects the cuts, and sorts them as one from front to back.

use super::Resident;
use crate::compute::kernels::{Footprint, Lens, Quad, Viewpoint};
use crate::compute::{Buffer, Device, launch};
use crate::data::{Camera, Splats};
use crate::error::Result;

/// A scene, and how much detail to draw it with.
pub struct Placed<'a> {
    pub splats: &'a Splats,
    /// The size in pixels below which a node stands in for its children; 0 draws every leaf.
    pub tau: f32,
}

pub struct Footprints {
    pub(super) footprints: Buffer<Footprint>,
    pub(super) depths: Buffer<f32>,
    pub(super) tile_counts: Buffer<u32>,
    /// The visible ones, nearest first.
    pub(super) order: Buffer<u32>,
    /// The splats in the cuts, before culling.
    pub in_cut: usize,
}

impl Placed<'_> {
    fn viewpoint(&self, camera: &Camera) -> Viewpoint {
        let limit = if self.tau > 0.0 { (2.0 * self.tau + 1.0) / camera.focal.x as f32 } else { 0.0 };
        Viewpoint { eye: (camera.position - self.splats.origin).as_vec3(), limit }
    }

    /// The nodes to draw, or none for a flat scene.
    fn cut(&self, device: &Device, camera: &Camera) -> Result<Option<Buffer<u32>>> {
        let Some(nodes) = &self.splats.nodes else { return Ok(None) };
        let (nodes, flags) = (nodes.on(device)?, device.buffer(nodes.len())?);
        launch!(device, nodes.count(), cut_by_size { nodes, viewpoint: self.viewpoint(camera), flags })?;
        device.compact(&flags).map(Some)
    }
}

fn lens(camera: &Camera, near: f64) -> Lens {
    let axes = camera.world_from_camera();
    let (focal, centre) = (camera.focal.as_vec2(), camera.centre.as_vec2());
    // Splats far outside the picture are stretched no more than those a little outside it.
    let slope = 1.3 * camera.size.as_vec2() / 2.0 / focal;
    Lens {
        rows: [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.as_vec3()),
        fx: focal.x,
        fy: focal.y,
        cx: centre.x,
        cy: centre.y,
        slope_x: slope.x,
        slope_y: slope.y,
        near: near as f32,
        width: camera.size.x,
        height: camera.size.y,
    }
}

impl Footprints {
    pub fn project(device: &Device, scenes: &[Placed], camera: &Camera, near: f64) -> Result<Self> {
        device.stage("cut")?;
        let cuts = scenes.iter().map(|scene| scene.cut(device, camera)).collect::<Result<Vec<_>>>()?;
        let sizes =
            scenes.iter().zip(&cuts).map(|(scene, cut)| cut.as_ref().map_or(scene.splats.gaussians.len(), Buffer::len));
        let in_cut = sizes.clone().sum();

        device.stage("project")?;
        let (footprints, depths) = (device.buffer(in_cut)?, device.buffer(in_cut)?);
        let (tile_counts, seen) = (device.buffer(in_cut)?, device.buffer(in_cut)?);
        let mut first = 0;
        for ((scene, cut), size) in scenes.iter().zip(&cuts).zip(sizes) {
            let (splats, own) = (Resident::new(device, scene.splats)?, first..first + size);
            let nodes =
                scene.splats.nodes.as_ref().filter(|_| scene.tau > 0.0).map(|nodes| nodes.on(device)).transpose()?;
            launch!(
                device,
                size as u32,
                project_splats {
                    splats: splats.view(),
                    nodes,
                    cut: *cut,
                    viewpoint: scene.viewpoint(camera),
                    lens: lens(camera, near),
                    antialiased: u32::from(scene.splats.antialiased),
                    footprints: footprints.slice(own.clone()),
                    depths: depths.slice(own.clone()),
                    tile_counts: tile_counts.slice(own.clone()),
                    seen: seen.slice(own.clone()),
                }
            )?;
            first += size;
        }

        device.stage("depth sort")?;
        let visible = device.compact(&seen)?;
        // Positive floats are ordered like their bits.
        let [_, order] = device.sort(&device.gather(&depths.cast(), &visible)?, Some(&visible), 31)?;
        Ok(Self { footprints, depths, tile_counts, order, in_cut })
    }

    /// The visible splats from back to front, for hardware blending.
    pub fn quads(&self, device: &Device) -> Result<Buffer<Quad>> {
        let (Self { footprints, depths, order, .. }, count) = (self, self.order.count());
        let quads = device.buffer(count)?;
        launch!(device, count, list_quads { footprints, depths, order, count, quads })?;
        Ok(quads)
    }
}
