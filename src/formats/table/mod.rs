//! Parses a table of coordinates in text, the way scanners, spreadsheets and people write them.

mod cells;
mod header;
mod layout;
mod names;
#[cfg(test)]
mod tests;

pub use names::ColumnNames;

use super::chunks;
use super::columns::Column;
use super::text::line_number;
use cells::{Cell, Marks, Separator};
use layout::{Layout, is_remark};
use tetrascope_core::compute::Progress;
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{Error, Result, bail, ensure, failure};

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'))
}

fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    let begins = |start: &str| line.trim_start().starts_with(start);
    begins("//") || (begins("#") && !SPREADSHEET_ERRORS.into_iter().any(begins))
}

/// Whether what looks like a comment may be a row whose label is such as `#2`.
fn may_be_label(line: &str, positions: [usize; 3]) -> bool {
    let after_hash = line.trim_start().strip_prefix('#');
    !positions.contains(&0) && after_hash.is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}

fn broken_row(text: &str, line: &str) -> Error {
    failure!("line {} is not a row of coordinates: `{line:.60}`", line_number(text, line))
}

/// What has been seen in one column.
#[derive(Clone, Copy, Default)]
struct ColumnStats<'a> {
    numbers: usize,
    texts: usize,
    marks: Marks<'a>,
}

/// The rows of some lines, and what was odd about them.
#[derive(Default)]
struct Rows<'a> {
    values: Vec<f64>,
    columns: Vec<ColumnStats<'a>>,
    /// Rows of blank-separated cells that have fewer or more numbers than there are columns.
    uneven: usize,
    /// The sum of the lines that hold only a count.
    declared: u64,
}

struct Parser<'a> {
    text: &'a str,
    layout: &'a Layout<'a>,
    /// Whether a line may hold only a count, as before each scan of a PTS file.
    has_counts: bool,
    /// For each column.
    thousands_marks: Vec<Option<char>>,
}

impl<'a> Parser<'a> {
    /// A quicker `parse_row` for the usual line, which is a plain number for each column. It adds nothing for any other.
    fn parse_plain_row(&self, line: &'a str, rows: &mut Rows<'a>) -> bool {
        let start = rows.values.len();
        let mut rest = line;
        for (facts, &thousands_mark) in rows.columns.iter_mut().zip(&self.thousands_marks) {
            let Some((value, cell, after)) = self.layout.separator.split_plain_number(rest) else { break };
            rows.values.push(facts.marks.note(cell, value, '.', thousands_mark));
            rest = after;
        }
        if rows.values.len() - start < rows.columns.len() || !rest.trim_ascii().is_empty() {
            rows.values.truncate(start);
            return false;
        }
        for facts in &mut rows.columns {
            facts.numbers += 1;
        }
        true
    }

    fn parse_row(&self, line: &'a str, rows: &mut Rows<'a>) -> Result<()> {
        let Layout { separator, positions, .. } = *self.layout;
        let mut cells = separator.split(line).take_while(|cell| !is_remark(cell, separator)).fuse();
        let mut is_short = false;
        for (column, facts) in rows.columns.iter_mut().enumerate() {
            let cell = cells.next().map(|cell| Cell::read(cell, self.thousands_marks[column], &mut facts.marks));
            match cell {
                Some(Cell::Number(_)) => facts.numbers += 1,
                Some(Cell::Text) | None if positions.contains(&column) => return Err(broken_row(self.text, line)),
                Some(Cell::Text) => facts.texts += 1,
                Some(Cell::Missing) => {}
                None => is_short |= facts.numbers > 0,
            }
            rows.values.push(if let Some(Cell::Number(value)) = cell { value } else { f64::NAN });
        }
        let is_long = cells.any(|cell| Cell::of(cell).is_number());
        if separator == Separator::BLANKS {
            rows.uneven += usize::from(is_short || is_long);
        } else if is_long {
            let number = line_number(self.text, line);
            bail!("line {number} has more cells than the table's {} columns: `{line:.60}`", rows.columns.len());
        }
        Ok(())
    }

