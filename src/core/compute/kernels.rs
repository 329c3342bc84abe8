//! The Rust twins of the constants, structs and kernels declared under `kernels/`, written by the build script.
//! They keep their C++ names, so one search finds both sides.
#![allow(non_camel_case_types, dead_code)]

use super::{Kernel, KernelInfo, Ptr};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, UVec3, Vec3, Vec4};
use std::ffi::c_void;

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
