//! The `.conf` jobs of the block tracer of Chen, Shadden and Hart, with their frames in VTK files or raw binary.
use super::files::{self, Opener, beside};
use super::pieces::{Reading, read_series};
use super::solvers::listed_moment;
use super::{Source, text};
use glam::{DVec3, UVec3};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Bounds, Data, Frame, FrameSource, Frames, JobSettings, Lattice, TetFlow, Warnings};
use tetrascope_core::error::{InFile, Result, bail, ensure, failure};

/// The keys that are used, and those that only tune or test the original tracer.
const KEYS: &str = "numOfFrames numOfTimePoints timeInterval timeStep dataFilePrefix dataFileSuffix dataFileIndices \
    integration blockSize marginRatio boundingBoxMinX boundingBoxMinY boundingBoxMinZ boundingBoxMaxX boundingBoxMaxY \
    boundingBoxMaxZ boundingBoxXRes boundingBoxYRes boundingBoxZRes timePoints epsilon epsilonForTetBlkIntersection \
    unitTestForTetBlkIntersection unitTestForInitialCellLocation double sharedMemoryKilobytes numOfBanks";

/// Fails for a key that is nearly a known one. Any other may come from another version of the tracer.
fn check_key(key: &str, warnings: &mut Warnings) -> Result<()> {
    let lower = format!("{:.60}", key.to_lowercase());
    let edits = |known: &&str| strsim::damerau_levenshtein(&known.to_lowercase(), &lower);
    let Some(nearest) = KEYS.split_whitespace().min_by_key(edits) else { return Ok(()) };
    match edits(&nearest) {
        0 => {}
        1..=2 => bail!("the key `{key}` is unknown; is it `{nearest}`?"),
        _ => warnings.push(format!("The key `{key:.60}` is unknown, and has no effect.")),
    }
    Ok(())
}

/// Values by their key in lower case.
struct Settings(HashMap<String, String>);

impl Settings {
    fn parse(text: &str, warnings: &mut Warnings) -> Result<Self> {
        let mut values = HashMap::new();
        let mut lines = text::lines(text).map(|line| line.split('#').next().unwrap_or("").trim()).enumerate();
        while let Some((number, line)) = lines.find(|(_, line)| !line.is_empty()) {
            let (key, value) =
                line.split_once('=').ok_or_else(|| failure!("line {} is not `key = value`", number + 1))?;
            check_key(key.trim(), warnings)?;
            let mut value = value.trim().to_owned();
            while value.starts_with('[') && !value.ends_with(']') {
                value += " ";
                value += lines.next().ok_or_else(|| failure!("the list on line {} has no end", number + 1))?.1;
            }
            values.insert(key.trim().to_lowercase(), value.trim_matches(['"', '[', ']']).into());
        }
        Ok(Self(values))
    }

    fn text(&self, key: &str) -> Result<&str> {
        self.0.get(&key.to_lowercase()).map(String::as_str).ok_or_else(|| failure!("{key} is missing"))
    }

    fn optional(&self, key: &str, expected: &str, fits: fn(f64) -> bool) -> Result<Option<f64>> {
        let parse = |word: &str| {
            text::number(word)
                .filter(|&value| value.is_finite() && fits(value))
                .ok_or_else(|| failure!("{key} must be {expected}, and is `{word}`"))
        };
        self.text(key).ok().map(parse).transpose()
    }

    fn positive(&self, key: &str) -> Result<Option<f64>> {
        self.optional(key, "a number above zero", |value| value > 0.0)
    }

    fn count(&self, key: &str) -> Result<Option<f64>> {
        self.optional(key, "a whole number", |value| value >= 0.0 && value.fract() == 0.0)
    }

    /// A resolution counts gaps.
    fn lattice(&self) -> Result<Option<Lattice>> {
        if self.0.keys().all(|key| !key.starts_with("boundingbox")) {
            return Ok(None);
        }
        let mut bounds = Bounds::EMPTY;
        let mut counts = UVec3::ZERO;
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let low = format!("boundingBoxMin{name}");
            let high = format!("boundingBoxMax{name}");
            let gaps = format!("boundingBox{name}Res");
            bounds.low[axis] = needed(&low, self.optional(&low, "a number", |_| true))?;
            bounds.high[axis] = needed(&high, self.optional(&high, "a number", |_| true))?;
            counts[axis] = (needed(&gaps, self.count(&gaps))? + 1.0) as u32;
        }
        Lattice::new(bounds, counts).map(Some)
    }
}

fn needed(key: &str, value: Result<Option<f64>>) -> Result<f64> {
    value?.ok_or_else(|| failure!("{key} is missing"))
}

fn vectors(bytes: &[u8], count: usize) -> Result<Vec<DVec3>> {
    ensure!(bytes.len() == 24 * count, "expected {} bytes of vectors, but found {}", 24 * count, bytes.len());
    Ok(bytemuck::pod_collect_to_vec(bytes))
}

