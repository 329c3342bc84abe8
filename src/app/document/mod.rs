//! What is opened, saved, exported and recovered.

pub mod chooser;
pub mod files;
pub mod leaving;
pub mod outputs;
pub mod recovery;
