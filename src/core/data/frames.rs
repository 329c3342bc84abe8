//! A flow's frames, of which only as many are held as fit a budget of bytes.
//!
//! One pass over a `FrameSource` gathers what is needed of all the frames at once: the speeds that decide on walls and
//! steps, the fields' ranges, and checksums. After that a frame is loaded again whenever it is asked for and no longer
//! held. It must then have the checksum that it had, so a result never mixes two versions of a file.

use super::field::check_rows;
use super::{Bounds, Field};
use crate::compute::{AnyArray, Array, Device, Progress};
use crate::error::{Result, ensure};
use flate2::Crc;
use glam::{DVec3, Vec3};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// About how many values of each field are kept, over all the frames.
const SAMPLE_SIZE: usize = 20_000;

/// What a solver wrote besides the velocity.
#[derive(Clone, Default)]
pub struct SolverFields {
    /// A field of `on_cells` is here too, under the same name, averaged to the points.
    pub on_points: Vec<Field>,
    /// With a row for each of the solver's cells; see `TetFlow::source_cells`.
    pub on_cells: Vec<Field>,
}

impl SolverFields {
    pub fn bytes(&self) -> usize {
        self.on_points.iter().chain(&self.on_cells).map(Field::bytes).sum()
    }
}

/// The velocity at each point at one time.
#[derive(Clone)]
pub struct Frame {
    pub velocities: Array<Vec3>,
    /// What `velocities` lacks of values that were given in double precision.
    pub remainders: Option<Array<Vec3>>,
    pub top_speed: f64,
    pub fields: SolverFields,
    /// Where they differ from the flow's own; relative to its origin.
    pub points: Option<Array<DVec3>>,
    /// What leaves through each of the first patches, where the solver's own values on them tell.
    pub flow_rates: Vec<Option<f64>>,
}

impl Frame {
    pub fn new(velocities: &[DVec3]) -> Result<Self> {
        let narrow: Vec<Vec3> = velocities.par_iter().map(|velocity| velocity.as_vec3()).collect();
        ensure!(narrow.par_iter().all(|velocity| velocity.is_finite()), "a velocity is not finite");
        let remainders: Vec<Vec3> =
            velocities.par_iter().zip(&narrow).map(|(wide, narrow)| (wide - narrow.as_dvec3()).as_vec3()).collect();
        let has_remainders = remainders.iter().any(|remainder| *remainder != Vec3::ZERO);
        Ok(Self {
            velocities: narrow.into(),
            remainders: has_remainders.then(|| remainders.into()),
            top_speed: velocities.par_iter().map(|velocity| velocity.length()).reduce(|| 0.0, f64::max),
            fields: SolverFields::default(),
            points: None,
            flow_rates: Vec::new(),
        })
    }

    /// Of what a tracer reads.
    pub fn velocity_bytes(&self) -> usize {
        let remainders = self.remainders.as_ref().map_or(0, AnyArray::bytes);
        self.velocities.bytes() + remainders + self.points.as_ref().map_or(0, AnyArray::bytes)
    }

    pub fn bytes(&self) -> usize {
        self.velocity_bytes() + self.fields.bytes()
    }

    fn checksum(&self) -> Result<Crc> {
        let mut sum = Crc::new();
        sum.update(bytemuck::cast_slice(self.velocities.host()?));
        if let Some(points) = &self.points {
            sum.update(bytemuck::cast_slice(points.host()?));
        }
        Ok(sum)
    }
}

/// Where frames come from, as often as they are asked for and on any thread.
pub trait FrameSource: Send + Sync {
    fn times(&self) -> &[f64];
    fn load(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame>;
}

struct InMemory {
    times: Vec<f64>,
    frames: Vec<Frame>,
}

impl FrameSource for InMemory {
    fn times(&self) -> &[f64] {
        &self.times
    }

