//! The cells of a text table: cutting lines into them, and what each holds.
//!
//! `1,200` and `1.200` are each either a fraction or over a thousand. Such a cell is *doubtful*, and is read like the
//! cells that leave no doubt: those of its own column first, and then those of the others.

use crate::text;

/// A space stands for any run of blanks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Separator(u8);

impl Separator {
    pub const TAB: Self = Self(b'\t');
    pub const COMMA: Self = Self(b',');
    pub const BLANKS: Self = Self(b' ');
    /// A later one may also occur inside the cells that an earlier one separates.
    pub const ALL: [Self; 4] = [Self(b';'), Self::TAB, Self::COMMA, Self::BLANKS];

    /// The cells of a line, without their quotes and padding.
    pub fn split(self, line: &str) -> impl Iterator<Item = &str> {
        let mut rest = Some(line);
        std::iter::from_fn(move || {
            let mut text = rest?;
            if self == Self::BLANKS {
                text = Some(text.trim_ascii_start()).filter(|text| !text.is_empty())?;
            }
            let end = self.end_of_cell(text);
            rest = text.get(end + 1..);
            Some(text[..end].trim().trim_matches('"').trim())
        })
    }

    /// The number that the first cell is, if it is nothing else; that cell; and what follows its separator.
    #[inline]
    pub fn split_plain_number(self, text: &str) -> Option<(f64, &str, &str)> {
        let is_blank = |byte: &u8| *byte == b' ' || (self == Self::BLANKS && *byte == b'\t');
        let text = &text[text.bytes().take_while(is_blank).count()..];
        let (value, length) = fast_float2::parse_partial(text).ok()?;
        let (cell, rest) = text.split_at(length);
        match rest.as_bytes().first() {
            None => Some((value, cell, rest)),
            Some(byte) if *byte == self.0 || (self == Self::BLANKS && is_blank(byte)) => {
                Some((value, cell, &rest[1..]))
            }
            Some(_) => None,
        }
    }

    /// A quote counts only where it opens a cell and is closed again, so `pipe 6"` is plain text.
    fn end_of_cell(self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let mut start = bytes.iter().position(|&byte| byte != b' ').unwrap_or(bytes.len());
        while bytes.get(start) == Some(&b'"') {
            match memchr::memchr(b'"', &bytes[start + 1..]) {
                Some(length) => start += length + 2,
                None => break,
            }
        }
        let separates = |&byte: &u8| byte == self.0 || (self == Self::BLANKS && byte == b'\t');
        bytes[start..].iter().position(separates).map_or(bytes.len(), |length| start + length)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    Number(f64),
    /// Empty, or a word that statistics programs write for no value.
    Missing,
    Text,
}

const MISSING: [&str; 7] = ["", "NA", "N/A", "#N/A", "null", "None", "-"];

/// What a column's cells show of one mark, the point or the comma.
#[derive(Debug, Clone, Copy, Default)]
pub struct MarkUse<'a> {
    /// Whether some cell certainly has it as its decimal mark.
    pub is_decimal: bool,
    /// The first doubtful cell that has it.
    pub doubtful: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Marks<'a> {
    pub point: MarkUse<'a>,
    pub comma: MarkUse<'a>,
}

impl<'a> Marks<'a> {
    /// Adds what later cells show.
    pub fn join(&mut self, later: Self) {
        for (own, later) in [(&mut self.point, later.point), (&mut self.comma, later.comma)] {
            own.is_decimal |= later.is_decimal;
            own.doubtful = own.doubtful.or(later.doubtful);
        }
    }

    /// Notes how a cell uses its mark. Gives `fraction`, or a thousand times that if it is doubtful and marks `thousands`.
    #[inline]
    pub fn note(&mut self, cell: &'a str, fraction: f64, mark: char, thousands: Option<char>) -> f64 {
        let seen = self.of(mark);
        if is_doubtful(cell, mark) {
            seen.doubtful.get_or_insert(cell);
            return if thousands == Some(mark) { (1000.0 * fraction).round() } else { fraction };
        }
        seen.is_decimal = seen.is_decimal || cell.contains(mark);
        fraction
    }

