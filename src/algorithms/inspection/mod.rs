//! Comparing a scan with another or with its design, and measuring it.

pub mod distance;
mod global;
mod icp;
mod section;
#[cfg(test)]
mod tests;
pub mod volume;

pub use icp::{Alignment, Start, align};
pub use section::{Sections, sections};
