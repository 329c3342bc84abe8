//! A city of splats in low sun: blocks of towers, streets, parks and a river.

use fastrand::Rng;
use glam::{Mat3, Quat, Vec2, Vec3, Vec4};
use tetrascope_core::data::{SH_C0, Splat, Splats};
use tetrascope_core::error::Result;

const CORNER: Vec3 = Vec3::new(0.2, -3.4, 0.0);
const BLOCKS: u32 = 9;
const BLOCK: f32 = 0.56;
const STREET: f32 = 0.12;
/// The distance between splats.
const GRAIN: f32 = 0.0125;
const SUN: Vec3 = Vec3::new(0.62, -0.46, 0.63);

struct Builder {
    splats: Vec<(Vec3, Vec3, Quat, Vec3)>,
    random: Rng,
    /// The lowest and highest corner of each building.
    towers: Vec<[Vec3; 2]>,
}

fn river(at: Vec2) -> f32 {
    (at.y - 0.9 - 0.12 * at.x - 0.3 * (1.4 * at.x).sin()).abs()
}

impl Builder {
    fn light(&self, at: Vec3, normal: Vec3) -> Vec3 {
        let blocks_sun = |[low, high]: &[Vec3; 2]| {
            let a = (low - at) / SUN;
            let b = (high - at) / SUN;
            a.min(b).max_element().max(0.01) < a.max(b).min_element()
        };
        let sun = if normal.dot(SUN) <= 0.0 || self.towers.iter().any(blocks_sun) { 0.0 } else { normal.dot(SUN) };
        Vec3::new(0.42, 0.47, 0.6) * (0.8 + 0.4 * at.z.min(0.6)) + Vec3::new(0.95, 0.78, 0.5) * sun
    }

    /// Covers a rectangle. `paint` takes the place on it, in splats, and gives the paint and the light it gives off.
    fn cover(&mut self, corner: Vec3, across: Vec3, up: Vec3, paint: impl Fn(u32, u32, Vec3) -> (Vec3, Vec3)) {
        let columns = (across.length() / GRAIN).ceil();
        let rows = (up.length() / GRAIN).ceil();
        let axes = Mat3::from_cols(across.normalize(), up.normalize(), across.cross(up).normalize());
        for (column, row) in (0..columns as u32).flat_map(|column| (0..rows as u32).map(move |row| (column, row))) {
            let at = corner + across * (column as f32 + 0.5) / columns + up * (row as f32 + 0.5) / rows;
            let (color, glow) = paint(column, row, at);
            let lit = color * self.light(at, axes.z_axis) * (0.96 + 0.08 * self.random.f32()) + glow;
            self.splats.push((at, Vec3::new(0.62, 0.62, 0.05) * GRAIN, Quat::from_mat3(&axes), lit));
        }
    }

    fn tower(&mut self, [low, high]: [Vec3; 2]) {
        const WALLS: [[f32; 3]; 5] =
            [[0.86, 0.8, 0.7], [0.72, 0.42, 0.33], [0.5, 0.64, 0.74], [0.9, 0.88, 0.85], [0.78, 0.66, 0.48]];
        let wall = Vec3::from(WALLS[self.random.usize(..5)]);
        let size = high - low;
        let seed = self.random.u64(..);
        let paint = |column: u32, row: u32, _| match Rng::with_seed(seed ^ u64::from(column / 3 * 997 + row / 4)).f32()
        {
            _ if column.is_multiple_of(3) || row % 4 < 2 => (wall, Vec3::ZERO),
            ..0.2 => (Vec3::ZERO, Vec3::new(1.0, 0.84, 0.5)),
            _ => (Vec3::new(0.14, 0.22, 0.32), Vec3::ZERO),
        };
        let x = size * Vec3::X;
        let y = size * Vec3::Y;
        let z = size * Vec3::Z;
        for (corner, across) in [(low, x), (low + x, y), (low + x + y, -x), (low + y, -y)] {
            self.cover(corner, across, z, paint);
        }
        self.cover(low + z, x, y, |_, _, _| (wall * 0.4 + 0.22, Vec3::ZERO));
    }

