//! Gathers moments into the frames of one flow.
//!
//! Every moment that is wanted is read once, to learn its time and to check its mesh. The frames that fit the opener's
//! budget are kept from that reading, and the others are read again when they are needed.

use super::arrays::Arrays;
use super::frames::{Evidence, MomentArrays};
use super::layout::Layout;
use super::snapshot::{Snapshot, body_and_patches, snapshot};
use super::times::{OwnTimes, in_known_order, in_order_of, moment_times, warn_of_step_numbers};
use super::velocity::is_displacement;
use super::{Meshes, Moment, Reading};
use crate::ReadOptions;
use crate::files::Opener;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Data, Frame, FrameSource, Grid, Scan, Scanned, SolverFields, TetFlow};
use tetrascope_core::error::{InFile, Result, ensure, failure};

const MIXED_SERIES: &str = "a series needs a velocity in a volume or a plane, or values on one lattice, in every file";

/// How much a moment looks like a flow: 2 with a velocity in a volume, 1 with a velocity elsewhere, and else 0.
pub fn flow_likeness(moment: &Moment, reading: &Reading) -> Result<u32> {
    let (mut body, _) = body_and_patches(moment.pieces(reading)?)?;
    let has_velocity = Arrays::take(&mut body, reading).is_ok_and(|arrays| arrays.choice.is_some());
    Ok(u32::from(has_velocity) * if body[0].dimension() == 3 { 2 } else { 1 })
}

/// Where a frame is found: its moment, and its place among that one's frames.
type Location = (usize, usize);

/// What is kept of a moment after its first reading.
struct Part {
    times: OwnTimes,
    /// Each with its place among the moment's frames, and the time in its velocity's name.
    frames: Vec<(usize, f64, Scanned)>,
    frame_count: usize,
    fields: SolverFields,
}

/// One pass over the moments.
struct Pass<'a> {
    layout: &'a Layout,
    moments: &'a [Moment],
    /// None for all frames.
    wanted: Option<HashSet<Location>>,
    reading: &'a Reading<'a>,
    scan: Scan,
}

impl Pass<'_> {
    fn part(&self, index: usize, arrays: MomentArrays) -> Result<(Part, Evidence)> {
        let in_name = arrays.arrays.choice.as_ref().and_then(|choice| choice.first_time());
        let times = OwnTimes { stated: arrays.body[0].time, in_name };
        let read = arrays.frames(self.layout, self.reading)?;
        let mut evidence = Evidence { holes: read.holes, crossings: Vec::new() };
        let mut part = Part { times, frames: Vec::new(), frame_count: read.frames.len(), fields: read.fields };
        for (place, (time, frame, own_evidence)) in read.frames.into_iter().enumerate() {
            if self.wanted.as_ref().is_none_or(|wanted| wanted.contains(&(index, place))) {
                part.frames.push((place, time, self.scan.add(frame)?));
                evidence.add(own_evidence);
            }
        }
        Ok((part, evidence))
    }

    fn read_part(&self, index: usize) -> Result<(Part, Evidence)> {
        let moment = &self.moments[index];
        let pieces = moment.pieces(self.reading)?;
        MomentArrays::new(pieces, self.layout, self.reading).and_then(|own| self.part(index, own)).in_file(&moment.path)
    }

    /// A few moments are read at a time, which bounds the memory and adds up their evidence in a fixed order.
    fn run(&self, first: Option<MomentArrays>) -> Result<(Vec<Part>, Evidence)> {
        let (part, mut evidence) = match first {
            Some(first) => self.part(0, first).in_file(&self.moments[0].path)?,
            None => self.read_part(0)?,
        };
        let mut parts = vec![part];
        let later: Vec<usize> = (1..self.moments.len()).collect();
        for batch in later.chunks(2 * rayon::current_num_threads()) {
            for result in batch.par_iter().map(|&index| self.read_part(index)).collect::<Vec<_>>() {
                let (part, own_evidence) = result?;
                parts.push(Part { fields: SolverFields::default(), ..part });
                evidence.add(own_evidence);
            }
            self.reading.opener.progress.set_fraction(parts.len() as f32 / self.moments.len() as f32);
        }
        Ok((parts, evidence))
    }
}

/// The frames of the parts in order of time. A moment's only frame takes the moment's time.
fn locate(mut parts: Vec<Part>, moments: &[Moment], reading: &Reading) -> Result<Vec<(f64, (Location, Scanned))>> {
    let times = moment_times(moments, &parts.iter().map(|part| part.times).collect::<Vec<_>>(), reading)?;
    let mut located = Vec::new();
    for index in in_order_of(&times) {
        let is_only = parts[index].frame_count == 1;
        if parts[index].frame_count > 1 {
            warn_of_step_numbers(reading);
        }
        for (place, own_time, scanned) in std::mem::take(&mut parts[index].frames) {
            located.push((if is_only { times[index] } else { own_time }, ((index, place), scanned)));
        }
    }
    Ok(located)
}

struct FramesInFiles {
    times: Vec<f64>,
    locations: Vec<Location>,
    moments: Vec<Moment>,
    layout: Layout,
    options: ReadOptions,
    meshes: Arc<Meshes>,
}

impl FrameSource for FramesInFiles {
    fn times(&self) -> &[f64] {
        &self.times
    }

