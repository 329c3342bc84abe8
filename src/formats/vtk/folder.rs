//! Finds the flow among the files of a folder.

use super::{Stamp, listed_files, read_stamp};
use crate::{data_sets, files, is_frame};
use std::path::{Path, PathBuf};
use tetrascope_core::data::Warnings;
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

/// A folder's one list of frames; or else its largest set of frames that differ only in their number, where whole data
/// sets go before their pieces. Series that were saved beside a flow are passed over.
pub fn frames_in(folder: &Path, warnings: &mut Warnings) -> Result<Vec<PathBuf>> {
    let is_list = |path: &Path| ["pvd", "series"].contains(&files::extension(path).as_str());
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
    if lists.len() == 1 {
        return Ok(lists);
    }

    let is_whole = |set: &[PathBuf]| files::extension(&set[0]).starts_with('p');
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
    if !lists.is_empty() {
        let names = lists.iter().map(name).collect::<Vec<_>>().join(", ");
        warnings.push(format!("The folder has several lists of frames, and none was used. Open one of: {names:.200}."));
    }
    let mut sets = data_sets(&frames);
    sets.sort_by_key(|set| (is_whole(set), set.len()));
    let Some(largest) = sets.pop() else { bail!("the folder has no frames of a flow") };
    if let Some(rival) = sets.last().filter(|set| set.len() == largest.len() && is_whole(set) == is_whole(&largest)) {
        let [taken, other] = [&largest[0], &rival[0]].map(name);
        warnings
            .push(format!("The folder has several sets of frames. That of {taken} was read, and not that of {other}."));
    }
    Ok(largest)
}