    fn is_row(&self, line: &str) -> bool {
        if !is_comment(line) {
            return !is_blank(line);
        }
        let Layout { separator, positions, .. } = *self.layout;
        let is_number =
            |&column: &usize| separator.split(line).nth(column).is_some_and(|cell| Cell::of(cell).is_number());
        may_be_label(line, positions) && positions.iter().all(is_number)
    }

    fn parse_chunk(&self, chunk: &'a str) -> Result<Rows<'a>> {
        let mut rows = Rows { columns: vec![ColumnStats::default(); self.layout.names.len()], ..Rows::default() };
        for line in crate::text::lines(chunk) {
            if self.parse_plain_row(line, &mut rows) || !self.is_row(line) {
                continue;
            }
            if self.has_counts
                && let Ok(count) = line.trim().parse::<u64>()
            {
                rows.declared = rows.declared.saturating_add(count);
                continue;
            }
            self.parse_row(line, &mut rows)?;
        }
        Ok(rows)
    }

    fn parse(&self, body: &'a str, progress: &Progress) -> Result<Rows<'a>> {
        let parts = chunks::parse_lines(body, progress, |chunk| self.parse_chunk(chunk))?;
        let mut all = self.parse_chunk("")?;
        all.values = chunks::join(parts.iter().map(|part| &part.values[..]))?;
        for part in parts {
            all.uneven += part.uneven;
            all.declared = all.declared.saturating_add(part.declared);
            for (total, facts) in all.columns.iter_mut().zip(part.columns) {
                total.numbers += facts.numbers;
                total.texts += facts.texts;
                total.marks.join(facts.marks);
            }
        }
        Ok(all)
    }

    fn find_thousands_marks(&self, rows: &Rows) -> Result<Vec<Option<char>>> {
        let mut table = Marks::default();
        for facts in &rows.columns {
            table.join(facts.marks);
        }
        let mut marks = Vec::new();
        for facts in &rows.columns {
            marks.push(cells::thousands_mark(facts.marks, table, self.layout.separator).map_err(|cell| {
                let number = line_number(self.text, cell);
                failure!(
                    "line {number} has `{cell}`, which may be a fraction or thousands; save it without thousands marks"
                )
            })?);
        }
        Ok(marks)
    }

    /// A file that was cut off has a last line with no end, and with fewer cells than the line before.
    fn check_last_row(&self, body: &str) -> Result<()> {
        let mut lines = body.rsplit(['\n', '\r']);
        let last = lines.next().filter(|line| self.is_row(line));
        if let (Some(last), Some(before)) = (last, lines.find(|line| self.is_row(line))) {
            let count = |line| self.layout.separator.split(line).count();
            let lacks_numbers =
                self.layout.separator.split(before).skip(count(last)).any(|cell| Cell::of(cell).is_number());
            ensure!(
                !lacks_numbers,
                "the file is cut short: line {} is only `{last:.60}`",
                line_number(self.text, last)
            );
        }
        Ok(())
    }
}

/// The rows without those at the end in which a spreadsheet sums them up.
fn without_summary<'a>(mut body: &'a str, separator: Separator, warnings: &mut Warnings) -> &'a str {
    const LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
    while let Some((rows, last)) = body.trim_end().rsplit_once(['\n', '\r']) {
        let label = separator.split(last).next().unwrap_or("").trim_end_matches(':');
        if !LABELS.contains(&label.to_lowercase().as_str()) {
            break;
        }
        warnings.push(format!("The row `{label}` sums up the others, and was left out."));
        body = &body[..rows.len() + 1];
    }
    body
}

