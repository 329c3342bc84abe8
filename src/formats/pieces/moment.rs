//! One time of a data set, which is read when it is needed; and the meshes that the times share.

use super::{CellList, Piece};
use crate::ReadOptions;
use crate::files::Opener;
use glam::DVec3;
use parking_lot::Mutex;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{InFile, Result};

/// Stands for some bytes, as a key.
pub fn fingerprint(bytes: &[u8]) -> Vec<u32> {
    let checksum = |chunk: &[u8]| {
        let mut sum = flate2::Crc::new();
        sum.update(chunk);
        [sum.sum(), chunk.len() as u32]
    };
    bytes.par_chunks(4 << 20).flat_map_iter(checksum).collect()
}

/// What has been decoded and is still in use, by where it came from.
#[derive(Default)]
pub struct Repeats<T>(Mutex<HashMap<u64, Weak<T>>>);

impl<T> Repeats<T> {
    pub fn get(&self, source: impl Hash, decode: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(source);
        if let Some(known) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let decoded = Arc::new(decode()?);
        self.0.lock().insert(key, Arc::downgrade(&decoded));
        Ok(decoded)
    }
}

/// A flow keeps its first moment's points and cells, so those of later moments that come from the same source are here.
#[derive(Default)]
pub struct Meshes {
    pub points: Repeats<Vec<DVec3>>,
    pub cells: Repeats<CellList>,
}

/// A reader's own form of the mesh that it read last, with the path of that.
pub struct LastRead<T>(Mutex<Option<(PathBuf, Arc<T>)>>);

impl<T> LastRead<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get(&self, path: &Path, read: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some((_, known)) = self.0.lock().as_ref().filter(|(last, _)| last == path) {
            return Ok(known.clone());
        }
        let value = Arc::new(read()?);
        *self.0.lock() = Some((path.into(), value.clone()));
        Ok(value)
    }
}

/// What the reader of a flow is given.
pub struct Reading<'a> {
    pub options: &'a ReadOptions,
    pub opener: &'a Opener,
    pub meshes: Arc<Meshes>,
    warnings: Mutex<Warnings>,
}

impl<'a> Reading<'a> {
    pub fn new(options: &'a ReadOptions, opener: &'a Opener, meshes: Arc<Meshes>) -> Self {
        Self { options, opener, meshes, warnings: Mutex::default() }
    }

    /// Each is kept once, however many frames give it.
    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = self.warnings.lock();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn into_warnings(self) -> Warnings {
        self.warnings.into_inner()
    }
}

type ReadPieces = dyn Fn(&Reading) -> Result<Vec<Piece>> + Send + Sync;

#[derive(Clone)]
pub struct Moment {
    /// The file that errors name.
    pub path: PathBuf,
    /// If it is known before the pieces are read.
    pub time: Option<f64>,
    /// Where files count their times from dates of their own, this one's date, in seconds.
    pub epoch: f64,
    read: Arc<ReadPieces>,
}

impl Moment {
    pub fn new(
        path: &Path,
        time: Option<f64>,
        read: impl Fn(&Reading) -> Result<Vec<Piece>> + Send + Sync + 'static,
    ) -> Self {
        Self { path: path.into(), time, epoch: 0.0, read: Arc::new(read) }
    }

    pub fn at(self, time: Option<f64>) -> Self {
        Self { time, epoch: 0.0, ..self }
    }

    pub fn with_epoch(self, epoch: f64) -> Self {
        Self { epoch, ..self }
    }

    /// The pieces of all the parts, of which there is at least one. A piece without a name gets its part's number.
    pub fn of_parts(mut parts: Vec<Self>, time: Option<f64>) -> Self {
        if parts.len() == 1 {
            return parts.swap_remove(0).at(time);
        }
        let path = parts[0].path.clone();
        Self::new(&path, time, move |reading| {
            let mut all = Vec::new();
            for (index, part) in parts.iter().enumerate() {
                let pieces = if index == 0 { (part.read)(reading)? } else { part.pieces(reading)? };
                for mut piece in pieces {
                    if piece.name.is_empty() {
                        piece.name = format!("part {index}");
                    }
                    all.push(piece);
                }
            }
            Ok(all)
        })
    }

    pub fn pieces(&self, reading: &Reading) -> Result<Vec<Piece>> {
        reading.opener.progress.check()?;
        let pieces: Result<Vec<Piece>> =
            (self.read)(reading).and_then(|all| all.into_iter().map(Piece::checked).collect());
        pieces.in_file(&self.path)
    }
}
