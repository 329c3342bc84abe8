//! The options of a command line.

use serde::Serialize;
use serde_json::Value;

#[derive(Default, Clone)]
pub struct CliArgs(pub(super) Vec<String>);

impl CliArgs {
    /// Adds `name=value`, with lists separated by commas. True adds the name alone, and false and null add nothing.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        fn text(value: &Value) -> String {
            match value {
                Value::String(text) => text.clone(),
                Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
                Value::Object(members) => members.values().map(text).collect::<Vec<_>>().join(","),
                other => other.to_string(),
            }
        }
        // By way of text, so that single-precision numbers keep their short form.
        match serde_json::to_string(&value).and_then(|written| serde_json::from_str(&written)) {
            Ok(Value::Bool(true)) => self.0.push(name.into()),
            Ok(Value::Bool(false) | Value::Null) | Err(_) => {}
            Ok(other) => self.0.push(format!("{name}={}", text(&other))),
        }
        self
    }
}