/// In a table without names, takes a first column of rising whole numbers for those of the points, if three columns with
/// decimals follow it. A grid's x starts again with each row, and a profile's next columns do not all have decimals.
fn find_point_numbers(layout: &mut Layout, rows: &Rows, warnings: &mut Warnings) {
    if !layout.is_unnamed || layout.positions[0] != 0 || rows.columns.len() < 4 || rows.columns[3].numbers == 0 {
        return;
    }
    let has_decimals = |facts: &ColumnStats| {
        [facts.marks.point, facts.marks.comma].iter().any(|mark| mark.is_decimal || mark.doubtful.is_some())
    };
    let firsts = || rows.values.iter().step_by(rows.columns.len());
    if firsts().len() < 3 || !firsts().all(|first| first.fract() == 0.0) || !firsts().is_sorted_by(|a, b| a < b) {
        return;
    }
    let advice = "`--columns` names them otherwise, such as id,y,x,z.";
    if !has_decimals(&rows.columns[0]) && rows.columns[1..4].iter().all(has_decimals) {
        layout.names.splice(..4, ["id", "x", "y", "z"].map(String::from));
        layout.positions = [1, 2, 3];
        warnings.push(format!("The first column counts up, so the columns were read as id,x,y,z. {advice}"));
    } else if firsts().is_sorted_by(|a, b| *a + 1.0 == **b) {
        warnings.push(format!("The first column counts up, and was read as x. {advice}"));
    }
}

/// The columns of a table that hold numbers.
pub struct Table {
    /// Empty where the header gives none. The coordinates are `x`, `y` and `z`.
    pub names: Vec<String>,
    pub rows: Vec<f64>,
    /// The number of rows that the lines with only a count promise, if the table follows such a line.
    pub declared: Option<u64>,
    /// Sentences about the columns other than the coordinates.
    pub losses: Warnings,
}

impl Table {
    pub fn first_rows(text: &str) -> Vec<Vec<String>> {
        layout::first_rows(text)
    }

    pub fn parse(
        text: &str,
        names: Option<&ColumnNames>,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let layout = match names {
            Some(names) => Layout::named(text, names)?,
            None => Layout::find(text, warnings)?,
        };
        let (preamble, body) = text.split_at(layout.first_row.as_ptr() as usize - text.as_ptr() as usize);
        let body = without_summary(body, layout.separator, warnings);
        let first_count = preamble.split(['\n', '\r']).filter_map(|line| line.trim().parse::<u64>().ok()).next_back();
        let thousands_marks = vec![None; layout.names.len()];
        let mut parser = Parser { text, layout: &layout, has_counts: first_count.is_some(), thousands_marks };
        parser.check_last_row(body)?;
        let mut rows = parser.parse(body, progress)?;
        parser.thousands_marks = parser.find_thousands_marks(&rows)?;
        if parser.thousands_marks.iter().any(Option::is_some) {
            drop(rows);
            rows = parser.parse(body, progress)?;
        }
        let declared = first_count.map(|count| count.saturating_add(rows.declared));
        let mut layout = layout.clone();
        find_point_numbers(&mut layout, &rows, warnings);
        Ok(Self::of_numbers(&layout, rows, declared))
    }

    fn of_numbers(layout: &Layout, mut rows: Rows, declared: Option<u64>) -> Self {
        let mut losses = Warnings::new();
        let mut names = Vec::new();
        let mut kept = Vec::new();
        for (column, (name, facts)) in layout.names.iter().zip(&rows.columns).enumerate() {
            if name == ColumnNames::SKIP {
                kept.push(false);
                continue;
            }
            let is_label = column == 0 && layout.has_row_labels;
            let is_kept = layout.positions.contains(&column) || (facts.numbers > 0 && !is_label);
            let title = if name.is_empty() { (column + 1).to_string() } else { format!("`{name}`") };
            if is_kept && facts.texts > 0 {
                losses.push(format!("Column {title} has text in {} rows, which get no value.", facts.texts));
            } else if facts.texts > 0 {
                losses.push(format!("Column {title} holds text, and was left out."));
            }
            kept.push(is_kept);
            if is_kept {
                names.push(name.clone());
            }
        }
        if rows.uneven > 0 {
            losses.push(format!("{} rows have fewer or more numbers than the table has columns.", rows.uneven));
        }
        if names.len() < kept.len() {
            let mut columns = kept.iter().cycle();
            rows.values.retain(|_| columns.next() == Some(&true));
        }
        Self { names, rows: rows.values, declared, losses }
    }

    pub fn len(&self) -> usize {
        self.rows.len() / self.names.len()
    }

    pub fn columns(&self) -> Vec<Column<'_>> {
        Column::of_table(self.names.iter().map(String::as_str), &self.rows)
    }
}
