//! PlayCanvas's streamed SOG: a tree of boxes in `lod-meta.json`, whose leaves name for each level a run of splats in one
//! of the SOG folders beside it. Level 0 is the finest.

use super::{losses, sog};
use crate::WriteOptions;
use crate::files::{self, Opener, PendingFolder};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tetrascope_core::compute::Progress;
use tetrascope_core::compute::kernels::Gaussian;
use tetrascope_core::data::{Bounds, Data, Splats, Warnings};
use tetrascope_core::error::{Error, InFile, Result, ensure, failure};

pub const META: &str = "lod-meta.json";

/// Of the finest level. A viewer picks a level for each leaf, and fetches whole folders.
const SPLATS_PER_LEAF: usize = 1 << 14;
const SPLATS_PER_FOLDER: usize = 1 << 19;

#[derive(Serialize, Deserialize)]
struct Run {
    file: usize,
    offset: usize,
    count: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Bound {
    min: glam::DVec3,
    max: glam::DVec3,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Node {
    bound: Bound,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Node>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    lods: BTreeMap<usize, Run>,
}

#[derive(Deserialize)]
struct Meta {
    filenames: Vec<String>,
    /// A sky, which is always drawn.
    environment: Option<String>,
    tree: Node,
}

impl Meta {
    fn read(path: &Path, opener: &Opener) -> Result<Self> {
        serde_json::from_str(&files::decode(&opener.read(path)?))
            .map_err(|error| failure!("this is not a streamed SOG: {error}"))
    }
}

pub fn is_at(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(META))
}

fn read_part(path: &Path, name: &str, opener: &Opener, warnings: &mut Warnings) -> Result<Splats> {
    let own = files::beside(path, name);
    ensure!(!is_at(&own), "it names another {META} as one of its parts");
    let data = crate::read_file(&own, &Default::default(), opener, warnings).in_file(&own)?;
    data.splats().ok_or_else(|| failure!("`{name}` holds no splats"))?.flat(&tetrascope_core::compute::Device::cpu())
}

/// All of the finest level.
pub(crate) fn read(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    let meta = Meta::read(path, opener)?;
    let mut runs: BTreeMap<usize, Vec<&Run>> = BTreeMap::new();
    let mut pending = vec![&meta.tree];
    while let Some(node) = pending.pop() {
        pending.extend(node.children.iter().rev());
        if let Some(run) = node.lods.get(&0).filter(|run| run.count > 0) {
            runs.entry(run.file).or_default().push(run);
        }
    }
    let mut parts = Vec::new();
    for (file, runs) in runs {
        let name =
            meta.filenames.get(file).ok_or_else(|| failure!("its tree names file {file}, which is not listed"))?;
        let all = read_part(path, name, opener, warnings)?;
        let mut rows = Vec::new();
        for run in runs {
            let fits = run.offset.max(rows.len()).saturating_add(run.count) <= all.leaves;
            ensure!(fits, "its tree asks for more splats than the {} of `{name}`", all.leaves);
            rows.extend(run.offset as u32..(run.offset + run.count) as u32);
        }
        parts.push(sog::reordered(&all, rows)?);
    }
    if let Some(name) = &meta.environment {
        parts.push(read_part(path, name, opener, warnings)?);
    }
    ensure!(!parts.is_empty(), "there are no splats at level 0");
    Splats::concat(&parts.iter().collect::<Vec<_>>(), warnings).map(Data::Splats)
}

/// The splats of one SOG folder.
struct Folder {
    level: usize,
    rows: Vec<u32>,
}

struct Layout<'a> {
    levels: &'a [Splats],
    gaussians: Vec<&'a [Gaussian]>,
    folders: Vec<Folder>,
}

