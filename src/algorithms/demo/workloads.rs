//! Large inputs for `bench`. Each takes about how many elements it is to have.

use super::{city, scan, vessel};
use fastrand::Rng;
use glam::{DVec2, DVec3, UVec3, Vec3};
use std::f64::consts::TAU;
use tetrascope_core::data::{Data, Mesh, Points, Splat, Splats};
use tetrascope_core::error::Result;

pub fn scan(points: f64) -> Result<Data> {
    Ok(Data::Points(scan::knot(points as usize + 100)?.without_colors()))
}

/// A rough ring whose vertices are numbered at random, as in a mesh that has been through several programs.
pub fn ring(vertices: f64) -> Result<Data> {
    let side = (vertices.sqrt() as u32).max(3);
    let mut shuffled: Vec<u32> = (0..side * side).collect();
    Rng::with_seed(1).shuffle(&mut shuffled);
    let mut numbers = vec![0; shuffled.len()];
    for (&index, number) in shuffled.iter().zip(0..) {
        numbers[index as usize] = number;
    }
    let vertices = Points::from_fn(shuffled.len(), |number| {
        let [round, across] = [shuffled[number] / side, shuffled[number] % side]
            .map(|step| DVec2::from_angle(TAU * f64::from(step) / f64::from(side)));
        let tube = across * (0.5 + Rng::with_seed(number as u64).f64() / f64::from(side));
        (round * (1.0 + tube.x)).extend(tube.y)
    });
    let triangles = (0..side * side).flat_map(|index| {
        let at = |rows: u32, columns: u32| {
            numbers[((index / side + rows) % side * side + (index + columns) % side) as usize]
        };
        [UVec3::new(at(0, 0), at(1, 0), at(1, 1)), UVec3::new(at(0, 0), at(1, 1), at(0, 1))]
    });
    Mesh::new(vertices.rounded(), triangles.collect()).map(Data::Mesh)
}

pub fn vessel(tets: f64) -> Result<Data> {
    vessel::aneurysm((tets / 155_520.0).cbrt()).map(Data::Flow)
}

/// Copies of the city in a square, with colours of degree 3.
pub fn cities(splats: f64) -> Result<Data> {
    let one = city::city()?;
    let unpack = one.unpacker()?;
    let side = (splats / one.leaves as f64).sqrt().ceil() as usize;
    let splat = |index: usize| {
        let own = unpack(index % one.leaves);
        let copy = index / one.leaves;
        let mut random = Rng::with_seed(index as u64);
        let harmonics =
            std::array::from_fn(|n| if n == 0 { own.harmonics[0] } else { Vec3::splat(0.1 * (random.f32() - 0.5)) });
        Splat {
            position: own.position + 5.2 * DVec3::new((copy % side) as f64, (copy / side) as f64, 0.0),
            harmonics,
            ..own
        }
    };
    Splats::from_fn(splats as usize + 1, 3, splat, &mut Vec::new()).map(Data::Splats)
}
