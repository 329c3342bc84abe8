//! Keeps the cuts of an image's splat scenes up with its camera, within a budget of splats and of device memory.
//!
//! A step sees only the nodes that are active, so what it finds about the budget or a pool is a lower bound. While the
//! camera rests, those bounds only rise, and so settle; when it moves they are found afresh, and can come down.

use super::cuts::by_size;
use super::front::Front;
use super::pool::Pool;
use super::{Placed, Resident, viewpoint};
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::sync::Weak;
use tetrascope_core::compute::kernels::{SIZE_BIN_SHIFT, Viewpoint};
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::{Camera, Splats};
use tetrascope_core::error::Result;

/// A frame that does not wait takes no further step once it has looked at this many nodes.
const NODES_PER_FRAME: usize = 2_000_000;
/// A step counts as at least this many, for its launches.
const NODES_PER_STEP: usize = 150_000;

/// A GPU looks at this many nodes sooner than it takes the steps that a moving camera needs.
const MOST_NODES_DIRECT: usize = 64 << 20;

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
    pub fn pool_bytes(&self, device: &Device) -> Result<usize> {
        self.pool_mb.map_or_else(|| Ok(device.free_bytes()? / 2), |megabytes| Ok((megabytes as usize) << 20))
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

/// One scene's nodes to draw. A flat scene has no `cut`.
pub(super) struct Selection {
    pub resident: Resident,
    pub cut: Option<Buffer<u32>>,
    pub viewpoint: Viewpoint,
    pub now_ms: u32,
}

struct LodState {
    of: Weak<dyn Any + Send + Sync>,
    resident: Resident,
    front: Front,
    /// Whether every node is looked at once, instead of the front stepping; and the cut that this gave last.
    goes_direct: bool,
    direct_cut: Option<Buffer<u32>>,
    pool: Option<Pool>,
    /// As asked for, and as the last step had it.
    asked: Viewpoint,
    used: Viewpoint,
    /// The least limit that the pool can hold, and whether that was found from where the camera is now.
    floor: f32,
    floor_is_fresh: bool,
}

impl LodState {
    fn new(device: &Device, tree: &Splats, detail: &LodSettings, fraction: f64) -> Result<Self> {
        let bytes = (detail.pool_bytes(device)? as f64 * fraction) as usize;
        let in_place = detail.pool_mb.is_none() && (!device.is_cuda() || tree.gaussians.resident(device).is_some());
        let streamed = tree.file.is_some() || (!in_place && tree.node_count() * (tree.node_bytes() + 1) > bytes);
        let pool = streamed.then(|| Pool::new(device, tree, bytes)).transpose()?;
        let resident = pool.as_ref().map_or_else(|| Resident::new(device, tree), |pool| Ok(pool.resident.clone()))?;
        let front = Front::new(device, &resident)?;
        let of = tree.gaussians.identity();
        let asked = Viewpoint::default();
        let goes_direct =
            device.is_cuda() && !streamed && detail.budget.is_none() && tree.node_count() <= MOST_NODES_DIRECT;
        Ok(Self {
            of,
            resident,
            front,
            goes_direct,
            direct_cut: None,
            pool,
            asked,
            used: asked,
            floor: 0.0,
            floor_is_fresh: false,
        })
    }

    fn affordable(&self, limit: f32) -> Viewpoint {
        Viewpoint { limit: self.asked.limit.max(self.floor).max(limit), ..self.asked }
    }

    /// Returns whether another step could change something without more pages.
    fn step(&mut self, device: &Device, budget_limit: f32) -> Result<bool> {
        let wanted = self.affordable(budget_limit);
        let before = std::mem::replace(&mut self.used, wanted);
        if self.goes_direct {
            if self.direct_cut.is_none() || before != wanted {
                self.direct_cut = Some(by_size(device, &self.resident, wanted)?);
            }
            return Ok(false);
        }
        let demand =
            self.pool.as_ref().map(|pool| pool.demand(device, self.asked.limit.max(budget_limit))).transpose()?;
        let changed = self.front.step(device, &self.resident, self.used, demand.as_ref())?;
        if let (Some(pool), Some(demand)) = (&mut self.pool, demand) {
            let known = if std::mem::replace(&mut self.floor_is_fresh, true) { self.floor } else { 0.0 };
            self.floor = pool.serve(device, &demand)?.max(known);
        }
        Ok(changed || self.used != self.affordable(budget_limit))
    }
}

#[derive(Default)]
pub struct LodSelector {
    lod_states: Vec<LodState>,
    detail: LodSettings,
    /// The least limit that keeps to the budget.
    budget_limit: f32,
    settled: bool,
}

impl LodSelector {
    /// With `wait`, returns only once the cuts are complete.
    pub(super) fn select(
        &mut self,
        device: &Device,
        scenes: &[Placed],
        camera: &Camera,
        detail: &LodSettings,
        wait: bool,
    ) -> Result<(Vec<Selection>, LodStats)> {
        let camera = detail.frozen.as_ref().unwrap_or(camera);
        // Cuts that start from their roots would flash coarse where the flat scene has just been shown.
        let at_once = self.aim(device, scenes, camera, detail)?
            && self.lod_states.iter().all(|lod_state| lod_state.pool.is_none());
        let flat: usize =
            scenes.iter().filter(|scene| scene.splats.node_count() == 0).map(|scene| scene.splats.leaves).sum();
        let room = detail.budget.map(|budget| (budget as usize).saturating_sub(flat + self.lod_states.len()));
        // Steps that failed half way leave nothing to go on from.
        self.advance(device, room, wait || at_once).inspect_err(|_| *self = Self::default())?;

        let mut lod_stats = LodStats { refining: !self.settled, ..LodStats::default() };
        let mut lod_states = self.lod_states.iter_mut();
        let mut selections = Vec::new();
        for Placed { splats, .. } in scenes {
            let selection = match (splats.node_count() > 0).then(|| lod_states.next()).flatten() {
                None => Selection {
                    resident: Resident::new(device, splats)?,
                    cut: None,
                    viewpoint: Viewpoint::default(),
                    now_ms: 0,
                },
                Some(LodState { resident, front, direct_cut, pool, used, .. }) => {
                    lod_stats.tau = lod_stats.tau.max((used.limit * camera.focal.x as f32 - 1.0) / 2.0);
                    if let Some(pool) = pool {
                        lod_stats.pool = Some(pool.fraction_used.max(lod_stats.pool.unwrap_or(0.0)));
                        lod_stats.refining |= !wait && pool.is_fading();
                    }
                    let now_ms =
                        pool.as_ref().map_or(0, |pool| pool.now_ms().wrapping_add(if wait { 1 << 20 } else { 0 }));
                    let cut = direct_cut.clone().map_or_else(|| front.cut(device), Ok)?;
                    Selection { resident: resident.clone(), cut: Some(cut), viewpoint: *used, now_ms }
                }
            };
            lod_stats.splats += selection.cut.as_ref().map_or(splats.leaves, Buffer::len);
            selections.push(selection);
        }
        Ok((selections, lod_stats))
    }

    /// Gives each scene that has a hierarchy a `LodState`, and that its viewpoint. Returns whether they are new.
    fn aim(&mut self, device: &Device, scenes: &[Placed], camera: &Camera, detail: &LodSettings) -> Result<bool> {
        let trees: Vec<&Placed> = scenes.iter().filter(|scene| scene.splats.node_count() > 0).collect();
        let same = |(lod_state, scene): (&LodState, &&Placed)| lod_state.of.ptr_eq(&scene.splats.gaussians.identity());
        let mut moved = self.detail != *detail;
        let renewed = self.detail.pool_mb != detail.pool_mb
            || self.detail.budget.is_some() != detail.budget.is_some()
            || self.lod_states.len() != trees.len()
            || !self.lod_states.iter().zip(&trees).all(same);
        if renewed {
            self.lod_states.clear();
            let size = |scene: &Placed| (scene.splats.node_count() * scene.splats.node_bytes()) as f64;
            let total: f64 = trees.iter().map(|scene| size(scene)).sum();
            let lod_states = trees.iter().map(|scene| LodState::new(device, scene.splats, detail, size(scene) / total));
            self.lod_states = lod_states.collect::<Result<_>>()?;
            moved = true;
        }
        for (lod_state, scene) in self.lod_states.iter_mut().zip(trees) {
            let asked = viewpoint(scene.splats, camera, scene.tau);
            moved |= std::mem::replace(&mut lod_state.asked, asked) != asked;
        }
        if moved {
            self.detail = *detail;
            self.budget_limit = 0.0;
            self.settled = false;
            for lod_state in &mut self.lod_states {
                lod_state.floor_is_fresh = false;
            }
        }
        Ok(renewed)
    }

    /// `room` is how many splats the cuts may have besides their roots.
    fn advance(&mut self, device: &Device, room: Option<usize>, wait: bool) -> Result<()> {
        let mut nodes_seen = 0;
        while !self.settled && (wait || nodes_seen < NODES_PER_FRAME) {
            for pool in self.lod_states.iter_mut().flat_map(|lod_state| &mut lod_state.pool) {
                pool.take_in(device, wait)?;
            }
            if let Some(room) = room {
                self.budget_limit = self.budget_limit.max(self.least_limit(device, room)?);
            }
            let mut changed = false;
            for lod_state in &mut self.lod_states {
                changed |= lod_state.step(device, self.budget_limit)?;
                nodes_seen += lod_state.front.active_count().max(NODES_PER_STEP);
            }
            self.settled =
                !changed && !self.lod_states.iter().flat_map(|lod_state| &lod_state.pool).any(Pool::is_loading);
            if !changed && !wait {
                break;
            }
        }
        Ok(())
    }

    fn least_limit(&self, device: &Device, mut room: usize) -> Result<f32> {
        let gains = device.filled(1u32 << (31 - SIZE_BIN_SHIFT), 0)?;
        for lod_state in &self.lod_states {
            lod_state.front.count_gains(device, &lod_state.resident, lod_state.affordable(0.0), &gains)?;
        }
        for (bin, gain) in gains.to_vec()?.into_iter().enumerate().rev() {
            let Some(left) = room.checked_sub(gain as usize) else {
                return Ok(f32::from_bits((bin as u32 + 1) << SIZE_BIN_SHIFT));
            };
            room = left;
        }
        Ok(0.0)
    }
}
