//! The algorithms. Each module has its kernels in the folder of the same name under `kernels/`.

pub mod demo;
pub mod flow;
pub mod geometry;
pub mod inspection;
pub mod poisson;
pub mod printing;
pub mod splats;
