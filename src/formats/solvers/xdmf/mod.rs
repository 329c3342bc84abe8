//! XDMF: XML that describes grids, and says where their numbers are, which is usually in HDF5.

mod block;
mod functions;
mod item;
mod xpath;

use crate::files;
use crate::pieces::{Moment, Piece, REPEATED_TIMES, Reading};
use block::Block;
use item::{items_in, keyword};
use roxmltree::{Document, Node, ParsingOptions};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use tetrascope_core::error::{Result, ensure, failure};
use xpath::Includes;

const MAX_DEPTH: u32 = 6;

struct Walk<'a, 'input, 'r> {
    path: &'r Path,
    reading: &'r Reading<'r>,
    includes: Includes<'a, 'input>,
    /// Grids can include grids, so their number is bounded by that of the file's nodes.
    grids_left: usize,
}

impl<'a, 'input> Walk<'a, 'input, '_> {
    /// A grid's one time, or those of a collection's grids.
    fn times(&mut self, children: &[Node<'a, 'input>], grid_count: usize) -> Result<Vec<f64>> {
        let Some(&node) = children.iter().find(|child| child.has_tag_name("Time")) else { return Ok(Vec::new()) };
        if let Some(value) = node.attribute("Value") {
            return Ok(vec![crate::vtk::parse(value.trim().as_bytes())?]);
        }
        let item = items_in(node, self.path, &mut self.includes, 0)?
            .pop()
            .ok_or_else(|| failure!("a time's value is missing"))?;
        match (keyword(node, &["TimeType", "Type"]).as_str(), item.read(self.reading.opener)?.values) {
            ("HYPERSLAB", values) if values.len() == 3 => {
                Ok((0..grid_count).map(|n| values[0] + n as f64 * values[1]).collect())
            }
            (_, values) => Ok(values),
        }
    }

    /// The uniform grids within a node, each with its time.
    fn blocks(&mut self, node: Node<'a, 'input>, time: Option<f64>, depth: u32) -> Result<Vec<(Option<f64>, Block)>> {
        ensure!(depth <= MAX_DEPTH && self.grids_left > 0, "grids include one another in a circle");
        self.grids_left -= 1;
        let children = self.includes.children(node)?;
        let grids: Vec<Node> = children
            .iter()
            .copied()
            .filter(|child| child.has_tag_name("Grid") || child.has_tag_name("Domain"))
            .collect();
        let times = self.times(&children, grids.len())?;
        let is_temporal = keyword(node, &["CollectionType"]) == "TEMPORAL";
        let time = times.first().copied().filter(|_| !is_temporal).or(time);
        if grids.is_empty() {
            let is_uniform = node.has_tag_name("Grid") && keyword(node, &["GridType"]) != "COLLECTION";
            return Ok(if is_uniform {
                vec![(time, Block::parse(node, self.path, &mut self.includes)?)]
            } else {
                Vec::new()
            });
        }
        let mut by_grid = Vec::new();
        let mut places = HashMap::new();
        for (index, &grid) in grids.iter().enumerate() {
            let own_time = if is_temporal { Some(times.get(index).copied().unwrap_or(index as f64)) } else { time };
            let blocks = self.blocks(grid, own_time, depth + 1)?;
            let key = blocks.first().and_then(|(time, _)| *time).filter(|_| is_temporal).map(f64::to_bits);
            if let Some(earlier) = key.and_then(|key| places.insert(key, index)) {
                by_grid[earlier] = Vec::new();
                self.reading.warn(REPEATED_TIMES);
            }
            by_grid.push(blocks);
        }
        Ok(by_grid.concat())
    }
}

/// Writers give each quantity a series of its own, so blocks on one mesh become one piece.
fn pieces(blocks: &[Block], reading: &Reading) -> Result<Vec<Piece>> {
    let mut merged: Vec<(Block, Piece)> = Vec::new();
    for block in blocks {
        let mesh = block.mesh(reading)?;
        let is_same = |(other, other_mesh): &&mut (Block, Piece)| {
            let is_at_same_place =
                if block.lists_points() { other_mesh.has_points_of(&mesh) } else { other.has_geometry_of(block) };
            is_at_same_place && other_mesh.has_cells_of(&mesh)
        };
        match merged.iter_mut().find(is_same) {
            Some((other, _)) => other.add_attributes(block),
            None => merged.push((block.clone(), mesh)),
        }
    }
    merged.into_iter().map(|(block, mesh)| block.piece(mesh, reading)).collect()
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let bytes = reading.opener.read(path)?;
    let text = files::decode(&bytes);
    let document = Document::parse_with_options(&text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })
        .map_err(|error| failure!("this is not XDMF, or it is cut short: {error}"))?;
    let mut walk = Walk { path, reading, includes: Includes::default(), grids_left: document.descendants().count() };
    let mut all = walk.blocks(document.root_element(), None, 0)?;
    // A grid without a time is only there for the others to include.
    if all.iter().any(|(time, _)| time.is_some()) {
        all.retain(|(time, block)| time.is_some() || block.has_attributes());
    }
    let mut by_time: BTreeMap<Option<u64>, Vec<Block>> = BTreeMap::new();
    for (time, block) in all {
        by_time.entry(time.map(f64::to_bits)).or_default().push(block);
    }
    let constant = if by_time.len() > 1 { by_time.remove(&None).unwrap_or_default() } else { Vec::new() };
    if by_time.values().flatten().any(Block::has_vector) {
        by_time.retain(|_, blocks| blocks.iter().any(Block::has_vector));
    }
    let moment = |(time, mut blocks): (Option<u64>, Vec<Block>)| {
        blocks.extend_from_slice(&constant);
        Moment::new(path, time.map(f64::from_bits), move |reading| pieces(&blocks, reading))
    };
    Ok(by_time.into_iter().map(moment).collect())
}
