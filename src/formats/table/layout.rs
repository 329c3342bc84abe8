//! Finds where a table starts, what separates its cells, and which columns are the coordinates.
//!
//! A header that names x, y and z decides. Without one they are the first three columns of numbers; but where names are
//! given that are not understood, and there are more such columns, the file is refused rather than guessed at.

use super::cells::{Cell, Separator};
use super::header::Header;
use super::{ColumnNames, broken_row, is_blank, is_comment};
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{Result, bail, ensure};

/// The first row of numbers must come within this many lines that are not blank.
const MAX_PREAMBLE: usize = 200;
/// The layout is judged by this many rows.
const SAMPLE_ROWS: usize = 100;

#[derive(Clone)]
pub struct Layout<'a> {
    pub separator: Separator,
    pub first_row: &'a str,
    /// One for each column; empty where the header gives none.
    pub names: Vec<String>,
    pub positions: [usize; 3],
    /// Whether the first column only labels the rows, and is not wanted as a field.
    pub has_row_labels: bool,
    /// Whether no header named the columns, and the user did not either.
    pub is_unnamed: bool,
}

/// The first rows of what may be a table, without empty cells at their ends.
struct Sample<'a> {
    separator: Separator,
    first_row: &'a str,
    rows: Vec<Vec<Cell>>,
}

impl<'a> Sample<'a> {
    fn new(lines: &[&'a str], separator: Separator) -> Self {
        let mut rows = Vec::new();
        for line in lines.iter().filter(|line| !is_comment(line)).take(SAMPLE_ROWS) {
            let mut cells: Vec<&str> = separator.split(line).take_while(|cell| !is_remark(cell, separator)).collect();
            while cells.last() == Some(&"") {
                cells.pop();
            }
            // A lone number is the count before a scan of a PTS file.
            if cells.len() > 1 || rows.is_empty() {
                rows.push(cells.into_iter().map(Cell::of).collect());
            }
        }
        Self { separator, first_row: lines[0], rows }
    }

    fn column(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.rows.iter().map(move |row| row.get(column).copied().unwrap_or(Cell::Missing))
    }

    fn first(&self, column: usize) -> Cell {
        self.column(column).next().unwrap_or(Cell::Missing)
    }

    fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    fn least_width(&self) -> usize {
        self.rows.iter().map(Vec::len).min().unwrap_or(0)
    }

    fn columns_of_numbers(&self) -> usize {
        (0..self.width()).filter(|&column| self.column(column).any(Cell::is_number)).count()
    }

    /// Whether the first column goes up by one from row to row.
    fn counts_rows(&self) -> bool {
        let Cell::Number(first) = self.first(0) else { return false };
        let counts = self.column(0).zip(0..).all(|(cell, row)| cell == Cell::Number(first + f64::from(row)));
        counts && first.fract() == 0.0 && self.rows.len() > 1
    }

    /// Whether the first row is one of points, allowing for a gap.
    fn has_points_at(&self, positions: [usize; 3]) -> bool {
        let first = positions.map(|column| self.first(column));
        let gaps = first.iter().filter(|cell| **cell == Cell::Missing).count();
        let is_named_gap = self.separator != Separator::BLANKS || self.rows[0].len() > positions[2];
        !first.contains(&Cell::Text)
            && (gaps == 0 || (is_named_gap && self.rows[0].len() > 1))
            && positions.iter().all(|&column| self.column(column).any(Cell::is_number))
    }

    /// Whether runs of tabs only line the columns up, so that what lies between two tabs is no cell.
    fn is_lined_up_by_tabs(&self, lines: &[&str]) -> bool {
        let has_gaps = self.rows.iter().any(|row| row.contains(&Cell::Missing));
        let words = Sample::new(lines, Separator::BLANKS);
        self.separator == Separator::TAB && has_gaps && words.width() == words.least_width() && words.width() >= 3
    }
}

/// What follows such a cell is a comment on its row.
pub fn is_remark(cell: &str, separator: Separator) -> bool {
    separator == Separator::BLANKS && (cell == "#" || cell == "//")
}

fn has_several_numbers(line: &str) -> bool {
    let count = |separator: Separator| separator.split(line).filter(|cell| Cell::of(cell).is_number()).count();
    Separator::ALL.into_iter().any(|separator| count(separator) >= 2)
}

fn first_lines(text: &str) -> Vec<&str> {
    text.split(['\n', '\r']).filter(|line| !is_blank(line)).take(MAX_PREAMBLE + SAMPLE_ROWS).collect()
}

/// The cells of the first few lines that hold three numbers.
pub fn first_rows(text: &str) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for line in first_lines(text).into_iter().filter(|line| !is_comment(line)) {
        let has_three =
            |separator: &Separator| separator.split(line).filter(|cell| Cell::of(cell).is_number()).count() >= 3;
        if let Some(separator) = Separator::ALL.into_iter().find(has_three) {
            rows.push(separator.split(line).map(String::from).collect());
        }
    }
    rows.truncate(3);
    rows
}

