//! Points, with all that they carry. Whatever a `Points` holds has one row for each of them.

use super::field::check_rows;
use super::{Bounds, ExactColors, Field, LasHeader, Provenance};
use crate::compute::{AnyArray, Array, sample_indices};
use crate::error::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Points {
    pub(super) origin: DVec3,
    pub(super) positions: Array<Vec3>,
    /// The coordinates as they were given, where the origin and the offsets do not add up to just those. They stay on
    /// the host, and go once the points move.
    pub(super) exact: Option<Array<DVec3>>,
    pub(super) normals: Option<Array<Vec3>>,
    pub(super) colors: Option<Array<u32>>,
    /// The normals and the colours in their file's types, where those are not ours. They go when the others are replaced.
    pub(super) exact_normals: Option<Field>,
    pub(super) exact_colors: Option<ExactColors>,
    pub(super) fields: Vec<Field>,
    pub(super) crs: Option<Arc<[CrsRecord]>>,
    pub(super) provenance: Option<Arc<Provenance>>,
    pub(super) up: Option<DVec3>,
}

/// GeoTIFF keys or well-known text, as LAS numbers and stores them.
#[derive(Debug, PartialEq)]
pub struct CrsRecord {
    pub id: u16,
    pub bytes: Vec<u8>,
}

impl CrsRecord {
    pub const GEO_KEYS: u16 = 34735;
    pub const WKT: u16 = 2112;
}

/// The points' places in the data's own coordinates, with every digit that is known.
#[derive(Clone, Copy)]
pub struct Coordinates<'a> {
    origin: DVec3,
    offsets: &'a [Vec3],
    exact: Option<&'a [DVec3]>,
}

impl Coordinates<'_> {
    pub fn get(&self, index: usize) -> DVec3 {
        match self.exact {
            Some(exact) => exact[index],
            None => self.origin + self.offsets[index].as_dvec3(),
        }
    }

    /// Whether single precision holds them all.
    pub fn are_f32(&self) -> bool {
        self.origin == DVec3::ZERO && self.exact.is_none()
    }
}

/// Red, green and blue from 0 to 255, as the bytes of an opaque colour.
pub fn pack_color(color: Vec3) -> u32 {
    let [red, green, blue] = color.round().to_array().map(|channel| channel as u8);
    u32::from_le_bytes([red, green, blue, 255])
}

/// The box of the bulk of some points, where a few strays lie far outside it. Scanners write 0,0,0 for a ray that never
/// came back, so any number of those count as strays.
pub fn bulk_among_strays(count: usize, position: impl Fn(usize) -> DVec3, whole: Bounds) -> Option<Bounds> {
    const SAMPLE_SIZE: usize = 4096;
    /// Of the sample, at either end of each axis.
    const TAIL: f64 = 0.02;
    /// How many times larger than the bulk the whole must be.
    const FAR: f64 = 32.0;
    let mut sample: Vec<DVec3> =
        sample_indices(count, SAMPLE_SIZE).iter().map(|&index| position(index as usize)).collect();
    sample.retain(|point| point.is_finite() && *point != DVec3::ZERO);
    let skipped = (sample.len() as f64 * TAIL) as usize;
    let mut bulk = Bounds::EMPTY;
    for axis in 0..3 {
        sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        bulk.low[axis] = sample.get(skipped)?[axis];
        bulk.high[axis] = sample[sample.len() - 1 - skipped][axis];
    }
    let size = bulk.size().max_element();
    (size > 0.0 && whole.size().max_element() > FAR * size).then_some(bulk)
}

impl Points {
    pub fn new(origin: DVec3, positions: impl Into<Array<Vec3>>) -> Self {
        Self { origin, positions: positions.into(), ..Self::default() }
    }

