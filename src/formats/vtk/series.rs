//! Gathers files into the frames of one flow, and finds their times.

use super::arrays::{Container, child, number};
use super::unstructured::Snapshot;
use crate::data::{Data, Frame, TetFlow, Warnings};
use crate::error::{InFile, Result, ensure, failure};
use crate::formats::files::Contents;
use crate::formats::{ReadOptions, Source, is_frame};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// The number that ends a name, as in `run3_0.25`.
fn trailing_number(name: &str) -> Option<f64> {
    let digits = &name[name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
    (0..digits.len())
        .filter(|&start| start == 0 || digits[..start].ends_with('.'))
        .filter(|&start| !digits[start..].starts_with('.'))
        .find_map(|start| digits[start..].parse().ok())
}

/// Takes a snapshot's velocity, at the time given, else the file's own, else the one in its name.
fn frame_of(snapshot: &mut Snapshot, path: &Path, time: Option<f64>) -> Result<Option<Frame>> {
    let time = time.or(snapshot.time).or_else(|| trailing_number(&path.file_stem()?.to_string_lossy())).unwrap_or(0.0);
    ensure!(time.is_finite(), "a frame's time is not finite");
    snapshot.velocity.as_mut().map(|(_, velocities)| Frame::new(time, &std::mem::take(velocities))).transpose()
}

fn assemble(first: Snapshot, mut frames: Vec<Frame>, warnings: &mut Warnings) -> Result<Data> {
    if first.skipped_cells > 0 {
        warnings.push(format!("Skipped {} surface or collapsed cells, which have no volume.", first.skipped_cells));
    }
    frames.sort_by(|a, b| a.time.total_cmp(&b.time));
    let (velocity_name, array_names) = (first.velocity.map(|(name, _)| name), first.array_names);
    Ok(Data::Flow(TetFlow { velocity_name, array_names, ..TetFlow::new(first.points, first.tets, frames)? }))
}

pub fn read_single(source: &mut Source) -> Result<Data> {
    let mut snapshot = Snapshot::parse(source.bytes, source.options)?;
    let frame = frame_of(&mut snapshot, source.path, None)?;
    assemble(snapshot, frame.into_iter().collect(), source.warnings)
}

fn read_frames(files: &[(PathBuf, Option<f64>)], options: &ReadOptions, warnings: &mut Warnings) -> Result<Data> {
    let load = |(path, time): &(PathBuf, Option<f64>)| -> Result<_> {
        let mut snapshot = Snapshot::parse(&Contents::open(path)?, options)?;
        frame_of(&mut snapshot, path, *time).map(|frame| (snapshot, frame))
    };
    let (first, first_frame) = load(&files[0]).in_file(&files[0].0)?;
    let others = files[1..].par_iter().map(|file| {
        let checked = load(file).and_then(|(snapshot, frame)| {
            ensure!(
                snapshot.points == first.points && snapshot.tets == first.tets,
                "its mesh differs from the first frame's"
            );
            ensure!(frame.is_some() == first_frame.is_some(), "only some of the frames have a velocity");
            Ok(frame)
        });
        checked.in_file(&file.0)
    });
    let others = others.collect::<Result<Vec<_>>>()?;
    assemble(first, first_frame.into_iter().chain(others.into_iter().flatten()).collect(), warnings)
        .in_file(&files[0].0)
}

pub fn read_numbered(paths: &[PathBuf], options: &ReadOptions, warnings: &mut Warnings) -> Result<Data> {
    read_frames(&paths.iter().map(|path| (path.clone(), None)).collect::<Vec<_>>(), options, warnings)
}

/// A folder's one `.pvd`, or else all of its frames.
pub fn read_folder(folder: &Path, options: &ReadOptions, warnings: &mut Warnings) -> Result<Data> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.in_file(folder)?;
    paths.sort();
    let collections: Vec<PathBuf> =
        paths.iter().filter(|path| crate::formats::files::extension(path) == "pvd").cloned().collect();
    if collections.len() == 1 {
        return crate::formats::read(&collections, options, warnings);
    }
    paths.retain(|path| is_frame(path));
    if paths.is_empty() {
        Err(failure!("the folder has no frames of a flow")).in_file(folder)
    } else {
        read_numbered(&paths, options, warnings)
    }
}

/// ParaView's `.pvd`.
pub fn read_collection(source: &mut Source) -> Result<Data> {
    let container = Container::new(source.bytes)?;
    let document = container.document()?;
    let members = child(document.root_element(), "Collection")?.children().filter(|node| node.has_tag_name("DataSet"));
    let files = members.map(|member| {
        let file = member.attribute("file").ok_or_else(|| failure!("a data set names no file"))?;
        let time = member.attribute("timestep").map(|_| number(member, "timestep")).transpose()?;
        Ok((source.path.with_file_name(file.replace('\\', "/")), time))
    });
    let files = files.collect::<Result<Vec<_>>>()?;
    ensure!(!files.is_empty(), "the collection lists no frames");
    read_frames(&files, source.options, source.warnings)
}
