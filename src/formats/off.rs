//! Geomview's OFF as text, with its variants for normals and colours.

use super::columns::{self, Column, index};
use super::files::decode;
use super::{Source, polygons, text};
use tetrascope_core::data::{Data, Mesh};
use tetrascope_core::error::{Result, bail, ensure, failure};

pub fn read(source: &mut Source) -> Result<Data> {
    let contents = decode(source.bytes);
    let mut lines =
        text::lines(&contents).map(|line| line.split('#').next().unwrap_or("").trim()).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or("").to_uppercase();
    let Some((variant, rest)) = first.split_once("OFF") else { bail!("this is not an OFF file") };
    let numbers = |line: Option<&str>, fewest: usize| {
        source.opener.progress.check()?;
        let words = line.ok_or_else(|| failure!("the file is cut short"))?.split_ascii_whitespace();
        let numbers = words
            .map(|word| text::number(word).ok_or_else(|| failure!("`{word}` is not a number")))
            .collect::<Result<Vec<_>>>()?;
        ensure!(numbers.len() >= fewest, "a line is cut short: expected {fewest} numbers");
        Ok(numbers)
    };
    // Some writers run the counts on from the keyword.
    let counts = numbers(if rest.trim().is_empty() { lines.next() } else { Some(rest) }, 2)?;
    let normals = variant.contains('N').then_some(["nx", "ny", "nz"]);
    let colors = variant.contains('C').then_some(["red", "green", "blue"]);
    let names: Vec<&str> = [Some(["x", "y", "z"]), normals, colors].into_iter().flatten().flatten().collect();
    let mut rows = Vec::new();
    let mut triangles = Vec::new();
    for _ in 0..index(counts[0]) {
        rows.extend_from_slice(&numbers(lines.next(), names.len())?[..names.len()]);
    }
    for _ in 0..index(counts[1]) {
        let face: Vec<u32> = numbers(lines.next(), 1)?.into_iter().map(index).collect();
        let corners = face[1..].get(..face[0] as usize).ok_or_else(|| failure!("a face is cut short"))?;
        let position = |corner: u32| rows.chunks(names.len()).nth(corner as usize).map(glam::DVec3::from_slice);
        polygons::push_polygon(&mut triangles, corners, position);
    }
    // The edges may be listed too, by two vertices each.
    let is_more = |line: &str| line.split_whitespace().count() > 2;
    ensure!(!lines.any(is_more), "the file holds more vertices or faces than it declares");
    let vertices = columns::points(rows.len() / names.len(), &Column::of_table(names, &rows))?;
    columns::mesh(Mesh::new(vertices, triangles)?, source.warnings)
}