    fn load(&self, index: usize, _: &Arc<Progress>) -> Result<Frame> {
        Ok(self.frames[index].clone())
    }
}

/// What is remembered of a frame.
struct Summary {
    top_speed: f64,
    checksum: Crc,
    /// Empty unless it has points of its own.
    moved_bounds: Bounds,
    flow_rates: Vec<Option<f64>>,
    /// Some of the values of each field on points, by its name.
    samples: Vec<(String, Vec<f32>)>,
}

struct Held {
    frame: Frame,
    bytes: usize,
    last_use: u64,
}

/// The frame that has gone unused the longest makes room for a new one.
struct Cache {
    slots: Vec<Option<Held>>,
    bytes: usize,
    budget: usize,
    clock: u64,
}

impl Cache {
    fn get(&mut self, index: usize) -> Option<Frame> {
        self.clock += 1;
        let held = self.slots[index].as_mut()?;
        held.last_use = self.clock;
        Some(held.frame.clone())
    }

    fn insert(&mut self, index: usize, frame: Frame) {
        let bytes = frame.bytes();
        if self.slots[index].is_some() || bytes > self.budget {
            return;
        }
        while self.bytes + bytes > self.budget {
            let oldest = self.slots.iter_mut().min_by_key(|slot| slot.as_ref().map_or(u64::MAX, |held| held.last_use));
            self.bytes -= oldest.and_then(Option::take).expect("what is counted is held").bytes;
        }
        self.clock += 1;
        self.bytes += bytes;
        self.slots[index] = Some(Held { frame, bytes, last_use: self.clock });
    }
}

/// The one pass over the frames, which may come in any order and from any thread.
pub struct Scan {
    samples_each: usize,
    budget: usize,
    bytes_seen: AtomicUsize,
    top_velocities: Mutex<Vec<Vec3>>,
}

/// What is kept of a frame after that pass.
pub struct Scanned {
    summary: Summary,
    /// Unless it is past the budget.
    frame: Option<Frame>,
}

impl Scan {
    /// Up to `budget` bytes of frames will be held.
    pub fn new(point_count: usize, frame_count: usize, budget: usize) -> Self {
        Self {
            samples_each: SAMPLE_SIZE / frame_count.max(1) + 1,
            budget,
            bytes_seen: AtomicUsize::new(0),
            top_velocities: Mutex::new(vec![Vec3::ZERO; point_count]),
        }
    }

    pub fn add(&self, frame: Frame) -> Result<Scanned> {
        let velocities = frame.velocities.host()?;
        let mut tops = self.top_velocities.lock();
        ensure!(velocities.len() == tops.len(), "there are {} velocities for {} points", velocities.len(), tops.len());
        // Equal speeds are told apart by their components, so that the order of the frames does not matter.
        let rank = |velocity: Vec3| (velocity.length(), velocity.to_array());
        for (top, &velocity) in tops.iter_mut().zip(velocities) {
            if rank(velocity) > rank(*top) {
                *top = velocity;
            }
        }
        drop(tops);
        check_rows(&frame.fields.on_points, velocities.len(), "points")?;
        let mut samples = Vec::new();
        for field in &frame.fields.on_points {
            samples.push((field.name.clone(), field.sample(&Device::cpu(), self.samples_each)?));
        }
        let own_points = frame.points.as_ref().map(Array::host).transpose()?.unwrap_or_default();
        let summary = Summary {
            top_speed: frame.top_speed,
            checksum: frame.checksum()?,
            moved_bounds: Bounds::of(own_points.iter().copied()),
            flow_rates: frame.flow_rates.clone(),
            samples,
        };
        let fits = self.bytes_seen.fetch_add(frame.bytes(), Relaxed) + frame.bytes() <= self.budget;
        Ok(Scanned { summary, frame: fits.then_some(frame) })
    }

