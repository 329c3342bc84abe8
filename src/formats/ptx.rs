//! Leica's PTX: scans as grids of returns, each placed by its matrix. A ray that never came back has 0 0 0.

use crate::columns::{self, Column};
use crate::files::decode;
use crate::{Source, chunks, text};
use glam::{DMat4, DVec3};
use rayon::prelude::*;
use tetrascope_core::data::{Data, concat};
use tetrascope_core::error::{Error, Result, ensure, failure};

/// The two sides of the grid, the scanner's place and axes, and the matrix.
const HEADER_LINES: usize = 10;
const NAMES: [&str; 10] = ["x", "y", "z", "intensity", "red", "green", "blue", "nx", "ny", "nz"];

fn broken(contents: &str, line: &str) -> Error {
    failure!("line {} is broken: `{line:.60}`", text::line_number(contents, line))
}

/// Appends the first `count` numbers of a line.
fn push_numbers(contents: &str, line: &str, count: usize, numbers: &mut Vec<f64>) -> Result<()> {
    let mut words = line.split_ascii_whitespace();
    for _ in 0..count {
        numbers.push(words.next().and_then(text::number).ok_or_else(|| broken(contents, line))?);
    }
    Ok(())
}

/// The rows of the returns that came back, in the site's coordinates.
fn placed_returns(contents: &str, lines: &[&str], width: usize, site_from_scan: DMat4) -> Result<Vec<f64>> {
    let mut rows = Vec::new();
    for line in lines {
        let start = rows.len();
        push_numbers(contents, line, 3, &mut rows)?;
        let position = DVec3::from_slice(&rows[start..]);
        rows.truncate(start);
        if position == DVec3::ZERO {
            continue;
        }
        push_numbers(contents, line, width, &mut rows)?;
        site_from_scan.transform_point3(position).write_to_slice(&mut rows[start..]);
        if width == NAMES.len() {
            let normal = &mut rows[start + 7..];
            site_from_scan.transform_vector3(DVec3::from_slice(normal)).write_to_slice(normal);
        }
    }
    Ok(rows)
}

pub fn read(source: &mut Source) -> Result<Data> {
    let contents = &*decode(source.bytes);
    let lines: Vec<&str> = text::lines(contents).filter(|line| !text::is_padding(line.as_bytes())).collect();
    let mut rest = &lines[..];
    let mut scans = Vec::new();
    while !rest.is_empty() {
        source.opener.progress.check()?;
        let header = rest.split_off(..HEADER_LINES).ok_or_else(|| failure!("the file is cut short in a header"))?;
        let side = |line: &str| line.trim().parse::<u32>().map_err(|_| broken(contents, line));
        let count = side(header[0])? as usize * side(header[1])? as usize;
        let mut matrix = Vec::new();
        for line in &header[6..] {
            push_numbers(contents, line, 4, &mut matrix)?;
        }
        let site_from_scan = DMat4::from_cols_slice(&matrix);
        ensure!(site_from_scan.row(3).truncate() == DVec3::ZERO, "the matrix of a scan is not a rigid motion");
        let held = rest.len();
        let grid = rest.split_off(..count);
        let grid = grid.ok_or_else(|| failure!("the file is cut short: a scan holds {held} of {count} points"))?;

        let widest = grid.par_iter().map(|line| line.split_ascii_whitespace().count()).max().unwrap_or(0);
        let width = [10, 7, 4].into_iter().find(|&width| width <= widest).unwrap_or(3);
        let parts = grid.par_chunks(1 << 14).map(|lines| placed_returns(contents, lines, width, site_from_scan));
        let rows = chunks::join(parts.collect::<Result<Vec<_>>>()?.iter().map(Vec::as_slice))?;
        if !rows.is_empty() {
            let table = Column::of_table(NAMES[..width].iter().copied(), &rows);
            scans.push(Data::Points(columns::points(rows.len() / width, &table)?));
        }
    }
    ensure!(!scans.is_empty(), "there are no points");
    let joined = concat(&scans.iter().collect::<Vec<_>>(), source.warnings)?;
    columns::cloud(columns::points_to_write(&joined)?.clone(), source.warnings)
}
