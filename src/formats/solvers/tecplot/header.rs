//! The headers of a Tecplot text file: its variables, and what each zone says of itself. Letter case does not matter.

use crate::files;
use std::collections::HashMap;
use std::ops::Range;
use tetrascope_core::error::{Result, ensure, failure};

const RECORDS: [&str; 8] =
    ["ZONE", "TEXT", "GEOMETRY", "CUSTOMLABELS", "DATASETAUXDATA", "VARAUXDATA", "TITLE", "FILETYPE"];

#[derive(Default)]
pub struct Zone {
    /// By their keys in upper case.
    settings: HashMap<String, String>,
    /// Where its numbers lie in the file.
    pub bytes: Range<usize>,
}

/// A name without its unit, as in `U [m/s]`, `X(mm)` or `V pixel`, and that unit.
pub struct Variable {
    pub name: String,
    pub unit: String,
}

impl Variable {
    fn new(text: &str) -> Self {
        let bracketed = text.split_once(['[', '(']).filter(|(name, _)| !name.trim().is_empty());
        let after_letter =
            text.split_once(' ').filter(|(name, unit)| name.len() == 1 && !unit.to_lowercase().contains("vel"));
        let (name, unit) = bracketed.or(after_letter).unwrap_or((text, ""));
        Self { name: name.trim().into(), unit: unit.trim_matches([']', ')', ' ']).to_lowercase() }
    }
}

impl Zone {
    /// That of the first of some keys that it has, or nothing.
    pub fn text(&self, keys: &[&str]) -> &str {
        keys.iter().find_map(|key| self.settings.get(*key)).map_or("", String::as_str)
    }

    pub fn count(&self, keys: &[&str]) -> Result<Option<usize>> {
        let text = self.text(keys);
        let count = |()| {
            text.parse::<u32>()
                .map(|count| count as usize)
                .map_err(|_| failure!("{} is `{text}`, and no count", keys[0]))
        };
        (!text.is_empty()).then_some(()).map(count).transpose()
    }

    /// What a list such as `([1,3-5]=2, [6])` says of a variable, counted from 0: `2` for the first, nothing for the sixth.
    pub fn listed(&self, key: &str, variable: usize) -> Option<String> {
        let covers = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            matches!((first.trim().parse(), last.trim().parse()), (Ok(first), Ok(last)) if (first..=last).contains(&(variable + 1)))
        };
        let mut entries = self.text(&[key]).split('[').filter_map(|entry| entry.split_once(']'));
        let (_, value) = entries.find(|(ranges, _)| ranges.split(',').any(covers))?;
        Some(value.trim_matches(|letter: char| !letter.is_alphanumeric()).to_uppercase())
    }
}

/// Words, equals signs, and whatever is in quotes or brackets. A quoted one keeps its opening quote.
fn tokens(mut text: &str) -> Result<Vec<&str>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
        let end_at =
            |mark: char| text[1..].find(mark).map(|place| place + 1).ok_or_else(|| failure!("a header is cut short"));
        let (end, skipped) = match text.chars().next() {
            None => return Ok(tokens),
            Some('#') => {
                text = text.split_once(['\n', '\r']).unwrap_or_default().1;
                continue;
            }
            Some('=') => (1, 0),
            Some('"') => (end_at('"')?, 1),
            Some('(') => (end_at(')')?, 1),
            Some('[') => (end_at(']')? + 1, 0),
            Some(_) => {
                (text.find(|letter: char| letter.is_whitespace() || ",=\"".contains(letter)).unwrap_or(text.len()), 0)
            }
        };
        tokens.push(&text[..end]);
        text = &text[end + skipped..];
    }
}

#[derive(Default)]
pub struct Header {
    pub variables: Vec<Variable>,
    pub zones: Vec<Zone>,
}

fn starts_with_number(line: &[u8]) -> bool {
    let word =
        line.trim_ascii_start().split(|byte| byte.is_ascii_whitespace() || *byte == b',').next().unwrap_or_default();
    word.first().is_some_and(|first| first.is_ascii_digit() || b"+-.".contains(first))
        || fast_float2::parse::<f64, _>(word).is_ok()
}

impl Header {
    /// Returns whether the last record is a zone.
    fn add(&mut self, text: &[u8]) -> Result<bool> {
        let text = files::decode(text);
        let tokens = tokens(&text)?;
        let mut record = String::new();
        let mut rest = &tokens[..];
        while let Some(token) = rest.split_off_first() {
            let key = token.to_uppercase();
            let has_value = rest.first() == Some(&"=");
            if RECORDS.contains(&key.as_str()) || key == "VARIABLES" {
                self.zones.extend((key == "ZONE").then(Zone::default));
                record = key;
            } else if let (true, "ZONE", Some(zone)) = (has_value, record.as_str(), self.zones.last_mut()) {
                zone.settings
                    .entry(key)
                    .or_insert(rest.get(1).map_or("", |value| value.trim_start_matches('"')).into());
            } else if record == "VARIABLES" && *token != "=" {
                self.variables.push(Variable::new(token.trim_start_matches('"')));
            }
        }
        Ok(record == "ZONE")
    }

    /// Only looks at how each line starts, so that a long file's zones are found quickly.
    pub fn scan(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.starts_with(b"#!TDV"), "binary Tecplot files cannot be read; save the data as text");
        let mut header = Self::default();
        let mut text_start = Some(0);
        let mut is_in_zone = false;
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]) {
            let line = bytes[start..end].trim_ascii();
            if starts_with_number(line) {
                if let Some(first) = text_start.take() {
                    is_in_zone = header.add(&bytes[first..start])?;
                    if let Some(zone) = header.zones.last_mut().filter(|_| is_in_zone) {
                        zone.bytes.start = start;
                    }
                }
                if let Some(zone) = header.zones.last_mut().filter(|_| is_in_zone) {
                    zone.bytes.end = end;
                }
            } else if !line.is_empty() && line[0] != b'#' {
                text_start.get_or_insert(start);
            }
            start = end + 1;
        }
        if let Some(first) = text_start {
            header.add(&bytes[first..])?;
        }
        let is_tecplot = !header.variables.is_empty() && !header.zones.is_empty();
        ensure!(is_tecplot, "this is not Tecplot text: VARIABLES or ZONE is missing; a table of points opens as .txt");
        Ok(header)
    }
}
