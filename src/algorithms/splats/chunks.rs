//! The hierarchy of a scene that is too large for the device: a tree for each compact chunk, and one over their roots.
//!
//! That one is stored first. A chunk's other nodes are cut into runs of 2, 4, 8..., and the first run of every chunk
//! comes next, then the second, and so on. Nodes of a similar size thus share their pages.

use super::Resident;
use super::hierarchy::build;
use bytemuck::Pod;
use rayon::prelude::*;
use std::ops::Range;
use tetrascope_core::compute::kernels::{Gaussian, NONE, Node};
use tetrascope_core::compute::{Array, Device, launch, zeroed_vec};
use tetrascope_core::data::{Branch, Splats};
use tetrascope_core::error::{Result, failure};

/// None parts two siblings.
fn runs(nodes: usize) -> impl Iterator<Item = Range<usize>> {
    (1..=nodes.ilog2()).map(move |run| (1 << run) - 1..nodes.min((2 << run) - 1))
}

/// The pages are touched on all cores. A download would fault them in on one.
fn touched_vec<T: Pod + Send>(len: usize) -> Result<Vec<T>> {
    let mut values = zeroed_vec::<T>(len)?;
    let pages = bytemuck::cast_slice_mut::<T, u8>(&mut values).par_chunks_mut(4096);
    pages.for_each(|page| std::hint::black_box(&mut page[..1]).fill(0));
    Ok(values)
}

/// Nodes on the host.
struct Arrays {
    nodes: Vec<Node>,
    gaussians: Vec<Gaussian>,
    harmonics: Vec<u64>,
    /// Of one splat's harmonics.
    words: usize,
}

impl Arrays {
    fn new(count: usize, words: usize) -> Result<Self> {
        let harmonics = touched_vec(count * words)?;
        Ok(Self { nodes: touched_vec(count)?, gaussians: touched_vec(count)?, harmonics, words })
    }

    fn download(&mut self, tree: &Resident, range: Range<usize>, start: usize) -> Result<()> {
        let nodes = tree.nodes.as_ref().ok_or_else(|| failure!("there is no hierarchy"))?;
        let words = self.words;
        let end = start + range.len();
        nodes.slice(range.clone()).read_into(&mut self.nodes[start..end])?;
        tree.gaussians.slice(range.clone()).read_into(&mut self.gaussians[start..end])?;
        let harmonics = tree.harmonics.slice(range.start * words..range.end * words);
        harmonics.read_into(&mut self.harmonics[start * words..end * words])
    }

    fn into_tree(self, flat: &Splats) -> Splats {
        let nodes = self.nodes.into();
        flat.with_tree(Branch { nodes, gaussians: self.gaussians.into(), harmonics: self.harmonics.into() })
    }
}

/// The splats in compact chunks of at most `most`, each on the host.
struct Chunks<'a> {
    flat: &'a Splats,
    order: Vec<u32>,
    grain: usize,
}

impl<'a> Chunks<'a> {
    fn new(flat: &'a Splats, most: usize) -> Result<Self> {
        let grain = flat.leaves.div_ceil(flat.leaves.div_ceil(most).next_power_of_two());
        Ok(Self { flat, order: flat.grouped(grain)?, grain })
    }

    fn sizes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.order.chunks(self.grain).map(<[u32]>::len)
    }

    fn get(&self, host: &Device, number: usize) -> Result<Splats> {
        let members = self.order.chunks(self.grain).nth(number).unwrap_or_default();
        self.flat.select(host, &Array::from(members.to_vec()).on(host)?)
    }
}

pub(super) fn build_in_chunks(device: &Device, flat: &Splats, most: usize) -> Result<Splats> {
    device.stage("chunks")?;
    let host = device.host();
    let words = Splats::stride(flat.degree) / 4;
    let (chunks, all) = rayon::join(|| Chunks::new(flat, most), || Arrays::new(2 * flat.leaves - 1, words));
    let chunks = chunks?;
    let mut all = all?;
    let chunk_count = chunks.sizes().len();
    let top_count = 2 * chunk_count - 1;

    // Where the next chunk's part of each run goes.
    let mut starts = [top_count as u32; 32];
    for size in chunks.sizes() {
        for (run, range) in runs(2 * size - 1).enumerate() {
            for later in &mut starts[run + 1..] {
                *later += range.len() as u32;
            }
        }
    }

    let mut roots = Arrays::new(chunk_count, words)?;
    for number in 0..chunk_count {
        device.progress().set_fraction(number as f32 / chunk_count as f32);
        let chunk = Resident::new(device, &build(device, &chunks.get(&host, number)?, None)?.tree)?;
        device.stage("chunks")?;
        let count = chunk.gaussians.count();
        launch!(device, count, link_into_runs { starts: device.upload(&starts)?, nodes: chunk.nodes })?;
        roots.download(&chunk, 0..1, number)?;
        for (start, range) in starts.iter_mut().zip(runs(count as usize)) {
            all.download(&chunk, range.clone(), *start as usize)?;
            *start += range.len() as u32;
        }
    }

    let root_nodes = roots.nodes.clone();
    let top = build(device, &roots.into_tree(flat), None)?;
    all.download(&Resident::new(device, &top.tree)?, 0..top_count, 0)?;
    for (root, index) in root_nodes.iter().zip(top.new_indices.to_vec()?) {
        let node = &mut all.nodes[index as usize];
        *node = Node { first_child: root.first_child, children: root.children, ..*node };
        if root.first_child != NONE {
            for child in &mut all.nodes[root.child_range()] {
                child.parent = index;
            }
        }
    }
    Ok(all.into_tree(flat))
}
