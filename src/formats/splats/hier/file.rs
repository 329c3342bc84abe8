//! Reads the nodes of a `.hier` by offset, and checks each as it is read.

use super::Record;
use crate::bytes::item;
use crate::files::RandomAccess;
use glam::{DVec3, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tetrascope_core::compute::kernels::{Aabb, Gaussian, MAX_CHILDREN, NONE, Node};
use tetrascope_core::compute::zeroed_vec;
use tetrascope_core::data::{Branch, MAX_ELEMENTS, NodeFile, Splat, Splats};
use tetrascope_core::error::{InFile, Result, ensure};

const MAX_HEIGHT: i32 = i16::MAX as i32;
const NODES_PER_TASK: usize = 4096;
/// A table is read this many rows at a time at first, and then more for as long as its rows are asked for in order.
const READ_AHEAD: Range<usize> = 16..1024;

pub struct HierFile {
    path: PathBuf,
    bytes: RandomAccess,
    is_half: bool,
    pub splat_count: usize,
    pub node_count: usize,
    pub degree: u32,
}

/// One of the file's arrays, with the rows that were read last.
struct Table<'a> {
    bytes: &'a RandomAccess,
    offset: usize,
    row_bytes: usize,
    row_count: usize,
    buffered: Range<usize>,
    buffer: Vec<u8>,
}

impl Table<'_> {
    fn row(&mut self, index: usize) -> Result<&[u8]> {
        if !self.buffered.contains(&index) {
            ensure!(index < self.row_count, "row {index} is not in the file");
            let continues = (self.buffered.end..self.buffered.end + READ_AHEAD.start).contains(&index);
            let rows = if continues { 4 * self.buffered.len() } else { 0 }.clamp(READ_AHEAD.start, READ_AHEAD.end);
            self.buffered = index..self.row_count.min(index + rows);
            self.buffer.resize(self.buffered.len() * self.row_bytes, 0);
            self.bytes.read_at(self.offset + index * self.row_bytes, &mut self.buffer)?;
        }
        Ok(&self.buffer[(index - self.buffered.start) * self.row_bytes..][..self.row_bytes])
    }

    /// A row of floats or of halves.
    fn reals<const N: usize>(&mut self, index: usize) -> Result<[f32; N]> {
        let bytes = self.row(index)?;
        if bytes.len() == 2 * N {
            return Ok(std::array::from_fn(|n| item::<f16>(bytes, n).to_f32()));
        }
        Ok(std::array::from_fn(|n| item(bytes, n)))
    }

    fn record(&mut self, index: usize) -> Result<Record> {
        let bytes = self.row(index)?;
        if bytes.len() == size_of::<Record>() {
            return Ok(item(bytes, 0));
        }
        let [parent, start, first_child] = item(bytes, 0);
        let [height, children, leaves, merged] = item::<[i16; 4]>(&bytes[12..], 0).map(i32::from);
        Ok(Record { height, parent, start, leaves, merged, first_child, children })
    }
}

/// One thread's view of the file.
pub struct Cursor<'a> {
    file: &'a HierFile,
    positions: Table<'a>,
    rotations: Table<'a>,
    log_scales: Table<'a>,
    opacities: Table<'a>,
    harmonics: Table<'a>,
    /// The same table three times, since a run of nodes has its parents and its children in other runs.
    records: Table<'a>,
    parents: Table<'a>,
    children: Table<'a>,
    boxes: Table<'a>,
}

impl Cursor<'_> {
    pub fn record(&mut self, index: usize) -> Result<Record> {
        self.records.record(index)
    }

    pub fn splat(&mut self, index: usize) -> Result<Splat> {
        Ok(Splat {
            position: Vec3::from_array(self.positions.reals(index)?).as_dvec3(),
            rotation: Vec4::from_array(self.rotations.reals(index)?),
            log_scale: Vec3::from_array(self.log_scales.reals(index)?),
            opacity: self.opacities.reals::<1>(index)?[0],
            harmonics: bytemuck::cast(self.harmonics.reals::<48>(index)?),
        })
    }

    /// Returns the node's parent. Heights rise towards the root, so links that agree both ways leave no room for a cycle.
    fn check_links(&mut self, index: usize, own: &Record) -> Result<Option<Record>> {
        let nodes = 0..self.file.node_count as i64;
        let mut parent = None;
        if nodes.contains(&own.parent.into()) {
            parent = Some(self.parents.record(own.parent as usize)?);
        }
        let is_child = match parent {
            Some(parent) => index > 0 && parent.height > own.height && parent.child_range().contains(&(index as i64)),
            None => index == 0,
        };
        ensure!(is_child, "its parent does not have it as a child");
        let siblings = parent.map_or(1, |parent| parent.children);
        ensure!(own.children.max(siblings) <= MAX_CHILDREN as i32, "a node may have at most {MAX_CHILDREN} children");
        for child in own.child_range() {
            let is_own = nodes.contains(&child) && self.children.record(child as usize)?.parent == index as i32;
            ensure!(is_own, "its children do not have it as their parent");
        }
        Ok(parent)
    }

    fn node(&mut self, index: usize, harmonics: &mut [u64]) -> Result<(Node, Gaussian)> {
        let own = self.record(index)?;
        let parent = self.check_links(index, &own)?;
        let is_leaf = own.is_leaf();
        let has_sound_height = (0..=MAX_HEIGHT).contains(&own.height) && is_leaf == (own.height == 0);
        ensure!(has_sound_height, "its depth cannot be {}", own.height);
        ensure!(own.leaf_range(self.file.splat_count)?.len() == usize::from(is_leaf), "it owns {} leaves", own.leaves);

        let corners: [f32; 8] = self.boxes.reals(index)?;
        ensure!(!corners.iter().any(|value| value.is_nan()), "its box is not a number");
        let limit = Vec3::splat(1e18);
        let low = Vec3::from_slice(&corners).clamp(-limit, limit);
        let high = Vec3::from_slice(&corners[4..]).clamp(-limit, limit);
        // The root over joined chunks claims 1e9, so that it is always split. As a half, that is infinite.
        let extent = if is_leaf { 0.0 } else { corners[3].clamp(0.0, 1e30) };
        let node = Node {
            bounds: Aabb { low, high },
            extent,
            parent: if parent.is_some() { own.parent as u32 } else { NONE },
            first_child: if is_leaf { NONE } else { own.first_child as u32 },
            children: own.children.max(0) as u32,
        };
        let packed = self.splat(own.start as usize)?.pack(DVec3::ZERO, self.file.degree, harmonics);
        let gaussian = packed.unwrap_or_else(|| {
            harmonics.fill(0);
            Gaussian { position: low.midpoint(high), ..Gaussian::default() }
        });
        Ok((node, Gaussian { height: own.height as u16, ..gaussian }))
    }
}

