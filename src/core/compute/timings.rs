//! Measured times, and their summaries.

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
        for &(name, ms) in &more.0 {
            self.add(name, ms);
        }
    }

    pub fn get(&self, name: &str) -> f64 {
        self.0.iter().find(|(known, _)| *known == name).map_or(0.0, |(_, ms)| *ms)
    }

    /// Each stage's median over several runs.
    pub fn median(runs: &[Self]) -> Self {
        let mut medians = Self::default();
        for &(name, _) in runs.iter().flat_map(|run| &run.0) {
            if medians.0.iter().all(|(known, _)| *known != name) {
                medians.add(name, Summary::of(runs.iter().map(|run| run.get(name)).collect()).median_ms);
            }
        }
        medians
    }
}

/// Of many runs of the same work.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub struct Summary {
    pub median_ms: f64,
    pub p99_ms: f64,
    pub longest_ms: f64,
}

impl Summary {
    pub fn of(mut ms: Vec<f64>) -> Self {
        ms.sort_by(f64::total_cmp);
        let Some(&longest_ms) = ms.last() else { return Self::default() };
        let median_ms = ms[(ms.len() - 1) / 2].midpoint(ms[ms.len() / 2]);
        Self { median_ms, p99_ms: ms[(ms.len() * 99).div_ceil(100) - 1], longest_ms }
    }
}
