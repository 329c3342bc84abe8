//! Moves values from cells to points: each point gets the mean of the cells round it, weighted by the inverse of the
//! distance to their middles, as finite volume codes do for their own output.

use super::DataArray;
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::data::Scalar;

pub struct Averaging {
    /// Where each point's run of `cells` starts, and where the last ends.
    starts: Vec<usize>,
    /// Each with its weight.
    cells: Vec<(u32, f32)>,
}

impl Averaging {
    /// Each pair is a point, and a cell that has it. They may repeat.
    pub fn new(points: &[DVec3], mut pairs: Vec<(u32, u32)>) -> Self {
        pairs.par_sort_unstable();
        pairs.dedup();
        let cell_count = pairs.iter().map(|&(_, cell)| cell as usize + 1).max().unwrap_or(0);
        let mut sums = vec![(DVec3::ZERO, 0.0); cell_count];
        let mut starts = vec![0; points.len() + 1];
        for &(point, cell) in &pairs {
            sums[cell as usize].0 += points[point as usize];
            sums[cell as usize].1 += 1.0;
            starts[point as usize + 1] += 1;
        }
        for point in 0..points.len() {
            starts[point + 1] += starts[point];
        }
        let weighted = |&(point, cell): &(u32, u32)| {
            let (sum, count) = sums[cell as usize];
            (cell, (1.0 / points[point as usize].distance(sum / count)).clamp(1e-30, 1e30) as f32)
        };
        Self { starts, cells: pairs.par_iter().map(weighted).collect() }
    }

    /// `owners` gives each simplex its cell.
    pub fn of_simplices<const N: usize>(points: &[DVec3], simplices: &[[u32; N]], owners: &[u32]) -> Self {
        let corners = simplices.as_flattened().par_iter().enumerate();
        Self::new(points, corners.map(|(index, &point)| (point, owners[index / N])).collect())
    }

    /// Cells without a finite value are passed over, and a point with no other gets NaN.
    pub fn apply(&self, array: &DataArray) -> DataArray {
        let mut values = vec![0.0; (self.starts.len() - 1) * array.width];
        values.par_chunks_mut(array.width).zip(self.starts.par_windows(2)).for_each(|(sums, run)| {
            let mut total = 0.0;
            for &(cell, weight) in &self.cells[run[0]..run[1]] {
                if array.is_finite(cell as usize) {
                    total += f64::from(weight);
                    for (sum, value) in sums.iter_mut().zip(array.row(cell as usize)) {
                        *sum += f64::from(weight) * value;
                    }
                }
            }
            for sum in sums {
                *sum /= total;
            }
        });
        // The means are for sampling and drawing. What the file gave is kept apart.
        DataArray::on_points(&array.name, array.width, values, Scalar::F32)
    }
}
