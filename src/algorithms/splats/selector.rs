//! Keeps the cuts of an image's splat scenes up with its camera, within a budget of splats and of device memory.
//!
//! In a pool a step sees only the nodes down to the cut, so what it finds about the budget or the pool is a lower bound.
//! While the camera rests, those bounds only rise, and so settle; when it moves they are found afresh, and can come down.

use super::cutter::{Cutter, SIZE_BINS, Store};
use super::pool::Pool;
use super::tree_cut::TreeCut;
use super::{Placed, SplatView, viewpoint};
use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::{SIZE_BIN_SHIFT, Viewpoint};
use tetrascope_core::data::Camera;
use tetrascope_core::error::Result;

/// A frame that does not wait takes no further step once its steps have moved cuts of this many nodes.
const NODES_PER_FRAME: usize = 3_000_000;
/// A step counts as at least this many, for its launches.
const NODES_PER_STEP: usize = 600_000;
/// The part of the image's size by which the view reaches past each edge, so that detail is there before it shows.
const VIEW_MARGIN: f64 = 0.05;

/// Limits on the detail of all splat scenes together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LodSettings {
    /// The most splats in the cuts.
    pub budget: Option<u32>,
    /// The most device memory for hierarchies; by default half of what is free.
    pub pool_mb: Option<u32>,
    /// Cuts are made for this camera instead of the one that looks at them.
    pub frozen: Option<Camera>,
}

impl LodSettings {
    fn asked_bytes(&self) -> Option<usize> {
        self.pool_mb.map(|megabytes| (megabytes as usize) << 20)
    }

    pub fn pool_bytes(&self, device: &Device) -> Result<usize> {
        self.asked_bytes().map_or_else(|| device.spare_bytes(), Ok)
    }
}

/// What the cuts of a frame came to.
#[derive(Debug, Clone, Copy, Default)]
pub struct LodStats {
    /// Before culling.
    pub splats: usize,
    /// The largest in force, which the budget or a pool may have raised.
    pub tau: f32,
    /// The fraction of the fullest pool that is in use; none where nothing is streamed.
    pub pool: Option<f32>,
    /// Whether another frame from the same camera would differ.
    pub refining: bool,
}

/// One tree's nodes to draw.
pub struct Selection<'a, S> {
    pub store: &'a S,
    pub len: usize,
    pub viewpoint: Viewpoint,
    pub now_ms: u32,
}

/// A selection for each scene that has a hierarchy.
pub type Selections<'a, S> = Vec<Option<Selection<'a, S>>>;

/// The same viewpoint, to which only what the camera sees is in view.
fn narrowed(mut viewpoint: Viewpoint, camera: &Camera) -> Viewpoint {
    let size = camera.size.as_dvec2();
    let slopes = |corner: DVec2| (corner - camera.principal_point) / camera.focal;
    let reaches = [-slopes(-VIEW_MARGIN * size), slopes((1.0 + VIEW_MARGIN) * size)];
    for side in 0..4 {
        let inward = DVec3::AXES[side % 2] * if side < 2 { 1.0 } else { -1.0 };
        let reach = reaches[side / 2][side % 2];
        let forward = if camera.parallel.is_some() { 0.0 } else { reach };
        viewpoint.sides[side] = (camera.rotation * inward.with_z(forward)).as_vec3();
        viewpoint.margins[side] = (reach * camera.parallel.unwrap_or(0.0)) as f32;
    }
    viewpoint
}

pub struct LodSelector<S = Store> {
    cuts: Vec<TreeCut<S>>,
    detail: LodSettings,
    /// The least limit that keeps to the budget.
    budget_limit: f32,
    settled: bool,
}

impl<S> Default for LodSelector<S> {
    fn default() -> Self {
        Self { cuts: Vec::new(), detail: LodSettings::default(), budget_limit: 0.0, settled: false }
    }
}

impl<S> LodSelector<S> {
    pub fn select(
        &mut self,
        cutter: &impl Cutter<Store = S>,
        scenes: &[Placed],
        view: &SplatView,
    ) -> Result<(Selections<'_, S>, LodStats)> {
        let camera = view.detail.frozen.as_ref().unwrap_or(&view.camera);
        // Steps that failed half way leave nothing to go on from.
        self.update(cutter, scenes, view, camera).inspect_err(|_| *self = Self::default())?;

        let mut lod_stats = LodStats { refining: !self.settled, ..LodStats::default() };
        let mut cuts = self.cuts.iter();
        let mut selections = Vec::new();
        for Placed { splats, .. } in scenes {
            let Some(cut) = (splats.node_count() > 0).then(|| cuts.next()).flatten() else {
                lod_stats.splats += splats.leaves;
                selections.push(None);
                continue;
            };
            let viewpoint = cut.used.unwrap_or_default();
            let mut now_ms = 0;
            lod_stats.splats += cut.len;
            lod_stats.tau = lod_stats.tau.max((viewpoint.limit * camera.focal.x as f32 - 1.0) / 2.0);
            if let Some(pool) = &cut.pool {
                lod_stats.pool = Some(pool.fraction_used.max(lod_stats.pool.unwrap_or(0.0)));
                lod_stats.refining |= !view.wait && pool.is_fading();
                now_ms = pool.now_ms().wrapping_add(if view.wait { 1 << 20 } else { 0 });
            }
            selections.push(Some(Selection { store: &cut.store, len: cut.len, viewpoint, now_ms }));
        }
        Ok((selections, lod_stats))
    }

