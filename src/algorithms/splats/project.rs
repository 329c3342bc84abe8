//! Projects the cuts of an image's splat scenes, and sorts them as one from front to back.

use super::{LodSelector, LodSettings, LodStats};
use glam::{UVec2, Vec4};
use tetrascope_core::compute::kernels::{Clipping, DEPTH_KEY_BITS, Lens, ProjectedSplat, Quad};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Camera, HalfSpace, Splats};
use tetrascope_core::error::Result;

/// A scene, and how to draw it.
pub struct Placed<'a> {
    pub splats: &'a Splats,
    /// Roughly where it is.
    pub focus: Bounds,
    /// The size in pixels below which a node stands in for its children; 0 draws every leaf.
    pub tau: f32,
    /// Whether colours show the nodes' heights above the leaves.
    pub by_height: bool,
    /// Up to six; a splat is drawn if its centre is in them all.
    pub clip: Vec<HalfSpace>,
}

pub struct SplatView<'a> {
    pub camera: &'a Camera,
    /// The size of the image, of which the camera may see only a tile.
    pub whole: UVec2,
    pub near: f64,
    pub detail: &'a LodSettings,
    /// Whether to wait for the complete cut.
    pub wait: bool,
    /// Whether it is one face of a panorama, whose cut must serve all directions.
    pub looks_all_round: bool,
}

pub struct ProjectedSplats {
    pub(super) projected_splats: Buffer<ProjectedSplat>,
    pub(super) depths: Buffer<f32>,
    pub(super) tile_counts: Buffer<u32>,
    /// The visible ones, nearest first.
    pub(super) order: Buffer<u32>,
    pub lod_stats: LodStats,
}

fn lens(&SplatView { camera, whole, near, .. }: &SplatView, splats: &Splats) -> Lens {
    let axes = camera.world_from_camera();
    let focal = camera.focal.as_vec2();
    let center = camera.principal_point.as_vec2();
    // Splats far outside the image are stretched no more than those a little outside it.
    let slope = whole.as_vec2() / focal * if camera.parallel.is_some() { 0.0 } else { 0.65 };
    Lens {
        rows: [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.as_vec3()),
        eye: (camera.position - splats.origin).as_vec3(),
        fx: focal.x,
        fy: focal.y,
        cx: center.x,
        cy: center.y,
        slope_x: slope.x,
        slope_y: slope.y,
        near: near as f32,
        parallel: camera.parallel.unwrap_or(0.0) as f32,
        width: camera.size.x,
        height: camera.size.y,
    }
}

impl ProjectedSplats {
    pub fn project(device: &Device, selector: &mut LodSelector, scenes: &[Placed], sight: &SplatView) -> Result<Self> {
        device.stage("cut")?;
        let (selections, lod_stats) = selector.select(device, scenes, sight)?;

        device.stage("project")?;
        let count = lod_stats.splats;
        let eye = sight.camera.position;
        let mut first = 0;
        let projected_splats = device.buffer(count)?;
        let depths = device.buffer(count)?;
        let tile_counts = device.buffer(count)?;
        let seen = device.buffer(count)?;
        for (scene, selection) in scenes.iter().zip(&selections) {
            let own = first..first + selection.as_ref().map_or(scene.splats.leaves, |selection| selection.len);
            let resident = match selection {
                Some(selection) => selection.store.resident.clone(),
                None => super::Resident::new(device, scene.splats)?,
            };
            let plane = |side: &HalfSpace| side.normal.extend(side.height_of(eye)).as_vec4();
            launch!(
                device,
                own.len() as u32,
                project_splats {
                    tree: resident.tree(),
                    cut: selection.as_ref().map(|selection| &selection.store.cut),
                    viewpoint: selection.as_ref().map(|selection| selection.viewpoint).unwrap_or_default(),
                    now_ms: selection.as_ref().map_or(0, |selection| selection.now_ms),
                    lens: lens(sight, scene.splats),
                    clipping: Clipping { planes: std::array::from_fn(|n| scene.clip.get(n).map_or(Vec4::ZERO, plane)) },
                    antialiased: u32::from(scene.splats.antialiased),
                    by_height: u32::from(scene.by_height),
                    projected_splats: projected_splats.slice(own.clone()),
                    depths: depths.slice(own.clone()),
                    tile_counts: tile_counts.slice(own.clone()),
                    seen: seen.slice(own.clone()),
                }
            )?;
            first = own.end;
        }

        device.stage("depth sort")?;
        // However close the near plane is, the keys must reach well past the scenes.
        let reach = scenes.iter().map(|scene| scene.focus.center().distance(eye) + scene.focus.size().length());
        let nearest = sight.near.max(1e-6 * reach.fold(0.0, f64::max)) as f32;
        let visible = device.compact(&seen)?;
        let keys = device.buffer(visible.len())?;
        launch!(device, visible.count(), depth_keys { depths, visible, nearest, keys })?;
        let [_, order] = device.sort(&keys, Some(&visible), DEPTH_KEY_BITS)?;
        Ok(Self { projected_splats, depths, tile_counts, order, lod_stats })
    }

    /// The visible splats from back to front, for hardware blending.
    pub fn quads(&self, device: &Device) -> Result<Buffer<Quad>> {
        let Self { projected_splats, depths, order, .. } = self;
        let count = self.order.count();
        let quads = device.buffer(count)?;
        launch!(device, count, list_quads { projected_splats, depths, order, count, quads })?;
        Ok(quads)
    }
}
