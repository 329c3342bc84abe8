use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

/// A box along the axes, in the data's own coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    pub const EVERYWHERE: Self = Self { low: DVec3::MIN, high: DVec3::MAX };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().map(|point| Self { low: point, high: point }).fold(Self::EMPTY, Self::join)
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn is_empty(&self) -> bool {
        !self.low.cmple(self.high).all()
    }

    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }

    pub fn center(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    pub fn size(&self) -> DVec3 {
        self.high - self.low
    }

    /// Larger by `margin` on every side.
    pub fn padded(&self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|n| {
            DVec3::select(glam::BVec3::new(n & 4 != 0, n & 2 != 0, n & 1 != 0), self.high, self.low)
        })
    }

    /// The origin for `f32` offsets. It is zero where that loses little, so that `f32` files keep their exact values.
    pub fn origin(&self) -> DVec3 {
        let reach = self.size().max_element();
        if self.is_empty() || self.center().abs().max_element() <= 2.0 * reach {
            return DVec3::ZERO;
        }
        // A round origin leaves offsets that are exact for `f32` input.
        let grain = (reach / 16.0).max(f64::MIN_POSITIVE).log2().floor().exp2();
        if reach > 0.0 { (self.center() / grain).round() * grain } else { self.low }
    }
}

/// What lies on the side of `point` that `normal` points to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HalfSpace {
    pub point: DVec3,
    pub normal: DVec3,
}

impl HalfSpace {
    /// Negative outside.
    pub fn height_of(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.point)
    }
}

/// Orders points by repeated median splits, so that each run of `grain` of them is compact. Each carries its index.
pub fn group_by_place(points: &mut [(Vec3, u32)], grain: usize) {
    if points.len() > grain {
        let extend = |[low, high]: [Vec3; 2], (point, _): &(Vec3, u32)| [low.min(*point), high.max(*point)];
        let [low, high] = points.iter().fold([points[0].0; 2], extend);
        let axis = (high - low).max_position();
        let middle = points.len().div_ceil(grain) / 2 * grain;
        points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (first, second) = points.split_at_mut(middle);
        rayon::join(|| group_by_place(first, grain), || group_by_place(second, grain));
    }
}
