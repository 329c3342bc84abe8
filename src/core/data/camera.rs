use crate::error::{Result, ensure};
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
    #[serde(rename = "centre")]
    pub principal_point: DVec2,
    pub size: UVec2,
    /// Makes the view orthographic: everything is as large as it would be at this depth.
    pub parallel: Option<f64>,
}

impl Camera {
    pub const MAX_SIDE: u32 = 65_535;
    /// An orthographic camera stands this many times `parallel` from what it looks at, and sees as far again.
    pub const STANDOFF: f64 = 50.0;

    pub fn centered(position: DVec3, rotation: DQuat, focal: DVec2, size: UVec2) -> Self {
        Self { position, rotation, focal, principal_point: size.as_dvec2() / 2.0, size, parallel: None }
    }

    pub fn world_from_camera(&self) -> DMat3 {
        DMat3::from_quat(self.rotation)
    }

    /// The same vertical field of view at another size.
    pub fn resized(&self, size: UVec2) -> Self {
        let scale = f64::from(size.y) / f64::from(self.size.y);
        let principal_point = (self.principal_point - self.size.as_dvec2() / 2.0) * scale + size.as_dvec2() / 2.0;
        Self { focal: self.focal * scale, principal_point, size, ..*self }
    }

    /// The pixel that shows a point, unless that is behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.sees(point);
        (seen.z > 0.0).then(|| seen.truncate() / self.parallel.unwrap_or(seen.z) * self.focal + self.principal_point)
    }

    /// A point in the camera's own axes.
    pub fn sees(&self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.position)
    }

    /// The length that one pixel covers at a point.
    pub fn pixel_size(&self, point: DVec3) -> f64 {
        self.parallel.unwrap_or(self.sees(point).z) / self.focal.y
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.position.is_finite() && self.principal_point.is_finite(), "its position is not finite");
        ensure!((self.rotation.length() - 1.0).abs() < 1e-3, "its rotation is not one");
        ensure!(self.focal.is_finite() && self.focal.min_element() > 0.0, "it needs focal lengths above zero");
        ensure!(self.parallel.is_none_or(|depth| depth > 0.0), "its orthographic depth must be above zero");
        let size = self.size;
        ensure!(size.min_element() > 0 && size.max_element() <= Self::MAX_SIDE, "it has a size of {size}");
        Ok(())
    }

    /// The point that a pixel shows at a depth.
    pub fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        self.position
            + self.rotation
                * ((pixel - self.principal_point) / self.focal * self.parallel.unwrap_or(depth)).extend(depth)
    }
}

/// A camera of a capture, with the name of its photo.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedCamera {
    pub name: String,
    pub camera: Camera,
}
