//! Getting bytes from and to disk.

use crate::error::{InFile, Result, ensure};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Compressed data may grow this many times, plus `SMALL_BYTES`. Deflate cannot pass 1032.
const MAX_EXPANSION: usize = 1100;
const SMALL_BYTES: usize = 16 << 20;

/// In lower case, and looking past `.gz`.
pub fn extension(path: &Path) -> String {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        gz if gz == "gz" => extension(&path.with_extension("")),
        other => other,
    }
}

/// The name without what `extension` gives.
pub fn stem(path: &Path) -> String {
    let plain = if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
        &path.with_extension("")
    } else {
        path
    };
    plain.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// A path that a file names, which counts from that file's folder and may have been written on Windows.
pub fn beside(file: &Path, name: &str) -> PathBuf {
    file.with_file_name(name.replace('\\', "/"))
}

/// A file's bytes: mapped, or unpacked if its name ends in `.gz`.
pub enum Contents {
    Mapped(memmap2::Mmap),
    Unpacked(Vec<u8>),
}

impl Contents {
    #[allow(unsafe_code)]
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        ensure!(file.metadata()?.is_file(), "this is not a file");
        ensure!(file.metadata()?.len() > 0, "the file is empty");
        // SAFETY: as for any reader, the file must not be cut short meanwhile. Our own writers replace a file instead.
        let mapped = unsafe { memmap2::Mmap::map(&file) }?;
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            return unpack(flate2::bufread::MultiGzDecoder::new(&mapped[..]), mapped.len()).map(Self::Unpacked);
        }
        Ok(Self::Mapped(mapped))
    }
}

impl std::ops::Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(mapped) => mapped,
            Self::Unpacked(bytes) => bytes,
        }
    }
}

pub fn expansion_limit(packed_bytes: usize) -> usize {
    SMALL_BYTES + MAX_EXPANSION * packed_bytes
}

/// Reads a decompressor to its end.
pub fn unpack(decoder: impl Read, packed_bytes: usize) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), expansion_limit(packed_bytes));
    let read = decoder.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| crate::error::failure!("the compressed data is corrupt or cut short ({error})"))?;
    ensure!(bytes.len() <= limit, "the compressed data expands more than {MAX_EXPANSION} times");
    Ok(bytes)
}

/// Text in UTF-8, or in whatever its byte order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The temporary files that exist now.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files that are half written, and ends the process.
pub fn exit_cleanly(status: i32) -> ! {
    let paths = unfinished();
    paths.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::process::exit(status)
}

/// A file that is removed when dropped, unless it was given its real name.
pub struct Temporary {
    file: tempfile::NamedTempFile,
    _listed: Listed,
}

struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

impl Temporary {
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn persist(self, path: &Path) -> Result<()> {
        Ok(self.file.persist(path).map(drop).map_err(|error| error.error)?)
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn temporary_beside(path: &Path) -> Result<Temporary> {
    let mut paths = unfinished();
    // An ordinary file, so that it gets the user's usual permissions.
    let file =
        tempfile::Builder::new().prefix(".tetrascope-").make_in(folder_of(path), |path| File::create_new(path))?;
    paths.push(file.path().into());
    Ok(Temporary { _listed: Listed(file.path().into()), file })
}

/// The file appears whole or not at all, and a failure leaves an older one untouched.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let temporary = temporary_beside(path)?;
        let mut out = BufWriter::with_capacity(1 << 20, temporary.file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(|error| error.into_error())?;
        temporary.persist(path)
    };
    attempt().in_file(path)
}

/// Formats rows on all cores, and writes them in order.
pub fn write_rows(
    out: &mut dyn Write,
    count: usize,
    row: impl Fn(usize, &mut Vec<u8>) -> std::io::Result<()> + Sync,
) -> Result<()> {
    const ROWS_A_CHUNK: usize = 4096;
    let firsts: Vec<usize> = (0..count).step_by(ROWS_A_CHUNK).collect();
    for batch in firsts.chunks(64) {
        let chunks = batch.par_iter().map(|&first| {
            let mut bytes = Vec::new();
            (first..count.min(first + ROWS_A_CHUNK)).try_for_each(|index| row(index, &mut bytes)).map(|()| bytes)
        });
        chunks.collect::<std::io::Result<Vec<_>>>()?.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}
