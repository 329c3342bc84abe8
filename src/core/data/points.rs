//! Points, with all that they carry. Whatever a `Points` holds has one row for each of them.

use super::field::check_rows;
use super::{Bounds, Field};
use crate::compute::Array;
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
    pub(super) fields: Vec<Field>,
    pub(super) crs: Option<Arc<[CrsRecord]>>,
}

/// GeoTIFF keys or well-known text, as LAS numbers and stores them.
#[derive(Debug, PartialEq)]
pub struct CrsRecord {
    pub id: u16,
    pub bytes: Vec<u8>,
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

impl Points {
    pub fn new(origin: DVec3, positions: impl Into<Array<Vec3>>) -> Self {
        Self { origin, positions: positions.into(), ..Self::default() }
    }

    /// Chooses an origin, and keeps every digit.
    pub fn from_fn(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> Self {
        let all = || (0..count).into_par_iter().map(&position);
        let finite = all().filter(|point| point.is_finite()).map(|point| Bounds::of([point]));
        let origin = finite.reduce(|| Bounds::EMPTY, Bounds::join).origin();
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

    fn check_count(&self, count: usize, what: &str) -> Result<()> {
        ensure!(count == self.len(), "there are {count} {what} for {} points", self.len());
        Ok(())
    }

    pub fn with_normals(self, normals: impl Into<Array<Vec3>>) -> Result<Self> {
        let normals = normals.into();
        self.check_count(normals.len(), "normals")?;
        Ok(Self { normals: Some(normals), ..self })
    }

    pub fn without_normals(self) -> Self {
        Self { normals: None, ..self }
    }

    pub fn with_colors(self, colors: impl Into<Array<u32>>) -> Result<Self> {
        let colors = colors.into();
        self.check_count(colors.len(), "colours")?;
        Ok(Self { colors: Some(colors), ..self })
    }

    pub fn without_colors(self) -> Self {
        Self { colors: None, ..self }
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
