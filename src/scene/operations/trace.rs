//! Follows particles through a flow.

use super::tracing::{Tracing, flow_of, outcome};
use super::{Group, Handles, OpContext, OpOutput, Operate, Operation, Step, tracing_controls};
use crate::controls::{Controls, Unit, log_slider, optional};
use crate::{CliArgs, Content, Seeding, seed_controls};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::flow;
use tetrascope_core::data::{Data, Kind, TetFlow};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub tracing: Tracing,
    /// Whether whole paths are kept, or only their ends.
    #[serde(default)]
    pub lines: bool,
    /// With it the seeds start again and again, and lines are streaklines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release_every: Option<f64>,
}

impl Operate for Trace {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let &Self { ref tracing, lines, release_every } = self;
        let flow = flow_of(context.data())?;
        let seeds = tracing.seeding.seeds(flow)?;
        let locator = context.inputs[0].locator(context.device, tracing.precision, &tracing.boundaries)?;
        let tracer = tracing.tracer(context.device, flow, &locator, tracing.timing)?;
        let (mut particles, trace_stats) = match release_every {
            Some(every) => flow::streak_particles(&tracer, &seeds, every)?,
            None if lines => {
                let (mut lines, trace_stats) = flow::path_lines(&tracer, &seeds)?;
                let particles = lines.particles_mut().expect("path lines have their particles");
                let stats = tracing.report(&tracer, particles, trace_stats)?;
                return Ok(OpOutput { data: Data::Lines(lines), stats });
            }
            None => tracer.trace(&seeds)?,
        };
        let stats = tracing.report(&tracer, &mut particles, trace_stats)?;
        if lines {
            return Ok(OpOutput { data: Data::Lines(flow::streaklines(&particles)?), stats });
        }
        outcome(context, particles, Vec::new(), stats)
    }

    fn steps() -> Vec<Step> {
        vec![
            Step {
                group: Group::Flow,
                label: "Trace path lines",
                tip: "Follow particles from their seeds",
                synonyms: "streamlines stream tracer",
                result: "Path lines",
                start: |subject| {
                    let flow = subject.flow()?;
                    let tracing = Tracing::suggested(flow, Seeding::lattice(flow.bounds, 14), subject.time, 4.0);
                    Ok(Self { tracing: tracing.ok_or("Needs a velocity")?, lines: true, release_every: None }.into())
                },
            },
            Step {
                group: Group::Flow,
                label: "Trace streaklines",
                tip: "Release particles again and again, as a nozzle releases dye",
                synonyms: "smoke dye",
                result: "Streaklines",
                start: |subject| {
                    let flow = subject.flow()?;
                    let tracing = Tracing::suggested(flow, Seeding::lattice(flow.bounds, 7), subject.time, 1.0);
                    let tracing = tracing.ok_or("Needs a velocity")?;
                    let release_every = tracing.timing.duration.map(|duration| duration.abs() / 100.0);
                    Ok(Self { tracing, lines: true, release_every }.into())
                },
            },
        ]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        seed_controls::edit(ui, &mut self.tracing.seeding, flow, 100, true);
        let duration = self.tracing.timing.duration.map_or(1.0, f64::abs);
        let tip = "Seeds start again and again";
        optional(ui, "Streaklines", tip, &mut self.release_every, duration / 100.0, |ui, every| {
            log_slider(
                ui.in_unit(Unit::Time),
                "Every",
                "The time between two releases",
                every,
                duration / 1000.0..=duration,
            );
        });
        tracing_controls::edit(ui, &mut self.tracing, None, flow);
    }

    fn tuning(&mut self, ui: &mut dyn Controls, input: &Content) {
        tracing_controls::tuning(ui, &mut self.tracing.grouping, input);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Seeds(&mut self.tracing.seeding))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("trace", self.tracing.args()?.with("--release-every", self.release_every)))
    }

    fn is_valid(&self) -> bool {
        self.tracing.is_valid() && self.release_every.is_none_or(|every| every > 0.0)
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        match (self.lines, self.release_every) {
            (true, _) => Kind::Lines,
            (false, Some(_)) => Kind::Particles,
            (false, None) => self.tracing.result_kind(),
        }
    }

    fn preview(&self) -> Option<Operation> {
        Some(Self { tracing: self.tracing.coarser().filter(|_| !self.lines)?, ..*self }.into())
    }

    fn seeding(&self) -> Option<&Seeding> {
        Some(&self.tracing.seeding)
    }

    fn move_to(&mut self, now: f64, flow: &TetFlow) {
        self.tracing.timing = self.tracing.timing.fitted(now, flow, false);
    }
}
