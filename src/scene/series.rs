//! FTLE for a run of start times, as numbered `.vti` files and a `.pvd`. Each file is stamped with its job, so a
//! stopped series goes on where it was, and several machines can share one.
//!
//! Nothing that is already there is changed until the first new member has been computed, and the files of another job
//! only if that was asked for.

use crate::operations::ftle::Ftle;
use crate::{Dataset, Engine, OpOutput, Operation, RunControl, flow_of};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tetrascope_algorithms::flow::{Grouping, Schedule};
use tetrascope_core::compute::Device;
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{InFile, Result, bail, ensure};
use tetrascope_formats::vtk::{self, Stamp};
use tetrascope_formats::{self as formats, WriteOptions, files};

/// The list is written again once this many times as long has passed as writing it took. Writing it after every member
/// would cost the square of their number.
const LIST_PAUSE: u32 = 50;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Series {
    pub count: u32,
    pub every: f64,
    /// This machine's number, from 0, and how many share the work.
    pub shard: [u32; 2],
}

/// Where a series is saved.
pub struct SeriesTarget<'a> {
    /// The `.pvd`.
    pub path: &'a Path,
    /// Whether what another job left under these names may be replaced.
    pub overwrite: bool,
    /// The files that the flow was read from, which never are.
    pub inputs: &'a [PathBuf],
}

/// The members of one job, and which of them are on disk.
struct Members<'a> {
    list: &'a Path,
    first: &'a Ftle,
    start: f64,
    every: f64,
    flow_checksum: u32,
    finished: BTreeSet<u32>,
}

impl Members<'_> {
    fn start_of(&self, number: u32) -> f64 {
        self.start + f64::from(number) * self.every
    }

    fn operation(&self, number: u32) -> Ftle {
        let mut member = self.first.clone();
        member.tracing.timing.start = Some(self.start_of(number));
        member
    }

    /// Stamps are stored, so this must stay as it is. They leave out what changes only the speed.
    fn stamp(&self, number: u32) -> u64 {
        let Ftle { mut tracing, method, both } = self.operation(number);
        tracing.grouping = Grouping::default();
        let mut sum = flate2::Crc::new();
        sum.update(json!([tracing, method, both]).to_string().as_bytes());
        u64::from(self.flow_checksum) << 32 | u64::from(sum.sum())
    }

    fn name(&self, number: u32) -> String {
        format!("{}_{number:04}.vti", files::stem(self.list))
    }

    fn path(&self, number: u32) -> PathBuf {
        self.list.with_file_name(self.name(number))
    }

    /// The number of the member that would have this file's name.
    fn number_of(&self, path: &Path) -> Option<u32> {
        let name = path.file_name()?.to_str()?;
        let number = name.strip_suffix(".vti")?.rsplit('_').next()?.parse().ok()?;
        (name == self.name(number)).then_some(number)
    }

    /// Notes the members that have been finished, by any shard. Returns the numbers under which something else is saved.
    fn look_again(&mut self) -> Result<Vec<u32>> {
        let mut foreign = Vec::new();
        for entry in std::fs::read_dir(files::folder_of(self.list))? {
            let Some(number) = self.number_of(&entry?.path()).filter(|number| !self.finished.contains(number)) else {
                continue;
            };
            match vtk::read_stamp(&self.path(number)) {
                Stamp::Whole(stamp) if stamp == self.stamp(number) => _ = self.finished.insert(number),
                Stamp::Whole(_) | Stamp::Foreign => foreign.push(number),
                Stamp::CutShort(_) | Stamp::Missing => {}
            }
        }
        foreign.sort_unstable();
        Ok(foreign)
    }

    /// Lists every finished member. Another shard may finish one meanwhile and be overwritten, so this looks again.
    fn write_list(&mut self) -> Result<()> {
        let mut listed = None;
        loop {
            self.look_again()?;
            if listed.replace(self.finished.len()) == Some(self.finished.len()) {
                return Ok(());
            }
            let mut entries: Vec<_> = self.finished.iter().map(|&n| (self.start_of(n), self.name(n))).collect();
            entries.sort_by(|a, b| a.0.total_cmp(&b.0));
            files::write_atomic(self.list, |out| vtk::write_collection(out, &entries))?;
        }
    }

    /// Fails if writing the series would destroy what it may not.
    fn check_target(&mut self, target: &SeriesTarget) -> Result<()> {
        let foreign = self.look_again().in_file(self.list)?;
        let inputs: BTreeSet<PathBuf> = target.inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for path in foreign.iter().map(|&number| self.path(number)).chain([self.list.into()]) {
            let is_input = path.canonicalize().is_ok_and(|real| inputs.contains(&real));
            ensure!(!is_input, "{} is an input, so the series cannot be saved under its name", path.display());
        }
        if target.overwrite {
            return Ok(());
        }
        let advice = "choose another name, or replace it with --overwrite";
        if let Some(&number) = foreign.first() {
            bail!("{} comes from another job; {advice}", self.path(number).display());
        }
        let lists_members = |paths: Vec<PathBuf>| paths.iter().all(|path| self.number_of(path).is_some());
        let is_ours = !self.list.exists() || vtk::listed_files(self.list).is_ok_and(lists_members);
        ensure!(is_ours, "{} lists other files; {advice}", self.list.display());
        Ok(())
    }

    fn remove_foreign(&mut self) -> Result<()> {
        for number in self.look_again()? {
            let path = self.path(number);
            // Another shard may have removed or replaced it just now.
            if vtk::read_stamp(&path) != Stamp::Whole(self.stamp(number))
                && let Err(error) = std::fs::remove_file(&path)
                && path.exists()
            {
                return Err(error).in_file(&path);
            }
        }
        Ok(())
    }
}

