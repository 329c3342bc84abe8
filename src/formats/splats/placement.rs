//! Moves splats by an affine map, with their shapes and their colours by direction.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3, Vec4, Vec4Swizzles};
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::Splat;
use tetrascope_core::error::{Result, ensure};

pub struct Placement {
    map: DAffine3,
    degree: usize,
    /// From each coefficient to each, in rows of 16. None where nothing turns.
    mixing: Option<Vec<f32>>,
}

/// Turns pairs of columns until all are at right angles, which keeps the ellipsoid that they span (Hestenes, 1958).
fn orthogonalized(mut axes: [DVec3; 3]) -> [DVec3; 3] {
    for (p, q) in [(0, 1), (0, 2), (1, 2)].repeat(5) {
        let [a, b] = [axes[p], axes[q]];
        if a.dot(b).abs() > 1e-6 * a.length() * b.length() {
            let (sin, cos) = (0.5 * (2.0 * a.dot(b)).atan2(a.length_squared() - b.length_squared())).sin_cos();
            axes[p] = a * cos + b * sin;
            axes[q] = b * cos - a * sin;
        }
    }
    axes
}

impl Placement {
    pub fn new(map: DAffine3, degree: u32) -> Result<Self> {
        let determinant = map.matrix3.determinant();
        ensure!(determinant.is_normal() && map.translation.is_finite(), "a node's transform flattens its splats");
        // The nearest rotation, by the polar decomposition. A mirror image is that of the opposite directions.
        let mut turn = map.matrix3 / determinant.cbrt();
        for _ in 0..30 {
            turn = (turn + turn.inverse().transpose()) / 2.0;
        }
        let mut placement = Self { map, degree: degree as usize, mixing: None };
        if degree > 0 && (determinant < 0.0 || !turn.abs_diff_eq(DMat3::IDENTITY, 1e-9)) {
            let device = Device::cpu();
            let mixing = device.buffer(256)?;
            launch!(device, 256, turn_basis { turn: Vec4::from(DQuat::from_mat3(&turn).as_quat()), mixing })?;
            let mut mixing = mixing.to_vec()?;
            for (index, factor) in mixing.iter_mut().enumerate() {
                if determinant < 0.0 && (index / 16).isqrt() % 2 == 1 {
                    *factor = -*factor;
                }
            }
            placement.mixing = Some(mixing);
        }
        Ok(placement)
    }

    pub fn apply(&self, mut splat: Splat) -> Splat {
        splat.position = self.map.transform_point3(splat.position);
        if self.map.matrix3 == DMat3::IDENTITY {
            return splat;
        }
        let own = DMat3::from_quat(DQuat::from_vec4(splat.rotation.yzwx().as_dvec4().normalize_or(glam::DVec4::W)));
        let scale = splat.log_scale.max(Vec3::splat(-32.0)).as_dvec3().exp();
        let axes = orthogonalized([0, 1, 2].map(|axis| self.map.matrix3 * own.col(axis) * scale[axis]));
        let [x, y, _] = axes.map(DVec3::normalize);
        splat.rotation = Vec4::from(DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).as_quat()).wxyz();
        splat.log_scale = Vec3::from_array(axes.map(|axis| axis.length().ln() as f32));

        if let Some(mixing) = &self.mixing {
            let given = splat.harmonics;
            for band in (1..=self.degree).map(|band| band * band..(band + 1) * (band + 1)) {
                for to in band.clone() {
                    splat.harmonics[to] = band.clone().map(|from| given[from] * mixing[16 * to + from]).sum();
                }
            }
        }
        splat
    }
}
