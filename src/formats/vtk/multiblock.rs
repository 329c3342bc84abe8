//! The XML files that name the files of their pieces: `.pvtu` and its kin, and `.vtm`.

use super::read_pieces;
use crate::files::beside;
use crate::pieces::{Piece, Reading};
use rayon::prelude::*;
use roxmltree::Node;
use std::path::Path;
use tetrascope_core::error::{InFile, Result};

pub fn names_files(kind: &str) -> bool {
    kind.starts_with("vtk") || (kind.starts_with('P') && kind != "PolyData")
}

/// A block may be nested, or name no file. Its pieces get its name, or that of the nearest block round it that has one.
pub fn read(set: Node, path: &Path, depth: u32, reading: &Reading) -> Result<Vec<Piece>> {
    let mut blocks = Vec::new();
    for node in set.descendants() {
        if let Some(source) = node.attribute("Source") {
            blocks.push((beside(path, source), String::new()));
        } else if let Some(file) = node.attribute("file").filter(|file| !file.is_empty()) {
            let name = node.ancestors().find_map(|block| block.attribute("name").filter(|name| !name.is_empty()));
            blocks.push((beside(path, file), name.map_or_else(|| format!("block {}", blocks.len()), String::from)));
        }
    }
    let read = |(path, name): &(std::path::PathBuf, String)| {
        let mut pieces = read_pieces(path, depth + 1, reading).in_file(path)?;
        for piece in pieces.iter_mut().filter(|piece| piece.name.is_empty()) {
            piece.name = name.clone();
        }
        Ok(pieces)
    };
    Ok(blocks.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
