//! The camera that people navigate with.

use glam::{DMat3, DQuat, DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};
use tetrascope_core::data::{Bounds, Camera};

/// The camera's axes when it looks away along y, with z up.
const LEVEL: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    Y,
    NegY,
    #[default]
    Z,
    /// Any other direction.
    Along(DVec3),
}

impl Up {
    /// By its name, if it has one.
    pub fn along(direction: DVec3) -> Self {
        let named = Self::nearest_to(direction);
        if named.vector().abs_diff_eq(direction, 1e-9) { named } else { Self::Along(direction) }
    }

    fn nearest_to(direction: DVec3) -> Self {
        let agreement = |up: &Self| up.vector().dot(direction);
        let named = Self::ALL.into_iter().map(|(up, _)| up);
        named.max_by(|a, b| agreement(a).total_cmp(&agreement(b))).unwrap_or_default()
    }
    pub const ALL: [(Self, &str); 3] = [(Self::Z, "Z up"), (Self::Y, "Y up"), (Self::NegY, "−Y up")];

    /// The one that is nearest to up in most of these cameras.
    pub fn of<'a>(cameras: impl Iterator<Item = &'a Camera>) -> Self {
        Self::nearest_to(cameras.map(|camera| camera.rotation * DVec3::NEG_Y).sum())
    }

    pub fn vector(self) -> DVec3 {
        self.frame().z_axis
    }

    /// Right, away and up, as seen from the front.
    pub fn frame(self) -> DMat3 {
        match self {
            Self::Y => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
            Self::NegY => DMat3::from_cols(DVec3::NEG_X, DVec3::NEG_Z, DVec3::NEG_Y),
            Self::Z => DMat3::IDENTITY,
            Self::Along(direction) => {
                let named = Self::nearest_to(direction);
                let tilt = DQuat::from_rotation_arc(named.vector(), direction.normalize_or(named.vector()));
                DMat3::from_quat(tilt) * named.frame()
            }
        }
    }
}

/// A camera that looks at a target. Its horizon is level unless it is rolled.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Orbit {
    pub target: DVec3,
    pub distance: f64,
    /// In radians: about the up axis, above the horizon, and about the line of sight.
    pub yaw: f64,
    pub pitch: f64,
    pub roll: f64,
    /// From the top of the image to the bottom, in degrees.
    pub field_of_view: f64,
    pub orthographic: bool,
    pub up: Up,
}

impl Default for Orbit {
    fn default() -> Self {
        Self {
            target: DVec3::ZERO,
            distance: 5.0,
            yaw: 0.45,
            pitch: 0.42,
            roll: 0.0,
            field_of_view: 40.0,
            orthographic: false,
            up: Up::default(),
        }
    }
}

impl Orbit {
    /// How data is first seen: a slice face on, and anything else at an angle.
    pub fn first_look(up: Up, plane_normal: Option<DVec3>) -> Self {
        let oblique = Self { up, ..Self::default() };
        let Some(normal) = plane_normal else { return oblique };
        let toward = normal * -normal.dot(oblique.rotation() * DVec3::Z).signum();
        let DVec3 { x, y, z } = up.frame().transpose() * toward;
        let yaw = if x.hypot(y) > 1e-6 { x.atan2(-y) } else { 0.0 };
        Self { yaw, pitch: z.clamp(-1.0, 1.0).asin(), ..oblique }
    }
    fn rotation(&self) -> DQuat {
        let heading = self.up.frame() * DMat3::from_rotation_z(self.yaw) * DMat3::from_rotation_x(-self.pitch);
        DQuat::from_mat3(&(heading * DMat3::from_rotation_y(self.roll) * LEVEL))
    }

    pub fn camera(&self, size: UVec2) -> Camera {
        let focal = DVec2::splat(f64::from(size.y) / 2.0 / (self.field_of_view / 2.0).to_radians().tan());
        let away = self.distance * if self.orthographic { Camera::STANDOFF } else { 1.0 };
        let camera = Camera::centered(self.target - self.rotation() * DVec3::Z * away, self.rotation(), focal, size);
        Camera { parallel: self.orthographic.then_some(self.distance), ..camera }
    }

    /// The orbit that has this camera, with its target as far ahead as this one's.
    pub fn through(self, camera: &Camera) -> Self {
        let turned = self.up.frame().transpose() * camera.world_from_camera() * LEVEL.transpose();
        let (yaw, down, roll) = turned.to_euler(glam::EulerRot::ZXY);
        let (distance, ahead) = camera.parallel.map_or((self.distance, 1.0), |depth| (depth, Camera::STANDOFF));
        let field_of_view = 2.0 * (f64::from(camera.size.y) / 2.0 / camera.focal.y).atan().to_degrees();
        let target = camera.position + camera.rotation * DVec3::Z * distance * ahead;
        Self {
            target,
            distance,
            yaw,
            pitch: -down,
            // Rounding must not show as a tilt.
            roll: if roll.abs() < 1e-12 { 0.0 } else { roll },
            field_of_view,
            orthographic: camera.parallel.is_some(),
            ..self
        }
    }

    /// The same target, seen from the side that `direction` points to.
    pub fn seen_from(self, direction: DVec3) -> Self {
        let local = self.up.frame().transpose() * direction.normalize();
        let yaw = if local.truncate().length() < 1e-9 { 0.0 } else { local.x.atan2(-local.y) };
        Self { yaw, pitch: local.z.clamp(-1.0, 1.0).asin(), roll: 0.0, ..self }
    }

    /// Turns to a new target from where it stands.
    pub fn pivoting_on(self, target: DVec3) -> Self {
        let away = self.target - self.rotation() * DVec3::Z * self.distance - target;
        if self.orthographic || away == DVec3::ZERO {
            return Self { target, ..self };
        }
        Self { target, distance: away.length(), ..self.seen_from(away) }
    }

    /// The same direction of view, from where the whole box fits in the image.
    pub fn framing(self, bounds: Bounds, size: UVec2) -> Self {
        if bounds.is_empty() {
            return self;
        }
        let camera = Self { orthographic: false, ..self }.camera(size);
        let needed = bounds.corners().map(|corner| {
            let seen = camera.rotation.inverse() * (corner - bounds.center());
            1.08 * (seen.truncate().abs() * camera.focal / camera.principal_point).max_element() - seen.z
        });
        let distance = needed.into_iter().fold(0.6 * bounds.size().length(), f64::max);
        Self { target: bounds.center(), distance: if distance > 0.0 { distance } else { 1.0 }, ..self }
    }

    pub fn turn(&mut self, radians: DVec2) {
        self.yaw -= radians.x;
        self.pitch = (self.pitch + radians.y).clamp(-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2);
    }

    /// Moves along the camera's own axes, in units of the distance to the target.
    pub fn travel(&mut self, step: DVec3) {
        self.target += self.rotation() * step * self.distance;
    }

    /// Comes `factor` times as far from a point, which stays where it is in the image.
    pub fn zoom_about(&mut self, point: DVec3, factor: f64) {
        if (1e-12..1e15).contains(&(self.distance * factor)) {
            self.target = point + (self.target - point) * factor;
            self.distance *= factor;
        }
    }
}
