//! Tetrascope explores scans, meshes, tetrahedral flow and Gaussian splats, computing on CUDA or on the CPU.
//!
//! Open a [`Dataset`], give it to an [`Engine`], and save the result. `examples/` has a program for each main job.
//! With `default-features = false` the library builds without the window and without a graphics API.

#![warn(missing_docs)]
// Without the window, some of what only it calls is left over.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

// Each module uses only those above it in this list; `docs/architecture.md` says what each is for.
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

mod api;

#[cfg(test)]
mod testing;

pub use api::{Dataset, Engine};
#[doc(hidden)]
pub use cli::ALLOCATOR;
pub use cli::run;
#[doc(hidden)]
pub use compute::Allocator;
pub use compute::Backend;
pub use demo::Demo;
pub use error::Error;

/// Reads a file of any format, for `fuzz/read.rs`.
#[cfg(fuzzing)]
pub fn read_any(path: &std::path::Path) -> Result<(), Error> {
    let fly = |flight: &scene::Flight| _ = flight.route().map(|route| route.at(0.5));
    match formats::files::extension(path).as_str() {
        "tscope" => scene::Document::open(path).map(|document| fly(&document.scene.flight)),
        "tpath" => scene::Flight::open(path).map(|flight| fly(&flight)),
        _ if formats::cameras::are_at(path) => {
            formats::cameras::read(path, &Default::default(), &mut Vec::new()).map(drop)
        }
        _ => {
            formats::read(&[path.into()], &Default::default(), &Default::default(), &mut Vec::new())?.bounds().map(drop)
        }
    }
}
