//! The `.hier` of Kerbl et al. (2024), in its plain and its half layout. The plain one is written, and beside it a
//! `.hier.json` with what the format cannot hold. A large file stays mapped, and its nodes are checked as they are read.

use crate::compute::kernels::{Aabb, Gaussian, MAX_CHILDREN, NONE, Node};
use crate::data::{Branch, Data, MAX_ELEMENTS, NodeFile, Splat, Splats};
use crate::error::{InFile, Result, bail, ensure, failure};
use crate::formats::bytes::{item, next, take};
use crate::formats::json::Versioned;
use crate::formats::{Sink, Source, files};
use glam::{DVec3, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file with more nodes is not read whole.
const MOST_READ_WHOLE: usize = if cfg!(test) { 5000 } else { 1 << 20 };
const SAMPLE_SIZE: usize = 4096;
const MAX_HEIGHT: i32 = (u16::MAX as u32 / MAX_CHILDREN) as i32;

#[derive(Serialize, Deserialize)]
struct Sidecar {
    antialiased: bool,
    sh_degree: u32,
    origin: DVec3,
    leaves: usize,
    nodes: usize,
}

impl Versioned for Sidecar {
    const VERSION: u32 = 1;
    const WHAT: &str = "the description of a hierarchy";
}

fn sidecar_path(path: &Path) -> PathBuf {
    path.with_added_extension("json")
}

/// A node as the plain layout has it. It owns `leaves` and then `merged` splats, from `start`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Record {
    height: i32,
    parent: i32,
    start: i32,
    leaves: i32,
    merged: i32,
    first_child: i32,
    children: i32,
}

struct File {
    path: PathBuf,
    bytes: files::Contents,
    half: bool,
    splat_count: usize,
    node_count: usize,
    degree: u32,
}

impl File {
    fn open(path: &Path) -> Result<Self> {
        let bytes = files::Contents::open(path)?;
        let rest = &mut &bytes[..];
        let signed: i32 = next(rest)?;
        let (half, splat_count) = (signed < 0, signed.unsigned_abs() as usize);
        take(rest, splat_count, if half { 124 } else { 236 })?;
        let node_count = next::<u32>(rest)? as usize;
        take(rest, node_count, if half { 36 } else { 60 })?;
        ensure!(rest.is_empty(), "the file is longer than its counts say");
        ensure!((1..2 * MAX_ELEMENTS).contains(&node_count), "a hierarchy cannot have {node_count} nodes");
        Ok(Self { path: path.into(), bytes, half, splat_count, node_count, degree: 3 })
    }

    fn real_size(&self) -> usize {
        if self.half { 2 } else { 4 }
    }

    /// Row `row` of a table of reals that starts at `offset`.
    fn reals<const N: usize>(&self, offset: usize, row: usize) -> [f32; N] {
        let bytes = &self.bytes[offset + row * N * self.real_size()..];
        std::array::from_fn(|n| if self.half { item::<f16>(bytes, n).to_f32() } else { item(bytes, n) })
    }

    /// Where the table starts that has this many reals a splat before it, not counting the positions.
    fn table(&self, reals_before: usize) -> usize {
        4 + self.splat_count * (12 + reals_before * self.real_size())
    }

    fn splat(&self, index: usize) -> Splat {
        let [opacity] = self.reals(self.table(7), index);
        Splat {
            position: item::<Vec3>(&self.bytes[4..], index).as_dvec3(),
            rotation: Vec4::from_array(self.reals(self.table(0), index)),
            log_scale: Vec3::from_array(self.reals(self.table(4), index)),
            opacity,
            harmonics: bytemuck::cast(self.reals::<48>(self.table(8), index)),
        }
    }

    fn record(&self, index: usize) -> Record {
        let records = &self.bytes[self.table(56) + 4..];
        if !self.half {
            return item(records, index);
        }
        let [parent, start, first_child] = item(&records[20 * index..], 0);
        let [height, children, leaves, merged] = item::<[i16; 4]>(&records[20 * index + 12..], 0).map(i32::from);
        Record { height, parent, start, leaves, merged, first_child, children }
    }

