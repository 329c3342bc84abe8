//! What keeps a tree where it is drawn, and cuts it there; and the way of the kernels, in `kernels/splats/cut.cu`.

use super::Resident;
use tetrascope_core::compute::kernels::{NODE_DRAWN, PAGE_NODES, PageChange, SIZE_BIN_SHIFT, Viewpoint};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Branch, Splats};
use tetrascope_core::error::Result;

/// Of the histogram of sizes.
pub const SIZE_BINS: usize = 1 << (31 - SIZE_BIN_SHIFT);

/// What the last step asks of a pool.
pub struct Demand {
    /// For each page, the bits of its urgency; zero if it is not wanted.
    pub needs: Vec<u32>,
    /// For each slot, whether the cut reads it.
    pub used: Vec<u32>,
}

/// Puts pages into their slots, on any thread. Steps that start after it has returned may read them.
pub type PageWriter = Box<dyn Fn(&[(usize, Branch)]) -> Result<()> + Send>;

pub trait Cutter {
    /// A tree or a pool of its pages, with the states of its nodes.
    type Store;
    /// What those states take for each node.
    const STATE_BYTES: usize;

    /// The memory that trees may take unless the user says otherwise.
    fn spare_bytes(&self) -> Result<usize>;
    /// Whether the tree takes no more memory to draw than it has already.
    fn reaches(&self, tree: &Splats) -> bool;
    /// The most nodes in one store, whatever the memory.
    fn most_nodes(&self, tree: &Splats) -> usize;

    fn store_whole(&self, tree: &Splats) -> Result<Self::Store>;
    /// No page is in it yet. Its cut is the root, whose page must go into the first slot.
    fn store_pages(&self, tree: &Splats, slot_count: usize) -> Result<(Self::Store, PageWriter)>;
    fn publish(&self, store: &Self::Store, changes: &[PageChange]) -> Result<()>;

    /// For each of the `SIZE_BINS`, how many splats the next step gains by splitting the nodes of that size.
    fn count_gains(&self, store: &Self::Store, viewpoint: Viewpoint) -> Result<Vec<u32>>;
    /// Returns whether another step could change more. A whole tree needs only one.
    fn step(&self, store: &mut Self::Store, viewpoint: Viewpoint, wanted_from: f32) -> Result<bool>;
    fn demand(&self, store: &Self::Store) -> Result<Demand>;
    /// Lists the nodes that are drawn, and counts them.
    fn list_cut(&self, store: &mut Self::Store) -> Result<usize>;
}

pub struct Store {
    pub(super) resident: Resident,
    states: Buffer<u8>,
    /// Whether the cut moves in steps.
    is_stepping: bool,
    /// The needs of the pages, and then the marks of the slots.
    demand: Buffer<u32>,
    /// The places of the nodes that are drawn.
    pub(super) cut: Buffer<u32>,
}

impl Store {
    pub(super) fn new(device: &Device, resident: Resident, is_stepping: bool) -> Result<Self> {
        let count = resident.gaussians.len();
        let states = device.filled(count, 0)?;
        device.fill(&states.slice(0..1), NODE_DRAWN as u8)?;
        let words = resident.pages.as_ref().map_or(0, |pages| pages.len() + count / PAGE_NODES as usize);
        Ok(Self { resident, states, is_stepping, demand: device.buffer(words)?, cut: device.buffer(0)? })
    }
}

impl Cutter for Device {
    type Store = Store;
    const STATE_BYTES: usize = 2;

    fn spare_bytes(&self) -> Result<usize> {
        Ok(self.free_bytes()? / 2)
    }

    fn reaches(&self, tree: &Splats) -> bool {
        !self.is_cuda() || tree.gaussians.resident(self).is_some()
    }

    fn most_nodes(&self, _: &Splats) -> usize {
        usize::MAX
    }

    fn store_whole(&self, tree: &Splats) -> Result<Store> {
        Store::new(self, Resident::new(self, tree)?, false)
    }

    fn store_pages(&self, tree: &Splats, slot_count: usize) -> Result<(Store, PageWriter)> {
        let count = slot_count * PAGE_NODES as usize;
        let words = Splats::stride(tree.degree) / 4;
        let nodes = self.buffer(count)?;
        let gaussians = self.buffer(count)?;
        let harmonics = self.buffer(count * words)?;
        let resident = Resident {
            gaussians: gaussians.clone(),
            harmonics: harmonics.clone(),
            degree: tree.degree,
            nodes: Some(nodes.clone()),
            pages: Some(self.filled(tree.node_count().div_ceil(PAGE_NODES as usize), 0xFF)?),
        };
        let store = self.finished(Store::new(self, resident, true)?)?;

        let uploads = self.new_stream()?;
        let write = move |pages: &[(usize, Branch)]| {
            for (slot, branch) in pages {
                let start = slot * PAGE_NODES as usize;
                let end = start + branch.nodes.len();
                uploads.write(&branch.nodes, &nodes.slice(start..end))?;
                uploads.write(&branch.gaussians, &gaussians.slice(start..end))?;
                uploads.write(&branch.harmonics, &harmonics.slice(start * words..end * words))?;
            }
            uploads.synchronize()
        };
        Ok((store, Box::new(write)))
    }

    fn publish(&self, store: &Store, changes: &[PageChange]) -> Result<()> {
        let changes = self.upload(changes)?;
        launch!(self, changes.count(), change_pages { changes, pages: store.resident.pages })
    }

    fn count_gains(&self, store: &Store, viewpoint: Viewpoint) -> Result<Vec<u32>> {
        let gains = self.filled(SIZE_BINS, 0)?;
        let states = store.is_stepping.then_some(&store.states);
        launch!(self, store.states.count(), count_gains { tree: store.resident.tree(), states, viewpoint, gains })?;
        gains.to_vec()
    }

    fn step(&self, store: &mut Store, viewpoint: Viewpoint, wanted_from: f32) -> Result<bool> {
        let Store { resident, states, .. } = &*store;
        if !store.is_stepping {
            launch!(self, states.count(), cut_by_size { nodes: resident.nodes, viewpoint, states })?;
            return Ok(false);
        }
        self.fill(&store.demand, 0)?;
        let page_count = resident.pages.as_ref().map(Buffer::len);
        let needs = page_count.map(|count| store.demand.slice(0..count));
        let used = page_count.map(|count| store.demand.slice(count..store.demand.len()));
        let demand = kernel_struct!(PoolDemand { needs, used, wanted_from });
        let after = self.filled(states.len(), 0)?;
        let changed = self.filled(1, 0)?;
        let tree = resident.tree();
        launch!(self, states.count(), step_cut { tree, before: states, viewpoint, demand, after, changed })?;
        store.states = after;
        Ok(changed.get(0)? != 0)
    }

    fn demand(&self, store: &Store) -> Result<Demand> {
        let mut needs = store.demand.to_vec()?;
        let used = needs.split_off(store.resident.pages.as_ref().map_or(0, Buffer::len));
        Ok(Demand { needs, used })
    }

    fn list_cut(&self, store: &mut Store) -> Result<usize> {
        store.cut = self.compact(&store.states)?;
        Ok(store.cut.len())
    }
}
