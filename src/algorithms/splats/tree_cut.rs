//! One tree's cut as it follows the camera, with its pool if the tree is streamed.

use super::cutter::Cutter;
use super::pool::Pool;
use std::any::Any;
use std::sync::Weak;
use tetrascope_core::compute::kernels::{PAGE_NODES, Page, UNSEEN_DISCOUNT, Viewpoint};
use tetrascope_core::data::Splats;
use tetrascope_core::error::Result;

/// Children are asked for when their parent has this fraction of the size at which it splits.
const LEAD: f32 = 0.75;
/// Where the memory that was thought spare is not, half as much is tried, down to this.
const LEAST_POOL_BYTES: usize = 64 << 20;

pub struct TreeCut<S> {
    of: Weak<dyn Any + Send + Sync>,
    pub store: S,
    pub pool: Option<Pool>,
    /// Whether the pool has yet to hear what the last step demands.
    is_unserved: bool,
    asked: Viewpoint,
    /// As the last step had it.
    pub used: Option<Viewpoint>,
    /// The least limit that the pool can hold, and whether that was found from where the camera is now.
    floor: f32,
    floor_is_fresh: bool,
    /// Of the cut that was listed last, and whether steps have followed.
    pub len: usize,
    has_stepped: bool,
}

impl<S> TreeCut<S> {
    /// The tree may have `fraction` of `pool_bytes`, or of the memory that is spare.
    pub fn new<C: Cutter<Store = S>>(
        cutter: &C,
        tree: &Splats,
        pool_bytes: Option<usize>,
        fraction: f64,
    ) -> Result<Self> {
        let own_part = |bytes: usize| (bytes as f64 * fraction) as usize;
        if let Some(bytes) = pool_bytes {
            return Self::within(cutter, tree, own_part(bytes));
        }
        if tree.file.is_none() && cutter.reaches(tree) {
            return Self::within(cutter, tree, usize::MAX);
        }
        let mut bytes = own_part(cutter.spare_bytes()?);
        loop {
            match Self::within(cutter, tree, bytes) {
                Err(_) if bytes > 2 * LEAST_POOL_BYTES => bytes /= 2,
                result => return result,
            }
        }
    }

    fn within<C: Cutter<Store = S>>(cutter: &C, tree: &Splats, bytes: usize) -> Result<Self> {
        let page_count = tree.node_count().div_ceil(PAGE_NODES as usize);
        // Each page has an entry in the table, and a need.
        let for_nodes = bytes.saturating_sub(page_count * (size_of::<Page>() + 4));
        let room = cutter.most_nodes(tree).min(for_nodes / (tree.node_bytes() + C::STATE_BYTES));
        let mut pool = None;
        let store = if tree.file.is_none() && tree.node_count() <= room {
            cutter.store_whole(tree)?
        } else {
            let slot_count = (room / PAGE_NODES as usize).clamp(1, page_count);
            let (store, write) = cutter.store_pages(tree, slot_count)?;
            pool = Some(Pool::new(tree, slot_count, write)?);
            store
        };
        Ok(Self {
            of: tree.gaussians.identity(),
            store,
            pool,
            is_unserved: false,
            asked: Viewpoint::default(),
            used: None,
            floor: 0.0,
            floor_is_fresh: false,
            len: 0,
            has_stepped: false,
        })
    }

    pub fn is_of(&self, tree: &Splats) -> bool {
        self.of.ptr_eq(&tree.gaussians.identity())
    }

    /// Returns whether that is a change.
    pub fn aim(&mut self, viewpoint: Viewpoint) -> bool {
        std::mem::replace(&mut self.asked, viewpoint) != viewpoint
    }

    /// Lets the next demand lower the pool's limit too.
    pub fn forget_floor(&mut self) {
        self.floor_is_fresh = false;
    }

    /// What was asked for, as far as the pool and the budget allow.
    pub fn affordable(&self, budget_limit: f32) -> Viewpoint {
        let limit = self.asked.limit.max(self.floor).max(budget_limit);
        Viewpoint { limit, unseen_limit: limit.max(UNSEEN_DISCOUNT as f32 * budget_limit), ..self.asked }
    }

    pub fn take_in(&mut self, cutter: &impl Cutter<Store = S>, wait: bool) -> Result<()> {
        let Some(pool) = &mut self.pool else { return Ok(()) };
        let changes = pool.take_in(wait)?;
        if changes.is_empty() { Ok(()) } else { cutter.publish(&self.store, &changes) }
    }

    /// Returns whether another step could change more.
    pub fn step(&mut self, cutter: &impl Cutter<Store = S>, budget_limit: f32) -> Result<bool> {
        let viewpoint = self.affordable(budget_limit);
        if self.used.replace(viewpoint) == Some(viewpoint) && self.pool.is_none() {
            return Ok(false);
        }
        self.has_stepped = true;
        self.is_unserved = true;
        cutter.step(&mut self.store, viewpoint, LEAD * self.asked.limit.max(budget_limit))
    }

    pub fn serve(&mut self, cutter: &impl Cutter<Store = S>) -> Result<()> {
        if let Some(pool) = self.pool.as_mut().filter(|_| std::mem::take(&mut self.is_unserved)) {
            let known = if self.floor_is_fresh { self.floor } else { 0.0 };
            self.floor = pool.serve(cutter.demand(&self.store)?)?.max(known);
            self.floor_is_fresh = true;
        }
        Ok(())
    }

    pub fn list(&mut self, cutter: &impl Cutter<Store = S>) -> Result<()> {
        if std::mem::take(&mut self.has_stepped) {
            self.len = cutter.list_cut(&mut self.store)?;
        }
        Ok(())
    }
}