impl<'a> Layout<'a> {
    /// The table starts at the first line that has numbers where the user says that the coordinates are.
    pub fn named(text: &'a str, given: &ColumnNames) -> Result<Self> {
        let lines = first_lines(text);
        let positions = given.positions();
        for first in (0..lines.len().min(MAX_PREAMBLE)).filter(|&first| !is_comment(lines[first])) {
            for separator in Separator::ALL {
                let sample = Sample::new(&lines[first..], separator);
                if !positions.iter().all(|&column| sample.first(column).is_number())
                    || sample.is_lined_up_by_tabs(&lines[first..])
                {
                    continue;
                }
                let width = sample.width().max(separator.split(lines[first]).count());
                let mut names = given.names().to_vec();
                ensure!(names.len() <= width, "{} columns were named, but the rows have {width}", names.len());
                names.resize(width, String::new());
                return Ok(Self {
                    separator,
                    first_row: lines[first],
                    names,
                    positions,
                    has_row_labels: false,
                    is_unnamed: false,
                });
            }
        }
        let width = first_rows(text).first().map_or(0, Vec::len);
        bail!("no row has numbers in the columns that were named x, y and z; the rows have {width} cells")
    }
    pub fn find(text: &'a str, warnings: &mut Warnings) -> Result<Self> {
        let lines = first_lines(text);
        let mut header: Option<(Header, Separator)> = None;
        for (index, &line) in lines.iter().enumerate().take(MAX_PREAMBLE) {
            let split = |separator| (Header::split(line, separator), separator);
            if let Some(found) = Separator::ALL.into_iter().map(split).find(|(names, _)| names.positions().is_some()) {
                header = Some(found);
                continue;
            }
            if !has_several_numbers(line) && !line.contains("NA") {
                continue;
            }
            let (above, rows) = lines.split_at(index);
            let layout = match &header {
                Some((header, separator)) => Self::under_header(header, *separator, rows)?,
                None if is_comment(line) => None,
                None => Self::without_header(text, above, rows, warnings)?,
            };
            match layout {
                Some(layout) => return Ok(layout),
                // A broken first row must not pass for a title.
                None if header.is_some() && !is_comment(line) && has_several_numbers(line) => {
                    return Err(broken_row(text, line));
                }
                None => {}
            }
        }
        bail!("there are no rows of points: expected at least three numbers a line")
    }

