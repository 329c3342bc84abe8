//! The one timeline. It runs through a flow's time or, while keyframes are shown, through the seconds of the camera path.

use crate::viewport::Viewpoint;
use std::sync::Arc;
use tetrascope_core::data::Data;
use tetrascope_scene::{CameraPath, Keyframe, Scene};

/// Playing a flow goes from its first moment to its last in this many seconds, and then starts again.
const PLAY_SECONDS: f64 = tetrascope_render::Video::STILL_SECONDS as f64;
/// Without frames to step between, the span has this many steps.
const STEPS: f64 = 50.0;
/// From a new key to where the next will go.
pub const KEY_SECONDS: f64 = 2.0;
const LEAST_GAP: f64 = 0.02;
const LAST_SECOND: f64 = 3600.0;

#[derive(Default)]
pub struct Timeline {
    /// Of the data. None until there is something that has times.
    pub time: Option<f64>,
    pub playing: bool,
    pub shows_keys: bool,
    /// Of the camera path.
    pub second: f64,
    /// The selected one.
    pub key: Option<usize>,
}

/// The times of all flows' frames.
pub fn frame_times(scene: &Scene) -> Vec<f64> {
    let mut times = Vec::new();
    for content in scene.layers.iter().filter_map(|layer| layer.content()) {
        if let Data::Flow(flow) = content.data() {
            times.extend(flow.frames.times());
        }
    }
    times
}

/// Moves a key in time, but not past its neighbours.
pub fn retime(camera_path: &mut CameraPath, index: usize, second: f64) {
    let after = index.checked_sub(1).map_or(0.0, |before| camera_path.keys[before].second + LEAST_GAP);
    let until = camera_path.keys.get(index + 1).map_or(LAST_SECOND, |next| next.second - LEAST_GAP);
    if after <= until {
        camera_path.keys[index].second = second.clamp(after, until);
    }
}

impl Timeline {
    pub fn of(scene: &Scene, time: Option<f64>) -> Self {
        Self { time, shows_keys: !scene.camera_path.keys.is_empty(), ..Self::default() }
    }

    /// Whether playing moves the camera.
    pub fn follows_path(&self, scene: &Scene) -> bool {
        self.shows_keys && scene.camera_path.keys.len() > 1
    }

    pub fn set_time(&mut self, scene: &mut Scene, time: f64) {
        if self.time.replace(time).is_some_and(|before| before != time) {
            scene.follow(time);
        }
    }

    /// To the next frame of any flow, or the one before.
    pub fn step(&mut self, scene: &mut Scene, direction: f64) {
        let (Some(now), Some([first, last])) = (self.time, scene.time_span()) else { return };
        let ahead = frame_times(scene).into_iter().filter(|time| (time - now) * direction > 0.0);
        let nearest = ahead.min_by(|a, b| (a - now).abs().total_cmp(&(b - now).abs()));
        self.set_time(scene, nearest.unwrap_or(now + direction * (last - first) / STEPS).clamp(first, last));
    }

    pub fn set_path(&mut self, scene: &mut Scene, camera_path: CameraPath) {
        scene.camera_path = camera_path.into();
        *self = Self::of(scene, self.time);
    }

    pub fn add_key(&mut self, scene: &mut Scene, viewpoint: &Viewpoint) {
        let key = Keyframe { second: self.second, camera: viewpoint.state.camera(scene.figure.size) };
        let camera_path = Arc::make_mut(&mut scene.camera_path);
        if camera_path.keys.is_empty() {
            camera_path.even_speed = true;
            camera_path.advances_time = self.time.is_some();
        }
        let index = camera_path.set_key(key);
        let second = key.second + if index + 1 == camera_path.keys.len() { KEY_SECONDS } else { 0.0 };
        *self = Self { time: self.time, playing: false, shows_keys: true, second, key: Some(index) };
    }

    pub fn remove_key(&mut self, scene: &mut Scene) {
        if let Some(index) = self.key.take() {
            Arc::make_mut(&mut scene.camera_path).keys.remove(index);
        }
    }

    /// Shows the camera path at a second.
    pub fn seek(&mut self, scene: &mut Scene, viewpoint: &mut Viewpoint, second: f64) {
        self.second = second;
        let camera_path = scene.camera_path.clone();
        let Some(spline) = camera_path.spline() else { return };
        let fraction = ((second - camera_path.keys[0].second) / camera_path.seconds().max(LEAST_GAP)).clamp(0.0, 1.0);
        viewpoint.look_from(&spline.at(fraction));
        if let Some([first, last]) = scene.time_span().filter(|_| camera_path.advances_time) {
            self.set_time(scene, first + fraction * (last - first));
        }
    }

    /// Keeps the time within the data's, and plays on by `seconds`.
    pub fn advance(&mut self, scene: &mut Scene, viewpoint: &mut Viewpoint, seconds: f64) {
        let span = scene.time_span();
        if let Some([first, last]) = span {
            self.set_time(scene, self.time.unwrap_or(first).clamp(first, last));
        } else if scene.next_work().is_none() {
            // A saved scene's time must last until its flow is read.
            self.time = None;
        }
        if !self.playing {
            return;
        }
        if self.follows_path(scene) {
            let start = scene.camera_path.keys[0].second;
            let end = start + scene.camera_path.seconds();
            let second = if self.second >= end { start } else { end.min(self.second.max(start) + seconds) };
            self.playing = scene.camera_path.looping || second < end;
            self.seek(scene, viewpoint, second);
        } else if let (Some(time), Some([first, last])) = (self.time, span) {
            let later = last.min(time + (last - first) / PLAY_SECONDS * seconds);
            self.set_time(scene, if time == last { first } else { later });
        } else {
            self.playing = false;
        }
    }
}
