//! Finds and parses a table of coordinates in text, the way scanners, spreadsheets and people write them.

use super::columns::{Column, POSITION_NAMES, find_triple};
use super::files;
use super::text::number;
use crate::error::{Result, bail, failure};
use rayon::prelude::*;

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

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'))
}

fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    let begins = |start: &str| line.trim_start().starts_with(start);
    begins("//") || (begins("#") && !SPREADSHEET_ERRORS.into_iter().any(begins))
}

/// The numeric columns of a table.
pub struct Table {
    /// Empty where the header gives none.
    pub names: Vec<String>,
    pub rows: Vec<f64>,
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
    pub fn parse(bytes: &[u8]) -> Result<Self> {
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

    pub fn columns(&self) -> (usize, Vec<Column<'_>>) {
        (self.rows.len() / self.names.len(), Column::of_table(self.names.iter().map(String::as_str), &self.rows))
    }
}
