//! A field of an OpenFOAM case: its values on the cells, and its condition on each patch.

use super::mesh::MeshPatch;
use super::parser::{Dictionary, Entry, Item, read_file, width_of};
use crate::files::Opener;
use crate::pieces::{DataArray, StatedPatch};
use regex_lite::Regex;
use std::path::Path;
use tetrascope_core::data::{PatchKind, Scalar};
use tetrascope_core::error::{Result, ensure, failure};

pub struct VolumeField {
    name: String,
    width: usize,
    entries: Dictionary,
}

impl VolumeField {
    /// None for a field of another class, such as one on the faces.
    pub fn read(folder: &Path, name: &str, opener: &Opener) -> Result<Option<Self>> {
        read_file(&folder.join(name), opener, |parser| {
            let kind = parser.class.strip_prefix("vol").and_then(|rest| rest.strip_suffix("Field"));
            let Some(width) = kind.and_then(width_of) else { return Ok(None) };
            let entries = parser.dictionary(false)?;
            ensure!(!entries.items("internalField").is_empty(), "internalField is missing");
            ensure!(entries.dictionary("boundaryField").is_some(), "boundaryField is missing");
            Ok(Some(Self { name: name.into(), width, entries }))
        })
    }

    /// The one value that some items give for all rows, or a value for each. None if only OpenFOAM can work them out.
    fn values(&self, items: &[Item]) -> Option<Vec<f64>> {
        if let Some(Item::Numbers(values)) = items.last() {
            return Some(values.to_vec());
        }
        let number = |item: &Item| if let Item::Word(word) = item { word.parse().ok() } else { None };
        let values: Vec<f64> = items.get(1..)?.iter().map(number).collect::<Option<_>>()?;
        (values.len() == self.width).then_some(values)
    }

    pub fn is_plain(&self) -> bool {
        self.values(self.entries.items("internalField")).is_some()
    }

    fn array(&self, mut values: Vec<f64>, rows: usize, place: &str) -> Result<DataArray> {
        if values.len() == self.width {
            values = values.repeat(rows);
        }
        let found = values.len() / self.width;
        ensure!(values.len() == rows * self.width, "expected {rows} values for {place}, but found {found}");
        Ok(DataArray { name: self.name.clone(), width: self.width, values, scalar: Scalar::F64, on_cells: true })
    }

    pub fn on_cells(&self, count: usize) -> Result<DataArray> {
        let values = self.values(self.entries.items("internalField"));
        self.array(values.ok_or_else(|| failure!("internalField is not given as numbers"))?, count, "the cells")
    }

    /// By the patch's name, else by one of its groups, else by the last pattern that fits it.
    fn condition(&self, patch: &MeshPatch) -> Option<&Dictionary> {
        let all = self.entries.dictionary("boundaryField")?;
        let mut names = [patch.name.as_str()].into_iter().chain(patch.settings.words("inGroups"));
        if let Some(named) = names.find_map(|name| all.dictionary(name)) {
            return Some(named);
        }
        let fits = |key: &str| {
            let pattern = key.strip_prefix('"').and_then(|pattern| Regex::new(&format!("^(?:{pattern})$")).ok());
            pattern.is_some_and(|pattern| pattern.is_match(&patch.name))
        };
        match all.0.iter().rev().find(|(key, _)| fits(key))? {
            (_, Entry::Dictionary(condition)) => Some(condition),
            (_, Entry::Items(_)) => None,
        }
    }

    /// None where the patch takes its values from the cells.
    pub fn on_patch(&self, patch: &MeshPatch) -> Result<Option<DataArray>> {
        let Some(condition) = self.condition(patch).filter(|_| patch.settings.word("type") != "empty") else {
            return Ok(None);
        };
        let values = match condition.word("type") {
            "noSlip" => Some(vec![0.0; self.width]),
            "zeroGradient" | "slip" => None,
            _ => self.values(condition.items("value")),
        };
        values.map(|values| self.array(values, patch.faces.len(), &patch.name)).transpose()
    }
}

/// With its name. None for the boundary between two processors; where that is also cyclic, it is part of the cyclic patch.
pub fn stated_patch(patch: &MeshPatch, all: &[MeshPatch], velocity: &VolumeField) -> Option<(String, StatedPatch)> {
    let patch = match patch.settings.word("type") {
        "processor" => return None,
        "processorCyclic" => all.iter().find(|other| other.name == patch.settings.word("referPatch"))?,
        _ => patch,
    };
    let own_type = patch.settings.word("type").to_lowercase();
    let condition = velocity.condition(patch).map_or("", |condition| condition.word("type"));
    let kind = if ["empty", "wedge", "symmetry", "symmetryplane"].contains(&own_type.as_str()) {
        PatchKind::Slip
    } else if own_type.contains("cyclic") {
        PatchKind::Cyclic
    } else if condition == "slip" {
        PatchKind::Slip
    } else if own_type.contains("wall") || condition == "noSlip" {
        PatchKind::Wall
    } else {
        PatchKind::Open
    };
    Some((patch.name.clone(), StatedPatch { kind, partner: patch.settings.word("neighbourPatch").into() }))
}
