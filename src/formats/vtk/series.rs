//! Gathers files into the frames of one flow, and finds their times.

use super::arrays::{Container, child, number};
use super::piece::Piece;
use super::snapshot::{Snapshot, snapshot};
use super::{legacy, xml};
use crate::files::{self, Opener, beside};
use crate::numbering::{frame_numbers, trailing_number};
use crate::{ReadOptions, Source};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use tetrascope_core::data::{Data, Field, Frame, Grid, Warnings};
use tetrascope_core::error::{InFile, Result, bail, ensure, failure};

/// The files of one moment's pieces, and its time if a list gives one.
pub struct Member {
    pub paths: Vec<PathBuf>,
    pub time: Option<f64>,
}

/// The content says which kind of file it is, since the original tracer's jobs call XML files `.vtk`.
fn pieces(bytes: &[u8], path: &Path, opener: &Opener) -> Result<Vec<Piece>> {
    let pieces = match legacy::is_legacy(bytes) {
        true => vec![legacy::read(bytes, &opener.progress)?],
        false => xml::read(bytes, path, true, opener)?,
    };
    opener.progress.check()?;
    Ok(pieces)
}

fn load(member: &Member, options: &ReadOptions, opener: &Opener, warnings: &mut Warnings) -> Result<Snapshot> {
    let mut all = Vec::new();
    for path in &member.paths {
        all.extend(opener.read(path).and_then(|bytes| pieces(&bytes, path, opener)).in_file(path)?);
    }
    snapshot(all, options, warnings).in_file(&member.paths[0])
}

pub fn read_single(source: &mut Source) -> Result<Data> {
    let pieces = pieces(source.bytes, source.path, source.opener)?;
    let Snapshot { data, times } = snapshot(pieces, source.options, source.warnings)?;
    let Data::Flow(flow) = data else { return Ok(data) };
    let mut frames = flow.frames.clone();
    match &mut frames[..] {
        [only] => only.time = times[0].or(times[1]).or_else(|| trailing_number(source.path)).unwrap_or(0.0),
        [] => {}
        _ => warn_of_step_numbers(source.options, source.warnings),
    }
    Ok(Data::Flow(flow.with_frames(source.options.retimed(source.options.chosen(frames)?))?))
}

fn warn_of_step_numbers(options: &ReadOptions, warnings: &mut Warnings) {
    let warning = "The times are numbers from names. If those count solver steps, give the time between frames.";
    if options.frame_interval.is_none() {
        warnings.push(warning.into());
    }
}

/// The first of the sources of time that every member has and that tells them apart; else their order.
fn times(
    members: &[Member],
    stated: &[[Option<f64>; 2]],
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<f64>> {
    if members.iter().any(|member| member.time.is_some()) {
        let mut times = Vec::new();
        for (member, [own, _]) in members.iter().zip(stated) {
            let time =
                member.time.or(*own).ok_or_else(|| failure!("the list gives the other frames a time, but not this"));
            times.push(time.in_file(&member.paths[0])?);
        }
        if times.len() == 1 || times.iter().any(|&time| time != times[0]) {
            return Ok(times);
        }
    }
    let numbers = frame_numbers(&members.iter().map(|member| member.paths[0].as_path()).collect::<Vec<_>>());
    let sources = stated.iter().zip(&numbers).map(|(&[own, array], &number)| [own, array, number]);
    let from = |source: usize| {
        sources
            .clone()
            .map(|times| times[source])
            .collect::<Option<Vec<f64>>>()
            .filter(|times| times.len() == 1 || times.iter().any(|&time| time != times[0]))
    };
    Ok(from(0).unwrap_or_else(|| {
        warn_of_step_numbers(options, warnings);
        (1..3).find_map(from).unwrap_or_else(|| (0..members.len()).map(|index| index as f64).collect())
    }))
}

/// Several moments on one mesh. Lattices without a velocity, such as a series of FTLE, give a field for each.
pub fn read_members(
    mut members: Vec<Member>,
    options: &ReadOptions,
    opener: &Opener,
    warnings: &mut Warnings,
) -> Result<Data> {
    ensure!(!members.is_empty(), "there are no frames");
    // Where the order is known beforehand, the frames that are not wanted are not read.
    let listed = members.iter().all(|member| member.time.is_some());
    if listed {
        members.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
        members = options.chosen(members)?;
    }
    let first = load(&members[0], options, opener, warnings)?;
    let part_of = |data: &Data| -> Result<(Vec<Frame>, Vec<Field>)> {
        match (&first.data, data) {
            (Data::Flow(first), Data::Flow(flow)) => {
                let same = first.origin == flow.origin
                    && first.points.host()? == flow.points.host()?
                    && first.tets.host()? == flow.tets.host()?;
                ensure!(same, "its mesh differs from the first frame's");
                ensure!(first.frames.is_empty() == flow.frames.is_empty(), "only some of the frames have a velocity");
                Ok((flow.frames.clone(), Vec::new()))
            }
            (Data::Grid(first), Data::Grid(grid)) if first.lattice == grid.lattice => {
                Ok((Vec::new(), grid.fields.clone()))
            }
            _ if members.len() == 1 => Ok(Default::default()),
            _ => bail!("a series needs a velocity in a volume or a plane, or values on one lattice, in every file"),
        }
    };
    let parts = members.par_iter().enumerate().map(|(index, member)| {
        let own = if index == 0 { &first } else { &load(member, options, opener, &mut Warnings::new())? };
        Ok((own.times, part_of(&own.data).in_file(&member.paths[0])?))
    });
    let (stated, parts): (Vec<_>, Vec<_>) = parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let mut frames = Vec::new();
    let mut fields = Vec::new();
    let mut timed: Vec<_> = times(&members, &stated, options, warnings)?.into_iter().zip(parts).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (time, (mut own_frames, own_fields)) in timed {
        if let [only] = &mut own_frames[..] {
            only.time = time;
        }
        frames.extend(own_frames);
        fields.extend(own_fields.into_iter().map(|field| Field::new(Grid::name_at(&field.name, time), field.values)));
    }
    match first.data {
        Data::Flow(flow) => {
            let frames = options.retimed(if listed { frames } else { options.chosen(frames)? });
            flow.with_frames(frames).map(Data::Flow).in_file(&members[0].paths[0])
        }
        Data::Grid(grid) => Ok(Data::Grid(Grid { fields, ..grid })),
        other => Ok(other),
    }
}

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
