//! An EnSight `.case` file: the files of the geometry and of each variable, and the times that they are for.

use crate::files::beside;
use crate::text;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tetrascope_core::error::{Result, bail, ensure, failure};

#[derive(Default)]
pub struct TimeSet {
    pub times: Vec<f64>,
    /// What replaces the stars of a file's name at each time, if those are not evenly spaced.
    numbers: Vec<f64>,
    start: f64,
    increment: f64,
    steps: usize,
}

/// A file for each time of a set, or one for all times.
pub struct Files {
    time_set: u32,
    pattern: String,
}

pub struct Variable {
    pub name: String,
    pub width: usize,
    pub on_cells: bool,
    pub files: Files,
}

pub struct Case {
    path: PathBuf,
    pub geometry: Files,
    /// If only the points change, the step whose file has the cells.
    pub cells_step: Option<usize>,
    pub variables: Vec<Variable>,
    time_sets: BTreeMap<u32, TimeSet>,
}

/// A name in quotes is one word.
fn words(text: &str) -> Vec<&str> {
    let parts = text.split('"').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

/// The last word is the file's name. Any before `skipped` others are the numbers of its time set and its file set.
fn files(words: &[&str], skipped: usize) -> Result<Files> {
    let (pattern, before) = words.split_last().ok_or_else(|| failure!("a file's name is missing"))?;
    let sets = &before[..before.len().saturating_sub(skipped)];
    Ok(Files { time_set: sets.first().and_then(|set| set.parse().ok()).unwrap_or(1), pattern: (*pattern).into() })
}

/// Each key in lower case with its value, which may run on over lines.
fn statements(text: &str) -> Vec<(String, String)> {
    let mut all: Vec<(String, String)> = Vec::new();
    for line in text::lines(text).map(|line| line.split('#').next().unwrap_or("").trim()) {
        if let Some((key, value)) = line.split_once(':') {
            all.push((key.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase(), value.into()));
        } else if let Some((_, value)) = all.last_mut().filter(|_| !line.starts_with(char::is_alphabetic)) {
            *value += " ";
            *value += line;
        }
    }
    all
}

impl Case {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let geometry = Files { time_set: 1, pattern: String::new() };
        let mut case =
            Self { path: path.into(), geometry, cells_step: None, variables: Vec::new(), time_sets: BTreeMap::new() };
        let mut time_set = 1;
        for (key, value) in statements(text) {
            let mut words = words(&value);
            let numbers: Vec<f64> = words.iter().map_while(|word| text::number(word)).collect();
            let first = numbers.first().copied().unwrap_or(0.0);
            match key.as_str() {
                "type" => {
                    ensure!(
                        value.to_lowercase().contains("gold"),
                        "only EnSight Gold can be read, and this is `{}`",
                        value.trim()
                    );
                }
                "model" => {
                    if let Some(place) = words.iter().position(|word| word.eq_ignore_ascii_case("change_coords_only")) {
                        case.cells_step = Some(words.get(place + 1).and_then(|step| step.parse().ok()).unwrap_or(0));
                        words.truncate(place);
                    }
                    case.geometry = files(&words, 0)?;
                }
                "file set" => bail!("files that hold several times cannot be read; write a file for each time"),
                "time set" => time_set = first as u32,
                "number of steps" => case.time_sets.entry(time_set).or_default().steps = first as usize,
                "filename start number" => case.time_sets.entry(time_set).or_default().start = first,
                "filename increment" => case.time_sets.entry(time_set).or_default().increment = first,
                "filename numbers" => case.time_sets.entry(time_set).or_default().numbers = numbers,
                "time values" => case.time_sets.entry(time_set).or_default().times = numbers,
                _ => case.add_variable(&key, &words)?,
            }
        }
        ensure!(!case.geometry.pattern.is_empty(), "the line `model:` is missing");
        for TimeSet { times, steps, .. } in case.time_sets.values() {
            ensure!(times.len() == *steps && *steps > 0, "expected {steps} time values, but found {}", times.len());
        }
        Ok(case)
    }

    /// Other kinds of variable, such as constants, are passed over.
    fn add_variable(&mut self, key: &str, words: &[&str]) -> Result<()> {
        let Some((kind, place @ ("node" | "element"))) = key.split_once(" per ") else { return Ok(()) };
        let widths = [("scalar", 1), ("vector", 3), ("tensor symm", 6), ("tensor asym", 9)];
        if let Some(&(_, width)) = widths.iter().find(|(name, _)| *name == kind) {
            let name = words.iter().rev().nth(1).ok_or_else(|| failure!("a variable's name is missing"))?;
            self.variables.push(Variable {
                name: (*name).into(),
                width,
                on_cells: place == "element",
                files: files(words, 1)?,
            });
        }
        Ok(())
    }

    /// Those of the first vector that changes, or of anything else that does.
    pub fn times(&self) -> Option<&[f64]> {
        let vectors = self.variables.iter().filter(|variable| variable.width == 3);
        let mut all = vectors.chain(&self.variables).map(|variable| &variable.files).chain([&self.geometry]);
        let changing = all.find(|files| files.pattern.contains('*'));
        self.time_sets.get(&changing.map_or(1, |files| files.time_set)).map(|set| &set.times[..])
    }

    /// The file of the latest step that is not after the time.
    pub fn file_at(&self, files: &Files, time: f64) -> PathBuf {
        let later = self.time_sets.get(&files.time_set).map_or(0, |set| set.times.partition_point(|&own| own <= time));
        self.file_of_step(files, later.saturating_sub(1))
    }

    pub fn file_of_step(&self, files: &Files, step: usize) -> PathBuf {
        let stars = files.pattern.matches('*').count();
        let Some(set) = self.time_sets.get(&files.time_set).filter(|_| stars > 0) else {
            return beside(&self.path, &files.pattern);
        };
        let number = set.numbers.get(step).copied().unwrap_or(set.start + step as f64 * set.increment);
        beside(&self.path, &files.pattern.replace(&"*".repeat(stars), &format!("{:0stars$}", number as i64)))
    }
}
