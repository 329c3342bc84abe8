//! Tetrascope explores scans, meshes, tetrahedral flow and Gaussian splats, computing on CUDA or on the CPU.
//!
//! Open a [`Dataset`], give it to an [`Engine`], and save the result. `docs/examples/` has a program for each main job.
//! With `default-features = false` the library builds without the window and without a graphics API.

#![warn(missing_docs)]
mod api;

pub use api::{Dataset, Engine, Operation, RunControl};
pub use tetrascope_algorithms::demo::Demo;
#[doc(hidden)]
pub use tetrascope_cli::ALLOCATOR;
pub use tetrascope_cli::run;
#[doc(hidden)]
pub use tetrascope_core::compute::Allocator;
pub use tetrascope_core::compute::Backend;
pub use tetrascope_core::error::Error;
