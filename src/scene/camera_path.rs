//! A camera's path through keys, and its `.tpath` file.

use super::Orbit;
use glam::{DQuat, DVec3, DVec4, UVec2};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::ops::{Add, Mul, Sub};
use tetrascope_core::data::{Bounds, Camera};
use tetrascope_core::error::{InFile, Result, ensure};
use tetrascope_formats::json::Versioned;

const ORBIT_KEYS: u32 = 12;
/// The path's length is measured in this many pieces between two keys.
const PIECES: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Keyframe {
    pub second: f64,
    pub camera: Camera,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CameraPath {
    /// In order of time.
    pub keys: Vec<Keyframe>,
    /// Whether it goes on from the last key to the first, in the keys' mean interval.
    pub looping: bool,
    /// Whether it covers equal distances in equal times, whatever the times of the keys between.
    pub even_speed: bool,
    /// Whether the clock runs from a flow's first frame to its last meanwhile.
    pub advances_time: bool,
    /// Frames a second.
    pub rate: u32,
}

impl Default for CameraPath {
    fn default() -> Self {
        Self { keys: Vec::new(), looping: false, even_speed: false, advances_time: false, rate: 30 }
    }
}

impl Versioned for CameraPath {
    const VERSION: u32 = 1;
    const WHAT: &str = "a camera path";
}

impl CameraPath {
    pub const EXTENSION: &str = "tpath";
    pub const MAX_FRAMES: usize = 1_000_000;

    pub fn open(path: &std::path::Path) -> Result<Self> {
        Self::read(path).and_then(|camera_path| camera_path.check().map(|()| camera_path).in_file(path))
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.keys.is_sorted_by(|a, b| a.second < b.second), "the keyframes' times must rise");
        ensure!((1..=240).contains(&self.rate), "there cannot be {} frames a second", self.rate);
        ensure!(self.frame_count() <= Self::MAX_FRAMES, "the path is past the limit of {} frames", Self::MAX_FRAMES);
        for key in &self.keys {
            key.camera.check().map_err(|error| error.context("a keyframe"))?;
        }
        Ok(())
    }

    /// Through cameras, `interval` seconds apart.
    pub fn through(cameras: impl IntoIterator<Item = Camera>, interval: f64) -> Self {
        let keys =
            cameras.into_iter().zip(0u32..).map(|(camera, n)| Keyframe { second: f64::from(n) * interval, camera });
        Self { keys: keys.collect(), ..Self::default() }
    }

    /// Once round the orbit's target. With `framed`, from far enough to see all of that from every side.
    pub fn orbit(start: Orbit, framed: Option<Bounds>, size: UVec2, seconds: f64) -> Self {
        let turned =
            (0..ORBIT_KEYS).map(|n| Orbit { yaw: start.yaw + TAU * f64::from(n) / f64::from(ORBIT_KEYS), ..start });
        let needed = |orbit: Orbit| framed.map_or(orbit, |bounds| orbit.framing(bounds, size)).distance;
        let distance = turned.clone().map(needed).fold(0.0, f64::max);
        let cameras = turned.map(|orbit| Orbit { distance, ..orbit }.camera(size));
        Self { looping: true, ..Self::through(cameras, seconds / f64::from(ORBIT_KEYS)) }
    }

    /// Adds a key, or replaces the one at that time. Returns its index.
    pub fn set_key(&mut self, key: Keyframe) -> usize {
        self.keys.retain(|other| (other.second - key.second).abs() > 1e-3);
        let index = self.keys.partition_point(|other| other.second < key.second);
        self.keys.insert(index, key);
        index
    }

    pub fn seconds(&self) -> f64 {
        let [first, .., last] = &self.keys[..] else { return 0.0 };
        let way_back = if self.looping { 1.0 / (self.keys.len() - 1) as f64 } else { 0.0 };
        (last.second - first.second) * (1.0 + way_back)
    }

    pub fn frame_count(&self) -> usize {
        ((self.seconds() * f64::from(self.rate)).round() as usize).saturating_add(usize::from(!self.looping)).max(1)
    }

    /// None without keys.
    pub fn spline(&self) -> Option<CameraSpline> {
        let first = *self.keys.first()?;
        let mut keys = self.keys.clone();
        let seconds = self.seconds();
        let count = keys.len();
        // One more key at each end gives the ends their tangents.
        if self.looping && count > 1 {
            let shifted = |index: usize, by: f64| Keyframe { second: self.keys[index].second + by, ..self.keys[index] };
            keys = [vec![shifted(count - 1, -seconds)], keys, vec![shifted(0, seconds), shifted(1, seconds)]].concat();
        } else {
            keys = [&[first], &keys[..], &keys[count - 1..]].concat();
        }
        for index in 1..keys.len() {
            let before = keys[index - 1].camera.rotation;
            let camera = keys[index].camera.resized(first.camera.size);
            keys[index].camera =
                Camera { rotation: camera.rotation * 1f64.copysign(camera.rotation.dot(before)), ..camera };
        }
        let seconds = keys[1..keys.len() - 1].iter().map(|key| key.second).collect();
        let mut spline = CameraSpline { keys, seconds, lengths: Vec::new(), looping: self.looping };
        if self.even_speed {
            spline.lengths.push(0.0);
            for (piece, pair) in spline.outline().windows(2).enumerate() {
                spline.lengths.push(spline.lengths[piece] + pair[0].distance(pair[1]));
            }
        }
        Some(spline)
    }
}

