use glam::{DMat3, DQuat, DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

/// A pinhole camera. Its x runs right, y down and z forward, and pixel centres are at +0.5.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub position: DVec3,
    /// World from camera.
    pub rotation: DQuat,
    /// In pixels, as are the principal point and the size.
    pub focal: DVec2,
    pub centre: DVec2,
    pub size: UVec2,
}

impl Camera {
    pub const MAX_SIDE: u32 = 65_535;

    pub fn centred(position: DVec3, rotation: DQuat, focal: DVec2, size: UVec2) -> Self {
        Self { position, rotation, focal, centre: size.as_dvec2() / 2.0, size }
    }

    pub fn world_from_camera(&self) -> DMat3 {
        DMat3::from_quat(self.rotation)
    }

    /// The same vertical field of view at another size.
    pub fn resized(&self, size: UVec2) -> Self {
        let scale = f64::from(size.y) / f64::from(self.size.y);
        let centre = (self.centre - self.size.as_dvec2() / 2.0) * scale + size.as_dvec2() / 2.0;
        Self { focal: self.focal * scale, centre, size, ..*self }
    }

    /// The pixel that shows a point, unless that is behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.rotation.inverse() * (point - self.position);
        (seen.z > 0.0).then(|| seen.truncate() / seen.z * self.focal + self.centre)
    }

    /// The point that a pixel shows at a depth.
    pub fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        self.position + self.rotation * (((pixel - self.centre) / self.focal).extend(1.0) * depth)
    }
}
