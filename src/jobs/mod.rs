//! Work that the UI thread must not wait for: making layers, saving them, and drawing the view.

#[cfg(feature = "render")]
mod film;
mod make;
#[cfg(feature = "window")]
mod runner;
mod series;
#[cfg(feature = "window")]
mod viewport;

#[cfg(feature = "render")]
pub use film::Film;
pub use make::{add_demo, complete, with_hierarchy};
pub use series::{Series, SeriesTarget};
#[cfg(feature = "window")]
pub use {runner::Event, runner::FileAccess, runner::Runner, viewport::Drawn, viewport::Viewport};

/// Tells the UI thread that there is something new.
#[cfg(feature = "window")]
pub type Wake = std::sync::Arc<dyn Fn() + Send + Sync>;
