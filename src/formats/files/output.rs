//! Writing files whole or not at all. Each is written under a temporary name beside its target, synced, and renamed.

use super::folder_of;
use parking_lot::{Mutex, MutexGuard};

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempDir};
use tetrascope_core::error::{InFile, Result, bail, ensure};

const TEMPORARY_PREFIX: &str = ".tetrascope-";
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The temporary files and folders that exist now.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock()
}

/// Removes what is half written, and ends the process.
pub fn exit_cleanly(status: i32) -> ! {
    // This thread may hold the list itself, if it ran out of memory while adding to it.
    for _ in 0..100 {
        if let Some(paths) = UNFINISHED.try_lock() {
            for path in paths.iter() {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
            }
            std::process::exit(status);
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::exit(status)
}

/// Keeps a path in `UNFINISHED` until it is dropped.
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// Where a path's symbolic links lead, whether or not a file is there yet.
fn link_target(path: &Path) -> Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !target.is_symlink() {
            return Ok(target);
        }
        target = folder_of(&target).join(fs::read_link(&target)?);
    }
    bail!("its symbolic links form a loop")
}

/// Makes a rename last through a power cut. Not every system can, and the file itself is safe already.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// A file that is being written. It is removed when dropped, unless it was committed.
pub struct PendingFile {
    file: NamedTempFile,
    target: PathBuf,
    _listed: Listed,
}

impl PendingFile {
    /// It will replace the file that `path` leads to, and has that one's permissions from the start.
    pub fn create(path: &Path) -> Result<Self> {
        let target = link_target(path)?;
        let older = target.metadata().ok();
        if let Some(older) = &older {
            ensure!(older.is_file(), "this is not a file, so it cannot be replaced");
            ensure!(!older.permissions().readonly(), "the file is read-only");
        }
        let mut paths = unfinished();
        // An ordinary file, so that a new one gets the user's usual permissions.
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder_of(&target), create)?;
        paths.push(file.path().into());
        drop(paths);
        let pending = Self { _listed: Listed(file.path().into()), file, target };
        if let Some(older) = &older {
            pending.inherit(older)?;
        }
        Ok(pending)
    }

    fn inherit(&self, older: &fs::Metadata) -> io::Result<()> {
        let file = self.file.as_file();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only members may give a file to a group, and only root to another user.
            let _ = fchown(file, None, Some(older.gid()));
            let _ = fchown(file, Some(older.uid()), None);
        }
        #[cfg(windows)]
        super::access_list::copy(&self.target, self.path());
        if file.metadata()?.permissions() != older.permissions() {
            file.set_permissions(older.permissions())?;
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn commit(self) -> Result<()> {
        self.file.as_file().sync_all()?;
        let mut path = self.file.into_temp_path();
        // Unlike `tempfile`'s, this rename replaces a file that a reader has open on Windows too, if the reader allows it.
        match fs::rename(&path, &self.target) {
            Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {
                bail!("it cannot be replaced; close it in any program that has it open ({error})")
            }
            renamed => renamed?,
        }
        path.disable_cleanup(true);
        sync_folder(folder_of(&self.target));
        Ok(())
    }
}

/// A hidden folder for files that must arrive together. It is removed when dropped.
pub struct PendingFolder {
    folder: TempDir,
    target: PathBuf,
    _listed: Listed,
}

impl PendingFolder {
    /// Makes the folder `target` too, if it is not there.
    pub fn create(target: &Path) -> Result<Self> {
        fs::create_dir_all(target)?;
        let mut paths = unfinished();
        let folder = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(target)?;
        paths.push(folder.path().into());
        Ok(Self { _listed: Listed(folder.path().into()), folder, target: target.into() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Moves the files into the target, in place of `older`, in which a folder comes after all that it holds.
    pub fn commit(self, older: &[PathBuf]) -> Result<()> {
        for path in older {
            if path.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }.in_file(path)?;
        }
        let entries = fs::read_dir(self.path())?.collect::<io::Result<Vec<_>>>()?;
        for entry in entries {
            fs::rename(entry.path(), self.target.join(entry.file_name()))?;
        }
        sync_folder(&self.target);
        Ok(())
    }
}

/// Fails if nothing could be saved there.
pub fn check_writable(path: &Path) -> Result<()> {
    PendingFile::create(path).map(drop).in_file(path)
}

/// The file appears whole or not at all, and a failure leaves an older one untouched.
pub fn write_atomic(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let pending = PendingFile::create(path)?;
        let mut out = BufWriter::with_capacity(1 << 20, pending.file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(|error| error.into_error())?;
        pending.commit()
    };
    attempt().in_file(path)
}
