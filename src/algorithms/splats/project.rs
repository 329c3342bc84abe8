//! Projects the cuts of an image's splat scenes, and sorts them as one from front to back.

use super::tiles::{Projected, ProjectedSplats};
use super::{LodSelector, LodSettings, LodStats, Resident, Selection};
use glam::{DVec3, UVec2, Vec4};
use tetrascope_core::compute::kernels::{Lens, Projection};
use tetrascope_core::compute::{Device, launch};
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

impl<'a> Placed<'a> {
    /// All of it, in its own colours.
    pub fn whole(splats: &'a Splats, focus: Bounds) -> Self {
        Self { splats, focus, tau: 0.0, by_height: false, clip: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub struct SplatView {
    pub camera: Camera,
    /// The size of the image, of which the camera may see only a tile.
    pub whole: UVec2,
    pub near: f64,
    pub detail: LodSettings,
    /// Whether to wait for the complete cut.
    pub wait: bool,
    /// Whether it is one face of a panorama, whose cut must serve all directions.
    pub looks_all_round: bool,
    /// Whether the splats will meet surfaces, or give a depth map.
    pub needs_depths: bool,
}

impl SplatView {
    /// Of splats alone, with no limits on their detail.
    pub fn plain(camera: Camera, near: f64) -> Self {
        let detail = LodSettings::default();
        Self { camera, whole: camera.size, near, detail, wait: true, looks_all_round: false, needs_depths: false }
    }

    /// The depth from which keys count. However close the near plane is, they must reach well past the scenes.
    pub fn nearest(&self, scenes: &[Placed]) -> f32 {
        let reach = |scene: &Placed| scene.focus.center().distance(self.camera.position) + scene.focus.size().length();
        self.near.max(1e-6 * scenes.iter().map(reach).fold(0.0, f64::max)) as f32
    }

    pub(super) fn lens(&self, origin: DVec3, nearest: f32) -> Lens {
        let camera = &self.camera;
        let axes = camera.world_from_camera();
        let focal = camera.focal.as_vec2();
        let center = camera.principal_point.as_vec2();
        // Splats far outside the image are stretched no more than those a little outside it.
        let slope = self.whole.as_vec2() / focal * if camera.parallel.is_some() { 0.0 } else { 0.65 };
        Lens {
            rows: [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.as_vec3()),
            eye: (camera.position - origin).as_vec3(),
            fx: focal.x,
            fy: focal.y,
            cx: center.x,
            cy: center.y,
            slope_x: slope.x,
            slope_y: slope.y,
            near: self.near as f32,
            nearest,
            parallel: camera.parallel.unwrap_or(0.0) as f32,
            width: camera.size.x,
            height: camera.size.y,
        }
    }

    pub fn projection<S>(&self, scene: &Placed, selection: Option<&Selection<S>>, nearest: f32) -> Projection {
        let plane = |side: &HalfSpace| side.normal.extend(side.height_of(self.camera.position)).as_vec4();
        Projection {
            planes: std::array::from_fn(|n| scene.clip.get(n).map_or(Vec4::ZERO, plane)),
            lens: self.lens(scene.splats.origin, nearest),
            viewpoint: selection.map(|selection| selection.viewpoint).unwrap_or_default(),
            now_ms: selection.map_or(0, |selection| selection.now_ms),
            antialiased: scene.splats.antialiased.into(),
            by_height: scene.by_height.into(),
        }
    }
}

pub fn project(
    device: &Device,
    selector: &mut LodSelector,
    scenes: &[Placed],
    view: &SplatView,
) -> Result<(ProjectedSplats, LodStats)> {
    device.stage("cut")?;
    let (selections, lod_stats) = selector.select(device, scenes, view)?;

    device.stage("project")?;
    let nearest = view.nearest(scenes);
    let all = Projected::new(device, lod_stats.splats)?;
    let mut first = 0;
    for (scene, selection) in scenes.iter().zip(&selections) {
        let (resident, count) = match selection {
            Some(selection) => (selection.store.resident.clone(), selection.len),
            None => (Resident::new(device, scene.splats)?, scene.splats.leaves),
        };
        let own = all.slice(first..first + count);
        launch!(
            device,
            count as u32,
            project_splats {
                tree: resident.tree(),
                cut: selection.as_ref().map(|selection| &selection.store.cut),
                projection: view.projection(scene, selection.as_ref(), nearest),
                projected: own.view(),
            }
        )?;
        first += count;
    }
    let blends = selections.iter().any(Option::is_some);
    let mut projected = ProjectedSplats::sort(device, all, view, nearest)?;
    projected.blends = blends;
    Ok((projected, lod_stats))
}