/// The counts of the members that were computed, summed, under the names that the command line reports.
struct Totals(Value);

impl Totals {
    fn new() -> Self {
        Self(
            json!({ "seeds": 0, "inside": 0, "left": 0, "outside": 0, "steps": 0, "valid": 0, "computed": 0, "kept": 0 }),
        )
    }

    fn add(&mut self, name: &str, count: u64) {
        self.0[name] = (self.0[name].as_u64().unwrap_or(0) + count).into();
    }

    fn add_member(&mut self, outcome: &OpOutput) -> Result<()> {
        for (name, count) in outcome.stats.as_object().into_iter().flatten() {
            self.add(name, count.as_u64().unwrap_or(0));
        }
        let values = outcome.data.fields()[0].floats()?.host()?;
        self.add("valid", values.iter().filter(|value| value.is_finite()).count() as u64);
        self.add("computed", 1);
        Ok(())
    }
}

impl Series {
    pub const MAX_COUNT: u32 = 100_000;

    /// `first` is the first member. Returns the counts of the members that were computed, summed.
    pub fn write(
        self,
        device: &Device,
        input: &Dataset,
        first: &Operation,
        target: &SeriesTarget,
        warnings: &mut Warnings,
    ) -> Result<Value> {
        let flow = flow_of(input.data())?;
        let Operation::Ftle(first) = first else { bail!("only FTLE makes a series") };
        let is_series = first.tracing.seeding.is_lattice() && files::extension(target.path) == "pvd";
        ensure!(is_series, "a series needs seeds on a lattice, and is saved as .pvd");
        ensure!((1..=Self::MAX_COUNT).contains(&self.count), "a series has at most {} members", Self::MAX_COUNT);
        ensure!(self.every != 0.0 || self.count == 1, "the members of a series need different start times");
        files::check_writable(target.path)?;
        let mut members = Members {
            list: target.path,
            first,
            start: Schedule::new(flow, &first.tracing.timing)?.start,
            every: self.every,
            flow_checksum: flow.checksum()?,
            finished: BTreeSet::new(),
        };
        Schedule::new(flow, &members.operation(self.count - 1).tracing.timing)?;
        first.tracing.seeding.seeds(flow)?;
        members.check_target(target)?;

        let mut totals = Totals::new();
        let result = self.compute(device, input, &mut members, target.overwrite, &mut totals, warnings);
        let has_members = totals.0["computed"] != 0 || totals.0["kept"] != 0;
        if has_members || (result.is_ok() && !target.path.exists()) {
            members.write_list()?;
        }
        result.map(|()| totals.0)
    }

    fn compute(
        self,
        device: &Device,
        input: &Dataset,
        members: &mut Members,
        mut must_clear: bool,
        totals: &mut Totals,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let mut listed = Instant::now();
        let mut pause = Duration::ZERO;
        for number in (self.shard[0]..self.count).step_by(self.shard[1] as usize) {
            device.progress().start_part(number as usize, self.count as usize)?;
            let mut run = None;
            if !members.finished.contains(&number) {
                let operation = members.operation(number).into();
                run = Some(Engine::new(device).run(&operation, &[input], &RunControl::within(device))?);
            }
            if std::mem::take(&mut must_clear) {
                members.remove_foreign()?;
            }
            let Some(crate::Measured { result: outcome, warnings: mut own_warnings, .. }) = run else {
                totals.add("kept", 1);
                continue;
            };
            device.stage("write")?;
            let options = WriteOptions { stamp: Some(members.stamp(number)), ..WriteOptions::default() };
            formats::write(&members.path(number), &outcome.data, options, device.progress(), &mut own_warnings)?;
            members.finished.insert(number);
            totals.add_member(&outcome)?;
            own_warnings.retain(|warning| !warnings.contains(warning));
            warnings.extend(own_warnings);
            if listed.elapsed() >= pause {
                let started = Instant::now();
                members.write_list()?;
                pause = LIST_PAUSE * started.elapsed();
                listed = Instant::now();
            }
        }
        Ok(())
    }
}
