//! Reads text, binary, and binary compressed.

use crate::columns::{self, Column, scalar_named};
use crate::files::{decode, expansion_limit};
use crate::{Source, text};
use std::borrow::Cow;
use std::collections::HashMap;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Data, Points, Scalar, UniqueNames};
use tetrascope_core::error::{Result, bail, ensure, failure};

/// The words of each line, by its keyword.
struct Header(HashMap<String, Vec<String>>);

struct Property {
    name: String,
    declared: Scalar,
    /// Of its values in memory, where text has become doubles.
    scalar: Scalar,
    /// Its number of values a point.
    repeats: usize,
}

impl Header {
    /// The header, and the bytes after it.
    fn split(mut bytes: &[u8]) -> Result<(Self, &[u8])> {
        let mut lines = HashMap::new();
        while !lines.contains_key("DATA") {
            let end = memchr::memchr(b'\n', bytes)
                .filter(|_| lines.len() < 100)
                .ok_or_else(|| failure!("this is not a PCD file: there is no DATA line"))?;
            let line = decode(bytes.split_off(..=end).unwrap_or_default());
            let mut words = line.split_whitespace().map(String::from);
            lines.insert(words.next().unwrap_or_default().to_uppercase(), words.collect());
        }
        Ok((Self(lines), bytes))
    }

    fn word(&self, key: &str, index: usize) -> Result<&str> {
        let word = self.0.get(key).and_then(|words| words.get(index));
        Ok(word.ok_or_else(|| failure!("the header's {key} is incomplete"))?)
    }

    fn number(&self, key: &str, index: usize) -> Result<usize> {
        let number: u32 = self.word(key, index)?.parse().map_err(|_| failure!("the header's {key} is not a count"))?;
        Ok(number as usize)
    }

    fn point_count(&self) -> Result<usize> {
        self.number("POINTS", 0).or_else(|_| Ok(self.number("WIDTH", 0)? * self.number("HEIGHT", 0)?))
    }

    fn properties(&self) -> Result<Vec<Property>> {
        let mut properties = Vec::new();
        for (index, name) in self.0.get("FIELDS").into_iter().flatten().enumerate() {
            let kind = match self.word("TYPE", index)? {
                "F" => "float",
                "I" => "int",
                _ => "uint",
            };
            let repeats = if self.0.contains_key("COUNT") { self.number("COUNT", index)? } else { 1 };
            let scalar = scalar_named(&format!("{kind}{}", 8 * self.number("SIZE", index)?))?;
            properties.push(Property { name: name.clone(), declared: scalar, scalar, repeats });
        }
        Ok(properties)
    }
}

impl Property {
    fn is_color(&self) -> bool {
        self.name == "rgb" || self.name == "rgba"
    }

    fn size(&self) -> usize {
        self.scalar.size() * self.repeats
    }
}

fn decompress(body: &[u8]) -> Result<Vec<u8>> {
    let cut_short = || failure!("the file is cut short");
    let (sizes, rest) = body.split_at_checked(8).ok_or_else(cut_short)?;
    let packed_size = Scalar::U32.read(sizes, false) as usize;
    let size = Scalar::U32.read(&sizes[4..], false) as usize;
    let packed = rest.get(..packed_size).ok_or_else(cut_short)?;
    ensure!(size <= expansion_limit(packed.len()), "the compressed data claims too large a size");
    lzf::decompress(packed, size).map_err(|_| failure!("the compressed data is corrupt"))
}

/// Every value becomes a double. A colour written as a float stands for that float's bits.
fn parse_text(body: &[u8], properties: &[Property], progress: &Progress) -> Result<Vec<u8>> {
    let float_colors = properties.iter().flat_map(|property| {
        std::iter::repeat_n(property.is_color() && property.scalar == Scalar::F32, property.repeats)
    });
    let mut bytes = Vec::new();
    for (word, is_float_color) in decode(body).split_ascii_whitespace().zip(float_colors.cycle()) {
        progress.check()?;
        let mut value = text::number(word).ok_or_else(|| failure!("`{word}` is not a number"))?;
        if is_float_color && word.parse::<u32>().is_err() {
            value = f64::from((value as f32).to_bits());
        }
        bytes.extend(value.to_le_bytes());
    }
    Ok(bytes)
}

/// From 0x00RRGGBB.
fn unpack_colors(mut column: Column, count: usize) -> Vec<u32> {
    if column.scalar == Scalar::F32 {
        column.scalar = Scalar::U32;
    }
    (0..count).map(|row| ((column.get(row) as i64 as u32) << 8 | 255).swap_bytes()).collect()
}

pub fn read(source: &mut Source) -> Result<Data> {
    let (header, body) = Header::split(source.bytes)?;
    let count = header.point_count()?;
    let mut properties = header.properties()?;
    let encoding = header.word("DATA", 0)?;
    let bytes: Cow<[u8]> = match encoding {
        "binary" => body.into(),
        "binary_compressed" => decompress(body)?.into(),
        "ascii" => {
            let doubles = parse_text(body, &properties, &source.opener.progress)?;
            for property in &mut properties {
                property.scalar = Scalar::F64;
            }
            doubles.into()
        }
        other => bail!("the encoding `{other}` is unknown"),
    };
    let record: usize = properties.iter().map(Property::size).sum();
    ensure!(record.saturating_mul(count) <= bytes.len(), "the file is cut short: it is too small for {count} points");

    // PCL pads binary files with zeros.
    let rest = &bytes[record * count..];
    let is_all_read = if encoding == "ascii" { rest.is_empty() } else { text::is_padding(rest) };
    ensure!(is_all_read, "the file holds more than the {count} points that it declares");

    let points = to_points(&bytes, &properties, count, encoding == "binary_compressed")?;
    columns::cloud(points, source.warnings)
}

/// With `by_property`, each one's values lie together, as they do in compressed data.
fn to_points(bytes: &[u8], properties: &[Property], count: usize, by_property: bool) -> Result<Points> {
    ensure!(count > 0, "there are no points");
    let record: usize = properties.iter().map(Property::size).sum();
    let mut singles = Vec::new();
    let mut vectors = Vec::new();
    let mut colors = None;
    let mut offset = 0;
    for property in properties {
        let &Property { ref name, declared, scalar, repeats } = property;
        let start = if by_property { offset * count } else { offset };
        let stride = if by_property { property.size() } else { record };
        let column = |component: usize| Column {
            declared: Some(declared),
            ..Column::little_endian(name, &bytes[start + component * scalar.size()..], stride, scalar)
        };
        match repeats {
            // Padding.
            _ if name == "_" || repeats == 0 => {}
            1 if property.is_color() => colors = Some(unpack_colors(column(0), count)),
            1 => singles.push(column(0)),
            _ => vectors.push((0..repeats).map(column).collect::<Vec<_>>()),
        }
        offset += property.size();
    }
    let mut points = columns::points(count, &singles)?;
    let mut taken = UniqueNames::besides(&points.fields().iter().map(|field| field.name.as_str()).collect::<Vec<_>>());
    for components in vectors {
        points = points.with_field(columns::field(taken.claim(components[0].name), &components, count)?)?;
    }
    match colors {
        Some(colors) => points.with_colors(colors),
        None => Ok(points),
    }
}