/// The counts of cells and points; four corners a cell; four neighbours a cell, which are found again; the points.
fn read_geometry(path: &Path, opener: &Opener) -> Result<TetFlow> {
    let bytes = opener.read(path)?;
    let [cells, points]: [u32; 2] =
        bytemuck::pod_read_unaligned(bytes.get(..8).ok_or_else(|| failure!("the data is cut short"))?);
    let (cell_bytes, rest) =
        bytes[8..].split_at_checked(32 * cells as usize).ok_or_else(|| failure!("the data is cut short"))?;
    let tets: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(&cell_bytes[..16 * cells as usize]);

    TetFlow::new(vectors(rest, points as usize)?, tets)
}

/// Files of three doubles a point.
struct RawFrames {
    times: Vec<f64>,
    paths: Vec<PathBuf>,
    point_count: usize,
    scale: f64,
}

impl FrameSource for RawFrames {
    fn times(&self) -> &[f64] {
        &self.times
    }

    fn load(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame> {
        let path = &self.paths[index];
        let bytes = Opener::new(progress).read(path).in_file(path)?;
        let given = vectors(&bytes, self.point_count).in_file(path)?;
        Frame::new(&given.iter().map(|velocity| velocity * self.scale).collect::<Vec<_>>()).in_file(path)
    }
}

/// `files` are those of the frames, with their times.
fn read_raw(files: Vec<(f64, PathBuf)>, source: &Source) -> Result<TetFlow> {
    let opener = source.opener;
    let geometry = files[0].1.with_file_name("geometry.txt");
    let flow = read_geometry(&geometry, opener).in_file(&geometry)?;
    let (times, paths): (Vec<f64>, Vec<PathBuf>) = source.options.chosen_and_retimed(files)?.into_iter().unzip();
    for path in &paths {
        opener.note_opened(path);
    }
    let point_count = flow.points.len();
    let raw = RawFrames { times, paths, point_count, scale: source.options.velocity_scale.unwrap_or(1.0) };
    let frames = Frames::scan(raw, point_count, opener.frame_budget(), &opener.progress)?;
    TetFlow { velocity_name: Some("velocity".into()), ..flow }.with_frames(frames, &opener.progress)
}

fn read_vtk(files: Vec<(f64, PathBuf)>, source: &mut Source) -> Result<TetFlow> {
    let reading = Reading::new(source.options, source.opener, Arc::default());
    let moments = files.iter().map(|(time, path)| Ok(listed_moment(path, &reading)?.at(Some(*time))));
    let data = read_series(moments.collect::<Result<_>>()?, &reading)?;
    source.warnings.extend(reading.into_warnings());
    match data {
        Data::Flow(flow) => Ok(flow),
        _ => bail!("the frames have no cells with a volume"),
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let settings = Settings::parse(&files::decode(source.bytes), source.warnings)?;
    let count = needed("numOfFrames", settings.count("numOfFrames"))?;
    let interval = needed("timeInterval", settings.positive("timeInterval"))?;
    let prefix = settings.text("dataFilePrefix")?;
    let suffix = settings.text("dataFileSuffix")?;
    let indices: Vec<&str> = settings
        .text("dataFileIndices")?
        .split([' ', '\t', ','])
        .filter(|index| !index.is_empty())
        .take(count as usize)
        .collect();
    ensure!(
        count > 0.0 && indices.len() == count as usize,
        "numOfFrames is {count}, but dataFileIndices lists {}",
        indices.len()
    );
    let job = JobSettings {
        lattice: settings.lattice()?,
        duration: (settings.count("numOfTimePoints")?.unwrap_or(count) - 1.0)
            * source.options.frame_interval.unwrap_or(interval),
        step: settings.positive("timeStep")?,
        integration: settings.text("integration").unwrap_or("RK4").to_uppercase(),
        block_size: settings.positive("blockSize")?,
        margin: settings.optional("marginRatio", "a number from zero up", |value| value >= 0.0)?,
        is_double: settings.text("double").is_ok_and(|value| value.eq_ignore_ascii_case("enabled")),
    };
    ensure!(["FE", "RK4", "RK45"].contains(&job.integration.as_str()), "integration must be FE, RK4 or RK45");

    // Raw frames have no dot before their index.
    let path = |dot: &str, index: &str| beside(source.path, &format!("{prefix}{dot}{index}.{suffix}"));
    let is_raw = !path(".", indices[0]).exists() && path("", indices[0]).exists();
    let mut files = Vec::new();
    for (number, index) in indices.iter().enumerate() {
        files.push((number as f64 * interval, path(if is_raw { "" } else { "." }, index)));
    }
    let flow = if is_raw { read_raw(files, source)? } else { read_vtk(files, source)? };
    Ok(Data::Flow(TetFlow { job: Some(job), ..flow }))
}