    fn tree(&mut self, foot: Vec3) {
        let radius = 0.035 + 0.025 * self.random.f32();
        let leaf = Vec3::new(0.2 + 0.3 * self.random.f32(), 0.52, 0.2);
        for _ in 0..120 {
            let normal = (Vec3::from_array([(); 3].map(|()| self.random.f32())) - 0.5).normalize_or(Vec3::Z);
            let at = foot + (normal + 1.2 * Vec3::Z) * radius;
            let lit = leaf * self.light(at, normal) * (0.75 + 0.4 * self.random.f32());
            self.splats.push((at, Vec3::splat(0.17 * radius), Quat::IDENTITY, lit));
        }
    }
}

pub fn city() -> Result<Splats> {
    let mut city = Builder { splats: Vec::new(), random: Rng::with_seed(5), towers: Vec::new() };
    let side = BLOCKS as f32 * BLOCK + STREET;
    let lot = (BLOCK - STREET) / 2.0;
    let mut parks = Vec::new();
    for index in 0..4 * BLOCKS * BLOCKS {
        let coordinate = |n: u32| (n / 2) as f32 * BLOCK + STREET + (n % 2) as f32 * lot;
        let low = Vec2::new(coordinate(index % (2 * BLOCKS)), coordinate(index / (2 * BLOCKS)));
        let downtown = (-(low - Vec2::new(0.5, 0.62) * side).length_squared() / 1.5).exp();
        match (river(low + lot / 2.0), city.random.f32()) {
            (..0.36, _) => {}
            (..0.55, _) | (_, ..0.16) => parks.push(low),
            (_, luck) => city.towers.push([
                (low + 0.02).extend(0.0),
                (low + lot - 0.02).extend(0.06 + 0.16 * luck + 1.35 * downtown * luck.powi(3)),
            ]),
        }
    }
    city.cover(Vec3::ZERO, side * Vec3::X, side * Vec3::Y, |column, row, at| {
        let flat = at.truncate();
        let in_block = at.truncate() % BLOCK;
        let on_line = (in_block - STREET / 2.0).abs().min_element() < GRAIN / 2.0 && (column + row) % 6 < 3;
        let color = match river(flat) {
            ..0.2 if in_block.x > STREET || (at.x / BLOCK) as u32 % 3 != 1 => [0.14, 0.42, 0.58],
            0.2..0.36 if in_block.x > STREET => [0.36, 0.54, 0.28],
            _ if on_line => [0.85, 0.82, 0.7],
            _ if in_block.min_element() < STREET => [0.27, 0.28, 0.3],
            _ if parks.iter().any(|&low| flat.cmpge(low).all() && flat.cmplt(low + lot).all()) => [0.36, 0.54, 0.28],
            _ => [0.62, 0.6, 0.56],
        };
        (color.into(), Vec3::ZERO)
    });
    for tower in city.towers.clone() {
        city.tower(tower);
    }
    for low in parks.iter().flat_map(|&low| [low; 3]) {
        let foot = low + lot * (0.15 + 0.7 * Vec2::new(city.random.f32(), city.random.f32()));
        city.tree(foot.extend(0.0));
    }

    let splat = |index: usize| {
        let (at, scale, turn, color) = city.splats[index];
        let log_scale = scale.map(f32::ln);
        let rotation = Vec4::new(turn.w, turn.x, turn.y, turn.z);
        Splat {
            position: (CORNER + at).as_dvec3(),
            log_scale,
            rotation,
            opacity: 0.97,
            harmonics: [(color - 0.5) / SH_C0; 16],
        }
    };
    Ok(Splats { up: glam::DVec3::Z, ..Splats::from_fn(city.splats.len(), 0, splat, &mut Vec::new())? })
}
