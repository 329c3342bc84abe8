//! Tables of points as text, the way scanners, spreadsheets and people write them.

use super::columns::{self, Column, POSITION_NAMES, find_triple};
use super::{Sink, Source, files};
use crate::compute::Array;
use crate::data::{Data, Warnings};
use crate::error::{InFile, Result, bail, failure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

/// The first row of numbers must come within this many lines that are not blank.
const MAX_PREAMBLE: usize = 200;

/// A space stands for any run of blanks. Unless commas separate, they are decimal marks.
#[derive(Clone, Copy)]
struct Separator(char);

impl Separator {
    const ALL: [Self; 4] = [Self(';'), Self('\t'), Self(','), Self(' ')];

    fn split(self, line: &str) -> impl Iterator<Item = &str> {
        let mut quoted = false;
        let cells = line.split(move |c| {
            quoted ^= c == '"';
            !quoted && (c == self.0 || (self.0 == ' ' && c == '\t'))
        });
        cells.map(|cell| cell.trim().trim_matches('"')).filter(move |cell| self.0 != ' ' || !cell.is_empty())
    }
}

/// A number with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).or_else(|_| fast_float2::parse(cell.replace(',', ".").replace('\u{2212}', "-"))).ok()
}

/// Lines, however they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A position with every digit that it has.
pub fn coordinates(origin: DVec3, offset: Vec3) -> String {
    let DVec3 { x, y, z } = origin + offset.as_dvec3();
    if origin == DVec3::ZERO { format!("{} {} {}", offset.x, offset.y, offset.z) } else { format!("{x} {y} {z}") }
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'))
}

fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    let begins = |start: &str| line.trim_start().starts_with(start);
    begins("//") || (begins("#") && !SPREADSHEET_ERRORS.into_iter().any(begins))
}

/// The numeric columns of a table.
struct Table {
    names: Vec<String>,
    rows: Vec<f64>,
}

struct Layout<'a> {
    separator: Separator,
    first_row: &'a str,
    /// Each cell's name, or none for cells of text.
    names: Vec<Option<String>>,
    positions: [usize; 3],
}

impl<'a> Layout<'a> {
    /// The layout of a table that starts at `row`, if the row can be one of points.
    fn of(row: &'a str, above: Option<&str>, separator: Separator) -> Option<Self> {
        let numeric: Vec<bool> = separator.split(row).map(|cell| number(cell).is_some()).collect();
        let used = numeric.iter().rposition(|&numeric| numeric)? + 1;
        let above = above.unwrap_or("").trim_start_matches(['#', '/', ' ']);
        let header = [separator, Separator(' ')]
            .into_iter()
            .map(|separator| separator.split(above).collect::<Vec<_>>())
            .find(|cells| {
                cells.len() >= used && cells[numeric.len().min(cells.len())..].iter().all(|cell| cell.is_empty())
            });
        // A unit after a name, as in "X (m)", is no part of it.
        let header: Vec<&str> =
            header.unwrap_or_default().iter().map(|name| name.split(['(', '[']).next().unwrap_or("").trim()).collect();
        let named = find_triple(&header, POSITION_NAMES);
        // A label may come before unnamed coordinates, unless blanks separate: then a title could pass for a row.
        let first = usize::from(!numeric[0] && separator.0 != ' ');
        let positions = named.unwrap_or([first, first + 1, first + 2]);
        let name = |place: usize| match positions.iter().position(|&own| own == place) {
            Some(axis) => POSITION_NAMES[0][axis].to_owned(),
            None => header
                .get(place)
                .filter(|_| named.is_some())
                .map_or(String::new(), |name| name.replace(char::is_whitespace, "_")),
        };
        let names = (0..used).map(|place| numeric[place].then(|| name(place))).collect();
        positions.iter().all(|&place| numeric.get(place) == Some(&true)).then_some(Self {
            separator,
            first_row: row,
            names,
            positions,
        })
    }

    fn find(text: &'a str) -> Result<Self> {
        let mut above = None;
        for line in text.split(['\n', '\r']).filter(|line| !is_blank(line)).take(MAX_PREAMBLE) {
            let layout = Separator::ALL.into_iter().find_map(|separator| Self::of(line, above, separator));
            if let Some(layout) = layout.filter(|_| !is_comment(line)) {
                return Ok(layout);
            }
            // A broken first row must not pass for a title.
            let numbers = Separator::ALL.map(|separator| separator.split(line).filter_map(number).count());
            if let Some(header) = above.filter(|_| numbers.iter().any(|&count| count >= 2) && !is_comment(line)) {
                let names =
                    |separator: Separator| find_triple(&separator.split(header).collect::<Vec<_>>(), POSITION_NAMES);
                if Separator::ALL.into_iter().any(|separator| names(separator).is_some()) {
                    return Err(broken_row(text, line));
                }
            }
            above = Some(line);
        }
        bail!("there are no rows of points: expected at least three numbers a line")
    }

    fn parse(&self, line: &str, rows: &mut Vec<f64>) -> Option<()> {
        let mut cells = self.separator.split(line);
        for (place, name) in self.names.iter().enumerate() {
            match cells.next().and_then(number) {
                None if self.positions.contains(&place) => return None,
                value if name.is_some() => rows.push(value.unwrap_or(f64::NAN)),
                _ => {}
            }
        }
        Some(())
    }
}

fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

fn broken_row(text: &str, line: &str) -> crate::error::Error {
    let before = &text[..offset_in(text, line)];
    let number = 1 + before.matches('\n').count().max(before.matches('\r').count());
    failure!("line {number} is not a row of coordinates: `{}`", line.chars().take(60).collect::<String>())
}

