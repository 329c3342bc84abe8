//! Trees and pools on the card, and their cuts, by `shaders/splats/cut.wgsl`.

use super::recorder::{GROUP_SIZE, Recorder};
use crate::interop::USAGE;
use crate::pipeline::{Shader, shader};
use bytemuck::{Pod, Zeroable, cast_slice};
use tetrascope_algorithms::splats::cutter::{Cutter, Demand, PageWriter, SIZE_BINS};
use tetrascope_core::compute::kernels::{Gaussian, NODE_DRAWN, Node, PAGE_NODES, Page, PageChange, Viewpoint};
use tetrascope_core::data::{Branch, Splats};
use tetrascope_core::error::Result;

const CUT: Shader = shader!("splats/groups", "splats/tree", "splats/cut");
const STATES_PER_GROUP: u32 = 8 * GROUP_SIZE;
/// wgpu does not tell how much memory a card has free.
const USUAL_BYTES: usize = 3 << 30;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CutParams {
    viewpoint: Viewpoint,
    count: u32,
    /// Zero for a whole tree.
    page_count: u32,
    wanted_from: f32,
}

pub struct Store {
    /// Gaussians, harmonics and nodes.
    arrays: [wgpu::Buffer; 3],
    pages: wgpu::Buffer,
    page_count: usize,
    count: u32,
    states: wgpu::Buffer,
    /// Where a pool's next step puts them.
    next_states: wgpu::Buffer,
    /// Whether the last step changed anything, the needs of the pages, and the marks of the slots.
    demand: wgpu::Buffer,
    cut: wgpu::Buffer,
}

/// What one node takes in each of the arrays.
fn row_bytes(tree: &Splats) -> [usize; 3] {
    [size_of::<Gaussian>(), 2 * Splats::stride(tree.degree), size_of::<Node>()]
}

fn as_bytes<'a>(branch: &'a Branch) -> [&'a [u8]; 3] {
    [cast_slice(&branch.gaussians), cast_slice(&branch.harmonics), cast_slice(&branch.nodes)]
}

impl Store {
    fn new(
        recorder: &Recorder,
        tree: &Splats,
        arrays: [wgpu::Buffer; 3],
        count: usize,
        page_count: usize,
    ) -> Result<Self> {
        let words = |name, words: usize| recorder.gpu.buffer(name, 4 * words as u64, USAGE);
        let states = words("node states", count)?;
        recorder.gpu.queue.write_buffer(&states, 0, bytemuck::bytes_of(&NODE_DRAWN));
        Ok(Self {
            arrays,
            pages: recorder.gpu.upload("pages", &vec![0xFF; page_count * size_of::<Page>()], USAGE)?,
            page_count,
            count: count as u32,
            states,
            next_states: words("node states", if page_count > 0 { count } else { 0 })?,
            demand: words("demand", 1 + page_count + count / PAGE_NODES as usize)?,
            cut: words("cut", count.min(tree.leaves))?,
        })
    }

    pub fn is_pool(&self) -> bool {
        self.page_count > 0
    }

    /// Gaussians, harmonics, nodes, pages and the cut.
    pub fn buffers(&self) -> [wgpu::Buffer; 5] {
        let [gaussians, harmonics, nodes] = self.arrays.clone();
        [gaussians, harmonics, nodes, self.pages.clone(), self.cut.clone()]
    }

    fn params(&self, viewpoint: Viewpoint, wanted_from: f32) -> CutParams {
        CutParams { viewpoint, count: self.count, page_count: self.page_count as u32, wanted_from }
    }
}

impl Cutter for Recorder {
    type Store = Store;
    const STATE_BYTES: usize = 12;

    fn spare_bytes(&self) -> Result<usize> {
        Ok(USUAL_BYTES)
    }

    fn reaches(&self, _: &Splats) -> bool {
        false
    }

    fn most_nodes(&self, tree: &Splats) -> usize {
        self.largest_binding() / row_bytes(tree).into_iter().fold(1, usize::max)
    }