impl HierFile {
    pub fn new(path: &Path, bytes: RandomAccess) -> Result<Self> {
        let count_at = |offset: usize| {
            let mut word = [0; 4];
            bytes.read_at(offset, &mut word).map(|()| i32::from_le_bytes(word))
        };
        let signed_count = count_at(0)?;
        let is_half = signed_count < 0;
        let splat_count = signed_count.unsigned_abs() as usize;
        let splats_end = 4 + splat_count * if is_half { 124 } else { 236 };
        let node_count = count_at(splats_end)? as u32 as usize;
        let end = splats_end + 4 + node_count * if is_half { 36 } else { 60 };
        ensure!(bytes.len() >= end, "the file is cut short");
        ensure!(bytes.len() == end, "the file is longer than its counts say");
        ensure!((1..2 * MAX_ELEMENTS).contains(&node_count), "a hierarchy cannot have {node_count} nodes");
        Ok(Self { path: path.into(), bytes, is_half, splat_count, node_count, degree: 3 })
    }

    pub fn cursor(&self) -> Cursor<'_> {
        let real = if self.is_half { 2 } else { 4 };
        let table = |offset, row_bytes, row_count| Table {
            bytes: &self.bytes,
            offset,
            row_bytes,
            row_count,
            buffered: 0..0,
            buffer: Vec::new(),
        };
        // Positions come first, and are floats in both layouts.
        let after_reals = |reals: usize| 4 + self.splat_count * (12 + reals * real);
        let of_splats = |reals_before, reals: usize| table(after_reals(reals_before), reals * real, self.splat_count);
        let records = || table(after_reals(56) + 4, if self.is_half { 20 } else { 28 }, self.node_count);
        Cursor {
            file: self,
            positions: table(4, 12, self.splat_count),
            rotations: of_splats(0, 4),
            log_scales: of_splats(4, 3),
            opacities: of_splats(7, 1),
            harmonics: of_splats(8, 48),
            records: records(),
            parents: records(),
            children: records(),
            boxes: table(self.bytes.len() - 8 * real * self.node_count, 8 * real, self.node_count),
        }
    }

    /// Every `stride`th node of a range.
    pub fn branch(&self, range: Range<usize>, stride: usize) -> Result<Branch<'static>> {
        let count = range.len().div_ceil(stride);
        let words = Splats::stride(self.degree) / 4;
        let mut nodes = zeroed_vec(count)?;
        let mut gaussians = zeroed_vec(count)?;
        let mut harmonics = zeroed_vec(count * words)?;
        let tasks = (
            nodes.par_chunks_mut(NODES_PER_TASK),
            gaussians.par_chunks_mut(NODES_PER_TASK),
            harmonics.par_chunks_mut(NODES_PER_TASK * words),
        );
        let result: Result<()> =
            tasks.into_par_iter().enumerate().try_for_each(|(task, (nodes, gaussians, harmonics))| {
                let mut cursor = self.cursor();
                for (n, harmonics) in harmonics.chunks_mut(words).enumerate() {
                    let index = range.start + (task * NODES_PER_TASK + n) * stride;
                    let read = cursor.node(index, harmonics);
                    (nodes[n], gaussians[n]) = read.map_err(|error| error.context(format!("node {index}")))?;
                }
                Ok(())
            });
        // That would be the cause of whatever else went wrong.
        self.check_unchanged()?;
        result?;
        Ok(Branch { nodes: nodes.into(), gaussians: gaussians.into(), harmonics: harmonics.into() })
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.bytes.check_unchanged()
    }
}

impl NodeFile for HierFile {
    fn node_count(&self) -> usize {
        self.node_count
    }

    fn read(&self, range: Range<usize>) -> Result<Branch<'static>> {
        self.branch(range, 1).in_file(&self.path)
    }
}