impl Table {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = files::decode(bytes);
        let layout = Layout::find(&text)?;
        // A PTS file has a count before each of its scans.
        let counted = text.split_whitespace().next().is_some_and(|word| {
            offset_in(&text, word) < offset_in(&text, layout.first_row) && word.parse::<u64>().is_ok()
        });
        let skipped =
            |line: &str| is_blank(line) || is_comment(line) || (counted && line.trim().parse::<u64>().is_ok());
        let lines = text[offset_in(&text, layout.first_row)..].par_split(['\n', '\r']).filter(|line| !skipped(line));
        let parts: Vec<Result<Vec<f64>, &str>> = lines
            .try_fold(Vec::new, |mut rows, line| layout.parse(line, &mut rows).map(|()| rows).ok_or(line))
            .collect();
        let parts = parts.into_iter().collect::<Result<Vec<_>, _>>().map_err(|line| broken_row(&text, line))?;
        Ok(Self { names: layout.names.into_iter().flatten().collect(), rows: parts.concat() })
    }

    /// Names the columns that no header did, by what they hold.
    fn name_by_content(&mut self) {
        let width = self.names.len();
        let rows = || self.rows.chunks(width).step_by(self.rows.len() / width / 1000 + 1);
        let share = |first: usize, holds: &dyn Fn(DVec3) -> bool| {
            rows().filter(|row| holds(DVec3::from_slice(&row[first..]))).count() as f64 / rows().count() as f64
        };
        let is_unit = |v: DVec3| (v.length() - 1.0).abs() < 0.02;
        let is_bytes = |v: DVec3| v == v.round() && v.min_element() >= 0.0 && v.max_element() <= 65535.0;
        let is_fractions = |v: DVec3| v.min_element() >= 0.0 && v.max_element() <= 1.0;
        let (normals, colors) = (["nx", "ny", "nz"], ["red", "green", "blue"]);
        let guesses: [(_, &dyn Fn(usize) -> bool); 4] = [
            (normals, &|first| {
                share(first, &is_unit) > 0.8 || (width == 6 && share(first, &|v| v == DVec3::ZERO) == 1.0)
            }),
            (colors, &|first| share(first, &is_bytes) == 1.0),
            (colors, &|first| width == 6 && share(first, &is_fractions) == 1.0),
            (normals, &|_| width == 6),
        ];
        for (names, fits) in guesses {
            let free = |first: &usize| self.names[*first..first + 3].iter().all(String::is_empty);
            let found = (0..width.saturating_sub(2)).rev().filter(free).find(|&first| fits(first));
            if let Some(first) = found.filter(|_| self.names.iter().all(|name| name != names[0])) {
                self.names.splice(first..first + 3, names.map(String::from));
            }
        }
        for (place, name) in self.names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
            *name = if place == 3 { "intensity".into() } else { format!("column_{}", place + 1) };
        }
    }

    fn columns(&self) -> (usize, Vec<Column<'_>>) {
        (self.rows.len() / self.names.len(), Column::of_table(self.names.iter().map(String::as_str), &self.rows))
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let mut table = Table::parse(source.bytes)?;
    table.name_by_content();
    let (count, columns) = table.columns();
    columns::cloud(columns::points(count, &columns)?, source.warnings)
}

/// The points of any point file. Those of a text table keep every digit.
pub fn read_seeds(path: &Path, warnings: &mut Warnings) -> Result<Vec<DVec3>> {
    if super::READERS
        .iter()
        .any(|(extensions, _)| extensions[0] == "xyz" && extensions.contains(&files::extension(path).as_str()))
    {
        let table = files::Contents::open(path).and_then(|bytes| Table::parse(&bytes)).in_file(path)?;
        let (count, columns) = table.columns();
        let places = find_triple(&table.names.iter().map(String::as_str).collect::<Vec<_>>(), POSITION_NAMES);
        let positions = places.expect("the layout names the positions").map(|place| columns[place]);
        let seeds: Vec<DVec3> =
            (0..count).map(|row| columns::vector(&positions, row)).filter(|seed| seed.is_finite()).collect();
        if seeds.len() < count {
            warnings.push(format!("Dropped {} seeds whose coordinates are not finite.", count - seeds.len()));
        }
        return if seeds.is_empty() { Err(failure!("there are no seeds")).in_file(path) } else { Ok(seeds) };
    }
    let data = super::read(&[path.into()], &super::ReadOptions::default(), warnings)?;
    let points = data.points().ok_or_else(|| failure!("seeds must be points, not {}", data.kind())).in_file(path)?;
    Ok(points.positions.host()?.iter().map(|offset| points.origin + offset.as_dvec3()).collect())
}

/// Rows of x y z, then the normal and the colour where there are any.
pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let (positions, normals) = (points.positions.host()?, points.normals.as_ref().map(Array::host).transpose()?);
    let colors = points.colors.as_ref().map(Array::host).transpose()?;
    files::write_rows(sink.out, positions.len(), |index, row| {
        write!(row, "{}", coordinates(points.origin, positions[index]))?;
        normals.iter().try_for_each(|normals| write!(row, " {}", coordinates(DVec3::ZERO, normals[index])))?;
        colors
            .iter()
            .flat_map(|colors| colors[index].to_le_bytes().into_iter().take(3))
            .try_for_each(|byte| write!(row, " {byte}"))?;
        writeln!(row)
    })
}
