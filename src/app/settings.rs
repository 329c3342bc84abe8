//! What the window remembers from one start to the next, in `settings.json`.

use crate::widgets::messages::{Messages, Tone};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tetrascope_core::error::{InFile, Result};
use tetrascope_formats::json::Versioned;

const MOST_RECENT: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// What was opened together, the latest first.
    pub recent: Vec<Vec<PathBuf>>,
    /// When each of those was opened, by its first path, in seconds since 1970.
    pub opened_at: BTreeMap<PathBuf, u64>,
    pub light: bool,
    /// Whether paths are typed, for systems whose file dialog does not work.
    pub typed_paths: bool,
    /// The most memory for results that only undo needs.
    pub undo_mb: u32,
    pub panel_sizes: PanelSizes,
}

/// In points.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PanelSizes {
    pub layers: f32,
    pub inspector: f32,
    pub dock: f32,
}

impl Default for PanelSizes {
    fn default() -> Self {
        Self { layers: 240.0, inspector: 300.0, dock: 220.0 }
    }
}

fn seconds_since_1970() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            opened_at: BTreeMap::new(),
            light: false,
            typed_paths: false,
            undo_mb: 2048,
            panel_sizes: PanelSizes::default(),
        }
    }
}

impl Versioned for Settings {
    const VERSION: u32 = 2;
    const WHAT: &str = "a settings file";
}

impl Settings {
    pub fn save(&self, path: &Path) -> Result<()> {
        std::fs::create_dir_all(tetrascope_formats::files::folder_of(path)).in_file(path)?;
        self.write(path)
    }

    pub fn note_opened(&mut self, paths: &[PathBuf]) {
        // JSON holds only Unicode.
        let whole: Option<Vec<_>> =
            paths.iter().map(|path| std::path::absolute(path).ok().filter(|path| path.to_str().is_some())).collect();
        if let Some(whole) = whole.filter(|whole| !whole.is_empty()) {
            self.recent.retain(|known| *known != whole);
            self.opened_at.insert(whole[0].clone(), seconds_since_1970());
            self.recent.insert(0, whole);
            self.recent.truncate(MOST_RECENT);
            self.opened_at.retain(|path, _| self.recent.iter().any(|paths| paths.first() == Some(path)));
        }
    }

    /// How long ago a recent file was opened.
    pub fn age_of(&self, path: &Path) -> Option<Duration> {
        Some(Duration::from_secs(seconds_since_1970().saturating_sub(*self.opened_at.get(path)?)))
    }
}

/// The settings, and what their file holds.
pub struct Stored {
    now: Settings,
    file: Option<(PathBuf, Settings)>,
}

impl Stored {
    /// A file that cannot be read is left as it is, since a newer version may have written it.
    pub fn open(home: Option<&Path>, messages: &mut Messages) -> Self {
        let read = |path: PathBuf| {
            if path.exists() { Settings::read(&path) } else { Ok(Settings::default()) }.map(|settings| (path, settings))
        };
        let file = home.map(|home| read(home.join("settings.json"))).transpose();
        let file = file
            .inspect_err(|error| messages.push(Tone::Warning, format!("Settings will not be kept. {error}")))
            .ok()
            .flatten();
        Self { now: file.clone().map(|(_, settings)| settings).unwrap_or_default(), file }
    }

    /// The file and what it should hold, if that has changed since the last call.
    pub fn take_changes(&mut self) -> Option<(PathBuf, Settings)> {
        let (path, written) = self.file.as_mut().filter(|(_, written)| *written != self.now)?;
        written.clone_from(&self.now);
        Some((path.clone(), written.clone()))
    }
}

impl std::ops::Deref for Stored {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.now
    }
}

impl std::ops::DerefMut for Stored {
    fn deref_mut(&mut self) -> &mut Settings {
        &mut self.now
    }
}
