//! What the names above a table's columns mean.

use super::cells::{Cell, Separator};
use tetrascope_core::data::UniqueNames;

/// Spellings of a coordinate's name, the surest first, without case or punctuation. `#` is the axis's letter.
const AXIS_PATTERNS: [&str; 20] = [
    "#",
    "#0",
    "#coordinate",
    "coordinate#",
    "coordinates#",
    "#coord",
    "coord#",
    "#position",
    "position#",
    "#pos",
    "pos#",
    "point#",
    "points#",
    "#m",
    "#mm",
    "#cm",
    "#km",
    "#um",
    "#ft",
    "#in",
];
/// The names that ParaView and surveyors use for x, y and z. Each axis has several.
const OTHER_NAMES: [[&[&str]; 3]; 2] = [
    [&["points0"], &["points1"], &["points2"]],
    [
        &["easting", "east", "e", "x"],
        &["northing", "north", "n", "y"],
        &["elevation", "elev", "height", "altitude", "level", "up", "h", "z"],
    ],
];
/// What programs put before a number where a column has no name.
const PLACEHOLDERS: [&str; 6] = ["v", "x", "col", "column", "field", "var"];

pub struct Header {
    pub names: Vec<String>,
}

/// A unit after a name, as in "X (m)", is no part of it.
fn without_unit(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or("").trim()
}

fn spelling(name: &str) -> String {
    without_unit(name).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Header {
    pub fn split(line: &str, separator: Separator) -> Self {
        let mut names: Vec<String> = Vec::new();
        for cell in separator.split(line.trim_start_matches(['#', '/', '%', ' '])) {
            match names.last_mut() {
                Some(name) if separator == Separator::BLANKS && cell.starts_with(['(', '[']) => *name += cell,
                _ => names.push(cell.into()),
            }
        }
        while names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        Self { names }
    }

    /// The columns of x, y and z, if all three are named.
    pub fn positions(&self) -> Option<[usize; 3]> {
        let spellings: Vec<String> = self.names.iter().map(|name| spelling(name)).collect();
        let find = |wanted: &str| spellings.iter().position(|own| own == wanted);
        for pattern in AXIS_PATTERNS {
            if let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|axis| find(&pattern.replace('#', axis))) {
                return Some([x, y, z]);
            }
        }
        for axes in OTHER_NAMES {
            if let [Some(x), Some(y), Some(z)] = axes.map(|names| names.iter().find_map(|name| find(name))) {
                return Some([x, y, z]);
            }
        }
        None
    }

    /// Whether a column is called x, y or z without being the one that `positions` has for that axis.
    pub fn contradicts(&self, positions: [usize; 3]) -> bool {
        let axis_of = |name: &str| ["x", "y", "z"].iter().position(|axis| *axis == spelling(name));
        self.names.iter().enumerate().any(|(column, name)| axis_of(name).is_some_and(|axis| positions[axis] != column))
    }

    /// Whether there are words for all columns but perhaps the first, in which R and pandas put the rows' labels.
    pub fn is_all_words(&self) -> bool {
        let is_word = |name: &String| !name.is_empty() && !Cell::of(name).is_number();
        self.names.len() >= 2 && self.names[1..].iter().all(is_word)
    }

    /// Whether the names only number the columns, as `V1`, `V2` and `V3` do.
    pub fn says_nothing(&self) -> bool {
        let is_placeholder = |name: &String| {
            let spelling = spelling(name);
            let word = spelling.trim_end_matches(|c: char| c.is_ascii_digit());
            name.is_empty() || (word.len() < spelling.len() && PLACEHOLDERS.contains(&word))
        };
        self.names.iter().all(is_placeholder)
    }

    /// A different name of one word for each of `width` columns; empty where there is none. Units stay only where they
    /// tell two names apart.
    pub fn column_names(&self, width: usize, positions: [usize; 3]) -> Vec<String> {
        let mut uses = std::collections::HashMap::new();
        for name in &self.names {
            *uses.entry(without_unit(name)).or_insert(0) += 1;
        }
        let mut taken = UniqueNames::besides(&["x", "y", "z"]);
        let mut names = Vec::new();
        for column in 0..width {
            let whole = self.names.get(column).map_or("", String::as_str);
            let short = without_unit(whole);
            let name = if short.is_empty() || uses[short] > 1 { whole } else { short };
            names.push(match positions.iter().position(|&own| own == column) {
                Some(axis) => ["x", "y", "z"][axis].into(),
                None if name.is_empty() => String::new(),
                None => taken.claim(&name.replace(char::is_whitespace, "_")),
            });
        }
        names
    }
}
