//! Pairs splats into a binary tree, the cheapest merges first; see `kernels/splats/pairing.cu`.
//!
//! Each round merges about a third of the splats that have no parent yet. A node is made after its children.

use super::Resident;
use crate::geometry::{median, median_point, morton_order};
use glam::{Mat3, Quat, Vec3, Vec4};
use std::ops::Range;
use tetrascope_core::compute::kernels::{self, Cube, Curve, Gaussian, Merge, Node, PAIRING_WINDOW, TRAIT_COUNT};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::Splats;
use tetrascope_core::error::Result;

/// Those whose first choice went to another may choose again.
const CHOOSING_PASSES: usize = 3;
/// A round merges at least one splat in this many, which bounds the number of rounds.
const LEAST_YIELD: u32 = 64;
/// The curve runs through this many cells a side.
const CURVE_SIDE: i32 = 1 << 18;

/// See `kernels/splats/merge.h`.
pub struct Forest {
    gaussians: Buffer<Gaussian>,
    nodes: Buffer<Node>,
    colors: Buffer<Vec3>,
    importances: Option<Buffer<f32>>,
    merges: Buffer<Merge>,
    /// The inner nodes that each round made.
    pub rounds: Vec<Range<u32>>,
}

/// A curve that is centred on the bulk of the splats, and has its size.
fn curve_through(device: &Device, splats: &Splats) -> Result<Curve> {
    let sample = device.sample(&splats.gaussians, 1024)?;
    let center = median_point(sample.iter().map(|splat| splat.position));
    let spread = median(sample.iter().map(|splat| (splat.position - center).abs().max_element()).collect());
    let width = median(sample.iter().map(Gaussian::width).collect());
    Ok(Curve { center, size: spread.max(width), ..Curve::default() })
}

fn turned_at_random(curve: Curve, random: &mut fastrand::Rng) -> Curve {
    let parts = Vec4::from_array([(); 4].map(|()| random.f32() - 0.5));
    let turn = Mat3::from_quat(Quat::from_vec4(parts.normalize_or(Vec4::W)));
    let shift = Vec3::new(random.f32(), random.f32(), random.f32());
    Curve { turn: [turn.x_axis, turn.y_axis, turn.z_axis], shift, ..curve }
}

/// Each splat's mate, or `NONE`.
fn choose_mates(device: &Device, table: kernels::TraitTable) -> Result<Buffer<u32>> {
    let count = table.count;
    let offers = device.buffer(count)?;
    let limit = device.buffer(1)?;
    let choices = device.buffer(count)?;
    let mates = device.filled(count, 0xFF)?;
    launch!(device, count, price_pairs { table, offers })?;
    launch!(device, 1, find_cost_limit { offers, count, limit })?;
    for _ in 0..CHOOSING_PASSES {
        launch!(device, count, choose_partners { offers, limit, mates, choices })?;
        launch!(device, count, accept_partners { choices, mates })?;
    }
    Ok(mates)
}

impl Forest {
    /// If the splats come with nodes, they are the roots of other trees. `importances` has one factor for each.
    pub fn grow(device: &Device, splats: &Splats, importances: Option<&Buffer<f32>>) -> Result<Self> {
        let leaves = Resident::new(device, splats)?;
        let count = leaves.gaussians.len();
        let mut forest = Self {
            gaussians: device.buffer(2 * count - 1)?,
            nodes: device.buffer(2 * count - 1)?,
            colors: device.buffer(2 * count - 1)?,
            importances: None,
            merges: device.buffer(count - 1)?,
            rounds: Vec::new(),
        };
        if let Some(of_leaves) = importances {
            let all = forest.importances.insert(device.buffer(2 * count - 1)?);
            device.copy(of_leaves, &all.slice(0..count))?;
        }
        launch!(
            device,
            count as u32,
            plant_leaves { splats: leaves.view(), roots: leaves.nodes, forest: forest.view() }
        )?;

        let curve = curve_through(device, splats)?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut members = device.count_up(count as u32)?;
        while members.len() > 1 {
            members = forest.merge_round(device, &members, turned_at_random(curve, &mut random))?;
        }
        Ok(forest)
    }

    pub fn view(&self) -> kernels::Forest<'_> {
        kernel_struct!(Forest {
            gaussians: self.gaussians,
            nodes: self.nodes,
            colors: self.colors,
            importances: self.importances,
            merges: self.merges,
            leaves: self.merges.count() + 1,
        })
    }

    fn along_curve(&self, device: &Device, members: &Buffer<u32>, curve: Curve) -> Result<Buffer<u32>> {
        let places = device.buffer(members.len())?;
        launch!(device, members.count(), curve_places { gaussians: self.gaussians, members, curve, places })?;
        let cube = Cube { corner: Vec3::ZERO, scale: CURVE_SIDE as f32, side: CURVE_SIDE };
        device.gather(members, &morton_order(device, &places, cube)?)
    }

    /// Returns the nodes that are left without a parent.
    fn merge_round(&mut self, device: &Device, members: &Buffer<u32>, curve: Curve) -> Result<Buffer<u32>> {
        let members = self.along_curve(device, members, curve)?;
        let count = members.count();
        let forest = self.view();
        let pitch = count + 2 * PAIRING_WINDOW;
        let values = device.buffer(pitch as usize * TRAIT_COUNT as usize)?;
        let table = kernel_struct!(TraitTable { values, pitch, count });
        launch!(device, pitch, list_traits { forest, members, curve, table })?;

        let mates = choose_mates(device, table)?;
        let seconds = device.buffer(count + 1)?;
        let count_pairs = || {
            launch!(device, count, flag_second_mates { mates, flags: seconds })?;
            device.scan_total(&seconds)
        };
        let mut pairs = count_pairs()?;
        if pairs < count.div_ceil(LEAST_YIELD) {
            launch!(device, count, pair_neighbors { count, mates })?;
            pairs = count_pairs()?;
        }

        let first = self.rounds.last().map_or(0, |round| round.end);
        let next = device.buffer(count - pairs)?;
        let made = forest.leaves + first;
        launch!(device, count, merge_pairs { forest, members, table, size: curve.size, mates, seconds, made, next })?;
        self.rounds.push(first..first + pairs);
        Ok(next)
    }
}
