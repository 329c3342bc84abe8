//! The attributes that follow the standard ones in a record, each described by 192 bytes of a variable length record.

use super::{padded, text_of};
use crate::bytes::item;
use rayon::prelude::*;
use tetrascope_core::data::{Field, Numbers, Scalar};
use tetrascope_core::error::{Result, failure};

/// In the order of their codes, from 1. The next ten codes are pairs of them, and the ten after those triples.
const TYPES: [Scalar; 10] = {
    use Scalar::*;
    [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
};
/// Bytes of no type, whose number stands in place of the options.
const UNTYPED: u8 = 0;
const HAS_LEAST_AND_GREATEST: u8 = 0b110;
const HAS_SCALE: u8 = 1 << 3;
const HAS_OFFSET: u8 = 1 << 4;
pub const NAME_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub bytes: [u8; 192],
    scalar: Scalar,
    components: usize,
}

impl Descriptor {
    pub fn parse(bytes: [u8; 192]) -> Result<Self> {
        let (scalar, components) = match bytes[2] {
            UNTYPED if bytes[3] > 0 => (Scalar::U8, bytes[3].into()),
            code @ 1..=30 => (TYPES[usize::from(code - 1) % 10], usize::from(code - 1) / 10 + 1),
            code => return Err(failure!("its extra bytes are of the unknown type {code}")),
        };
        Ok(Self { bytes, scalar, components })
    }

    /// For one value. The name must fit.
    pub fn new(name: &str, scalar: Scalar) -> Self {
        let mut bytes = [0; 192];
        bytes[2] = 1 + TYPES.iter().position(|&own| own == scalar).expect("every type has a code") as u8;
        bytes[4..][..NAME_BYTES].copy_from_slice(&padded::<NAME_BYTES>(name));
        Self { bytes, scalar, components: 1 }
    }

    /// The range that it may state is that of other points, so it no longer claims one.
    pub fn without_range(mut self) -> Self {
        if self.bytes[2] != UNTYPED {
            self.bytes[3] &= !HAS_LEAST_AND_GREATEST;
        }
        self
    }

    pub fn name(&self) -> String {
        text_of(&self.bytes[4..][..NAME_BYTES]).into()
    }

    pub fn components(&self) -> usize {
        self.components
    }

    pub fn length(&self) -> usize {
        self.components * self.scalar.size()
    }

    fn has(&self, option: u8) -> bool {
        self.bytes[2] != UNTYPED && self.bytes[3] & option != 0
    }

    /// A value is the stored number times the first of these, plus the second.
    fn scale_and_offset(&self, component: usize) -> [f64; 2] {
        let scale = if self.has(HAS_SCALE) { item(&self.bytes[112..], component) } else { 1.0 };
        let offset = if self.has(HAS_OFFSET) { item(&self.bytes[136..], component) } else { 0.0 };
        [if scale == 0.0 { 1.0 } else { scale }, offset]
    }

    fn is_scaled(&self) -> bool {
        (0..self.components).any(|component| self.scale_and_offset(component) != [1.0, 0.0])
    }

    /// `bytes_of` gives a point's bytes of this attribute.
    pub fn read<'a>(&self, name: String, count: usize, bytes_of: impl Fn(usize) -> &'a [u8] + Sync) -> Result<Field> {
        let size = self.scalar.size();
        if !self.is_scaled() {
            return Field::from_cells(name, self.scalar, count, self.components, |row, component, cell| {
                cell.copy_from_slice(&bytes_of(row)[component * size..][..size])
            });
        }
        Field::from_fn(name, Scalar::F64, count, self.components, |row, component| {
            let [scale, offset] = self.scale_and_offset(component);
            self.scalar.read(&bytes_of(row)[component * size..], false) * scale + offset
        })
    }

    fn stored(&self, value: f64, component: usize) -> f64 {
        let [scale, offset] = self.scale_and_offset(component);
        let number = (value - offset) / scale;
        self.scalar.stored(if self.scalar.is_float() { number } else { number.round() })
    }

    /// Whether it can store a field's components from `first` on, as they are.
    pub fn holds(&self, numbers: &Numbers, first: usize, count: usize) -> bool {
        if !self.is_scaled() {
            return numbers.scalar == self.scalar;
        }
        (0..self.components).all(|component| {
            let [scale, offset] = self.scale_and_offset(component);
            let values = (0..count).into_par_iter().map(|row| numbers.get(row, first + component));
            values.all(|value| self.stored(value, component) * scale + offset == value)
        })
    }

    /// Fills a point's bytes of this attribute.
    pub fn write(&self, numbers: &Numbers, first: usize, row: usize, bytes: &mut [u8]) {
        let is_scaled = self.is_scaled();
        for (component, cell) in bytes.chunks_mut(self.scalar.size()).enumerate() {
            if is_scaled {
                self.scalar.write(self.stored(numbers.get(row, first + component), component), cell);
            } else {
                cell.copy_from_slice(numbers.cell(row, first + component));
            }
        }
    }
}
