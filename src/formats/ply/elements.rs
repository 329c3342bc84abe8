//! The body of a PLY file as tables. Binary elements whose rows all have one layout are used where they lie.

use super::header::{Declared, Encoding, Header, Property};
use crate::columns::{Column, index};
use crate::text::is_padding;
use glam::UVec3;
use rayon::prelude::*;
use std::ops::Range;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, ensure, failure};

enum Rows<'a> {
    InFile { bytes: &'a [u8], layout: Layout },
    Parsed(Vec<f64>),
}

/// Where the properties lie in a binary row.
#[derive(Default)]
struct Layout {
    stride: usize,
    big_endian: bool,
    scalars: Vec<usize>,
    /// The bytes of each list's length.
    lengths: Vec<Range<usize>>,
    /// The three vertex indices, and their type.
    triangle: Option<(usize, Scalar)>,
}

impl Layout {
    /// That of the first row, unless it is cut short or holds a polygon that is no triangle.
    fn of_first_row(declared: &Declared, big_endian: bool, body: &[u8]) -> Option<Self> {
        let mut layout = Self { big_endian, ..Self::default() };
        for property in &declared.properties {
            let Some(length_type) = property.list else {
                layout.scalars.push(layout.stride);
                layout.stride += property.scalar.size();
                continue;
            };
            let place = layout.stride..layout.stride + length_type.size();
            let length = index(length_type.read(body.get(place.clone())?, big_endian)) as usize;
            if is_vertex_list(property) && layout.triangle.is_none() {
                layout.triangle =
                    Some((length == 3 && declared.name == "face").then_some((place.end, property.scalar))?);
            }
            layout.stride = place.end + length * property.scalar.size();
            layout.lengths.push(place);
        }
        Some(layout)
    }

    /// The bytes of so many rows, if each has the lists of the first.
    fn rows<'a>(&self, body: &'a [u8], count: usize) -> Option<&'a [u8]> {
        let bytes = body.get(..self.stride.checked_mul(count)?)?;
        let same_length = |place: &Range<usize>| {
            bytes.par_chunks(self.stride).all(|row| row[place.clone()].iter().eq(&bytes[place.clone()]))
        };
        self.lengths.iter().all(same_length).then_some(bytes)
    }
}

fn is_vertex_list(property: &Property) -> bool {
    property.list.is_some() && property.name.starts_with("vertex_ind")
}

pub struct Element<'a> {
    name: String,
    pub count: usize,
    scalars: Vec<(String, Scalar)>,
    rows: Rows<'a>,
    /// The list of vertex indices of each row, after its length.
    indices: Vec<u32>,
}

pub struct Ply<'a> {
    pub header: Header,
    elements: Vec<Element<'a>>,
}

impl<'a> Ply<'a> {
    pub fn parse(bytes: &'a [u8], progress: &Progress) -> Result<Self> {
        let (header, mut body) = Header::parse(bytes)?;
        let mut elements = Vec::new();
        for declared in &header.elements {
            let element = Element::read(declared, header.encoding, &mut body, progress);
            elements.push(element.map_err(|error| error.context(format!("element {}", declared.name)))?);
        }
        let excess = body.len();
        ensure!(
            is_padding(body),
            "the file holds {excess} bytes more than its header declares rows and properties for"
        );
        Ok(Self { header, elements })
    }

    pub fn element(&self, name: &str) -> Option<&Element<'a>> {
        self.elements.iter().find(|element| element.name == name)
    }
}

#[inline(always)]
fn next_number(body: &mut &[u8], scalar: Scalar, encoding: Encoding) -> Result<f64> {
    let cut_short = || failure!("the file is cut short");
    if let Encoding::Binary { big_endian } = encoding {
        return Ok(scalar.read(body.split_off(..scalar.size()).ok_or_else(cut_short)?, big_endian));
    }
    *body = body.trim_ascii_start();
    let length = body.iter().position(u8::is_ascii_whitespace).unwrap_or(body.len());
    let word = body.split_off(..length).filter(|word| !word.is_empty()).ok_or_else(cut_short)?;
    let unusual = || crate::text::number(std::str::from_utf8(word).ok()?);
    fast_float2::parse(word)
        .ok()
        .or_else(unusual)
        .ok_or_else(|| failure!("`{}` is not a number", String::from_utf8_lossy(&word[..length.min(40)])))
}

