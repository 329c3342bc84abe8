//! A flow's frames, of which only as many are held as fit a budget of bytes.
//!
//! One pass over a `FrameSource` gathers what is needed of all the frames at once: the speeds that decide on walls and
//! steps, the fields' ranges, and checksums. After that a frame is loaded again whenever it is asked for and no longer
//! held. It must then have the checksum that it had, so a result never mixes two versions of a file.

use super::Field;
use super::field::check_rows;
use crate::compute::{AnyArray, Array, Device, Progress};
use crate::error::{Result, ensure};
use flate2::Crc;
use glam::{DVec3, Vec3};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::Arc;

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
        })
    }

    /// Of what a tracer reads.
    pub fn velocity_bytes(&self) -> usize {
        self.velocities.bytes() + self.remainders.as_ref().map_or(0, AnyArray::bytes)
    }

    pub fn bytes(&self) -> usize {
        self.velocity_bytes() + self.fields.bytes()
    }

    fn checksum(&self) -> Result<Crc> {
        let mut sum = Crc::new();
        sum.update(bytemuck::cast_slice(self.velocities.host()?));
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

/// In order of time. Clones share what is held.
#[derive(Clone)]
pub struct Frames {
    source: Arc<dyn FrameSource>,
    summaries: Arc<[Summary]>,
    top_speeds: Array<f32>,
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
        let times = source.times();
        ensure!(times.iter().all(|time| time.is_finite()), "a frame's time is not finite");
        ensure!(times.is_sorted_by(|a, b| a < b), "two frames have the same time");
        let slots = times.iter().map(|_| None).collect();
        let cache = Mutex::new(Cache { slots, bytes: 0, budget, clock: 0 });
        let top_speeds = Mutex::new(vec![0.0f32; point_count]);
        let device = Device::cpu();
        let summarize = |index: usize| {
            let frame = source.load(index, progress)?;
            let velocities = frame.velocities.host()?;
            ensure!(
                velocities.len() == point_count,
                "there are {} velocities for {point_count} points",
                velocities.len()
            );
            check_rows(&frame.fields.on_points, point_count, "points")?;
            for (top, velocity) in top_speeds.lock().iter_mut().zip(velocities) {
                *top = top.max(velocity.length());
            }
            let mut samples = Vec::new();
            for field in &frame.fields.on_points {
                samples.push((field.name.clone(), field.sample(&device, SAMPLE_SIZE / times.len() + 1)?));
            }
            let summary = Summary { top_speed: frame.top_speed, checksum: frame.checksum()?, samples };
            cache.lock().insert(index, frame);
            Ok(summary)
        };
        let summaries: Vec<Summary> = (0..times.len()).into_par_iter().map(summarize).collect::<Result<_>>()?;
        Ok(Self {
            source: Arc::new(source),
            summaries: summaries.into(),
            top_speeds: top_speeds.into_inner().into(),
            cache: Arc::new(cache),
        })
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
