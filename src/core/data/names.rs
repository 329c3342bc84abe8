//! Keeping names apart, so that one field never hides another.

use std::collections::HashMap;

/// The names that are in use, each with the last number that was put after it.
#[derive(Default)]
pub struct UniqueNames(HashMap<String, u32>);

impl UniqueNames {
    pub fn besides(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|name| (name.to_string(), 1)).collect())
    }

    /// `wanted`, or `wanted_2` and so on if that is in use.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let number = self.0.entry(wanted.into()).or_default();
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
