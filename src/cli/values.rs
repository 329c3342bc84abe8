//! Parsers for the values of options. What they refuse is bad usage.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glam::{DVec3, UVec3};
use std::str::FromStr;
use tetrascope_core::data::{Bounds, HalfSpace};

pub fn choice<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let find =
        |word: String| choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value).ok_or("not a choice");
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).try_map(find)
}

pub fn finite<T: FromStr + Into<f64> + Copy>(word: &str) -> Result<T, String> {
    let number = word.trim().parse::<T>().ok().filter(|&number| number.into().is_finite());
    number.ok_or_else(|| format!("`{word}` is not a number of the kind needed"))
}

pub fn positive<T: FromStr + Into<f64> + Copy>(word: &str) -> Result<T, String> {
    finite(word)
        .and_then(|number: T| if number.into() > 0.0 { Ok(number) } else { Err("it must be above zero".into()) })
}

pub fn not_negative<T: FromStr + Into<f64> + Copy>(word: &str) -> Result<T, String> {
    finite(word)
        .and_then(|number: T| if number.into() >= 0.0 { Ok(number) } else { Err("it must not be negative".into()) })
}

pub fn list<T, const N: usize>(
    text: &str,
    separator: char,
    item: fn(&str) -> Result<T, String>,
) -> Result<[T; N], String> {
    let items = text.split(separator).map(item).collect::<Result<Vec<T>, _>>()?;
    items.try_into().map_err(|_| format!("expected {N} numbers with `{separator}` between them"))
}

pub fn counts(text: &str) -> Result<UVec3, String> {
    list(text, ',', positive).map(UVec3::from_array)
}

pub fn bounds(text: &str) -> Result<Bounds, String> {
    let numbers: [f64; 6] = list(text, ',', finite)?;
    let bounds = Bounds { low: DVec3::from_slice(&numbers), high: DVec3::from_slice(&numbers[3..]) };
    if bounds.is_empty() { Err("the lowest corner comes first, then the highest".into()) } else { Ok(bounds) }
}

pub fn point(text: &str) -> Result<DVec3, String> {
    list(text, ',', finite).map(DVec3::from_array)
}

pub fn plane(text: &str) -> Result<HalfSpace, String> {
    let numbers: [f64; 6] = list(text, ',', finite)?;
    let plane = HalfSpace { point: DVec3::from_slice(&numbers), normal: DVec3::from_slice(&numbers[3..]) };
    if plane.normal == DVec3::ZERO { Err("the normal cannot be zero".into()) } else { Ok(plane) }
}

/// As a unit vector. An axis may be given by its letter, such as `z` or `-y`.
pub fn direction(text: &str) -> Result<DVec3, String> {
    let letter = text.trim().trim_start_matches(['+', '-']);
    if let Some(axis) = ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(letter)) {
        return Ok(if text.contains('-') { DVec3::ZERO - DVec3::AXES[axis] } else { DVec3::AXES[axis] });
    }
    point(text)?.try_normalize().ok_or_else(|| "a direction cannot be zero".into())
}

pub fn field_range(text: &str) -> Result<(String, [f64; 2]), String> {
    let (name, ends) = text.rsplit_once('=').ok_or("expected FIELD=LO,HI")?;
    let [low, high] = list(ends, ',', finite)?;
    if low <= high { Ok((name.trim().into(), [low, high])) } else { Err("the lower end comes first".into()) }
}

pub fn shard(text: &str) -> Result<[u32; 2], String> {
    let [own, all] = list(text, '/', finite::<u32>)?;
    if own < all { Ok([own, all]) } else { Err("expected I/M, with I from 0 to M - 1".into()) }
}
