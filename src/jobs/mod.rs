//! Work that the UI thread must not wait for: making layers, saving them, and drawing the view.

mod make;
#[cfg(feature = "window")]
mod runner;
mod series;
#[cfg(feature = "window")]
mod viewport;

pub use make::{add_demo, complete};
pub use series::Series;
#[cfg(feature = "window")]
pub use {runner::Event, runner::Runner, viewport::Viewport};

/// Tells the UI thread that there is something new.
#[cfg(feature = "window")]
pub type Wake = std::sync::Arc<dyn Fn() + Send + Sync>;
