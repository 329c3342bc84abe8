//! Finds the flow among the files of a folder.

use crate::pieces::{Reading, flow_likeness};
use crate::solvers::{is_frame, is_list, moments_of};
use crate::vtk::{Stamp, listed_files, read_stamp};
use crate::{data_sets, files};
use std::path::{Path, PathBuf};
use tetrascope_core::error::{Result, bail};

/// Whether this is a member of a series that was computed here, or a list of those.
fn is_our_result(path: &Path) -> bool {
    if files::extension(path) == "pvd" {
        return listed_files(path).is_ok_and(|members| members.first().is_none_or(|first| is_member(first)));
    }
    is_member(path)
}

fn is_member(path: &Path) -> bool {
    files::extension(path) == "vti" && matches!(read_stamp(path), Stamp::Whole(_) | Stamp::CutShort(Some(_)))
}

/// See `flow_likeness`. A file that cannot be read may well be the flow, and must not be passed over in silence; unless its
/// extension is one that any table has.
fn likeness(path: &Path, reading: &Reading) -> u32 {
    let quiet = Reading::new(reading.options, reading.opener, Default::default());
    let own = moments_of(path, &quiet).and_then(|all| all.first().map_or(Ok(0), |first| flow_likeness(first, &quiet)));
    own.unwrap_or(if files::extension(path) == "dat" { 0 } else { 2 })
}

/// Of candidates in order of preference, those that look most like a flow. Once one has a velocity in a volume, only
/// those that `is_rival` sets beside it are still read.
fn likeliest<T>(candidates: Vec<T>, rate: impl Fn(&T) -> u32, is_rival: impl Fn(&T, &T) -> bool) -> Vec<T> {
    if candidates.len() == 1 {
        return candidates;
    }
    let mut best = Vec::new();
    let mut top = 0;
    for candidate in candidates {
        if top == 2 && (best.len() > 1 || !is_rival(&best[0], &candidate)) {
            break;
        }
        let own = rate(&candidate);
        if own > top {
            best.clear();
            top = own;
        }
        if own == top {
            best.push(candidate);
        }
    }
    best
}

/// A folder's one list of frames with a velocity; or else its largest set of such frames that differ only in their number,
/// where whole data sets go before their pieces. Series that were saved beside a flow are passed over.
pub fn frames_in(folder: &Path, reading: &Reading) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if (is_frame(&path) || is_list(&path)) && !files::stem(&path).starts_with('.') && !path.is_dir() {
            paths.push(path);
        }
    }
    paths.sort();
    let (results, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_our_result(path));
    let candidates = if others.is_empty() { results } else { others };
    let (lists, frames): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|path| is_list(path));
    let lists = likeliest(lists, |list| likeness(list, reading), |_, _| true);
    if lists.len() == 1 {
        return Ok(lists);
    }

    let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
    if !lists.is_empty() {
        let names = lists.iter().map(name).collect::<Vec<_>>().join(", ");
        if frames.is_empty() {
            bail!("the folder has several lists of frames; open one of: {names:.200}");
        }
        reading.warn(format!("The folder has several lists of frames, and none was used. Open one of: {names:.200}."));
    }
    let is_whole = |path: &Path| files::extension(path).starts_with('p') || files::extension(path).starts_with("vtm");
    let rank = |set: &Vec<PathBuf>| (is_whole(&set[0]), set.len());
    let mut sets = data_sets(&frames);
    sets.sort_by_key(rank);
    sets.reverse();
    let sets = likeliest(sets, |set| likeness(&set[0], reading), |first, other| rank(first) == rank(other));
    let Some(largest) = sets.first() else { bail!("the folder has no frames of a flow") };
    if let Some(rival) = sets.get(1).filter(|set| rank(set) == rank(largest)) {
        let [taken, other] = [&largest[0], &rival[0]].map(name);
        reading
            .warn(format!("The folder has several sets of frames. That of {taken} was read, and not that of {other}."));
    }
    Ok(largest.clone())
}
