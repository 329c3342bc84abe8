//! An XDMF `DataItem`: where some numbers are, and how to get them.

use super::xpath::{Includes, select};
use crate::files::{Opener, beside};
use crate::hdf5::{self, Numbers};
use crate::pieces::DataArray;
use crate::vtk::{decode, parse};
use roxmltree::Node;
use std::path::{Path, PathBuf};
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{InFile, Result, bail, ensure, failure};

const MAX_DEPTH: u32 = 4;

#[derive(Clone, PartialEq, Hash)]
enum Source {
    Text(std::sync::Arc<str>),
    Hdf5 {
        path: PathBuf,
        name: String,
    },
    Binary {
        path: PathBuf,
        kind: String,
        skipped: usize,
        big_endian: bool,
    },
    /// The first item has the starts, the strides and the counts of a part of the second.
    HyperSlab(Vec<Item>),
    /// Each item is one component.
    Joined(Vec<Item>),
}

#[derive(Clone, PartialEq, Hash)]
pub struct Item {
    source: Source,
    pub shape: Vec<usize>,
}

pub fn sizes(text: Option<&str>) -> Vec<usize> {
    text.unwrap_or("").split_whitespace().map_while(|word| word.parse().ok()).collect()
}

/// That of the first of some attributes that is there, in upper case; or nothing.
pub fn keyword(node: Node, attributes: &[&str]) -> String {
    attributes.iter().find_map(|name| node.attribute(*name)).unwrap_or("").trim().to_uppercase()
}

pub fn items_in<'a, 'input>(
    parent: Node<'a, 'input>,
    file: &Path,
    includes: &mut Includes<'a, 'input>,
    depth: u32,
) -> Result<Vec<Item>> {
    let nodes = includes.children(parent)?.into_iter().filter(|node| node.has_tag_name("DataItem"));
    nodes.take(9).map(|node| Item::parse(node, file, includes, depth)).collect()
}

impl Item {
    fn parse<'a, 'input>(
        node: Node<'a, 'input>,
        file: &Path,
        includes: &mut Includes<'a, 'input>,
        depth: u32,
    ) -> Result<Self> {
        ensure!(depth <= MAX_DEPTH, "data items refer to one another in a circle");
        let text = node.text().unwrap_or("").trim();
        if let Some(reference) = node.attribute("Reference") {
            let target = select(node, if reference == "XML" { text } else { reference })?[0];
            return Self::parse(target, file, includes, depth + 1);
        }
        let source = match (keyword(node, &["ItemType", "Type"]).as_str(), keyword(node, &["Format"]).as_str()) {
            ("HYPERSLAB", _) => Source::HyperSlab(items_in(node, file, includes, depth + 1)?),
            ("FUNCTION", _) => {
                let function = keyword(node, &["Function"]).replace(' ', "");
                let is_join = ["JOIN($0,$1)", "JOIN($0,$1,$2)"].contains(&function.as_str());
                ensure!(is_join, "the function `{function:.100}` cannot be worked out");
                Source::Joined(items_in(node, file, includes, depth + 1)?)
            }
            (_, "HDF") => {
                let (path, name) =
                    text.rsplit_once(':').ok_or_else(|| failure!("expected FILE:NAME, but found `{text:.100}`"))?;
                Source::Hdf5 { path: beside(file, path), name: name.into() }
            }
            (_, "BINARY") => {
                let precision = sizes(node.attribute("Precision")).first().copied();
                let kind = match keyword(node, &["NumberType", "DataType"]).as_str() {
                    kind @ ("CHAR" | "UCHAR") => kind.into(),
                    kind => {
                        format!("{}{}", if kind.is_empty() { "float" } else { kind }, 8 * precision.unwrap_or(4).min(8))
                    }
                };
                let skipped = sizes(node.attribute("Seek")).first().copied().unwrap_or(0);
                Source::Binary {
                    path: beside(file, text),
                    kind,
                    skipped,
                    big_endian: keyword(node, &["Endian"]) == "BIG",
                }
            }
            _ => Source::Text(text.into()),
        };
        Ok(Self { source, shape: sizes(node.attribute("Dimensions")) })
    }

    pub fn read(&self, opener: &Opener) -> Result<Numbers> {
        let shape = self.shape.clone();
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        match &self.source {
            Source::Text(text) => {
                let values = text.split_whitespace().map(|word| parse(word.as_bytes())).collect::<Result<_>>()?;
                Ok(Numbers { values, shape, scalar: Scalar::F64 })
            }
            Source::Hdf5 { path, name } => read_hdf5(path, name, None, opener),
            Source::Binary { path, kind, skipped, big_endian } => {
                let scalar = crate::columns::scalar_named(kind)?;
                let file = opener.open(path).in_file(path)?;
                let mut bytes = vec![0; count.saturating_mul(scalar.size()).min(file.len() + 1)];
                file.read_at(*skipped, &mut bytes).in_file(path)?;
                Ok(Numbers { values: decode(&bytes, scalar, *big_endian, f64::from), shape, scalar })
            }
            Source::HyperSlab(items) => match &items[..] {
                [selection, whole] => whole.read_part(&selection.read(opener)?.indices(), opener),
                _ => bail!("a hyperslab needs two data items"),
            },
            Source::Joined(items) => {
                let parts = items.iter().map(|item| item.read(opener)).collect::<Result<Vec<_>>>()?;
                let components: Vec<&[f64]> = parts.iter().map(|part| &part.values[..]).collect();
                Ok(Numbers {
                    values: DataArray::from_components("", &components, Scalar::F64).values,
                    shape,
                    scalar: Scalar::F64,
                })
            }
        }
    }

    fn read_part(&self, selection: &[u32], opener: &Opener) -> Result<Numbers> {
        let rank = selection.len() / 3;
        ensure!(rank > 0, "a hyperslab's selection is missing");
        let [mut starts, strides, counts] =
            [0, 1, 2].map(|row| selection[row * rank..][..rank].iter().map(|&n| n as usize).collect::<Vec<_>>());
        let whole = match &self.source {
            // The first axis is often the time, of which only this part need be read.
            Source::Hdf5 { path, name } => {
                let first = std::mem::take(&mut starts[0]);
                read_hdf5(path, name, Some(first..first + counts[0].saturating_sub(1) * strides[0] + 1), opener)?
            }
            _ => self.read(opener)?,
        };
        let fits = |axis: usize| {
            strides[axis] > 0 && starts[axis] + counts[axis].saturating_sub(1) * strides[axis] < whole.shape[axis]
        };
        let is_whole =
            whole.shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size)) == Some(whole.values.len());
        ensure!(whole.shape.len() == rank && is_whole && (0..rank).all(fits), "a hyperslab is out of range");
        let mut places = vec![0];
        for axis in 0..rank {
            let along = (0..counts[axis]).map(|n| starts[axis] + n * strides[axis]);
            let size = whole.shape[axis];
            places = places.iter().flat_map(|place| along.clone().map(move |own| place * size + own)).collect();
        }
        Ok(Numbers {
            values: places.into_iter().map(|place| whole.values[place]).collect(),
            shape: counts,
            scalar: whole.scalar,
        })
    }
}

fn read_hdf5(path: &Path, name: &str, rows: Option<std::ops::Range<usize>>, opener: &Opener) -> Result<Numbers> {
    let file = hdf5::open(path, opener).in_file(path)?;
    let dataset = file.dataset(name).map_err(|cause| failure!("`{name}` is missing ({cause})"));
    dataset.and_then(|dataset| hdf5::numbers(&dataset, rows)).in_file(path)
}