    fn under_header(header: &Header, own_separator: Separator, lines: &[&'a str]) -> Result<Option<Self>> {
        let Some(positions) = header.positions() else { return Ok(None) };
        let mut lines = lines.to_vec();
        let first_row = lines[0];
        if is_comment(first_row) {
            if !super::may_be_label(first_row, positions) {
                return Ok(None);
            }
            lines[0] = &first_row.trim_start()[1..];
        }
        for separator in [own_separator].into_iter().chain(Separator::ALL) {
            let sample = Sample { first_row, ..Sample::new(&lines, separator) };
            if sample.width() > header.names.len() && sample.is_lined_up_by_tabs(&lines) {
                continue;
            }
            if let Some(layout) = Self::fitted(header, positions, &sample)? {
                return Ok(Some(layout));
            }
        }
        Ok(None)
    }

    fn fitted(header: &Header, positions: [usize; 3], sample: &Sample<'a>) -> Result<Option<Self>> {
        let name_count = header.names.len();
        let blanks = sample.separator == Separator::BLANKS;
        // R gives its column of row names no name.
        let quotes_label = sample.first_row.starts_with('"') && sample.first_row.matches('"').count() < 2 * name_count;
        let starts_with_label = sample.first(0) == Cell::Text && positions.contains(&0);
        if sample.least_width() == name_count + 1 && (quotes_label || starts_with_label || sample.counts_rows()) {
            let shifted = Header { names: [&[String::new()], &header.names[..]].concat() };
            return Ok(Self::new(&shifted, name_count + 1, positions.map(|column| column + 1), sample));
        }
        if blanks && sample.width() < name_count {
            // Names with blanks in them, or a title that speaks of x, y and z.
            let is_plain = positions == [0, 1, 2] || sample.width() == 3;
            let layout = Self::new(&Header { names: Vec::new() }, sample.width(), [0, 1, 2], sample);
            let width = sample.width();
            ensure!(is_plain || layout.is_none(), "the header has {name_count} names, but the rows have {width} cells");
            return Ok(layout);
        }
        // Cells past the names are columns if every row has them. Otherwise their rows are refused when they are parsed.
        let width = name_count.max(if blanks { sample.width() } else { sample.least_width() });
        let layout = Self::new(header, width, positions, sample);
        let may_be_fractions = sample.separator == Separator::COMMA && !sample.first_row.contains('.');
        ensure!(
            layout.is_none() || width == name_count || !may_be_fractions,
            "the header has {name_count} names, but the rows have {width} cells; are their commas decimal marks too?"
        );
        Ok(layout)
    }

    fn new(header: &Header, width: usize, positions: [usize; 3], sample: &Sample<'a>) -> Option<Self> {
        sample.has_points_at(positions).then(|| {
            let names = header.column_names(width, positions);
            let has_row_labels = names[0].is_empty();
            Self {
                separator: sample.separator,
                first_row: sample.first_row,
                names,
                positions,
                has_row_labels,
                is_unnamed: false,
            }
        })
    }

    fn without_header(text: &str, above: &[&str], lines: &[&'a str], warnings: &mut Warnings) -> Result<Option<Self>> {
        for separator in Separator::ALL {
            let sample = Sample::new(lines, separator);
            if sample.is_lined_up_by_tabs(lines) {
                continue;
            }
            let width = sample.width();
            // A row of units may lie between the names and the numbers.
            let candidates = above.iter().rev().take(2).rev().map(|line| Header::split(line, separator));
            let quotes_label = lines[0].starts_with('"') && lines[0].matches('"').count() == 2;
            let fits = |names: usize| names == width || (names + 1 == width && quotes_label);
            let header = candidates.into_iter().find(|header| header.is_all_words() && fits(header.names.len()));
            let has_unnamed_label =
                header.as_ref().is_some_and(|header| header.names.len() < width || header.names[0].is_empty());
            // Where blanks separate, a title could pass for a row with a label.
            let has_label = separator != Separator::BLANKS
                && (sample.first(0) == Cell::Text || sample.column(0).all(|cell| cell == Cell::Missing));
            let positions = if has_label || has_unnamed_label { [1, 2, 3] } else { [0, 1, 2] };
            let Some(layout) = Self::new(&Header { names: Vec::new() }, width, positions, &sample) else { continue };
            if positions.iter().filter(|&&column| sample.first(column).is_number()).count() < 2 {
                continue;
            }

            if let Some(&line) = above.last().filter(|line| !is_comment(line)) {
                let cells = &Sample::new(&[line], separator).rows[0];
                let numbers = cells.iter().filter(|cell| cell.is_number()).count();
                if cells.len() == width && 2 * numbers > width {
                    return Err(broken_row(text, line));
                }
            }
            let spare_columns = sample.columns_of_numbers() > 3 + usize::from(has_unnamed_label);
            let header = header.filter(|header| !header.says_nothing());
            if let Some(header) = &header {
                judge_unknown_names(header, &sample, positions, spare_columns, warnings)?;
            }
            return Ok(Some(Self { is_unnamed: header.is_none(), ..layout }));
        }
        Ok(None)
    }
}

/// Fails unless the columns at `positions` are the only ones that could be the coordinates.
fn judge_unknown_names(
    header: &Header,
    sample: &Sample,
    positions: [usize; 3],
    spare_columns: bool,
    warnings: &mut Warnings,
) -> Result<()> {
    let names = header.names.join(", ");
    // Between blanks, a title may happen to have a word for each column.
    let may_be_title = sample.separator == Separator::BLANKS && !(spare_columns && sample.counts_rows());
    if header.contradicts(positions) || (spare_columns && !may_be_title) {
        bail!(
            "the header does not say which columns are x, y and z; give three of these those names, or use `--columns`: {names:.200}"
        );
    }
    if spare_columns || !may_be_title {
        warnings.push(format!("No x, y and z are named in `{names:.200}`, so the first three numbers are used."));
    }
    Ok(())
}
