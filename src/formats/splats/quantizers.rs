//! The codebooks and the palette of SOG.

use rayon::prelude::*;

/// 256 values in order, one of which stands for any number.
pub struct Codebook(pub Vec<f32>);

impl Codebook {
    /// The values lie as densely as the cube root of the numbers do, which gives the least squared error (Panter and Dite,
    /// 1951). A quarter are spread evenly, so that rare numbers have one near them too.
    pub fn fit(numbers: &[f32]) -> Self {
        const BINS: usize = 1024;
        let low = numbers.iter().copied().fold(f32::INFINITY, f32::min);
        let high = numbers.iter().copied().fold(low, f32::max);
        let width = (high - low) / BINS as f32;
        let mut counts = [0usize; BINS];
        for number in numbers {
            counts[(((number - low) / width) as usize).min(BINS - 1)] += 1;
        }
        let densities = counts.map(|count| (count as f32).cbrt());
        let total: f32 = densities.iter().sum();

        let mut values = Vec::new();
        let mut passed = 0.0;
        for (bin, density) in densities.into_iter().enumerate() {
            let own = 255.0 * (0.75 * density / total + 0.25 / BINS as f32);
            while values.len() < 255 && (values.len() as f32) < passed + own {
                values.push(low + width * (bin as f32 + (values.len() as f32 - passed) / own));
            }
            passed += own;
        }
        values.resize(256, high);
        Self(values)
    }

    pub fn nearest(&self, number: f32) -> u8 {
        let above = self.0.partition_point(|&value| value < number).clamp(1, 255);
        (above - usize::from(number - self.0[above - 1] < self.0[above] - number)) as u8
    }
}

/// All that is above a splat's base colour, padded with zeros.
pub type Bands = [f32; 48];

fn squared_distance(a: &Bands, b: &Bands) -> f32 {
    // Eight sums at once, which vectorises.
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]);
        }
    }
    sums.iter().sum()
}

/// Zeros, of none.
fn mean(all: impl Iterator<Item = Bands>) -> Bands {
    let mut mean = [0.0; 48];
    for (count, bands) in all.enumerate() {
        let share = 1.0 / (count + 1) as f32;
        for (mean, value) in mean.iter_mut().zip(bands) {
            *mean += (value - *mean) * share;
        }
    }
    mean
}

/// The two centres of a sample, by a few rounds of k-means from its extremes.
fn two_means(sample: &[Bands]) -> [Bands; 2] {
    let furthest_from = |point: &Bands| {
        let by_distance = |a: &&Bands, b: &&Bands| squared_distance(a, point).total_cmp(&squared_distance(b, point));
        *sample.iter().max_by(by_distance).unwrap_or(point)
    };
    let center = mean(sample.iter().copied());
    let outermost = furthest_from(&center);
    let mut centers = [outermost, std::array::from_fn(|n| 2.0 * center[n] - outermost[n])];
    for _ in 0..4 {
        let is_second = |bands: &Bands| squared_distance(bands, &centers[1]) < squared_distance(bands, &centers[0]);
        centers = [false, true].map(|side| mean(sample.iter().copied().filter(|bands| is_second(bands) == side)));
    }
    centers
}

/// Sorts `members` into at most `size` groups of similar ones, by halving them again and again (Buzo et al., 1980).
/// Returns each group's mean and length, in their order.
pub fn palette(members: &mut [u32], size: usize, bands_of: &(impl Fn(u32) -> Bands + Sync)) -> Vec<(Bands, usize)> {
    let count = members.len();
    if size.min(count) <= 1 {
        return vec![(mean(members.iter().map(|&member| bands_of(member))), count)];
    }
    let sample: Vec<Bands> = members.iter().step_by(count.div_ceil(256)).map(|&member| bands_of(member)).collect();
    let [a, b] = two_means(&sample);
    let is_first = |member: &u32| {
        let bands = bands_of(*member);
        squared_distance(&bands, &a) <= squared_distance(&bands, &b)
    };
    let (first, second): (Vec<u32>, Vec<u32>) = members.par_iter().with_min_len(4096).copied().partition(is_first);
    members[..first.len()].copy_from_slice(&first);
    members[first.len()..].copy_from_slice(&second);

    // A split that takes off only a few would make the halving endless.
    let least = count.div_ceil(16);
    let middle = first.len().clamp(least, count - least);
    // The half whose members differ more gets more of the groups, but no more than it has members.
    let mut errors = [f32::MIN_POSITIVE; 2];
    for bands in &sample {
        let [to_a, to_b] = [&a, &b].map(|center| squared_distance(bands, center).sqrt());
        errors[usize::from(to_b < to_a)] += to_a.min(to_b);
    }
    let size = size.min(count);
    let wanted = (size as f32 * errors[0] / (errors[0] + errors[1])).round() as usize;
    let share = wanted.clamp(size.saturating_sub(count - middle).max(1), middle.min(size - 1));
    let (first, second) = members.split_at_mut(middle);
    let (mut groups, others) =
        rayon::join(|| palette(first, share, bands_of), || palette(second, size - share, bands_of));
    groups.extend(others);
    groups
}