    /// `all` are in the order of the source's times.
    pub fn finish(self, source: impl FrameSource + 'static, all: Vec<Scanned>) -> Result<Frames> {
        let times = source.times();
        ensure!(times.iter().all(|time| time.is_finite()), "a frame's time is not finite");
        ensure!(times.is_sorted_by(|a, b| a < b), "two frames have the same time");
        let mut cache = Cache { slots: times.iter().map(|_| None).collect(), bytes: 0, budget: self.budget, clock: 0 };
        let mut summaries = Vec::new();
        for (index, scanned) in all.into_iter().enumerate() {
            summaries.push(scanned.summary);
            if let Some(frame) = scanned.frame {
                cache.insert(index, frame);
            }
        }
        let top_velocities = self.top_velocities.into_inner();
        Ok(Frames {
            source: Arc::new(source),
            summaries: summaries.into(),
            top_speeds: top_velocities.iter().map(|velocity| velocity.length()).collect::<Vec<_>>().into(),
            top_velocities: top_velocities.into(),
            cache: Arc::new(Mutex::new(cache)),
        })
    }
}

/// In order of time. Clones share what is held.
#[derive(Clone)]
pub struct Frames {
    source: Arc<dyn FrameSource>,
    summaries: Arc<[Summary]>,
    top_speeds: Array<f32>,
    top_velocities: Arc<[Vec3]>,
    cache: Arc<Mutex<Cache>>,
}

impl Frames {
    /// Loads each frame once, on all cores, and holds up to `budget` bytes of them.
    pub fn scan(
        source: impl FrameSource + 'static,
        point_count: usize,
        budget: usize,
        progress: &Arc<Progress>,
    ) -> Result<Self> {
        let count = source.times().len();
        let scan = Scan::new(point_count, count, budget);
        let all = (0..count).into_par_iter().map(|index| scan.add(source.load(index, progress)?));
        let all = all.collect::<Result<_>>()?;
        scan.finish(source, all)
    }

    /// Frames that cannot be had again, each with its time. All of them are held.
    pub fn in_memory(frames: Vec<(f64, Frame)>, point_count: usize) -> Result<Self> {
        let (times, frames) = frames.into_iter().unzip();
        Self::scan(InMemory { times, frames }, point_count, usize::MAX, &Arc::default())
    }

    pub fn times(&self) -> &[f64] {
        self.source.times()
    }

    pub fn len(&self) -> usize {
        self.summaries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.summaries.is_empty()
    }

    /// This may read a file.
    pub fn get(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame> {
        if let Some(frame) = self.cache.lock().get(index) {
            return Ok(frame);
        }
        let frame = self.source.load(index, progress)?;
        let is_unchanged = frame.checksum()?.sum() == self.summaries[index].checksum.sum();
        let time = self.times()[index];
        ensure!(is_unchanged, "the frame at time {time} has changed since the flow was opened; open it again");
        self.cache.lock().insert(index, frame.clone());
        Ok(frame)
    }

    /// Those that are in memory now.
    pub fn held(&self) -> Vec<Frame> {
        self.cache.lock().slots.iter().flatten().map(|held| held.frame.clone()).collect()
    }

    /// Each point's highest speed in any frame.
    pub fn top_speed_by_point(&self) -> &Array<f32> {
        &self.top_speeds
    }

    /// The velocity with which each point has that speed.
    pub fn top_velocity_by_point(&self) -> &[Vec3] {
        &self.top_velocities
    }

    /// Round the points of the frames that have their own.
    pub fn moved_bounds(&self) -> Bounds {
        self.summaries.iter().map(|summary| summary.moved_bounds).fold(Bounds::EMPTY, Bounds::join)
    }

    /// See `Frame::flow_rates`.
    pub fn flow_rate(&self, index: usize, patch: usize) -> Option<f64> {
        *self.summaries[index].flow_rates.get(patch)?
    }

    pub fn top_speed_by_frame(&self) -> Vec<f64> {
        self.summaries.iter().map(|summary| summary.top_speed).collect()
    }

    /// For each field on points of each frame, its name and some of its values.
    pub fn samples(&self) -> impl Iterator<Item = &(String, Vec<f32>)> {
        self.summaries.iter().flat_map(|summary| &summary.samples)
    }

    /// Goes on with a checksum, over each frame's time and velocities.
    pub(super) fn add_to_checksum(&self, sum: &mut Crc) {
        for (time, summary) in self.times().iter().zip(self.summaries.iter()) {
            sum.update(&time.to_le_bytes());
            sum.combine(&summary.checksum);
        }
    }
}
