//! Gaussian splats with hierarchical level of detail, after Kerbl et al., "A Hierarchical 3D Gaussian Representation
//! for Real-Time Rendering of Very Large Datasets" (2024).

mod blend;
mod chunks;
mod compaction;
mod cuts;
pub mod cutter;
pub mod edit;
pub mod framing;
mod hierarchy;
mod pairing;
mod pool;
mod project;
mod refine;
mod selector;
mod simplify;
#[cfg(test)]
mod simplify_tests;
mod surface;
pub mod testing;
#[cfg(test)]
mod tests;
mod tiles;
mod tree_cut;
mod views;

pub use blend::{Pixels, Target};
pub use compaction::compact;
pub use cuts::{Cut, Rule, cut};
pub use hierarchy::{build_hierarchy, bytes_per_leaf};
pub use project::{Placed, SplatView, project};
pub use refine::refine;
pub use selector::{LodSelector, LodSettings, LodStats, Selection};
pub use simplify::Simplifier;
pub use surface::visible_surface;
pub use tiles::{ProjectedSplats, blocks_in_batch, pairs_per_batch};
pub use views::Views;

use tetrascope_core::compute::kernels::{Gaussian, Node, Page, SplatArrays, Tree, Viewpoint};
use tetrascope_core::compute::{Argument, Buffer, Device};
use tetrascope_core::data::{Camera, Splats};
use tetrascope_core::error::Result;

/// Splats as kernels take them: flat, a whole hierarchy, or the pages of one that are in a pool.
#[derive(Clone)]
struct Resident {
    gaussians: Buffer<Gaussian>,
    harmonics: Buffer<u64>,
    degree: u32,
    nodes: Option<Buffer<Node>>,
    pages: Option<Buffer<Page>>,
}

impl Resident {
    /// The splats must not be in a file.
    fn new(device: &Device, splats: &Splats) -> Result<Self> {
        let gaussians = splats.gaussians.on(device)?;
        let harmonics = splats.harmonics.on(device)?;
        let nodes = splats.nodes.as_ref().map(|nodes| nodes.on(device)).transpose()?;
        Ok(Self { gaussians, harmonics, degree: splats.degree, nodes, pages: None })
    }

    fn view(&self) -> SplatArrays<'_> {
        let gaussians = self.gaussians.ptr();
        let harmonics = self.harmonics.ptr().cast();
        SplatArrays { gaussians, harmonics, degree: self.degree, stride: Splats::stride(self.degree) as u32 }
    }

    fn tree(&self) -> Tree<'_> {
        Tree { splats: self.view(), nodes: self.nodes.argument(), pages: self.pages.argument() }
    }
}

/// `tau` is the size in pixels below which a node stands in for its children; 0 takes every leaf.
fn viewpoint(splats: &Splats, camera: &Camera, tau: f32) -> Viewpoint {
    let limit = if tau > 0.0 { (2.0 * tau + 1.0) / camera.focal.x as f32 } else { 0.0 };
    let eye = (camera.position - splats.origin).as_vec3();
    let parallel = camera.parallel.unwrap_or(0.0) as f32;
    Viewpoint { eye, limit, unseen_limit: limit, parallel, ..Viewpoint::default() }
}
