//! Many iterations of Taubin's smoothing as one short series.
//!
//! With uniform weights on whole rings, a step multiplies the positions `x` by `1 + factor (A - 1)`, where `A` takes
//! each ring's mean. So all steps together are a polynomial `f(A)`, and `f(A) x = x + g(A) d`, with the offsets
//! `d = (A - 1) x` and `g(a) = (f(a) - 1) / (a - 1)`. The eigenvalues of `A` lie in [-1, 1], since rings are symmetric.
//! There `g` is smooth, and its Chebyshev series ends within rounding after about 40 terms for 100 iterations.

use super::smooth::Smoothing;
use std::f64::consts::PI;

/// What the dropped terms may add up to. They multiply offsets, which are no longer than an edge.
const TOLERANCE: f64 = 2e-6;
const MOST_TERMS: usize = 1024;
/// Past this gain the smoothing diverges, and the series would lose its digits.
const MOST_GAIN: f64 = 4.0;
/// A term moves half as many bytes again as a step.
const TERM_COST: f64 = 1.5;

/// The Chebyshev coefficients of `g`, if summing them is quicker than the steps.
pub fn coefficients(options: &Smoothing) -> Option<Vec<f32>> {
    let steps = 2 * options.iterations as usize;
    let node_count = steps.min(2 * MOST_TERMS);
    let mut samples = Vec::new();
    for node in 0..node_count {
        let angle = PI * (node as f64 + 0.5) / node_count as f64;
        let offset = angle.cos() - 1.0;
        let of_iteration = (1.0 + f64::from(options.lambda) * offset) * (1.0 + f64::from(options.mu) * offset);
        let gain = of_iteration.powf(options.iterations.into());
        if gain.abs() > MOST_GAIN {
            return None;
        }
        samples.push((angle, (gain - 1.0) / offset));
    }
    let coefficient = |term: usize| {
        let sum: f64 = samples.iter().map(|(angle, value)| value * (term as f64 * angle).cos()).sum();
        sum * if term == 0 { 1.0 } else { 2.0 } / node_count as f64
    };
    let mut terms: Vec<f64> = (0..node_count).map(coefficient).collect();
    let mut dropped = 0.0;
    while let [_, .., last] = terms[..]
        && dropped + last.abs() < TOLERANCE
    {
        dropped += last.abs();
        terms.pop();
    }
    let is_quicker = terms.len() <= MOST_TERMS && TERM_COST * (terms.len() + 1) as f64 <= steps as f64;
    is_quicker.then(|| terms.into_iter().map(|term| term as f32).collect())
}
