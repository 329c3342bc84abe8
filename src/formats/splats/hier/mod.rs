//! The `.hier` of Kerbl et al. (2024), in its plain and its half layout. The plain one is written, and beside it a
//! `.hier.json` with what the format cannot hold. A large file stays open, and its nodes are read as they are needed.

mod file;

use crate::Sink;
use crate::files::Opener;
use crate::json::Versioned;
use file::HierFile;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::compute::kernels::{Aabb, NONE, Node};
use tetrascope_core::data::{Branch, Data, Splats, Warnings};
use tetrascope_core::error::{Result, bail, ensure, failure};

pub const EXTENSIONS: [&str; 2] = ["hier", "hier_opt"];

const SAMPLE_SIZE: usize = 4096;

#[derive(Serialize, Deserialize)]
struct Description {
    antialiased: bool,
    sh_degree: u32,
    origin: DVec3,
    /// Version 1 has none.
    up: Option<DVec3>,
    leaves: usize,
    nodes: usize,
    /// Ties the two files together: the `.hier` has the same number as the first child of its last node. That node is a
    /// leaf, so to other programs the number means nothing. Version 1 has none.
    tag: Option<i32>,
}

impl Versioned for Description {
    const VERSION: u32 = 2;
    const WHAT: &str = "the description of a hierarchy";
}

impl Description {
    fn of(tree: &Splats) -> Self {
        let Splats { antialiased, degree: sh_degree, origin, up, leaves, .. } = *tree;
        let mut sum = flate2::Crc::new();
        sum.update(bytemuck::bytes_of(&[origin, up]));
        sum.update(&[u8::from(antialiased), sh_degree as u8]);
        // Below -1, which is no node's index and not what writers put for none.
        let tag = -2 - (sum.sum() >> 2) as i32;
        Self { antialiased, sh_degree, origin, up: Some(up), leaves, nodes: tree.node_count(), tag: Some(tag) }
    }

    fn path_for(hierarchy: &Path) -> PathBuf {
        hierarchy.with_added_extension("json")
    }

    /// The one beside a file, unless that is missing or belongs to another.
    fn find(path: &Path, file: &HierFile, warnings: &mut Warnings) -> Result<Option<Self>> {
        let own_path = Self::path_for(path);
        let last = file.cursor().record(file.node_count - 1)?;
        let tag = Some(last.first_child).filter(|&tag| tag < -1 && last.is_leaf());
        let cause = if own_path.exists() {
            let found = Self::read(&own_path)?;
            let is_valid = found.leaves <= found.nodes && found.sh_degree <= 3;
            if is_valid && found.nodes == file.node_count && found.tag == tag {
                return Ok(Some(found));
            }
            "describes another hierarchy"
        } else {
            "is not there"
        };
        let effect = "so the splats are taken to be antialiased, and to need no shift to their coordinates";
        warnings.push(format!("{} {cause}, {effect}.", own_path.display()));
        Ok(None)
    }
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

impl Record {
    fn is_leaf(&self) -> bool {
        self.children <= 0
    }

    fn child_range(&self) -> Range<i64> {
        i64::from(self.first_child)..i64::from(self.first_child) + i64::from(self.children)
    }

