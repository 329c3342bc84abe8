//! Gathers files into the frames of one flow, and finds their times.

use super::arrays::{Container, child, number};
use super::piece::Piece;
use super::snapshot::{Snapshot, snapshot};
use super::{legacy, xml};
use crate::data::{Data, Field, Frame, Grid, Warnings};
use crate::error::{InFile, Result, bail, ensure, failure};
use crate::formats::files::{self, Contents, beside, stem};
use crate::formats::{ReadOptions, Source, is_frame};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The files of one moment's pieces, and its time if a list gives one.
pub struct Member {
    pub paths: Vec<PathBuf>,
    pub time: Option<f64>,
}

/// The number that ends a name, as in `run3_0.25`.
fn trailing_number(name: &str) -> Option<f64> {
    let digits = &name[name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
    (0..digits.len())
        .filter(|&start| start == 0 || digits[..start].ends_with('.'))
        .filter(|&start| !digits[start..].starts_with('.'))
        .find_map(|start| digits[start..].parse().ok())
}

/// The content says which kind of file it is, since the original tracer's jobs call XML files `.vtk`.
fn pieces(bytes: &[u8], path: &Path) -> Result<Vec<Piece>> {
    if legacy::is_legacy(bytes) { Ok(vec![legacy::read(bytes)?]) } else { xml::read(bytes, path, true) }
}

fn load(member: &Member, options: &ReadOptions, warnings: &mut Warnings) -> Result<Snapshot> {
    let parts =
        member.paths.iter().map(|path| Contents::open(path).and_then(|bytes| pieces(&bytes, path)).in_file(path));
    snapshot(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(), options, warnings)
        .in_file(&member.paths[0])
}

pub fn read_single(source: &mut Source) -> Result<Data> {
    let Snapshot { data, times } = snapshot(pieces(source.bytes, source.path)?, source.options, source.warnings)?;
    let Data::Flow(flow) = data else { return Ok(data) };
    let mut frames = flow.frames.clone();
    match &mut frames[..] {
        [only] => only.time = times[0].or(times[1]).or_else(|| trailing_number(&stem(source.path))).unwrap_or(0.0),
        [] => {}
        _ => warn_of_step_numbers(source.options, source.warnings),
    }
    Ok(Data::Flow(flow.with_frames(source.options.retimed(source.options.chosen(frames)?))?))
}

fn warn_of_step_numbers(options: &ReadOptions, warnings: &mut Warnings) {
    let warning = "The times are numbers from names. If those count solver steps, give the time between frames.";
    warnings.extend(options.frame_interval.is_none().then(|| warning.into()));
}

/// The first of the sources of time that every member has and that tells them apart; else their order.
fn times(members: &[Member], stated: &[[Option<f64>; 2]], options: &ReadOptions, warnings: &mut Warnings) -> Vec<f64> {
    let sources = members
        .iter()
        .zip(stated)
        .map(|(member, &[own, array])| [member.time, own, array, trailing_number(&stem(&member.paths[0]))]);
    let from = |source: usize| {
        sources
            .clone()
            .map(|times| times[source])
            .collect::<Option<Vec<f64>>>()
            .filter(|times| times.len() == 1 || times.iter().any(|&time| time != times[0]))
    };
    (0..2).find_map(from).unwrap_or_else(|| {
        warn_of_step_numbers(options, warnings);
        (2..4).find_map(from).unwrap_or_else(|| (0..members.len()).map(|place| place as f64).collect())
    })
}

/// Several moments on one mesh. Lattices without a velocity, such as a series of FTLE, give a field for each.
pub fn read_members(mut members: Vec<Member>, options: &ReadOptions, warnings: &mut Warnings) -> Result<Data> {
    ensure!(!members.is_empty(), "there are no frames");
    // Where the order is known beforehand, the frames that are not wanted are not read.
    let listed = members.iter().all(|member| member.time.is_some());
    if listed {
        members.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
        members = options.chosen(members)?;
    }
    let first = load(&members[0], options, warnings)?;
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
    let parts = members.par_iter().enumerate().map(|(place, member)| {
        let own = if place == 0 { &first } else { &load(member, options, &mut Warnings::new())? };
        Ok((own.times, part_of(&own.data).in_file(&member.paths[0])?))
    });
    let (stated, parts): (Vec<_>, Vec<_>) = parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let (mut frames, mut fields) = (Vec::new(), Vec::new());
    let mut timed: Vec<_> = times(&members, &stated, options, warnings).into_iter().zip(parts).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (time, (mut own_frames, own_fields)) in timed {
        if let [only] = &mut own_frames[..] {
            only.time = time;
        }
        frames.extend(own_frames);
        fields
            .extend(own_fields.into_iter().map(|field| Field::new(format!("{} at {time}", field.name), field.values)));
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

/// A folder's one list of frames; or else its largest set of frames that differ only in their number, where whole
/// data sets go before their pieces.
pub fn read_folder(folder: &Path, options: &ReadOptions, warnings: &mut Warnings) -> Result<Data> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.in_file(folder)?;
    paths.sort();
    let lists: Vec<PathBuf> =
        paths.iter().filter(|path| ["pvd", "series"].contains(&files::extension(path).as_str())).cloned().collect();
    paths.retain(|path| is_frame(path) && !stem(path).starts_with('.'));
    let largest = crate::formats::data_sets(&paths)
        .into_iter()
        .max_by_key(|set| (files::extension(&set[0]).starts_with('p'), set.len()));
    match (lists.len(), largest) {
        (1, _) => crate::formats::read(&lists, options, warnings),
        (_, Some(set)) => crate::formats::read(&set, options, warnings),
        _ => Err(failure!("the folder has no frames of a flow")).in_file(folder),
    }
}

/// ParaView's `.pvd`. Data sets of one time are its pieces.
pub fn read_collection(source: &mut Source) -> Result<Data> {
    let (container, mut members) = (Container::new(source.bytes)?, Vec::<Member>::new());
    let (document, mut latest, mut listed) = (container.document()?, HashMap::new(), HashSet::new());
    for set in child(document.root_element(), "Collection")?.children().filter(|node| node.has_tag_name("DataSet")) {
        let path = beside(source.path, set.attribute("file").ok_or_else(|| failure!("a data set names no file"))?);
        let time = set.attribute("timestep").map(|_| number(set, "timestep")).transpose()?;
        let starts_moment = time.is_none() && set.attribute("part").is_none_or(|part| part == "0");
        let place = latest.entry(time.map(f64::to_bits)).or_insert(members.len());
        if starts_moment || *place == members.len() {
            *place = members.len();
            members.push(Member { paths: Vec::new(), time });
        }
        members[*place].paths.extend(listed.insert((*place, path.clone())).then_some(path));
    }
    read_members(members, source.options, source.warnings)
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
    read_members(members.collect(), source.options, source.warnings)
}
