//! Algorithms on clouds and meshes.

pub mod filters;
mod graph;
mod kd_tree;
pub mod lasso;
pub mod marching_cubes;
pub mod mesh;
mod morton;
mod neighbors;
pub mod normals;
mod parts;
pub mod ridges;
pub mod selection;

mod smooth;
mod strays;
mod taubin_series;
#[cfg(test)]
mod tests;
pub mod transform;
mod triangle_tree;

pub use graph::Neighborhood;
pub use kd_tree::KdTree;
pub use morton::{morton_order, spatial_order};
pub use neighbors::PointTree;
pub use parts::neighbor_table;

pub use smooth::{Smoothing, smooth};
pub use strays::{median_point, without_far_strays, without_strays};
pub use triangle_tree::TriangleTree;

/// The middle value, or zero if there is none.
pub fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
