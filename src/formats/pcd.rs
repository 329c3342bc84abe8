//! The Point Cloud Library's PCD: text, binary, and binary compressed.

use super::columns::{self, Column, Scalar};
use super::files::{decode, expansion_limit};
use super::{Source, text};
use std::collections::HashMap;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, bail, ensure, failure};

/// The words of each line, by its keyword.
type Header = HashMap<String, Vec<String>>;

/// The header, and the bytes after it.
fn split(mut bytes: &[u8]) -> Result<(Header, &[u8])> {
    let mut header = HashMap::new();
    while !header.contains_key("DATA") {
        let end = memchr::memchr(b'\n', bytes)
            .filter(|_| header.len() < 100)
            .ok_or_else(|| failure!("this is not a PCD file: there is no DATA line"))?;
        let line = decode(bytes.split_off(..=end).unwrap_or_default());
        let mut words = line.split_whitespace().map(String::from);
        header.insert(words.next().unwrap_or_default().to_uppercase(), words.collect());
    }
    Ok((header, bytes))
}

pub fn read(source: &mut Source) -> Result<Data> {
    let (header, body) = split(source.bytes)?;
    let word = |key: &str, index: usize| {
        header.get(key).and_then(|words| words.get(index)).ok_or_else(|| failure!("the header's {key} is incomplete"))
    };
    let number = |key: &str, index: usize| {
        word(key, index)?
            .parse::<u32>()
            .map(|number| number as usize)
            .map_err(|_| failure!("the header's {key} is not a count"))
    };
    let count = number("POINTS", 0)
        .or_else(|_| Ok::<_, tetrascope_core::error::Error>(number("WIDTH", 0)? * number("HEIGHT", 0)?))?;
    let field = |(index, name): (usize, &'_ String)| {
        let kind = match word("TYPE", index)?.as_str() {
            "F" => "float",
            "I" => "int",
            _ => "uint",
        };
        let repeats = if header.contains_key("COUNT") { number("COUNT", index)? } else { 1 };
        Ok((name.clone(), Scalar::named(&format!("{kind}{}", 8 * number("SIZE", index)?))?, repeats))
    };
    let fields = header.get("FIELDS").into_iter().flatten().enumerate().map(field).collect::<Result<Vec<_>>>()?;
    let record: usize = fields.iter().map(|(_, scalar, repeats)| scalar.size() * repeats).sum();
    let is_color = |name: &str| name == "rgb" || name == "rgba";

    let unpacked: Vec<u8>;
    let encoding = word("DATA", 0)?.as_str();
    let bytes = match encoding {
        "binary" => body,
        "binary_compressed" => {
            let sizes = body.get(..8).map(|sizes| [0, 4].map(|at| Scalar::U32.read(&sizes[at..], false) as usize));
            let (packed, size) = sizes
                .and_then(|[packed, size]| Some((body[8..].get(..packed)?, size)))
                .ok_or_else(|| failure!("the file is cut short"))?;
            ensure!(size <= expansion_limit(packed.len()), "the compressed data claims too large a size");
            unpacked = lzf::decompress(packed, size).map_err(|_| failure!("the compressed data is corrupt"))?;
            &unpacked
        }
        "ascii" => {
            // Every value becomes a double. A colour written as a float stands for that float's bits.
            let contents = decode(body);
            let kinds = fields.iter().flat_map(|(name, scalar, repeats)| {
                std::iter::repeat_n(is_color(name) && *scalar == Scalar::F32, *repeats)
            });
            let values = contents.split_ascii_whitespace().zip(kinds.cycle()).map(|(word, packed)| {
                source.opener.progress.check()?;
                let value = text::number(word).ok_or_else(|| failure!("`{word}` is not a number"))?;
                Ok(if packed && word.parse::<u32>().is_err() { f64::from((value as f32).to_bits()) } else { value }
                    .to_le_bytes())
            });
            unpacked = values.collect::<Result<Vec<_>>>()?.into_flattened();
            &unpacked
        }
        other => bail!("the encoding `{other}` is unknown"),
    };
    let record =
        if encoding == "ascii" { 8 * fields.iter().map(|(.., repeats)| repeats).sum::<usize>() } else { record };
    ensure!(record.saturating_mul(count) <= bytes.len(), "the file is cut short: it is too small for {count} points");

    // PCL pads binary files with zeros.
    let rest = &bytes[record * count..];
    let is_all_read = if encoding == "ascii" { rest.is_empty() } else { text::is_padding(rest) };
    ensure!(is_all_read, "the file holds more than the {count} points that it declares");

    let mut all = Vec::new();
    let mut packed_colors = None;
    let mut offset = 0;
    for (name, scalar, repeats) in fields.iter().filter(|_| count > 0) {
        let scalar = if encoding == "ascii" { Scalar::F64 } else { *scalar };
        // Compressed data holds each field's values together.
        let (start, stride) =
            if encoding == "binary_compressed" { (offset * count, scalar.size() * repeats) } else { (offset, record) };
        let column = Column { name, bytes: &bytes[start..], stride, scalar, big_endian: false };
        match *repeats {
            1 if is_color(name) => {
                packed_colors =
                    Some(Column { scalar: if scalar == Scalar::F32 { Scalar::U32 } else { scalar }, ..column })
            }
            1 if name != "_" => all.push(column),
            _ if name != "_" => {
                source.warnings.push(format!("`{name}` has {repeats} values a point, and was left out."))
            }
            _ => {}
        }
        offset += scalar.size() * repeats;
    }
    let mut points = columns::points(count, &all)?;
    if let Some(packed) = packed_colors {
        points.colors = Some(
            (0..count).map(|row| ((packed.get(row) as i64 as u32) << 8 | 255).swap_bytes()).collect::<Vec<_>>().into(),
        );
    }
    columns::cloud(points, source.warnings)
}
