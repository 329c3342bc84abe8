//! Gaussian splats with hierarchical level of detail, after Kerbl et al., "A Hierarchical 3D Gaussian Representation
//! for Real-Time Rendering of Very Large Datasets" (2024).

mod hierarchy;
mod project;
#[cfg(test)]
pub mod tests;
mod tiles;

pub use hierarchy::build_hierarchy;
pub use project::{Footprints, Placed};
pub use tiles::{Target, rasterize};

use crate::compute::kernels::{Gaussian, SplatArrays};
use crate::compute::{Buffer, Device};
use crate::data::Splats;
use crate::error::Result;

/// Splats as kernels take them.
struct Resident {
    gaussians: Buffer<Gaussian>,
    harmonics: Buffer<u16>,
    degree: u32,
}

impl Resident {
    fn new(device: &Device, splats: &Splats) -> Result<Self> {
        Ok(Self {
            gaussians: splats.gaussians.on(device)?,
            harmonics: splats.harmonics.on(device)?.cast(),
            degree: splats.degree,
        })
    }

    fn view(&self) -> SplatArrays<'_> {
        let (gaussians, harmonics) = (self.gaussians.ptr(), self.harmonics.ptr());
        SplatArrays { gaussians, harmonics, degree: self.degree, stride: Splats::stride(self.degree) as u32 }
    }
}
