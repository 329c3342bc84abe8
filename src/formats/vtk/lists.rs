//! The files that list the frames of a flow.

use super::arrays::{Container, child, number};
use crate::files::{self, Opener, beside};
use crate::pieces::{Moment, REPEATED_TIMES, Reading};
use crate::solvers::listed_moment;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tetrascope_core::error::{Result, failure};

/// The data sets of one time.
struct Entry {
    time: Option<f64>,
    paths: Vec<PathBuf>,
}

/// The entries, and whether a file replaced another.
fn collection_entries(bytes: &[u8], list: &Path) -> Result<(Vec<Entry>, bool)> {
    let container = Container::new(bytes)?;
    let document = container.document()?;
    let mut entries = Vec::<Entry>::new();
    let mut latest = HashMap::new();
    let mut places = HashMap::new();
    let mut has_repeats = false;
    for set in child(document.root_element(), "Collection")?.children().filter(|node| node.has_tag_name("DataSet")) {
        let path = beside(list, set.attribute("file").ok_or_else(|| failure!("a data set names no file"))?);
        let time = set.attribute("timestep").map(|_| number(set, "timestep")).transpose()?;
        let part = set.attribute("part").unwrap_or("0");
        let index = latest.entry(time.map(f64::to_bits)).or_insert(entries.len());
        if (time.is_none() && part == "0") || *index == entries.len() {
            *index = entries.len();
            entries.push(Entry { time, paths: Vec::new() });
        }
        let paths = &mut entries[*index].paths;
        let place = *places.entry((*index, part, set.attribute("group"), set.attribute("name"))).or_insert(paths.len());
        if place == paths.len() {
            paths.push(path);
        } else {
            has_repeats |= paths[place] != path;
            paths[place] = path;
        }
    }
    Ok((entries, has_repeats))
}

/// The files that a `.pvd` names.
pub fn listed_files(list: &Path) -> Result<Vec<PathBuf>> {
    let (entries, _) = collection_entries(&Opener::default().read(list)?, list)?;
    Ok(entries.into_iter().flat_map(|entry| entry.paths).collect())
}

/// ParaView's `.pvd`. The parts of one time are its pieces.
pub fn collection_moments(list: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let (entries, has_repeats) = collection_entries(&reading.opener.read(list)?, list)?;
    if has_repeats {
        reading.warn(REPEATED_TIMES);
    }
    let mut moments = Vec::new();
    for Entry { time, paths } in entries {
        let parts = paths.iter().map(|path| listed_moment(path, reading)).collect::<Result<_>>()?;
        moments.push(Moment::of_parts(parts, time));
    }
    Ok(moments)
}

/// ParaView's `.series`.
pub fn series_moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    #[derive(serde::Deserialize)]
    struct File {
        name: String,
        time: Option<f64>,
    }
    #[derive(serde::Deserialize)]
    struct List {
        files: Vec<File>,
    }
    let list: List = serde_json::from_str(&files::decode(&reading.opener.read(path)?))
        .map_err(|error| failure!("this is not a list of frames: {error}"))?;
    let moment = |file: &File| Ok(listed_moment(&beside(path, &file.name), reading)?.at(file.time));
    list.files.iter().map(moment).collect()
}
