//! Algorithms on clouds and meshes.

pub mod align;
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
mod simplify;
mod smooth;
mod strays;
#[cfg(test)]
mod tests;
pub mod topology;
pub mod transform;

pub use graph::Neighborhood;
pub use kd_tree::KdTree;
pub use morton::morton_order;
pub use neighbors::PointTree;
pub use parts::neighbor_table;
pub use simplify::simplify;
pub use smooth::{Smoothing, smooth};
pub use strays::{median_point, without_strays};

/// The middle value, or zero if there is none.
pub fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
