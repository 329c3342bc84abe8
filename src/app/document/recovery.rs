//! Unsaved work, kept as a scene file. A running window holds a lock beside its own, so a file whose lock is free was
//! left by one that crashed or lost its graphics adapter.

use crate::commands::Command;
use crate::widgets::messages::{Messages, Tone};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use tetrascope_scene::{Document, Version};

const INTERVAL: Duration = Duration::from_secs(2);

/// A scene file, and the lock that says that it is in use.
struct LockedFile(PathBuf, File);

impl LockedFile {
    fn take(path: PathBuf) -> Option<Self> {
        let lock = File::create(path.with_extension("lock")).ok()?;
        lock.try_lock().ok().map(|()| Self(path, lock))
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        let _ = self.1.unlock().and_then(|()| std::fs::remove_file(self.0.with_extension("lock")));
    }
}

#[derive(Default)]
pub struct Recovery {
    own: Option<LockedFile>,
    /// The latest that an earlier window left.
    offered: Option<LockedFile>,
    /// The version that the file was last brought up to, whether that was saved, and when.
    written: Option<((Version, bool), Instant)>,
    /// What is to be left in the file at the end.
    pub last: Option<Document>,
}

impl Recovery {
    pub fn open(home: Option<&Path>, messages: &mut Messages) -> Self {
        let Some(folder) = home.map(|home| home.join("unsaved")) else { return Self::default() };
        let entries = std::fs::create_dir_all(&folder).and_then(|()| std::fs::read_dir(&folder));
        let mut left: Vec<PathBuf> = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        left.retain(|path| path.extension().is_some_and(|extension| extension == Document::EXTENSION));
        left.sort();
        let offered = left.into_iter().rev().find_map(LockedFile::take);
        if offered.is_some() {
            messages.offer(
                Tone::Note,
                "There is unsaved work from an earlier window.".into(),
                vec![Command::Restore, Command::DiscardUnsaved],
            );
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self {
            own: LockedFile::take(folder.join(format!("{now:024}.{}", Document::EXTENSION))),
            offered,
            written: None,
            last: None,
        }
    }

    pub fn has_offer(&self) -> bool {
        self.offered.is_some()
    }

    pub fn offer(&self) -> Option<&Path> {
        self.offered.as_ref().map(|claim| claim.0.as_path())
    }

    pub fn discard_offer(&mut self) {
        if let Some(claim) = self.offered.take() {
            let _ = std::fs::remove_file(&claim.0);
        }
    }

    /// Makes the offered file this window's own, so that the work is never without one.
    pub fn accept_offer(&mut self) {
        if let Some(offered) = self.offered.take()
            && let Some(claim) = self.own.replace(offered)
        {
            let _ = std::fs::remove_file(&claim.0);
        }
    }

    /// The file, if it is time to bring it up to this version, saved or not. Asks for a frame for when it will be.
    pub fn due(&mut self, state: (Version, bool), context: &egui::Context) -> Option<PathBuf> {
        let written = self.written.map_or((Version::default(), true), |(written, _)| written);
        let own = self.own.as_ref().filter(|_| written != state)?;
        if let Some(wait) = self.written.and_then(|(_, then)| INTERVAL.checked_sub(then.elapsed())) {
            context.request_repaint_after(wait);
            return None;
        }
        self.written = Some((state, Instant::now()));
        Some(own.0.clone())
    }
}

/// Without work, the file goes. Nothing is said of a failure, as the user did not ask for the file.
pub fn keep(path: &Path, work: Option<Document>) {
    match work {
        Some(document) => _ = document.save(path),
        None => _ = std::fs::remove_file(path),
    }
}

impl Drop for Recovery {
    fn drop(&mut self) {
        if let Some(own) = &self.own {
            keep(&own.0, self.last.take());
        }
    }
}
