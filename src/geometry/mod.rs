//! Algorithms on clouds and meshes.

pub mod marching_cubes;
pub mod mesh;
mod neighbors;
mod split_tree;
#[cfg(test)]
mod tests;
pub mod topology;

pub use neighbors::PointTree;
pub use split_tree::SplitTree;
