//! Cameras that people steer, and cameras along a path.

use crate::data::{Bounds, Camera};
use glam::{DMat3, DQuat, DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

const FIELD_OF_VIEW_DEGREES: f64 = 40.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    Y,
    NegY,
    #[default]
    Z,
}

impl Up {
    pub const ALL: [(Self, &str); 3] = [(Self::Z, "Z up"), (Self::Y, "Y up"), (Self::NegY, "−Y up")];

    pub fn vector(self) -> DVec3 {
        self.frame().z_axis
    }

    /// Right, away and up, as seen from the front.
    fn frame(self) -> DMat3 {
        match self {
            Self::Y => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
            Self::NegY => DMat3::from_cols(DVec3::NEG_X, DVec3::NEG_Z, DVec3::NEG_Y),
            Self::Z => DMat3::IDENTITY,
        }
    }
}

/// A camera that looks at a target, with a level horizon.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Orbit {
    pub target: DVec3,
    pub distance: f64,
    /// In radians: about the up axis, and above the horizon.
    pub yaw: f64,
    pub pitch: f64,
    pub up: Up,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { target: DVec3::ZERO, distance: 5.0, yaw: 0.45, pitch: 0.42, up: Up::default() }
    }
}

impl Orbit {
    fn rotation(&self) -> DQuat {
        let level = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);
        DQuat::from_mat3(
            &(self.up.frame() * DMat3::from_rotation_z(self.yaw) * DMat3::from_rotation_x(-self.pitch) * level),
        )
    }

    pub fn camera(&self, size: UVec2) -> Camera {
        let focal = f64::from(size.y) / 2.0 / (FIELD_OF_VIEW_DEGREES / 2.0).to_radians().tan();
        Camera::centred(
            self.target - self.rotation() * DVec3::Z * self.distance,
            self.rotation(),
            DVec2::splat(focal),
            size,
        )
    }

    /// The same direction of view, from where the whole box fits in the picture.
    pub fn framing(self, bounds: Bounds, size: UVec2) -> Self {
        if bounds.is_empty() {
            return self;
        }
        let camera = self.camera(size);
        let needed = bounds.corners().map(|corner| {
            let seen = camera.rotation.inverse() * (corner - bounds.centre());
            1.08 * (seen.truncate().abs() * camera.focal / camera.centre).max_element() - seen.z
        });
        let distance = needed.into_iter().fold(0.6 * bounds.size().length(), f64::max);
        Self { target: bounds.centre(), distance: if distance > 0.0 { distance } else { 1.0 }, ..self }
    }

    pub fn turn(&mut self, radians: DVec2) {
        self.yaw -= radians.x;
        self.pitch = (self.pitch + radians.y).clamp(-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2);
    }

    /// Moves along the camera's own axes, in units of the distance to the target.
    pub fn travel(&mut self, step: DVec3) {
        self.target += self.rotation() * step * self.distance;
    }

    /// Comes `factor` times as far from a point, which stays where it is in the picture.
    pub fn zoom_about(&mut self, point: DVec3, factor: f64) {
        if (1e-12..1e15).contains(&(self.distance * factor)) {
            self.target = point + (self.target - point) * factor;
            self.distance *= factor;
        }
    }
}

/// The camera at `share` of the way along a Catmull-Rom spline from the first key to the last.
pub fn spline(keys: &[Camera], share: f64) -> Camera {
    let along = share * (keys.len() - 1) as f64;
    let (index, t) = (along as usize, along.fract());
    let [before, from, to, after] =
        [index.saturating_sub(1), index, index + 1, index + 2].map(|n| keys[n.min(keys.len() - 1)]);
    let (leave, arrive) = ((to.position - before.position) / 2.0, (after.position - from.position) / 2.0);
    let chord = to.position - from.position;
    let position =
        from.position + (leave + (3.0 * chord - 2.0 * leave - arrive + (leave + arrive - 2.0 * chord) * t) * t) * t;
    Camera {
        position,
        rotation: from.rotation.slerp(to.rotation, t),
        focal: from.focal.lerp(to.resized(from.size).focal, t),
        ..from
    }
}
