//! What a kernel is to the Rust side, and the `launch!` macro.
//!
//! Kernels are trusted to stay inside the buffers they are given; the GPU tests check that under compute-sanitizer.

use super::{Buffer, Ptr};
use std::ffi::{CStr, c_void};

pub struct KernelInfo {
    pub name: &'static CStr,
    /// Among all kernels.
    pub index: usize,
    /// In `kernels::MODULES`.
    pub module: usize,
    pub threads: u32,
    /// Whether an index is a whole block rather than one thread.
    pub per_block: bool,
    pub host: HostEntry,
    /// The build for processors with AVX2 and FMA; `host` again on other architectures.
    pub host_avx2: HostEntry,
}

/// Runs a kernel on this thread, for the indices `first..end`.
pub type HostEntry = unsafe extern "C" fn(args: *const c_void, first: u32, end: u32);

pub trait Kernel: Sync {
    const INFO: KernelInfo;
}

/// What may be written for a field of type `T` in `launch!` and `kernel_struct!`.
pub trait Argument<'a, T> {
    fn argument(&'a self) -> T;
}

impl<T: Copy> Argument<'_, T> for T {
    fn argument(&self) -> T {
        *self
    }
}

impl<'a, T> Argument<'a, Ptr<'a, T>> for Buffer<T> {
    fn argument(&'a self) -> Ptr<'a, T> {
        self.ptr()
    }
}

impl<'a, T> Argument<'a, Ptr<'a, T>> for &Buffer<T> {
    fn argument(&'a self) -> Ptr<'a, T> {
        self.ptr()
    }
}

impl<'a, T> Argument<'a, Ptr<'a, T>> for Option<Buffer<T>> {
    fn argument(&'a self) -> Ptr<'a, T> {
        self.as_ref().map_or(Ptr::NULL, Buffer::ptr)
    }
}

impl<'a, T> Argument<'a, Ptr<'a, T>> for Option<&Buffer<T>> {
    fn argument(&'a self) -> Ptr<'a, T> {
        self.map_or(Ptr::NULL, Buffer::ptr)
    }
}

/// A struct literal from `kernels` in which buffers stand for their pointers, and `None` for a null one.
#[macro_export]
macro_rules! kernel_struct {
    ($name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::compute::kernels::$name {
            $($field: $crate::compute::Argument::argument(&$crate::compute::kernel_struct!(@value $field $($value)?))),*
        }
    };
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// `launch!(device, count, kernel { field: value, .. })` runs the kernel for the indices `0..count`.
#[macro_export]
macro_rules! launch {
    ($device:expr, $count:expr, $($kernel:tt)+) => {
        $device.launch($count, &$crate::compute::kernel_struct!($($kernel)+))
    };
}

pub use {kernel_struct, launch};
