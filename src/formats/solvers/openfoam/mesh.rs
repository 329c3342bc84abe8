//! OpenFOAM's `polyMesh`: faces, the cell that owns each, and for the inner ones, which come first, the cell across.

use super::parser::{Dictionary, Parser, read_file};
use crate::columns::index;
use crate::files::Opener;
use crate::pieces::cell_list::POLYGON;
use crate::pieces::{CellList, vectors};
use glam::DVec3;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::error::{InFile, Result, ensure, failure};

pub struct MeshPatch {
    pub name: String,
    /// What the `boundary` file says of it.
    pub settings: Dictionary,
    pub faces: Arc<CellList>,
}

pub struct PolyMesh {
    pub cells: Arc<CellList>,
    pub patches: Vec<MeshPatch>,
}

fn labels(parser: &mut Parser) -> Result<Vec<u32>> {
    Ok(parser.list("label")?.into_iter().map(index).collect())
}

fn read_faces(parser: &mut Parser) -> Result<CellList> {
    let mut faces = CellList::default();
    if parser.class == "faceCompactList" {
        let ends = labels(parser)?.into_iter().skip(1).map(|end| end as usize).collect();
        faces.push_untyped(labels(parser)?, ends)?;
        faces.types.resize(faces.ends.len(), POLYGON);
        return Ok(faces);
    }
    let count = parser.count()?;
    parser.expect(b'(')?;
    for _ in 0..count {
        faces.push(POLYGON, &labels(parser)?);
    }
    parser.expect(b')')?;
    Ok(faces)
}

fn read_patches(parser: &mut Parser, faces: &CellList) -> Result<Vec<MeshPatch>> {
    if parser.peek() != Some(b'(') {
        parser.count()?;
    }
    parser.expect(b'(')?;
    let mut patches = Vec::new();
    while !parser.accept(b')') {
        let name = parser.word()?;
        parser.expect(b'{')?;
        let settings = parser.dictionary(true)?;
        let count =
            |key: &str| settings.word(key).parse::<usize>().map_err(|_| failure!("{key} of `{name}` is missing"));
        let start = count("startFace")?;
        let end = start.saturating_add(count("nFaces")?);
        ensure!(end <= faces.len(), "the faces of `{name}` are out of range");
        let mut own = CellList::default();
        for face in start..end {
            own.push(POLYGON, faces.get(face).1);
        }
        patches.push(MeshPatch { name, settings, faces: own.into() });
    }
    Ok(patches)
}

fn cells_of(faces: &CellList, owners: &[u32], neighbors: &[u32]) -> Result<CellList> {
    let fits = owners.len() == faces.len() && neighbors.len() <= faces.len();
    ensure!(fits, "expected the owners of {} faces, but found {}", faces.len(), owners.len());
    let mut sides: Vec<(u32, u32)> =
        owners.iter().copied().zip(0..).chain(neighbors.iter().copied().zip(0..)).collect();
    // Old meshes give the faces of the boundary the neighbour -1.
    sides.retain(|&(cell, _)| cell != u32::MAX);
    rayon::slice::ParallelSliceMut::par_sort_unstable(&mut sides[..]);
    let mut cells = CellList::default();
    let mut own_faces = Vec::new();
    for run in sides.chunk_by(|a, b| a.0 == b.0) {
        ensure!(run[0].0 as usize == cells.len(), "the faces of cell {} are missing", cells.len());
        own_faces.clear();
        own_faces.extend(run.iter().map(|&(_, face)| faces.get(face as usize).1));
        cells.push_polyhedron(&own_faces);
    }
    Ok(cells)
}

pub fn read_points(folder: &Path, opener: &Opener) -> Result<Vec<DVec3>> {
    read_file(&folder.join("points"), opener, |parser| Ok(vectors(&parser.list("vector")?, 3)))
}

impl PolyMesh {
    pub fn read(folder: &Path, opener: &Opener) -> Result<Self> {
        let read_labels = |name: &str| read_file(&folder.join(name), opener, labels);
        let (faces, (owners, neighbors)) = rayon::join(
            || read_file(&folder.join("faces"), opener, read_faces),
            || (read_labels("owner"), read_labels("neighbour")),
        );
        let faces = faces?;
        let cells = cells_of(&faces, &owners?, &neighbors?).in_file(&folder.join("owner"))?;
        let patches = read_file(&folder.join("boundary"), opener, |parser| read_patches(parser, &faces))?;
        Ok(Self { cells: cells.into(), patches })
    }
}
