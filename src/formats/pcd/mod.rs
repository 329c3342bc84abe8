//! The Point Cloud Library's PCD.

mod read;
mod write;

pub use read::read;
pub use write::{needs_doubles, write};