impl<'a> Element<'a> {
    fn read(declared: &Declared, encoding: Encoding, body: &mut &'a [u8], progress: &Progress) -> Result<Self> {
        let Declared { name, count, properties } = declared;
        let scalars: Vec<_> =
            properties.iter().filter(|p| p.list.is_none()).map(|p| (p.name.clone(), p.scalar)).collect();
        let size = |scalar: Scalar| if encoding == Encoding::Ascii { 1 } else { scalar.size() };
        let least_bytes =
            properties.iter().map(|p| size(p.list.unwrap_or(p.scalar))).sum::<usize>().saturating_mul(*count);
        ensure!(least_bytes <= body.len(), "the file is cut short: it is too small for {count} rows");

        let mut indices = Vec::new();
        let mut uniform = None;
        if let Encoding::Binary { big_endian } = encoding {
            let layout = Layout::of_first_row(declared, big_endian, body);
            uniform = layout.and_then(|layout| Some((layout.rows(body, *count)?, layout)));
        }
        let rows = match uniform {
            _ if properties.is_empty() => Rows::Parsed(Vec::new()),
            Some((bytes, layout)) => {
                *body = &body[bytes.len()..];
                Rows::InFile { bytes, layout }
            }
            None => {
                let wanted = properties.iter().position(is_vertex_list);
                let mut rows = Vec::with_capacity(count * scalars.len());
                for (slot, property) in std::iter::repeat_n(properties, *count).flat_map(|row| row.iter().enumerate()) {
                    progress.check()?;
                    let first = next_number(body, property.list.unwrap_or(property.scalar), encoding)?;
                    if property.list.is_none() {
                        rows.push(first);
                        continue;
                    }
                    let keep = wanted == Some(slot);
                    if keep {
                        indices.push(index(first));
                    }
                    for _ in 0..index(first) {
                        let value = next_number(body, property.scalar, encoding)?;
                        if keep {
                            indices.push(index(value));
                        }
                    }
                }
                Rows::Parsed(rows)
            }
        };
        Ok(Self { name: name.clone(), count: *count, scalars, rows, indices })
    }

    pub fn columns(&self) -> Vec<Column<'_>> {
        let mut columns = Vec::new();
        match self.rows {
            Rows::Parsed(ref rows) => {
                let parsed = Column::of_table(self.scalars.iter().map(|(name, _)| name.as_str()), rows);
                for (column, &(_, scalar)) in parsed.into_iter().zip(&self.scalars) {
                    columns.push(Column { declared: Some(scalar), ..column });
                }
            }
            Rows::InFile { bytes, layout: Layout { stride, big_endian, ref scalars, .. } } => {
                for (&(ref name, scalar), &offset) in self.scalars.iter().zip(scalars) {
                    let bytes = bytes.get(offset..).unwrap_or_default();
                    columns.push(Column { big_endian, ..Column::little_endian(name, bytes, stride, scalar) });
                }
            }
        }
        columns
    }

    pub fn column(&self, name: &str) -> Option<Column<'_>> {
        self.columns().into_iter().find(|column| column.name == name)
    }

    /// The columns with these names, or an error that names the first one missing.
    pub fn require<const N: usize>(&self, names: [&str; N]) -> Result<[Column<'_>; N]> {
        if let Some(name) = names.iter().find(|name| self.column(name).is_none()) {
            return Err(failure!("the property {name} is missing"));
        }
        Ok(names.map(|name| self.column(name).expect("none is missing")))
    }

    /// The faces, if they are binary and all triangles. `index_lists` has none then.
    pub fn triangles(&self) -> Option<Vec<UVec3>> {
        let Rows::InFile { bytes, layout } = &self.rows else { return None };
        let (offset, scalar) = layout.triangle?;
        let corner = |row: &[u8], n: usize| index(scalar.read(&row[offset + n * scalar.size()..], layout.big_endian));
        let triangle = |row| UVec3::new(corner(row, 0), corner(row, 1), corner(row, 2));
        Some(bytes.par_chunks(layout.stride).map(triangle).collect())
    }

    pub fn index_lists(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.indices[..];
        std::iter::from_fn(move || {
            let length = *rest.split_off_first()?;
            rest.split_off(..length as usize)
        })
    }
}
