//! Clouds and seeds as tables of text.

use super::columns::{self, POSITION_NAMES, find_triple};
use super::files::Opener;
use super::table::{ColumnNames, Table};
use super::text::Row;
use super::{Sink, Source, ascii_grid, chunks, files};
use glam::DVec3;
use std::path::Path;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, UniqueNames, Warnings};
use tetrascope_core::error::{InFile, Result, ensure, failure};

pub const EXTENSIONS: &[&str] = &["xyz", "pts", "pwn", "csv", "tsv", "txt", "xyzn", "xyzrgb", "npts", "asc"];

/// Names the columns that no header did, by what they hold.
fn name_by_content(table: &mut Table) {
    let width = table.names.len();
    let rows = || table.rows.chunks(width).step_by(table.rows.len() / width / 1000 + 1);
    let fraction = |first: usize, holds: &dyn Fn(DVec3) -> bool| {
        rows().filter(|row| holds(DVec3::from_slice(&row[first..]))).count() as f64 / rows().count() as f64
    };
    let is_unit = |v: DVec3| (v.length() - 1.0).abs() < 0.02;
    let is_bytes = |v: DVec3| v == v.round() && v.min_element() >= 0.0 && v.max_element() <= 65535.0;
    let is_fractions = |v: DVec3| v.min_element() >= 0.0 && v.max_element() <= 1.0;
    let normals = ["nx", "ny", "nz"];
    let colors = ["red", "green", "blue"];
    let guesses: [(_, &dyn Fn(usize) -> bool); 4] = [
        (normals, &|first| {
            fraction(first, &is_unit) > 0.8 || (width == 6 && fraction(first, &|v| v == DVec3::ZERO) == 1.0)
        }),
        (colors, &|first| fraction(first, &is_bytes) == 1.0),
        (colors, &|first| width == 6 && fraction(first, &is_fractions) == 1.0),
        (normals, &|_| width == 6),
    ];
    for (names, fits) in guesses {
        let free = |first: &usize| table.names[*first..first + 3].iter().all(String::is_empty);
        let found = (0..width.saturating_sub(2)).rev().filter(free).find(|&first| fits(first));
        if let Some(first) = found.filter(|_| table.names.iter().all(|name| name != names[0])) {
            table.names.splice(first..first + 3, names.map(String::from));
        }
    }
    let mut taken = UniqueNames::besides(&table.names.iter().map(String::as_str).collect::<Vec<_>>());
    for (index, name) in table.names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
        *name = taken.claim(&if index == 3 { "intensity".into() } else { format!("column_{}", index + 1) });
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let text = files::decode(source.bytes);
    if ascii_grid::is_raster(&text) {
        return ascii_grid::read(&text, source);
    }
    let mut table = Table::parse(&text, source.options.columns.as_ref(), &source.opener.progress, source.warnings)?;
    if let Some(declared) = table.declared.filter(|_| files::extension(source.path) == "pts") {
        let count = table.len() as u64;
        ensure!(count >= declared, "the file is cut short: it holds {count} of {declared} points");
        if count > declared {
            source.warnings.push(format!("The file declares {declared} points but holds {count}. All were read."));
        }
    }
    source.warnings.append(&mut table.losses);
    name_by_content(&mut table);
    columns::cloud(columns::points(table.len(), &table.columns())?, source.warnings)
}

/// The points of a text table, with every digit.
fn table_of_seeds(text: &str, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<DVec3>> {
    let table = Table::parse(text, None, &opener.progress, warnings)?;
    let columns = table.columns();
    let indices = find_triple(&table.names.iter().map(String::as_str).collect::<Vec<_>>(), POSITION_NAMES);
    let positions = indices.expect("the layout names the positions").map(|index| columns[index]);
    let mut seeds: Vec<DVec3> = (0..table.len()).map(|row| columns::vector(&positions, row)).collect();
    seeds.retain(|seed| seed.is_finite());
    ensure!(!seeds.is_empty(), "there are no seeds");
    if seeds.len() < table.len() {
        warnings.push(format!("Dropped {} seeds whose coordinates are not finite.", table.len() - seeds.len()));
    }
    Ok(seeds)
}

/// The points of any point file.
pub fn read_seeds(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<DVec3>> {
    if EXTENSIONS.contains(&files::extension(path).as_str()) {
        let bytes = opener.read(path).in_file(path)?;
        let text = files::decode(&bytes);
        if !ascii_grid::is_raster(&text) {
            return table_of_seeds(&text, opener, warnings).in_file(path);
        }
    }
    let data = super::read(&[path.into()], &super::ReadOptions::default(), opener, warnings)?;
    let points = data.points().ok_or_else(|| failure!("seeds must be points, not {}", data.kind())).in_file(path)?;
    let coordinates = points.coordinates()?;
    Ok((0..points.len()).map(|index| coordinates.get(index)).collect())
}

/// Control points: each row has perhaps a name, then where the point is, and then where it should be.
pub fn read_pairs(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<[DVec3; 2]>> {
    let mut parse = || {
        let bytes = opener.read(path)?;
        let text = files::decode(&bytes);
        let width = Table::first_rows(&text).last().map_or(0, Vec::len);
        let names = if width > 6 { "skip,x,y,z,x1,y1,z1" } else { "x,y,z,x1,y1,z1" };
        // A header may give another order.
        let has_header = text.to_lowercase().contains("x0") && text.to_lowercase().contains("x1");
        let named: Option<ColumnNames> = names.parse().ok().filter(|_| !has_header);
        let table = Table::parse(&text, named.as_ref(), &opener.progress, warnings)?;
        let names: Vec<&str> = table.names.iter().map(String::as_str).collect();
        let columns = table.columns();
        let side = |wanted| find_triple(&names, &[wanted]).map(|indices| indices.map(|index| columns[index]));
        let sides = side(["x", "y", "z"]).zip(side(["x1", "y1", "z1"]));
        let (from, to) = sides.ok_or_else(|| failure!("expected the columns name,x0,y0,z0,x1,y1,z1"))?;
        let pairs: Vec<_> = (0..table.len()).map(|row| [&from, &to].map(|own| columns::vector(own, row))).collect();
        let gap = pairs.iter().position(|pair| !pair.iter().all(|point| point.is_finite()));
        ensure!(gap.is_none(), "pair {} lacks a coordinate", gap.unwrap_or(0) + 1);
        Ok(pairs)
    };
    parse().in_file(path)
}

/// The cells of a few rows near the start of a table, for a user to name its columns by.
pub fn first_rows(path: &Path, opener: &Opener) -> Result<Vec<Vec<String>>> {
    Ok(Table::first_rows(&files::decode(&opener.read(path)?)))
}

/// Rows of x y z, then the normal and the colour where there are any.
pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let normals = points.normals().map(Array::host).transpose()?;
    let colors = points.colors().map(Array::host).transpose()?;
    chunks::write_rows(sink.out, points.len(), |index, bytes| {
        let mut row = Row::new(bytes, b' ');
        row.position(&coordinates, index);
        if let Some(normals) = normals {
            row.floats(normals[index].to_array());
        }
        if let Some(colors) = colors {
            row.integers(columns::rgb(colors[index]));
        }
        row.end()
    })
}
