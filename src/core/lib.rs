//! What every other crate stands on: devices and their kernels, the kinds of data, and the error type.

pub mod compute;
pub mod data;
pub mod error;
pub mod testing;
