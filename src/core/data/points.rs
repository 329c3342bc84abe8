use super::{Bounds, Particles};
use crate::compute::{Array, Buffer, Device};
use crate::error::{Result, failure};
use bytemuck::Pod;
use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;

/// One number a point.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub values: Array<f32>,
}

impl Field {
    pub fn new(name: impl Into<String>, values: impl Into<Array<f32>>) -> Self {
        Self { name: name.into(), values: values.into() }
    }

    /// The one of this name, or else of this name in another letter case. Fails with the names that there are.
    pub fn find<'a>(fields: &'a [Self], name: &str) -> Result<&'a Self> {
        let exact = fields.iter().find(|field| field.name == name);
        exact.or_else(|| fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))).ok_or_else(|| {
            let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
            failure!(
                "there is no field `{name}`; there are: {}",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            )
        })
    }
}

#[derive(Clone, Default)]
pub struct Points {
    pub origin: DVec3,
    /// Finite offsets from the origin.
    pub positions: Array<Vec3>,
    /// As they were read, so of any length, and perhaps not finite.
    pub normals: Option<Array<Vec3>>,
    /// See `pack_color`.
    pub colors: Option<Array<u32>>,
    pub fields: Vec<Field>,
    /// The map coordinate system, where a LAS file gave one.
    pub crs: Option<std::sync::Arc<[CrsRecord]>>,
}

/// GeoTIFF keys or well-known text, as LAS numbers and stores them.
#[derive(Debug, PartialEq)]
pub struct CrsRecord {
    pub id: u16,
    pub bytes: Vec<u8>,
}

/// Red, green and blue from 0 to 255, as the bytes of an opaque colour.
pub fn pack_color(color: Vec3) -> u32 {
    let [red, green, blue] = color.round().to_array().map(|channel| channel as u8);
    u32::from_le_bytes([red, green, blue, 255])
}

impl Points {
    pub fn from_fn(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> Self {
        let all = || (0..count).into_par_iter().map(&position);
        let finite = all().filter(|point| point.is_finite()).map(|point| Bounds::of([point]));
        let origin = finite.reduce(|| Bounds::EMPTY, Bounds::join).origin();
        let positions: Vec<Vec3> = all().map(|point| (point - origin).as_vec3()).collect();
        Self { origin, positions: positions.into(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn bounds(&self) -> Result<Bounds> {
        let of_run = |run: &[Vec3]| Bounds::of(run.iter().map(|offset| self.origin + offset.as_dvec3()));
        Ok(self.positions.host()?.par_chunks(1 << 16).map(of_run).reduce(|| Bounds::EMPTY, Bounds::join))
    }

    /// The points with these indices, and all that they carry.
    pub fn select(&self, device: &Device, indices: &Buffer<u32>) -> Result<Self> {
        fn pick<T: Pod + Send + Sync>(device: &Device, array: &Array<T>, indices: &Buffer<u32>) -> Result<Array<T>> {
            Ok(device.gather(&array.on(device)?, indices)?.into())
        }
        let fields = self.fields.iter().map(|field| Ok(Field::new(&field.name, pick(device, &field.values, indices)?)));
        Ok(Self {
            positions: pick(device, &self.positions, indices)?,
            normals: self.normals.as_ref().map(|normals| pick(device, normals, indices)).transpose()?,
            colors: self.colors.as_ref().map(|colors| pick(device, colors, indices)).transpose()?,
            fields: fields.collect::<Result<_>>()?,
            ..self.clone()
        })
    }
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub vertices: Points,
    pub triangles: Array<UVec3>,
}

#[derive(Clone)]
pub struct Lines {
    pub vertices: Points,
    /// Each line's first vertex, and then the number of vertices.
    pub starts: Array<u32>,
    /// The ends of path lines.
    pub particles: Option<Particles>,
}

/// Merges equal positions. Returns the first of each in their order, and for every position its number among those.
pub fn weld(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> (Vec<u32>, Vec<u32>) {
    // Adding zero makes -0 equal to 0.
    let key = |index: usize| ((position(index) + 0.0).to_array().map(f64::to_bits), index as u32);
    let mut sorted: Vec<_> = (0..count).into_par_iter().map(key).collect();
    sorted.par_sort_unstable();
    let mut numbers = vec![0; count];
    for same in sorted.chunk_by(|a, b| a.0 == b.0) {
        for &(_, index) in same.iter() {
            numbers[index as usize] = same[0].1;
        }
    }
    let mut kept = Vec::new();
    for index in 0..count {
        numbers[index] = match numbers[index] as usize {
            first if first < index => numbers[first],
            _ => {
                kept.push(index as u32);
                kept.len() as u32 - 1
            }
        };
    }
    (kept, numbers)
}
