use glam::DVec3;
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

    pub fn centre(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    pub fn size(&self) -> DVec3 {
        self.high - self.low
    }

    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|n| {
            DVec3::select(glam::BVec3::new(n & 4 != 0, n & 2 != 0, n & 1 != 0), self.high, self.low)
        })
    }

    /// The origin for `f32` offsets. It is zero where that loses little, so that `f32` files keep their exact values.
    pub fn origin(&self) -> DVec3 {
        let reach = self.size().max_element();
        if self.is_empty() || self.centre().abs().max_element() <= 2.0 * reach {
            return DVec3::ZERO;
        }
        // A round origin leaves offsets that are exact for `f32` input.
        let grain = (reach / 16.0).max(f64::MIN_POSITIVE).log2().floor().exp2();
        if reach > 0.0 { (self.centre() / grain).round() * grain } else { self.low }
    }
}
