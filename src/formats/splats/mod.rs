//! The formats of Gaussian splats other than PLY, and what their writers share.

#[cfg(test)]
mod exchange_tests;
pub mod hier;
pub mod ksplat;
pub mod losses;
pub mod placement;
pub mod plain;
mod quantizers;
pub mod sog;
pub mod spz;
pub mod streamed_sog;
#[cfg(test)]
pub mod tests;
pub mod up;

use super::{Sink, WriteOptions};
use glam::{Vec3, Vec4};
use std::f32::consts::SQRT_2;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, SH_C0, Splats, Warnings};
use tetrascope_core::error::{Result, bail};

/// The coefficient that gives a base colour.
pub fn constant_band(color: Vec3) -> Vec3 {
    (color - 0.5) / SH_C0
}

/// The degree of spherical harmonics that is kept of a file's.
pub fn kept_degree(degree: usize, warnings: &mut Warnings) -> usize {
    if degree > 3 {
        warnings.push(format!("The colours have degree {degree}, of which only the bands up to degree 3 are kept."));
    }
    degree.min(3)
}

/// From 0 to 1 as a byte.
pub fn byte(fraction: f32) -> u8 {
    (fraction * 255.0).round() as u8
}

/// A unit quaternion from all its parts but the largest, each as a fraction of the range that they can have.
pub fn with_largest(index: usize, fractions: Vec3) -> Vec4 {
    let others = (fractions - 0.5) * SQRT_2;
    let mut parts = others.extend((1.0 - others.length_squared()).max(0.0).sqrt()).to_array();
    parts[index..].rotate_right(1);
    Vec4::from_array(parts)
}

/// The inverse of `with_largest`.
pub fn without_largest(rotation: Vec4) -> (usize, Vec3) {
    let index = rotation.abs().max_position();
    let mut parts = (rotation * rotation[index].signum()).to_array();
    parts[index..].rotate_left(1);
    (index, Vec3::from_slice(&parts) / SQRT_2 + 0.5)
}

pub fn leaves_to_write(splats: &Splats, options: WriteOptions) -> Result<Splats> {
    splats.flat(&Device::cpu())?.up_to_degree(options.sh_degree)
}

/// The leaves for a file with this extension. What it cannot hold of them is warned of.
pub fn prepare(data: &Data, extension: &str, sink: &mut Sink) -> Result<Splats> {
    let Data::Splats(splats) = data else { bail!("only splats can be saved in this format") };
    let leaves = leaves_to_write(splats, sink.options)?;
    losses::warn(&leaves, extension, sink.options, sink.warnings)?;
    Ok(leaves)
}