    /// Has the pools load what the last cuts lack. That is best done between frames; else the next selection does it.
    pub fn serve_pools(&mut self, cutter: &impl Cutter<Store = S>) -> Result<()> {
        self.cuts.iter_mut().try_for_each(|cut| cut.serve(cutter))
    }

    fn update(
        &mut self,
        cutter: &impl Cutter<Store = S>,
        scenes: &[Placed],
        view: &SplatView,
        camera: &Camera,
    ) -> Result<()> {
        self.serve_pools(cutter)?;
        let (trees, flat): (Vec<_>, Vec<_>) = scenes.iter().partition(|scene| scene.splats.node_count() > 0);
        let mut moved = self.adopt(cutter, &trees, &view.detail)?;
        for (cut, scene) in self.cuts.iter_mut().zip(&trees) {
            let all_round = viewpoint(scene.splats, camera, scene.tau);
            let favours_view = view.detail.budget.is_some() && !view.looks_all_round;
            moved |= cut.aim(if favours_view { narrowed(all_round, camera) } else { all_round });
        }
        if moved {
            self.budget_limit = 0.0;
            self.settled = false;
            for cut in &mut self.cuts {
                cut.forget_floor();
            }
        }
        let fixed = trees.len() + flat.iter().map(|scene| scene.splats.leaves).sum::<usize>();
        let room = view.detail.budget.map(|budget| (budget as usize).saturating_sub(fixed));
        self.advance(cutter, room, view.wait)?;
        self.cuts.iter_mut().try_for_each(|cut| cut.list(cutter))
    }

    /// Keeps a cut for each of the trees. Returns whether they or the settings are new.
    fn adopt(&mut self, cutter: &impl Cutter<Store = S>, trees: &[&Placed], detail: &LodSettings) -> Result<bool> {
        let before = std::mem::replace(&mut self.detail, *detail);
        let are_same =
            self.cuts.len() == trees.len() && self.cuts.iter().zip(trees).all(|(cut, scene)| cut.is_of(scene.splats));
        if are_same && before.pool_mb == detail.pool_mb {
            return Ok(before != *detail);
        }
        self.cuts.clear();
        let size = |scene: &Placed| (scene.splats.node_count() * scene.splats.node_bytes()) as f64;
        let total: f64 = trees.iter().map(|scene| size(scene)).sum();
        for scene in trees {
            self.cuts.push(TreeCut::new(cutter, scene.splats, detail.asked_bytes(), size(scene) / total)?);
        }
        Ok(true)
    }

    /// `room` is how many splats the cuts may have besides their roots.
    fn advance(&mut self, cutter: &impl Cutter<Store = S>, room: Option<usize>, wait: bool) -> Result<()> {
        let mut nodes_seen = 0;
        while !self.settled {
            for cut in &mut self.cuts {
                cut.take_in(cutter, wait)?;
            }
            if let Some(room) = room {
                self.budget_limit = self.budget_limit.max(self.least_limit(cutter, room)?);
            }
            let mut changed = false;
            for cut in &mut self.cuts {
                changed |= cut.step(cutter, self.budget_limit)?;
                nodes_seen += cut.len.max(NODES_PER_STEP);
            }

            let is_last = !wait && (!changed || nodes_seen >= NODES_PER_FRAME);
            // Whether the cuts have settled depends on what the pools say.
            if wait || !changed {
                self.serve_pools(cutter)?;
                changed |= self.cuts.iter().any(|cut| cut.used != Some(cut.affordable(self.budget_limit)));
            }
            self.settled = !changed && !self.cuts.iter().flat_map(|cut| &cut.pool).any(Pool::is_loading);
            if is_last {
                break;
            }
        }
        Ok(())
    }

    fn least_limit(&self, cutter: &impl Cutter<Store = S>, mut room: usize) -> Result<f32> {
        let mut gains = Vec::new();
        for cut in &self.cuts {
            gains.push(cutter.count_gains(&cut.store, cut.affordable(0.0))?);
        }
        for bin in (0..SIZE_BINS).rev() {
            let gain: usize = gains.iter().map(|of_tree| of_tree[bin] as usize).sum();
            if gain > room {
                return Ok(f32::from_bits((bin as u32 + 1) << SIZE_BIN_SHIFT));
            }
            room -= gain;
        }
        Ok(0.0)
    }
}