    /// The splats that it has from the capture.
    fn leaf_range(&self, splat_count: usize) -> Result<Range<usize>> {
        let [start, leaves, merged] = [self.start, self.leaves, self.merged].map(|count| count as u32 as usize);
        ensure!(start + (leaves + merged).max(1) <= splat_count, "a node owns a splat that is not in the file");
        Ok(start..start + leaves)
    }
}

/// What a pass over all the records finds.
#[derive(Default)]
struct Census {
    leaf_nodes: usize,
    owned_splats: usize,
    has_several_leaves: bool,
}

impl Census {
    fn take(file: &HierFile, opener: &Opener) -> Result<Self> {
        let mut census = Self::default();
        let mut cursor = file.cursor();
        for index in 0..file.node_count {
            opener.progress.check()?;
            let record = cursor.record(index)?;
            census.leaf_nodes += usize::from(record.is_leaf());
            census.owned_splats += (record.leaves.max(0) as usize + record.merged.max(0) as usize).max(1);
            census.has_several_leaves |= record.leaves > i32::from(record.is_leaf());
        }
        Ok(census)
    }
}

/// The capture's own splats, as a flat scene.
fn read_leaves(file: &HierFile, opener: &Opener, warnings: &mut Warnings) -> Result<Splats> {
    let mut cursor = file.cursor();
    let mut leaves = Vec::new();
    for node in 0..file.node_count {
        opener.progress.check()?;
        let owned = cursor.record(node)?.leaf_range(file.splat_count)?;
        ensure!(leaves.len() + owned.len() <= file.splat_count, "nodes own the same splats");
        tetrascope_core::compute::reserve(&mut leaves, owned.len())?;
        for index in owned {
            leaves.push(cursor.splat(index)?);
        }
    }
    file.check_unchanged()?;
    Splats::from_fn(leaves.len(), 3, |index| leaves[index], warnings)
}

pub fn read(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    let mut file = HierFile::new(path, opener.open(path)?)?;
    let description = Description::find(path, &file, warnings)?;
    let origin = description.as_ref().map_or(DVec3::ZERO, |known| known.origin);
    let antialiased = description.as_ref().is_none_or(|known| known.antialiased);
    let up = description.as_ref().and_then(|known| known.up?.try_normalize()).unwrap_or(Splats::USUAL_UP);
    file.degree = description.as_ref().map_or(3, |known| known.sh_degree);

    let count = file.node_count;
    let is_whole = count <= opener.most_nodes_in_memory;
    let census = match description.filter(|_| !is_whole && file.splat_count == count) {
        Some(known) => Census { leaf_nodes: known.leaves, owned_splats: count, has_several_leaves: false },
        None => Census::take(&file, opener)?,
    };
    if census.owned_splats < file.splat_count {
        let unowned = file.splat_count - census.owned_splats;
        warnings.push(format!("{unowned} splats belong to no node, as those of a sky do, and were left out."));
    }
    if census.has_several_leaves {
        warnings.push("Some nodes own several leaves, so only the leaves were read.".into());
        let flat = read_leaves(&file, opener, warnings)?;
        return Ok(Data::Splats(Splats { antialiased, up, origin: origin + flat.origin, ..flat }));
    }

    let stride = if is_whole { 1 } else { (count / SAMPLE_SIZE).max(1) };
    let Branch { nodes, gaussians, harmonics } = file.branch(0..count, stride)?;
    Ok(Data::Splats(Splats {
        origin,
        gaussians: gaussians.into_owned().into(),
        harmonics: harmonics.into_owned().into(),
        degree: file.degree,
        antialiased,
        up,
        nodes: is_whole.then(|| nodes.into_owned().into()),
        leaves: census.leaf_nodes,
        file: (!is_whole).then(|| Arc::new(file) as _),
    }))
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Splats(splats) = data else { bail!("only splats can be saved as .hier") };
    let tree = splats.whole()?.up_to_degree(sink.options.sh_degree)?;
    let nodes =
        tree.nodes.as_ref().ok_or_else(|| failure!("there is no hierarchy yet; `lod build` makes one"))?.host()?;
    let gaussians = tree.gaussians.host()?;
    let unpack = tree.unpacker()?;
    let count = nodes.len();
    let mut description = Description::of(&tree);
    // Only another program's hierarchy can end in an inner node.
    description.tag.take_if(|_| nodes[count - 1].first_child != NONE);
    for table in 0..7 {
        if table == 0 || table == 5 {
            sink.out.write_all(&(count as i32).to_le_bytes())?;
        }
        crate::chunks::write_rows(sink.out, count, |index, row| {
            let Node { bounds: Aabb { low, high }, extent, parent, first_child, children } = nodes[index];
            let own = gaussians[index];
            let inner = i32::from(first_child != NONE);
            let mut put = |bytes: &[u8]| row.extend_from_slice(bytes);
            match table {
                0 => put(bytemuck::bytes_of(&own.position)),
                1 => put(bytemuck::bytes_of(&unpack(index).rotation)),
                2 => put(bytemuck::bytes_of(&unpack(index).log_scale)),
                3 => put(bytemuck::bytes_of(&own.opacity)),
                4 => put(bytemuck::bytes_of(&unpack(index).harmonics)),
                5 => put(bytemuck::bytes_of(&Record {
                    height: own.height.into(),
                    parent: parent as i32,
                    start: index as i32,
                    leaves: 1 - inner,
                    merged: inner,
                    first_child: description.tag.filter(|_| index + 1 == count).unwrap_or(first_child as i32),
                    children: children as i32,
                })),
                _ => put(bytemuck::bytes_of(&[low, high].map(|corner| corner.extend(extent)))),
            }
            Ok(())
        })?;
    }
    // If the disk is full, that must show before the older description is replaced.
    sink.out.flush()?;
    description.write(&Description::path_for(sink.path))
}