    fn of(&mut self, mark: char) -> &mut MarkUse<'a> {
        if mark == '.' { &mut self.point } else { &mut self.comma }
    }
}

/// Whether the cell is one to three digits, the mark, and three more.
fn is_doubtful(cell: &str, mark: char) -> bool {
    if cell.len() < 5 || cell.as_bytes()[cell.len() - 4] != mark as u8 {
        return false;
    }
    let bytes = cell.trim_start_matches(['-', '+', text::MINUS]).as_bytes();
    (5..=7).contains(&bytes.len())
        && bytes[0] != b'0'
        && bytes.iter().filter(|byte| byte.is_ascii_digit()).count() == bytes.len() - 1
}

/// A number whose thousands are certainly marked, as in `1,234.5` or `1 234`, and the decimal mark that this implies.
fn grouped(cell: &str) -> Option<(f64, Option<char>)> {
    let digits = cell.trim_start_matches(['-', '+', text::MINUS]);
    let group_mark = digits.chars().find(|c| !c.is_ascii_digit())?;
    let decimal_mark = match group_mark {
        ',' => Some('.'),
        '.' => Some(','),
        ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{202f}' => digits.chars().find(|c| matches!(c, '.' | ',')),
        _ => return None,
    };
    let whole = digits.split(|c| Some(c) == decimal_mark).next()?;
    let mut groups = whole.split(group_mark);
    let is_grouped = (1..=3).contains(&groups.next()?.len()) && groups.all(|group| group.len() == 3);
    if !is_grouped {
        return None;
    }
    Some((text::number(&cell.replace(group_mark, ""))?, decimal_mark))
}

impl Cell {
    pub fn of(cell: &str) -> Self {
        Self::read(cell, None, &mut Marks::default())
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    /// Notes the cell's decimal mark in `marks`. A doubtful cell is a fraction, unless its mark is `thousands_mark`.
    #[inline]
    pub fn read<'a>(cell: &'a str, thousands_mark: Option<char>, marks: &mut Marks<'a>) -> Self {
        if let Ok(value) = fast_float2::parse(cell) {
            return Self::Number(marks.note(cell, value, '.', thousands_mark));
        }
        if let Some(value) = text::number(cell) {
            let mark = if cell.contains(',') { ',' } else { '.' };
            return Self::Number(marks.note(cell, value, mark, thousands_mark));
        }
        if let Some((value, decimal_mark)) = grouped(cell) {
            if let Some(mark) = decimal_mark {
                marks.of(mark).is_decimal = true;
            }
            return Self::Number(value);
        }
        if MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) { Self::Missing } else { Self::Text }
    }
}

/// The mark that stands for thousands in a column's doubtful cells, if any does. Fails with a cell that could be either.
pub fn thousands_mark<'a>(column: Marks<'a>, table: Marks, separator: Separator) -> Result<Option<char>, &'a str> {
    let Some(doubtful) = column.comma.doubtful.or(column.point.doubtful) else { return Ok(None) };
    let has_own_evidence = column.point.is_decimal || column.comma.is_decimal;
    let evidence = if has_own_evidence { column } else { table };
    match (evidence.point.is_decimal, evidence.comma.is_decimal) {
        (true, false) => Ok(column.comma.doubtful.map(|_| ',')),
        (false, true) if has_own_evidence => Ok(column.point.doubtful.map(|_| '.')),
        // Instruments write points whatever the spreadsheet's language, so other columns do not decide about those.
        (false, true) => column.point.doubtful.map_or(Ok(None), Err),
        (false, false) if table.comma.doubtful.is_none() => Ok(None),
        (false, false) if table.point.doubtful.is_none() && separator != Separator::COMMA => Ok(None),
        _ => Err(doubtful),
    }
}
