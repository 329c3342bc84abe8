//! FTLE for a run of start times, as numbered `.vti` files and a `.pvd`. Each file is stamped with its job, so a
//! stopped series goes on where it was, and several machines can share one.
use crate::compute::Device;
use crate::data::Warnings;
use crate::error::{InFile, Result, bail, ensure};
use crate::flow::{CellTable, Grouping, Schedule};
use crate::formats::{self, WriteOptions, files, vtk};
use crate::scene::operations::ftle::Ftle;
use crate::scene::{Input, Job, Operation, flow_of};
use serde_json::{Value, json};
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Series {
    pub count: u32,
    pub every: f64,
    /// This machine's number, from 0, and how many share the work.
    pub shard: [u32; 2],
}

struct Member {
    operation: Operation,
    start: f64,
    name: String,
    stamp: u64,
    finished: bool,
}

/// Lists every finished member. Another shard may finish one meanwhile and be overwritten, so this looks again.
fn write_list(path: &Path, members: &mut [Member]) -> Result<()> {
    let mut listed = None;
    loop {
        members
            .iter_mut()
            .filter(|member| !member.finished)
            .for_each(|member| member.finished = vtk::has_stamp(&path.with_file_name(&member.name), member.stamp));
        let mut finished: Vec<(f64, &str)> = members
            .iter()
            .filter(|member| member.finished)
            .map(|member| (member.start, member.name.as_str()))
            .collect();
        if listed.replace(finished.len()) == Some(finished.len()) {
            return Ok(());
        }
        finished.sort_by(|a, b| a.0.total_cmp(&b.0));
        files::write_whole(path, |out| vtk::write_collection(out, &finished))?;
    }
}

impl Series {
    pub const MAX_COUNT: u32 = 100_000;

    /// `first` is the first member. Returns the counts of the members that were computed, summed.
    pub fn write(
        self,
        device: &Device,
        data: &crate::data::Data,
        first: &Operation,
        path: &Path,
        warnings: &mut Warnings,
    ) -> Result<Value> {
        let (flow, &Operation::Ftle(Ftle { ref tracing, method, both })) = (flow_of(data)?, first) else {
            bail!("only FTLE makes a series")
        };
        ensure!(
            tracing.seeding.is_lattice() && files::extension(path) == "pvd",
            "a series needs seeds on a lattice, and is saved as .pvd"
        );
        files::temporary_beside(path).in_file(path)?;
        let (start, checksum) = (Schedule::new(flow, &tracing.timing)?.start, flow.checksum()?);
        let member = |number: u32| -> Result<Member> {
            let (mut tracing, start) = (tracing.clone(), start + f64::from(number) * self.every);
            tracing.timing.start = Some(start);
            if number + 1 == self.count {
                Schedule::new(flow, &tracing.timing)?;
            }
            let mut sum = flate2::Crc::new();
            sum.update(
                json!([crate::scene::Tracing { grouping: Grouping::default(), ..tracing.clone() }, method, both])
                    .to_string()
                    .as_bytes(),
            );
            let (name, stamp) =
                (format!("{}_{number:04}.vti", files::stem(path)), u64::from(checksum) << 32 | u64::from(sum.sum()));
            Ok(Member { operation: Ftle { tracing, method, both }.into(), start, name, stamp, finished: false })
        };
        let mut members = (0..self.count).map(member).collect::<Result<Vec<_>>>()?;
        write_list(path, &mut members)?;

        let cells = CellTable::build(device, flow, tracing.precision, &tracing.boundaries)?;
        let mut totals = json!({ "seeds": 0, "inside": 0, "left": 0, "outside": 0, "steps": 0, "valid": 0, "computed": 0, "kept": 0 });
        let mut add = |name: &str, count: u64| totals[name] = (totals[name].as_u64().unwrap_or(0) + count).into();
        for number in (self.shard[0] as usize..members.len()).step_by(self.shard[1] as usize) {
            device.progress().start_part(number, members.len())?;
            let Member { operation, name, stamp, finished, .. } = &members[number];
            add(if *finished { "kept" } else { "computed" }, 1);
            if *finished {
                continue;
            }
            let outcome = operation.run(&mut Job {
                device,
                inputs: &[Input { data, cells: Some(&cells) }],
                warnings,
                watch: None,
            })?;
            device.stage("write")?;
            formats::write(
                &path.with_file_name(name),
                &outcome.data,
                WriteOptions { stamp: Some(*stamp), ..WriteOptions::default() },
                warnings,
            )?;
            outcome
                .facts
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(name, count)| add(name, count.as_u64().unwrap_or(0)));
            add(
                "valid",
                outcome.data.fields()[0].values.host()?.iter().filter(|value| value.is_finite()).count() as u64,
            );
            write_list(path, &mut members)?;
        }
        Ok(totals)
    }
}
