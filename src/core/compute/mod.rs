//! Devices, their buffers, the one launch path, and the parallel primitives that everything else stands on.
#![allow(unsafe_code)]

mod array;
mod buffer;
mod cuda;
mod device;
pub mod external;
mod host;
mod host_memory;
pub mod kernels;
mod launch;
mod memory;
mod primitives;
mod progress;
mod stopwatch;
#[cfg(test)]
mod tests;
mod threads;
mod timings;

pub use array::{AnyArray, Array};
pub use buffer::{Buffer, Ptr};
pub use cuda::device_names as cuda_device_names;
pub use device::{Backend, Device};
pub use host_memory::{Allocator, available_bytes as available_host_bytes, ensure_room, reserve, zeroed_vec};
pub use launch::{Argument, Kernel, KernelInfo};
pub use launch::{kernel_struct, launch};
pub use primitives::sample_indices;
pub use progress::Progress;
pub use threads::Threads;
pub use timings::{Summary, Timings};