    fn store_whole(&self, tree: &Splats) -> Result<Store> {
        let branch = tree.branch(0..tree.node_count())?;
        let [gaussians, harmonics, nodes] = as_bytes(&branch).map(|bytes| self.gpu.upload("splat tree", bytes, USAGE));
        Store::new(self, tree, [gaussians?, harmonics?, nodes?], tree.node_count(), 0)
    }

    fn store_pages(&self, tree: &Splats, slot_count: usize) -> Result<(Store, PageWriter)> {
        let count = slot_count * PAGE_NODES as usize;
        let row_bytes = row_bytes(tree);
        let [gaussians, harmonics, nodes] =
            row_bytes.map(|bytes| self.gpu.buffer("splat pool", (count * bytes) as u64, USAGE));
        let arrays = [gaussians?, harmonics?, nodes?];
        let store = Store::new(self, tree, arrays.clone(), count, tree.node_count().div_ceil(PAGE_NODES as usize))?;
        let gpu = self.gpu.clone();
        let write = move |pages: &[(usize, Branch)]| {
            gpu.checked(|| {
                for (slot, branch) in pages {
                    for (array, bytes) in as_bytes(branch).into_iter().enumerate() {
                        let offset = slot * PAGE_NODES as usize * row_bytes[array];
                        gpu.queue.write_buffer(&arrays[array], offset as u64, bytes);
                    }
                }
            })
        };
        Ok((store, Box::new(write)))
    }

    fn publish(&self, store: &Store, changes: &[PageChange]) -> Result<()> {
        for &PageChange { page, slot, arrived_ms } in changes {
            let offset = u64::from(page) * size_of::<Page>() as u64;
            self.gpu.queue.write_buffer(&store.pages, offset, bytemuck::bytes_of(&Page { slot, arrived_ms }));
        }
        Ok(())
    }

    fn count_gains(&self, store: &Store, viewpoint: Viewpoint) -> Result<Vec<u32>> {
        let gains = self.scratch("gains", 4 * SIZE_BINS)?;
        self.clear(&gains);
        let buffers = [&store.arrays[2], &store.pages, &store.states, &gains];
        self.run_per_item(CUT, "count_gains", store.params(viewpoint, 0.0), &buffers.map(Some), store.count);
        self.read(&gains, 0..SIZE_BINS)
    }

    fn step(&self, store: &mut Store, viewpoint: Viewpoint, wanted_from: f32) -> Result<bool> {
        let params = store.params(viewpoint, wanted_from);
        let nodes = &store.arrays[2];
        if !store.is_pool() {
            let buffers = [Some(nodes), None, None, None, Some(&store.states)];
            self.run_per_item(CUT, "cut_by_size", params, &buffers, store.count);
            return Ok(false);
        }
        self.clear(&store.demand);
        self.clear(&store.next_states);
        let buffers = [nodes, &store.pages, &store.states, &store.demand, &store.next_states];
        self.run_per_item(CUT, "step_cut", params, &buffers.map(Some), store.count);
        std::mem::swap(&mut store.states, &mut store.next_states);
        Ok(self.read(&store.demand, 0..1)? != [0])
    }

    fn demand(&self, store: &Store) -> Result<Demand> {
        let mut needs = self.read(&store.demand, 1..1 + store.page_count + (store.count / PAGE_NODES) as usize)?;
        let used = needs.split_off(store.page_count);
        Ok(Demand { needs, used })
    }

    fn list_cut(&self, store: &mut Store) -> Result<usize> {
        let groups = store.count.div_ceil(STATES_PER_GROUP);
        let starts = self.scratch("cut starts", 4 * (groups as usize + 1))?;
        let params = store.params(Viewpoint::default(), 0.0);
        let buffers = [None, None, Some(&store.states), None, Some(&starts), Some(&store.cut)];
        self.run_per_item(CUT, "count_drawn", params, &buffers[..5], groups * GROUP_SIZE);
        self.scan_rows(&starts, 1, groups);
        self.run_per_item(CUT, "list_drawn", params, &buffers, groups * GROUP_SIZE);
        let drawn = self.read(&starts, groups as usize..groups as usize + 1)?[0];
        // Only a tree whose boxes do not nest can draw more than it has leaves.
        Ok((store.cut.size() as usize / 4).min(drawn as usize))
    }
}