impl Layout<'_> {
    /// Halves these splats of each level at the median of the finest, until they are few.
    fn node(&mut self, mut members: Vec<Vec<u32>>) -> Node {
        let mut bounds = Bounds::EMPTY;
        for (level, rows) in members.iter().enumerate() {
            for splat in rows.iter().map(|&row| self.gaussians[level][row as usize]) {
                let center = self.levels[level].origin + splat.position.as_dvec3();
                bounds = bounds.join(Bounds::of([center]).padded(splat.width().into()));
            }
        }
        let mut node = Node { bound: Bound { min: bounds.low, max: bounds.high }, ..Node::default() };
        if members[0].len() <= SPLATS_PER_LEAF {
            for (level, rows) in members.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
                node.lods.insert(level, self.store(level, rows));
            }
            return node;
        }

        let centers = members[0].iter().map(|&row| self.gaussians[0][row as usize].position.as_dvec3());
        let axis = Bounds::of(centers).size().max_position();
        let place = |level: usize, row: u32| self.gaussians[level][row as usize].position[axis];
        let half = members[0].len() / 2;
        let median = place(0, *members[0].select_nth_unstable_by(half, |a, b| place(0, *a).total_cmp(&place(0, *b))).1);
        let mut upper = vec![members[0].split_off(half)];
        for (level, rows) in members.iter_mut().enumerate().skip(1) {
            upper.push(rows.extract_if(.., |row| place(level, *row) >= median).collect());
        }
        node.children = vec![self.node(members), self.node(upper)];
        node
    }

    fn store(&mut self, level: usize, rows: Vec<u32>) -> Run {
        let last = self.folders.iter().rposition(|folder| folder.level == level);
        let file =
            last.filter(|&last| self.folders[last].rows.len() + rows.len() <= SPLATS_PER_FOLDER).unwrap_or_else(|| {
                self.folders.push(Folder { level, rows: Vec::new() });
                self.folders.len() - 1
            });
        let run = Run { file, offset: self.folders[file].rows.len(), count: rows.len() };
        self.folders[file].rows.extend(rows);
        run
    }
}

/// Whether a name is like `0_12`, as those of the folders are.
fn is_folder_name(name: &str) -> bool {
    name.split_once('_').is_some_and(|(level, number)| level.parse::<u32>().is_ok() && number.parse::<u32>().is_ok())
}

/// The files and then the folders of the streamed SOG that is there now, which a new one replaces. Fails if anything else
/// is in the way.
pub(crate) fn older_files(path: &Path) -> Result<Vec<PathBuf>> {
    let site = files::folder_of(path);
    if !site.exists() {
        return Ok(Vec::new());
    }
    files::check_writable(path)?;
    let listed = if path.exists() { Meta::read(path, &Opener::default())?.filenames } else { Vec::new() };
    let mut older = Vec::new();
    for entry in site.read_dir()? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !is_folder_name(&name) {
            continue;
        }
        let advice = "save into another folder";
        ensure!(listed.contains(&format!("{name}/{}", sog::META)), "`{name}` is in the way; {advice}");
        for file in site.join(&name).read_dir()? {
            let file = file?.path();
            let is_own = file.ends_with(sog::META) || files::extension(&file) == "webp";
            ensure!(is_own, "{} is in the way; {advice}", file.display());
            older.push(file);
        }
        older.push(site.join(name));
    }
    Ok(older)
}

fn write_levels(path: &Path, levels: &[Splats], progress: &Progress) -> Result<()> {
    let older = older_files(path)?;
    let gaussians = levels.iter().map(|level| level.gaussians.host()).collect::<Result<_>>()?;
    let mut layout = Layout { levels, gaussians, folders: Vec::new() };
    let tree = layout.node(levels.iter().map(|level| (0..level.leaves as u32).collect()).collect());

    let pending = PendingFolder::create(files::folder_of(path))?;
    let mut filenames = Vec::new();
    let mut numbers = vec![0; levels.len()];
    for Folder { level, rows } in layout.folders {
        let name = format!("{level}_{}", numbers[level]);
        numbers[level] += 1;
        let folder = pending.path().join(&name);
        std::fs::create_dir(&folder)?;
        for (file, bytes) in sog::encode(&sog::reordered(&levels[level], rows)?, progress)? {
            files::write_atomic(&folder.join(file), |out| Ok(out.write_all(&bytes)?))?;
        }
        filenames.push(format!("{name}/{}", sog::META));
    }
    let counts: Vec<usize> = levels.iter().map(|level| level.leaves).collect();
    let meta = serde_json::json!({
        "version": 1,
        "asset": { "generator": "Tetrascope" },
        "count": counts.iter().sum::<usize>(),
        "counts": counts,
        "lodLevels": levels.len(),
        "filenames": filenames,
        "tree": tree,
    });
    let own_name = pending.path().join(path.file_name().unwrap_or_default());
    files::write_atomic(&own_name, |out| serde_json::to_writer(out, &meta).map_err(Error::from_display))?;
    pending.commit(&older)
}

/// The levels must be flat, have one origin, and start with the finest. All is written aside before any of it is put in
/// place.
pub fn write(path: &Path, levels: &[Splats], progress: &Progress, warnings: &mut Warnings) -> Result<()> {
    losses::warn(&levels[0], "sog", WriteOptions::USUAL, warnings)?;
    write_levels(path, levels, progress).in_file(path)
}
