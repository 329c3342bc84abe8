//! Names that the user gives a table's columns.

use serde::{Deserialize, Serialize};

/// From the first column on. Exactly one is `x`, one `y` and one `z`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ColumnNames(Vec<String>);

impl ColumnNames {
    /// Stands for a column that is left out.
    pub const SKIP: &str = "skip";

    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub(super) fn positions(&self) -> [usize; 3] {
        ["x", "y", "z"].map(|axis| self.0.iter().position(|name| name == axis).expect("parsing has checked"))
    }
}

impl std::str::FromStr for ColumnNames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut names: Vec<String> = Vec::new();
        for word in text.split(',').map(str::trim) {
            let known = ["x", "y", "z", Self::SKIP].into_iter().find(|known| known.eq_ignore_ascii_case(word));
            let name = if word.is_empty() { Self::SKIP } else { known.unwrap_or(word) };
            if name != Self::SKIP && names.iter().any(|earlier| earlier == name) {
                return Err(format!("two columns are named `{name}`"));
            }
            names.push(name.into());
        }
        let has_positions = ["x", "y", "z"].iter().all(|axis| names.iter().any(|name| name == axis));
        if has_positions { Ok(Self(names)) } else { Err("x, y and z must be among the columns".into()) }
    }
}

impl TryFrom<String> for ColumnNames {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<ColumnNames> for String {
    fn from(names: ColumnNames) -> Self {
        names.0.join(",")
    }
}