/// A Catmull-Rom spline through the keys' positions and rotations.
pub struct CameraSpline {
    keys: Vec<Keyframe>,
    /// Of the keys that the path passes through.
    seconds: Vec<f64>,
    /// Up to each point of the outline, if the speed is to be even.
    lengths: Vec<f64>,
    looping: bool,
}

impl CameraSpline {
    fn segments(&self) -> usize {
        self.keys.len() - 3
    }

    /// `along` counts segments from the start.
    fn camera(&self, along: f64) -> Camera {
        fn hermite<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>>(
            values: [T; 4],
            times: [f64; 4],
            t: f64,
        ) -> T {
            let tangent =
                |n: usize| (values[n + 1] - values[n - 1]) * ((times[2] - times[1]) / (times[n + 1] - times[n - 1]));
            let leave = tangent(1);
            let arrive = tangent(2);
            let chord = values[2] - values[1];
            values[1] + (leave + (chord * 3.0 - leave * 2.0 - arrive + (leave + arrive - chord * 2.0) * t) * t) * t
        }
        let index = along as usize;
        let t = along.fract();
        let Some(&keys) = self.keys[index..].first_chunk::<4>().filter(|_| t > 0.0) else {
            return self.keys[index + 1].camera;
        };
        let times = keys.map(|key| key.second);
        let from = keys[1].camera;
        let to = keys[2].camera;
        Camera {
            position: hermite(keys.map(|key| key.camera.position), times, t),
            rotation: DQuat::from_vec4(
                hermite(keys.map(|key| DVec4::from(key.camera.rotation)), times, t).normalize_or(DVec4::W),
            ),
            focal: from.focal.lerp(to.focal, t),
            principal_point: from.principal_point.lerp(to.principal_point, t),
            parallel: from.parallel.map(|depth| depth + (to.parallel.unwrap_or(depth) - depth) * t),
            ..from
        }
    }

    /// Points along the whole path.
    pub fn outline(&self) -> Vec<DVec3> {
        (0..=self.segments() * PIECES).map(|piece| self.camera(piece as f64 / PIECES as f64).position).collect()
    }

    /// The camera after this fraction of the path's time.
    pub fn at(&self, fraction: f64) -> Camera {
        // How many intervals of a rising list lie before that fraction of its range.
        let intervals = |marks: &[f64]| {
            let wanted = marks[0] + fraction.clamp(0.0, 1.0) * (marks[marks.len() - 1] - marks[0]);
            let before = marks.partition_point(|&mark| mark <= wanted).max(1) - 1;
            before as f64 + marks.get(before + 1).map_or(0.0, |next| (wanted - marks[before]) / (next - marks[before]))
        };
        self.camera(match self.lengths.last() {
            Some(&length) if length > 0.0 => intervals(&self.lengths) / PIECES as f64,
            _ => intervals(&self.seconds),
        })
    }

    /// The fractions of `count` frames. A loop stops a frame short of its start.
    pub fn fractions(&self, count: usize) -> impl Iterator<Item = f64> + use<> {
        let intervals = (count - usize::from(!self.looping)).max(1);
        (0..count).map(move |frame| frame as f64 / intervals as f64)
    }
}
