//! Reading files by offset. They are never mapped, since another program may rewrite one at any time; a read that such
//! a change overtakes fails.

use parking_lot::Mutex;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use tetrascope_core::compute::{Device, Progress, available_host_bytes, ensure_room, zeroed_vec};
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, bail, ensure, failure};

/// Compressed data may grow this many times, plus `SMALL_BYTES`. Deflate cannot pass 1032.
const MAX_EXPANSION: usize = 1100;
const SMALL_BYTES: usize = 16 << 20;
/// Between two looks at whether the job was cancelled.
const CHUNK_BYTES: usize = 4 << 20;

/// A file's bytes, unpacked if its name ends in `.gz`.
pub type FileBytes = Vec<u8>;

/// Opens the files of one job. It stops when the job is cancelled, and remembers what it opened, so that no output
/// replaces an input.
pub struct Opener {
    pub progress: Arc<Progress>,
    /// A hierarchy with more nodes stays in its file.
    pub most_nodes_in_memory: usize,
    /// A flow holds at most this many bytes of frames, and reads the others again. By default it is half of the free memory.
    frame_budget: Option<usize>,
    opened: Mutex<Vec<PathBuf>>,
    /// Data in memory, which is read in place of the file of its name.
    held: Vec<(PathBuf, Data)>,
}

impl Default for Opener {
    fn default() -> Self {
        Self::new(&Arc::default())
    }
}

impl Opener {
    pub fn new(progress: &Arc<Progress>) -> Self {
        Self {
            progress: progress.clone(),
            most_nodes_in_memory: 1 << 20,
            frame_budget: None,
            opened: Mutex::default(),
            held: Vec::new(),
        }
    }

    pub fn for_device(device: &Device) -> Self {
        Self::within(device.progress(), device.memory_limit())
    }

    /// Under a limit on the device's memory, frames take at most a quarter as much on the host.
    pub fn within(progress: &Arc<Progress>, memory_limit: Option<usize>) -> Self {
        Self { frame_budget: memory_limit.map(|limit| limit / 4), ..Self::new(progress) }
    }

    pub fn with_most_nodes_in_memory(self, most_nodes_in_memory: usize) -> Self {
        Self { most_nodes_in_memory, ..self }
    }

    pub fn with_frame_budget(self, bytes: usize) -> Self {
        Self { frame_budget: Some(bytes), ..self }
    }

    pub fn frame_budget(&self) -> usize {
        self.frame_budget.unwrap_or_else(|| available_host_bytes() / 2)
    }

    pub fn hold(&mut self, held: Vec<(PathBuf, Data)>) {
        self.held = held;
    }

    pub fn held(&self, path: &Path) -> Option<&Data> {
        self.held.iter().find(|(name, _)| name == path).map(|(_, data)| data)
    }

    /// For an input that another opener reads.
    pub fn note_opened(&self, path: &Path) {
        self.opened.lock().push(path.into());
    }

    pub fn opened(&self) -> Vec<PathBuf> {
        self.opened.lock().clone()
    }

    pub fn read(&self, path: &Path) -> Result<FileBytes> {
        let file = self.open_file(path)?;
        let mut bytes = zeroed_vec(file.len)?;
        bytes.par_chunks_mut(CHUNK_BYTES).enumerate().try_for_each(|(index, chunk)| {
            self.progress.check()?;
            file.read_at(index * CHUNK_BYTES, chunk)
        })?;
        file.check_unchanged()?;
        if super::is_gzipped(path) {
            return unpack(flate2::bufread::MultiGzDecoder::new(&bytes[..]), bytes.len(), &self.progress);
        }
        Ok(bytes)
    }

    /// For a file that may be too large to read whole.
    pub fn open(&self, path: &Path) -> Result<RandomAccess> {
        if super::is_gzipped(path) {
            return self.read(path).map(RandomAccess::Unpacked);
        }
        self.open_file(path).map(RandomAccess::OnDisk)
    }

    fn open_file(&self, path: &Path) -> Result<OpenFile> {
        self.progress.check()?;
        if is_garbled(&path.to_string_lossy()) && !path.exists() {
            bail!("there is no such file; the text that names it is not UTF-8, so save that as UTF-8");
        }
        // Opening a pipe would wait for its writer.
        ensure!(path.metadata()?.is_file(), "this is not a file");
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        ensure!(metadata.len() > 0, "the file is empty");
        self.note_opened(path);
        Ok(OpenFile { file, len: metadata.len() as usize, modified: metadata.modified().ok() })
    }
}

/// A file, with its length and its time as they were when it was opened.
pub struct OpenFile {
    file: File,
    len: usize,
    modified: Option<SystemTime>,
}

impl OpenFile {
    fn read_at(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let result = read_exact_at(&self.file, bytes, offset as u64);
        if result.is_err() {
            self.check_unchanged()?;
        }
        Ok(result?)
    }

    fn check_unchanged(&self) -> Result<()> {
        let now = self.file.metadata()?;
        let unchanged = now.len() as usize == self.len && now.modified().ok() == self.modified;
        ensure!(unchanged, "the file changed while it was being read; open it again");
        Ok(())
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

/// A file of which any thread can read any part.
pub enum RandomAccess {
    OnDisk(OpenFile),
    Unpacked(FileBytes),
}

impl RandomAccess {
    pub fn len(&self) -> usize {
        match self {
            Self::OnDisk(file) => file.len,
            Self::Unpacked(bytes) => bytes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn read_at(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        ensure!(offset.saturating_add(bytes.len()) <= self.len(), "the file is cut short");
        match self {
            Self::OnDisk(file) => file.read_at(offset, bytes)?,
            Self::Unpacked(all) => bytes.copy_from_slice(&all[offset..][..bytes.len()]),
        }
        Ok(())
    }

    /// Fails if what has been read so far may come from two versions of the file.
    pub fn check_unchanged(&self) -> Result<()> {
        match self {
            Self::OnDisk(file) => file.check_unchanged(),
            Self::Unpacked(_) => Ok(()),
        }
    }
}

pub fn expansion_limit(packed_bytes: usize) -> usize {
    SMALL_BYTES + MAX_EXPANSION * packed_bytes
}

/// Reads a decompressor to its end.
pub fn unpack(mut decoder: impl Read, packed_bytes: usize, progress: &Progress) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        progress.check()?;
        let read = decoder.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut bytes);
        let count = read.map_err(|error| failure!("the compressed data is corrupt or cut short ({error})"))?;
        let within_limit = bytes.len() <= expansion_limit(packed_bytes);
        ensure!(within_limit, "the compressed data expands more than {MAX_EXPANSION} times");
        if count < CHUNK_BYTES {
            return Ok(bytes);
        }
        if bytes.capacity() < bytes.len() + CHUNK_BYTES {
            ensure_room(bytes.len())?;
            tetrascope_core::compute::reserve(&mut bytes, CHUNK_BYTES)?;
        }
    }
}

/// Text in UTF-8, or in whatever its byte order mark says. No other encoding is guessed: see `is_garbled`.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether a name from `decode` had bytes that are not UTF-8.
pub fn is_garbled(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}
