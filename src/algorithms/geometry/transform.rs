//! Turning, scaling and shifting data.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4, EulerRot, Vec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Points};
use tetrascope_core::error::{Result, ensure};

/// Turns and scales about the pivot, and then shifts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transform {
    pub pivot: DVec3,
    /// About the fixed x axis, then y, then z.
    pub degrees: DVec3,
    pub scale: f64,
    pub shift: DVec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self { pivot: DVec3::ZERO, degrees: DVec3::ZERO, scale: 1.0, shift: DVec3::ZERO }
    }
}

impl Transform {
    pub fn new(pivot: DVec3, rotation: DQuat, shift: DVec3) -> Self {
        let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
        Self { pivot, degrees: DVec3::new(x, y, z).map(f64::to_degrees), scale: 1.0, shift }
    }

    /// The least turn that makes the plane through three points level.
    pub fn levelling([a, b, c]: [DVec3; 3], up: DVec3) -> Result<Self> {
        let normal = (b - a).cross(c - a);
        ensure!(normal.length() > 1e-4 * (b - a).length() * (c - a).length(), "the three points lie on a line");
        let rotation = DQuat::from_rotation_arc(normal.normalize() * 1f64.copysign(normal.dot(up)), up);
        Ok(Self::new((a + b + c) / 3.0, rotation, DVec3::ZERO))
    }

    /// The motion that best takes the first point of each pair to the second, which is never a mirror (Horn, 1987). The
    /// scale, if it may change, is that of least squares (Umeyama, 1991).
    pub fn matching(pairs: &[[DVec3; 2]], may_scale: bool) -> Result<Self> {
        ensure!(pairs.len() >= 3, "three pairs of points are needed");
        let [from, to] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<DVec3>() / pairs.len() as f64);
        let mut products = DMat3::ZERO;
        let mut twist = DVec3::ZERO;
        let mut spread = 0.0;
        for (a, b) in pairs.iter().map(|[a, b]| (a - from, b - to)) {
            products += DMat3::from_cols(a * b.x, a * b.y, a * b.z);
            twist += a.cross(b);
            spread += a.length() * b.length();
        }
        let trace = products.x_axis.x + products.y_axis.y + products.z_axis.z;
        let rows = products + products.transpose();
        let row = |axis: usize| (rows.col(axis) - DVec3::AXES[axis] * trace).extend(twist[axis]);
        // With the eigenvalues lifted above zero, repeated squaring leaves only the largest one's vector.
        let mut power = DMat4::from_cols(row(0), row(1), row(2), twist.extend(trace)) + DMat4::IDENTITY * spread;
        let diagonal = |m: DMat4| DVec4::new(m.x_axis.x, m.y_axis.y, m.z_axis.z, m.w_axis.w);
        for _ in 0..24 {
            power = power * power / diagonal(power * power).element_sum();
        }
        ensure!(diagonal(power * power).element_sum() > 0.999, "the points lie on a line");
        let rotation = DQuat::from_vec4(power.col(diagonal(power).max_position()).normalize());
        let along: f64 = pairs.iter().map(|[a, b]| (rotation * (a - from)).dot(b - to)).sum();
        let scale = along / pairs.iter().map(|[a, _]| a.distance_squared(from)).sum::<f64>();
        Ok(Self { scale: if may_scale { scale } else { 1.0 }, ..Self::new(from, rotation, to - from) })
    }

    pub fn rotation(&self) -> DQuat {
        let [x, y, z] = self.degrees.to_array().map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
    }

    pub fn pose(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.rotation(), self.pivot + self.shift)
            * DAffine3::from_translation(-self.pivot)
    }

    pub fn apply(&self, device: &Device, points: &Points) -> Result<Points> {
        ensure!(self.scale > 0.0, "the scale must be above zero");
        transformed(device, points, self.pose())
    }
}

pub fn moved(device: &Device, points: &Buffer<Vec3>, pose: DAffine3) -> Result<Buffer<Vec3>> {
    let moved = device.buffer(points.len())?;
    let [x, y, z, shift] = pose.to_cols_array_2d().map(DVec3::from_array);
    launch!(device, points.count(), move_points { points, columns: [x, y, z], shift, moved })?;
    Ok(moved)
}

/// The points after a motion that may scale, with their normals turned too. Those that have more digits than their
/// offsets are moved on the host, and keep them.
pub fn transformed(device: &Device, points: &Points, pose: DAffine3) -> Result<Points> {
    let positions = points.positions().on(device)?;
    let [low, high] = device.bounds(&positions)?.map(|corner| points.origin() + corner.as_dvec3());
    let corners = Bounds { low, high }.corners().map(|corner| pose.transform_point3(corner));
    ensure!(corners.iter().all(|corner| corner.as_vec3().is_finite()), "the result would be too large");
    let result = if points.is_finer_than_offsets() {
        let coordinates = points.coordinates()?;
        points.placed_like(Points::from_fn(points.len(), |index| pose.transform_point3(coordinates.get(index))))?
    } else {
        let origin = Bounds::of(corners).origin();
        let local = DAffine3::from_translation(-origin) * pose * DAffine3::from_translation(points.origin());
        points.moved_to(origin, moved(device, &positions, local)?)?
    };
    let rotation = pose.matrix3 / pose.matrix3.x_axis.length();
    match points.normals().filter(|_| rotation != DMat3::IDENTITY) {
        Some(normals) => result.with_normals(moved(device, &normals.on(device)?, DAffine3::from_mat3(rotation))?),
        None => Ok(result),
    }
}