    /// The splats that a node has from the capture.
    fn own_leaves(&self, record: &Record) -> Result<Range<usize>> {
        let [start, leaves, merged] = [record.start, record.leaves, record.merged].map(|count| count as u32 as usize);
        ensure!(start + (leaves + merged).max(1) <= self.splat_count, "a node owns a splat that is not in the file");
        Ok(start..start + leaves)
    }

    /// Heights rise towards the root, so links that agree both ways leave no room for a cycle.
    fn node(&self, index: usize, words: &mut [u64]) -> Result<(Node, Gaussian)> {
        let (own, exists) = (self.record(index), |link: i32| (0..self.node_count as i64).contains(&link.into()));
        let family =
            |record: &Record| i64::from(record.first_child)..i64::from(record.first_child) + i64::from(record.children);
        let parent = exists(own.parent).then(|| self.record(own.parent as usize));
        let fits =
            |parent: Record| index > 0 && parent.height > own.height && family(&parent).contains(&(index as i64));
        ensure!(parent.map_or(index == 0, fits), "its parent does not have it as a child");
        let siblings = parent.map_or(1, |parent| parent.children);
        ensure!(own.children.max(siblings) <= MAX_CHILDREN as i32, "a node may have at most {MAX_CHILDREN} children");
        let is_own =
            |child: i64| i32::try_from(child).is_ok_and(exists) && self.record(child as usize).parent == index as i32;
        ensure!(family(&own).all(is_own), "its children do not have it as their parent");
        let is_leaf = own.children <= 0;
        ensure!(
            (0..=MAX_HEIGHT).contains(&own.height) && is_leaf == (own.height == 0),
            "its depth cannot be {}",
            own.height
        );
        ensure!(self.own_leaves(&own)?.len() == usize::from(is_leaf), "it owns {} leaves", own.leaves);

        let corners: [f32; 8] = self.reals(self.bytes.len() - 8 * self.real_size() * self.node_count, index);
        ensure!(!corners.iter().any(|value| value.is_nan()), "its box is not a number");
        let [low, high] = [&corners[..], &corners[4..]]
            .map(|corner| Vec3::from_slice(corner).clamp(Vec3::splat(-1e18), Vec3::splat(1e18)));
        // The root over joined chunks claims a huge extent, so that it is always split.
        let reach = if corners[3] > 1e8 && !is_leaf { 1e9 } else { 0.0 };
        let bounds = Aabb { low: low - reach, high: high + reach };
        let node = Node {
            bounds,
            parent: parent.map_or(NONE, |_| own.parent as u32),
            first_child: if is_leaf { NONE } else { own.first_child as u32 },
        };
        let packed = self.splat(own.start as usize).pack(DVec3::ZERO, self.degree, words);
        let gaussian = packed.unwrap_or_else(|| {
            words.fill(0);
            Gaussian { position: low.midpoint(high), ..Gaussian::default() }
        });
        Ok((node, gaussian.with_kin(own.height as u32, siblings as u32)))
    }

    fn branch(&self, indices: impl IndexedParallelIterator<Item = usize>) -> Result<Branch<'static>> {
        let words = Splats::stride(self.degree) / 4;
        let mut harmonics = vec![0; indices.len() * words];
        let read = |(index, words)| self.node(index, words).map_err(|error| error.about(format!("node {index}")));
        let pairs = indices.zip(harmonics.par_chunks_mut(words)).with_min_len(4096).map(read);
        let (nodes, gaussians): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
        Ok(Branch { nodes: nodes.into(), gaussians: gaussians.into(), harmonics: harmonics.into() })
    }
}

impl NodeFile for File {
    fn node_count(&self) -> usize {
        self.node_count
    }

