//! Tetrascope explores scans, meshes, tetrahedral flow and Gaussian splats, computing on CUDA or on the CPU.
//!
//! Each module uses only those above it in this list; `docs/architecture.md` says what each is for.
// Without the window, some of what only it calls is left over.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

mod error;

mod compute;

mod data;

mod formats;

mod geometry;

mod poisson;

mod flow;

mod splats;

mod demo;

mod scene;

#[cfg(feature = "render")]
mod render;

mod jobs;

#[cfg(feature = "window")]
mod app;

mod cli;

#[cfg(test)]
mod testing;

pub use cli::run;
