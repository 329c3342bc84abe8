//! The files that list the frames of a flow.

use super::arrays::{Container, child, number};
use super::series::{Member, read_members};
use crate::Source;
use crate::files::{self, Opener, beside};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, failure};

/// ParaView's `.pvd`. Data sets of one time are its pieces.
pub fn read_collection(source: &mut Source) -> Result<Data> {
    let members = collection_members(source.bytes, source.path)?;
    read_members(members, source.options, source.opener, source.warnings)
}

/// The files that a `.pvd` names.
pub fn listed_files(list: &Path) -> Result<Vec<PathBuf>> {
    let members = collection_members(&Opener::default().read(list)?, list)?;
    Ok(members.into_iter().flat_map(|member| member.paths).collect())
}

fn collection_members(bytes: &[u8], list: &Path) -> Result<Vec<Member>> {
    let container = Container::new(bytes)?;
    let document = container.document()?;
    let mut members = Vec::<Member>::new();
    let mut latest = HashMap::new();
    let mut listed = HashSet::new();
    for set in child(document.root_element(), "Collection")?.children().filter(|node| node.has_tag_name("DataSet")) {
        let path = beside(list, set.attribute("file").ok_or_else(|| failure!("a data set names no file"))?);
        let time = set.attribute("timestep").map(|_| number(set, "timestep")).transpose()?;
        let starts_moment = time.is_none() && set.attribute("part").is_none_or(|part| part == "0");
        let index = latest.entry(time.map(f64::to_bits)).or_insert(members.len());
        if starts_moment || *index == members.len() {
            *index = members.len();
            members.push(Member { paths: Vec::new(), time });
        }
        if listed.insert((*index, path.clone())) {
            members[*index].paths.push(path);
        }
    }
    Ok(members)
}

/// ParaView's `.series`.
pub fn read_list(source: &mut Source) -> Result<Data> {
    #[derive(serde::Deserialize)]
    struct Entry {
        name: String,
        time: Option<f64>,
    }
    #[derive(serde::Deserialize)]
    struct List {
        files: Vec<Entry>,
    }
    let list: List = serde_json::from_str(&files::decode(source.bytes))
        .map_err(|error| failure!("this is not a list of frames: {error}"))?;
    let members =
        list.files.iter().map(|entry| Member { paths: vec![beside(source.path, &entry.name)], time: entry.time });
    read_members(members.collect(), source.options, source.opener, source.warnings)
}