    fn read(&self, range: Range<usize>) -> Result<Branch<'static>> {
        self.branch(range.into_par_iter()).in_file(&self.path)
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let (mut file, beside) = (File::open(source.path)?, sidecar_path(source.path));
    let (count, mut sidecar) = (file.node_count, beside.exists().then(|| Sidecar::read(&beside)).transpose()?);
    if sidecar.take_if(|known| known.nodes != count || known.leaves > count || known.sh_degree > 3).is_some() {
        source.warnings.push(format!("{} describes another hierarchy, and was ignored.", beside.display()));
    }
    let (origin, antialiased) = sidecar.as_ref().map_or((DVec3::ZERO, true), |known| (known.origin, known.antialiased));
    file.degree = sidecar.as_ref().map_or(3, |known| known.sh_degree);
    let records = || (0..count).into_par_iter().map(|index| file.record(index));
    if sidecar.is_none() && records().any(|record| record.leaves > i32::from(record.children <= 0)) {
        let owned = records().map(|record| file.own_leaves(&record)).collect::<Result<Vec<_>>>()?;
        ensure!(owned.iter().map(Range::len).sum::<usize>() <= file.splat_count, "nodes own the same splats");
        let leaves: Vec<usize> = owned.into_iter().flatten().collect();
        source.warnings.push("Some nodes own several leaves, so only the leaves were read.".into());
        let flat = Splats::from_fn(leaves.len(), 3, |index| file.splat(leaves[index]), source.warnings)?;
        return Ok(Data::Splats(Splats { antialiased, ..flat }));
    }

    let whole = count <= MOST_READ_WHOLE;
    let known = sidecar.filter(|_| !whole).map(|known| known.leaves);
    let leaves = known.unwrap_or_else(|| records().filter(|record| record.children <= 0).count());
    let Branch { nodes, gaussians, harmonics } =
        file.branch((0..count).into_par_iter().step_by(if whole { 1 } else { count / SAMPLE_SIZE }))?;
    Ok(Data::Splats(Splats {
        origin,
        gaussians: gaussians.into_owned().into(),
        harmonics: harmonics.into_owned().into(),
        degree: file.degree,
        antialiased,
        y_is_up: false,
        nodes: whole.then(|| nodes.into_owned().into()),
        leaves,
        file: (!whole).then(|| Arc::new(file) as _),
    }))
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Splats(splats) = data else { bail!("only splats can be saved as .hier") };
    let tree = splats.whole()?;
    let nodes =
        tree.nodes.as_ref().ok_or_else(|| failure!("there is no hierarchy yet; `lod build` makes one"))?.host()?;
    let (gaussians, unpack, count) = (tree.gaussians.host()?, tree.unpacker()?, nodes.len());
    for table in 0..7 {
        if table == 0 || table == 5 {
            sink.out.write_all(&(count as i32).to_le_bytes())?;
        }
        files::write_rows(sink.out, count, |index, row| {
            let (Node { bounds: Aabb { low, high }, parent, first_child }, own) = (nodes[index], gaussians[index]);
            let (inner, mut put) = (i32::from(first_child != NONE), |bytes: &[u8]| row.extend_from_slice(bytes));
            match table {
                0 => put(bytemuck::bytes_of(&own.position)),
                1 => put(bytemuck::bytes_of(&unpack(index).rotation)),
                2 => put(bytemuck::bytes_of(&unpack(index).log_scale)),
                3 => put(bytemuck::bytes_of(&own.opacity)),
                4 => put(bytemuck::bytes_of(&unpack(index).harmonics)),
                5 => put(bytemuck::bytes_of(&Record {
                    height: own.height() as i32,
                    parent: parent as i32,
                    start: index as i32,
                    leaves: 1 - inner,
                    merged: inner,
                    first_child: first_child as i32,
                    children: gaussians.get(first_child as usize).map_or(0, |child| child.siblings() as i32),
                })),
                _ => put(bytemuck::bytes_of(
                    &[low, high].map(|corner| corner.extend((high - low).max_element() * inner as f32)),
                )),
            }
            Ok(())
        })?;
    }
    // If the disk is full, that must show before the older description is replaced.
    sink.out.flush()?;
    let Splats { antialiased, degree: sh_degree, origin, leaves, .. } = tree;
    Sidecar { antialiased, sh_degree, origin, leaves, nodes: count }.write(&sidecar_path(sink.path))
}