    fn load(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame> {
        let (moment, place) = self.locations[index];
        let moment = &self.moments[moment];
        let opener = Opener::new(progress);
        let reading = Reading::new(&self.options, &opener, self.meshes.clone());
        let arrays = MomentArrays::new(moment.pieces(&reading)?, &self.layout, &reading);
        let read = arrays.and_then(|arrays| arrays.frames(&self.layout, &reading)).in_file(&moment.path)?;
        let found = read.frames.into_iter().nth(place).ok_or_else(|| failure!("a frame has gone"));
        found.map(|(_, frame, _)| frame).in_file(&moment.path)
    }
}

fn warn_of_arrays(arrays: &Arrays, reading: &Reading) {
    if let Some(velocity) = arrays.velocity().filter(|velocity| velocity.on_cells) {
        reading.warn(format!("`{}` is given on cells, and was averaged to the points.", velocity.name));
    }
    if let Some(choice) = arrays.choice.as_ref().filter(|choice| choice.is_guess) {
        reading.warn(format!("`{}` was taken for the velocity, as no other vector could be.", choice.name));
    }
}

/// `is_chosen` says that the moments are already those of the frames that are wanted.
fn read_flow(
    moments: Vec<Moment>,
    layout: Layout,
    first: MomentArrays,
    is_chosen: bool,
    reading: &Reading,
) -> Result<Data> {
    warn_of_arrays(&first.arrays, reading);
    let options = reading.options;
    let frame_count = moments.len() * first.arrays.frame_count();
    let new_scan = |budget: usize| Scan::new(layout.mesh.points.len(), frame_count, budget);
    let mut first = Some(first);
    let mut wanted = None;
    if !is_chosen && options.frames.is_some() && frame_count > 0 {
        let survey = Pass { layout: &layout, moments: &moments, wanted: None, reading, scan: new_scan(0) };
        let all = locate(survey.run(first.take())?.0, &moments, reading)?;
        let chosen = options.chosen(all).in_file(&moments[0].path)?;
        wanted = Some(chosen.into_iter().map(|(_, (location, _))| location).collect());
    }
    let pass =
        Pass { layout: &layout, moments: &moments, wanted, reading, scan: new_scan(reading.opener.frame_budget()) };
    let (parts, evidence) = pass.run(first)?;
    let scan = pass.scan;
    let fields = parts[0].fields.clone();
    let (times, found): (Vec<f64>, Vec<_>) = options.retimed(locate(parts, &moments, reading)?).into_iter().unzip();
    let (locations, scanned) = found.into_iter().unzip();

    let path = moments[0].path.clone();
    let flow = TetFlow { fields, ..layout.finish(&evidence, reading).in_file(&path)? };
    let source =
        FramesInFiles { times, locations, moments, layout, options: options.clone(), meshes: reading.meshes.clone() };
    let flow = flow.with_frames(scan.finish(source, scanned).in_file(&path)?, &reading.opener.progress)?;
    if let Some(name) = flow.vector_names.iter().find(|name| is_displacement(name))
        && flow.motion.is_none()
        && options.displacement.is_none()
    {
        reading.warn(format!("The mesh stands still. To move it by `{name}`, give `--displacement {name}`."));
    }
    Ok(Data::Flow(flow))
}

/// Lattices without a velocity, such as a series of FTLE, give a field for each.
fn read_grids(moments: &[Moment], first: (Grid, Option<f64>), reading: &Reading) -> Result<Data> {
    let lattice = *first.0.lattice();
    let read = |moment: &Moment| {
        if let Snapshot::Other(data, time) = snapshot(moment.pieces(reading)?, reading).in_file(&moment.path)?
            && let Data::Grid(grid) = *data
            && *grid.lattice() == lattice
        {
            return Ok((grid, time));
        }
        Err(failure!("{MIXED_SERIES}")).in_file(&moment.path)
    };
    let mut all = vec![first];
    all.extend(moments[1..].par_iter().map(read).collect::<Result<Vec<_>>>()?);
    let own_times: Vec<OwnTimes> = all.iter().map(|&(_, stated)| OwnTimes { stated, in_name: None }).collect();
    let times = moment_times(moments, &own_times, reading)?;
    let mut fields = Vec::new();
    for index in in_order_of(&times) {
        for field in all[index].0.fields() {
            fields.push(field.renamed(Grid::name_at(&field.name, times[index])));
        }
    }
    Grid::new(lattice, fields).map(Data::Grid)
}

pub fn read_series(all: Vec<Moment>, reading: &Reading) -> Result<Data> {
    ensure!(!all.is_empty(), "there are no frames");
    let ordered = in_known_order(&all, reading);
    // Where the order is known beforehand, the frames that are not wanted are not read.
    let chosen = ordered.clone().and_then(|ordered| reading.options.chosen(ordered).ok());
    let all = ordered.unwrap_or(all);
    let is_chosen = chosen.is_some();
    let moments = chosen.unwrap_or_else(|| all.clone());
    match snapshot(moments[0].pieces(reading)?, reading).in_file(&moments[0].path)? {
        Snapshot::Flow(layout, first) if first.arrays.frame_count() <= 1 => {
            read_flow(moments, *layout, *first, is_chosen, reading)
        }
        // Files that hold several frames each must all be read to count those.
        Snapshot::Flow(layout, mut first) => {
            if moments.len() < all.len() {
                *first = MomentArrays::new(all[0].pieces(reading)?, &layout, reading).in_file(&all[0].path)?;
            }
            read_flow(all, *layout, *first, false, reading)
        }
        Snapshot::Other(data, time) => match *data {
            Data::Grid(grid) if all.len() > 1 || all[0].time.is_some() => read_grids(&moments, (grid, time), reading),
            data if moments.len() == 1 => Ok(data),
            _ => Err(failure!("{MIXED_SERIES}")).in_file(&moments[1].path),
        },
    }
}