    /// Chooses an origin near the bulk of them, and keeps every digit.
    pub fn from_fn(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> Self {
        let all = || (0..count).into_par_iter().map(&position);
        let finite = all().filter(|point| point.is_finite()).map(|point| Bounds::of([point]));
        let whole = finite.reduce(|| Bounds::EMPTY, Bounds::join);
        let origin = bulk_among_strays(count, &position, whole).unwrap_or(whole).origin();
        let offsets: Vec<Vec3> = all().map(|point| (point - origin).as_vec3()).collect();
        let loses_digits =
            all().zip(&offsets).any(|(point, offset)| point.is_finite() && origin + offset.as_dvec3() != point);
        let exact = loses_digits.then(|| all().collect::<Vec<_>>().into());
        Self { exact, ..Self::new(origin, offsets) }
    }

    /// Without the digits that the offsets lack, for points that were never meant to have them.
    pub fn rounded(self) -> Self {
        Self { exact: None, ..self }
    }

    /// The same points elsewhere.
    pub fn moved_to(&self, origin: DVec3, positions: impl Into<Array<Vec3>>) -> Result<Self> {
        let positions = positions.into();
        self.check_count(positions.len(), "positions")?;
        Ok(Self { origin, positions, exact: None, ..self.clone() })
    }

    /// The same points at the places of as many others, with every digit of those.
    pub fn placed_like(&self, places: Self) -> Result<Self> {
        Ok(Self { exact: places.exact, ..self.moved_to(places.origin, places.positions)? })
    }

    /// For new points that were made from others, and so are in their coordinate system.
    pub fn in_system_of(self, source: &Self) -> Self {
        Self { crs: source.crs.clone(), up: source.up, ..self }
    }

    fn check_count(&self, count: usize, what: &str) -> Result<()> {
        ensure!(count == self.len(), "there are {count} {what} for {} points", self.len());
        Ok(())
    }

    pub fn with_normals(self, normals: impl Into<Array<Vec3>>) -> Result<Self> {
        let normals = normals.into();
        self.check_count(normals.len(), "normals")?;
        Ok(Self { normals: Some(normals), exact_normals: None, ..self })
    }

    pub fn without_normals(self) -> Self {
        Self { normals: None, exact_normals: None, ..self }
    }

    /// The normals that it has already, in another type.
    pub fn with_exact_normals(self, exact: Field) -> Result<Self> {
        self.check_count(exact.len(), "normals")?;
        Ok(Self { exact_normals: Some(exact), ..self })
    }

    /// The colours that it has already, in another type.
    pub fn with_exact_colors(self, exact: ExactColors) -> Result<Self> {
        self.check_count(exact.channels.len(), "colours")?;
        Ok(Self { exact_colors: Some(exact), ..self })
    }

    pub fn with_colors(self, colors: impl Into<Array<u32>>) -> Result<Self> {
        let colors = colors.into();
        self.check_count(colors.len(), "colours")?;
        Ok(Self { colors: Some(colors), exact_colors: None, ..self })
    }

    pub fn without_colors(self) -> Self {
        Self { colors: None, exact_colors: None, ..self }
    }

    /// It replaces a field of its name, and comes last.
    pub fn with_field(mut self, field: Field) -> Result<Self> {
        check_rows(std::slice::from_ref(&field), self.len(), "points")?;
        self.fields.retain(|old| old.name != field.name);
        self.fields.push(field);
        Ok(self)
    }

    /// They replace all the fields.
    pub fn with_fields(self, fields: Vec<Field>) -> Result<Self> {
        check_rows(&fields, self.len(), "points")?;
        Ok(Self { fields, ..self })
    }

    pub fn with_crs(self, crs: Option<Arc<[CrsRecord]>>) -> Self {
        Self { crs, ..self }
    }

    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self { provenance: Some(Arc::new(provenance)), ..self }
    }

    pub fn with_up(self, up: Option<DVec3>) -> Self {
        Self { up, ..self }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Offsets from the origin, for kernels and shaders. Readers drop the points at which they are not finite.
    pub fn positions(&self) -> &Array<Vec3> {
        &self.positions
    }

    /// Whether their coordinates have digits that the offsets lack.
    pub fn is_finer_than_offsets(&self) -> bool {
        self.exact.is_some()
    }

    pub fn coordinates(&self) -> Result<Coordinates<'_>> {
        let exact = self.exact.as_ref().map(Array::host).transpose()?;
        Ok(Coordinates { origin: self.origin, offsets: self.positions.host()?, exact })
    }

    /// As they were read, so of any length, and perhaps not finite.
    pub fn normals(&self) -> Option<&Array<Vec3>> {
        self.normals.as_ref()
    }

    /// See `pack_color`.
    pub fn colors(&self) -> Option<&Array<u32>> {
        self.colors.as_ref()
    }

    pub fn exact_normals(&self) -> Option<&Field> {
        self.exact_normals.as_ref()
    }

    pub fn exact_colors(&self) -> Option<&ExactColors> {
        self.exact_colors.as_ref()
    }

    /// The memory of all that is kept with more digits than kernels see.
    pub(super) fn exact_bytes(&self) -> usize {
        let fields = self.exact_normals.iter().chain(self.exact_colors.iter().map(|exact| &exact.channels));
        self.exact.as_ref().map_or(0, AnyArray::bytes) + fields.map(Field::bytes).sum::<usize>()
    }

    pub fn provenance(&self) -> Option<&Provenance> {
        self.provenance.as_deref()
    }

    pub fn las_header(&self) -> Option<&LasHeader> {
        if let Some(Provenance::Las(header)) = self.provenance() { Some(header) } else { None }
    }

    /// Towards the sky, where the format or the user says.
    pub fn up(&self) -> Option<DVec3> {
        self.up
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The map coordinate system, where a LAS file gave one.
    pub fn crs(&self) -> Option<&Arc<[CrsRecord]>> {
        self.crs.as_ref()
    }

    pub fn bounds(&self) -> Result<Bounds> {
        const RUN: usize = 1 << 16;
        let coordinates = self.coordinates()?;
        let of_run =
            |first: usize| Bounds::of((first..self.len().min(first + RUN)).map(|index| coordinates.get(index)));
        Ok((0..self.len()).into_par_iter().step_by(RUN).map(of_run).reduce(|| Bounds::EMPTY, Bounds::join))
    }
}
