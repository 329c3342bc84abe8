//! Gathers files into the frames of one flow, and finds their times.
//!
//! Every file is read once to learn its times and to check its mesh. The frames that fit the opener's budget are kept
//! from that reading, and the others are read again when they are needed.

use super::piece::Piece;
use super::snapshot::{OwnTimes, Snapshot, snapshot};
use super::{legacy, xml};
use crate::files::Opener;
use crate::numbering::{frame_numbers, trailing_number};
use crate::{ReadOptions, Source};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Data, Field, Frame, FrameSource, Frames, Grid, TetFlow, Warnings};
use tetrascope_core::error::{InFile, Result, bail, ensure, failure};

/// The files of one moment's pieces, and its time if a list gives one.
pub struct Member {
    pub paths: Vec<PathBuf>,
    pub time: Option<f64>,
}

/// The content says which kind of file it is, since the original tracer's jobs call XML files `.vtk`.
fn pieces(bytes: &[u8], path: &Path, opener: &Opener) -> Result<Vec<Piece>> {
    let pieces = if legacy::is_legacy(bytes) {
        vec![legacy::read(bytes, &opener.progress)?]
    } else {
        xml::read(bytes, path, true, opener)?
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
    let Snapshot { data, mut frames, times } = snapshot(pieces, source.options, source.warnings)?;
    let Data::Flow(flow) = data else { return Ok(data) };
    match &mut frames[..] {
        [(time, _)] => *time = times.stated.or(times.in_name).or_else(|| trailing_number(source.path)).unwrap_or(0.0),
        [] => {}
        _ => warn_of_step_numbers(source.options, source.warnings),
    }
    flow.with_frames_in_memory(source.options.chosen_and_retimed(frames)?).map(Data::Flow)
}

fn warn_of_step_numbers(options: &ReadOptions, warnings: &mut Warnings) {
    let warning = "The times are numbers from names. If those count solver steps, give the time between frames.";
    if options.frame_interval.is_none() {
        warnings.push(warning.into());
    }
}

/// The times, if every member has one and they tell the members apart.
fn usable(times: impl Iterator<Item = Option<f64>>) -> Option<Vec<f64>> {
    let times: Vec<f64> = times.collect::<Option<_>>()?;
    (times.len() == 1 || times.iter().any(|&time| time != times[0])).then_some(times)
}

/// From the list, else as the files state them, else from the names of arrays or of files, else by their order.
fn member_times(
    members: &[Member],
    own: &[OwnTimes],
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<f64>> {
    if members.iter().any(|member| member.time.is_some()) {
        let listed = members.iter().zip(own).map(|(member, own)| member.time.or(own.stated));
        if let Some(index) = listed.clone().position(|time| time.is_none()) {
            return Err(failure!("the list gives the other frames a time, but not this"))
                .in_file(&members[index].paths[0]);
        }
        if let Some(times) = usable(listed) {
            return Ok(times);
        }
    }
    if let Some(times) = usable(own.iter().map(|own| own.stated)) {
        return Ok(times);
    }
    warn_of_step_numbers(options, warnings);
    let first_paths: Vec<&Path> = members.iter().map(|member| member.paths[0].as_path()).collect();
    let from_names =
        usable(own.iter().map(|own| own.in_name)).or_else(|| usable(frame_numbers(&first_paths).into_iter()));
    Ok(from_names.unwrap_or_else(|| (0..members.len()).map(|index| index as f64).collect()))
}

/// What is kept of a member after its first reading.
struct Part {
    times: OwnTimes,
    /// Each with the time in its array's name. Those past the budget are not kept.
    frames: Vec<(f64, Option<Frame>)>,
    /// Of a lattice.
    fields: Vec<Field>,
}

/// Fails unless a later member is like the first.
fn check_alike(first: &Data, later: &Data) -> Result<()> {
    match (first, later) {
        (Data::Flow(first), Data::Flow(later)) => {
            ensure!(first.has_mesh_of(later)?, "its mesh differs from the first frame's");
            let both_or_neither = first.velocity_name.is_some() == later.velocity_name.is_some();
            ensure!(both_or_neither, "only some of the frames have a velocity");
        }
        (Data::Grid(first), Data::Grid(later)) if first.lattice() == later.lattice() => {}
        _ => bail!("a series needs a velocity in a volume or a plane, or values on one lattice, in every file"),
    }
    Ok(())
}

/// Reads the members after the first, on all cores.
fn read_parts(first: Snapshot, members: &[Member], options: &ReadOptions, opener: &Opener) -> Result<Vec<Part>> {
    let budget = opener.frame_budget();
    let bytes_seen = AtomicUsize::new(0);
    let part_of = |snapshot: Snapshot| {
        let mut frames = Vec::new();
        for (time, frame) in snapshot.frames {
            let fits = bytes_seen.fetch_add(frame.bytes(), Relaxed) + frame.bytes() <= budget;
            frames.push((time, fits.then_some(frame)));
        }
        Part { times: snapshot.times, frames, fields: snapshot.data.fields().to_vec() }
    };
    let first_data = first.data.clone();
    let mut parts = vec![part_of(first)];
    let later = members[1..].par_iter().map(|member| {
        let snapshot = load(member, options, opener, &mut Warnings::new())?;
        check_alike(&first_data, &snapshot.data).in_file(&member.paths[0])?;
        Ok(part_of(snapshot))
    });
    parts.extend(later.collect::<Result<Vec<_>>>()?);
    Ok(parts)
}

/// Where a frame is found.
struct Location {
    member: usize,
    /// Among that member's frames.
    index: usize,
    /// From the first reading, until it is first asked for.
    kept: Mutex<Option<Frame>>,
}

struct FramesInFiles {
    times: Vec<f64>,
    locations: Vec<Location>,
    members: Vec<Member>,
    options: ReadOptions,
    /// The first member, which the others must be like.
    mesh: Data,
}

impl FrameSource for FramesInFiles {
    fn times(&self) -> &[f64] {
        &self.times
    }

    fn load(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame> {
        let location = &self.locations[index];
        if let Some(frame) = location.kept.lock().take() {
            return Ok(frame);
        }
        let member = &self.members[location.member];
        let snapshot = load(member, &self.options, &Opener::new(progress), &mut Warnings::new())?;
        check_alike(&self.mesh, &snapshot.data).in_file(&member.paths[0])?;
        let found = snapshot.frames.into_iter().nth(location.index);
        let (_, frame) = found.ok_or_else(|| failure!("a frame has gone")).in_file(&member.paths[0])?;
        Ok(frame)
    }
}

/// The frames of the parts in order of time. A member's only frame takes the member's time.
fn locate_frames(mut parts: Vec<Part>, times: &[f64]) -> Vec<(f64, Location)> {
    let mut located = Vec::new();
    for member in in_order_of(times) {
        let frames = std::mem::take(&mut parts[member].frames);
        let is_only = frames.len() == 1;
        for (index, (own_time, frame)) in frames.into_iter().enumerate() {
            let time = if is_only { times[member] } else { own_time };
            located.push((time, Location { member, index, kept: Mutex::new(frame) }));
        }
    }
    located
}

fn in_order_of(times: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    order
}

fn series_of_grids(first: &Grid, parts: &[Part], times: &[f64]) -> Result<Grid> {
    let mut fields = Vec::new();
    for member in in_order_of(times) {
        for field in &parts[member].fields {
            fields.push(field.renamed(Grid::name_at(&field.name, times[member])));
        }
    }
    Grid::new(*first.lattice(), fields)
}

fn with_frames(flow: TetFlow, source: FramesInFiles, opener: &Opener) -> Result<TetFlow> {
    let frames = Frames::scan(source, flow.points.len(), opener.frame_budget(), &opener.progress)?;
    flow.with_frames(frames)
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
    let is_listed = members.iter().all(|member| member.time.is_some());
    if is_listed {
        members.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
        members = options.chosen(members)?;
    }
    let first = load(&members[0], options, opener, warnings)?;
    let data = first.data.clone();
    let parts = read_parts(first, &members, options, opener)?;
    let own_times: Vec<OwnTimes> = parts.iter().map(|part| part.times).collect();
    let times = member_times(&members, &own_times, options, warnings)?;
    match &data {
        Data::Flow(flow) => {
            let all = locate_frames(parts, &times);
            let chosen = if is_listed { options.retimed(all) } else { options.chosen_and_retimed(all)? };
            let (times, locations) = chosen.into_iter().unzip();
            let first_path = members[0].paths[0].clone();
            let source = FramesInFiles { times, locations, members, options: options.clone(), mesh: data.clone() };
            with_frames(flow.clone(), source, opener).map(Data::Flow).in_file(&first_path)
        }
        Data::Grid(grid) => series_of_grids(grid, &parts, &times).map(Data::Grid),
        _ => Ok(data),
    }
}
