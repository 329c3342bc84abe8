//! Times stages without stalling the device: a stage runs from its mark to the next.

use crate::error::Result;
use cudarc::driver::CudaEvent;
use std::time::Instant;

pub enum Moment {
    Host(Instant),
    Cuda(CudaEvent),
}

/// Milliseconds by name, in order of first use.
#[derive(Debug, Clone, Default)]
pub struct Timings(pub Vec<(&'static str, f64)>);

impl Timings {
    pub fn add(&mut self, name: &'static str, ms: f64) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += ms,
            None => self.0.push((name, ms)),
        }
    }

    pub fn add_all(&mut self, more: &Self) {
        more.0.iter().for_each(|&(name, ms)| self.add(name, ms));
    }

    pub fn get(&self, name: &str) -> f64 {
        self.0.iter().find(|(known, _)| *known == name).map_or(0.0, |(_, ms)| *ms)
    }

    /// Each stage's median over several runs.
    pub fn median(runs: &[Self]) -> Self {
        let mut medians = Self::default();
        for &(name, _) in runs.iter().flat_map(|run| &run.0) {
            if medians.0.iter().all(|(known, _)| *known != name) {
                let mut times: Vec<f64> = runs.iter().map(|run| run.get(name)).collect();
                times.sort_by(f64::total_cmp);
                medians.add(name, (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2.0);
            }
        }
        medians
    }

    /// A mark without a name ends a stage and starts none.
    pub(super) fn between(marks: &[(Option<&'static str>, Moment)]) -> Result<Self> {
        let mut timings = Self::default();
        for pair in marks.windows(2) {
            match pair {
                [(Some(name), Moment::Host(start)), (_, Moment::Host(end))] => {
                    timings.add(name, (*end - *start).as_secs_f64() * 1e3);
                }
                [(Some(name), Moment::Cuda(start)), (_, Moment::Cuda(end))] => {
                    timings.add(name, start.elapsed_ms(end)?.into());
                }
                _ => {}
            }
        }
        Ok(timings)
    }
}
