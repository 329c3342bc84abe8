//! Getting bytes from and to disk, and the names of files.

#[cfg(windows)]
mod access_list;
mod input;
mod output;

pub use input::{Opener, RandomAccess, decode, expansion_limit, is_garbled, unpack};
pub use output::{PendingFile, PendingFolder, check_writable, exit_cleanly, write_atomic};

use std::path::{Path, PathBuf};

fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// In lower case, and looking past `.gz`.
pub fn extension(path: &Path) -> String {
    if is_gzipped(path) {
        return extension(&path.with_extension(""));
    }
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The name without what `extension` gives.
pub fn stem(path: &Path) -> String {
    let plain = if is_gzipped(path) { &path.with_extension("") } else { path };
    plain.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// A path that a file names, which counts from that file's folder and may have been written on Windows.
pub fn beside(file: &Path, name: &str) -> PathBuf {
    folder_of(file).join(name.replace('\\', "/")).components().skip_while(|part| part.as_os_str() == ".").collect()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The one of `candidates` that is the same existing file as `path`, however the two are spelt or linked.
pub fn find_same<'a>(path: &Path, candidates: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let real = path.canonicalize().ok()?;
    candidates.iter().find(|candidate| candidate.canonicalize().is_ok_and(|other| other == real))
}
