//! The JSON files of our own, each of which starts with the version of its format.

use super::files;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;
use tetrascope_core::error::{Error, InFile, Result, bail, ensure};

/// Parses JSON, and fails on a key that `T` does not have, since a misspelt one would silently leave a default in force.
/// The key `version` may stand at the top.
pub fn parse_strictly<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut unknown = Vec::new();
    let mut parser = serde_json::Deserializer::from_str(text);
    let parsed = serde_ignored::deserialize(&mut parser, |key| unknown.push(key.to_string().replace("?.", "")));
    if let Some(key) = unknown.iter().find(|key| *key != "version") {
        bail!("the key `{key}` is unknown");
    }
    let value = parsed.map_err(Error::from_display)?;
    parser.end().map_err(Error::from_display)?;
    Ok(value)
}

pub trait Versioned: Serialize + DeserializeOwned {
    /// What is written. Any new key needs a higher one, and a default for older files.
    const VERSION: u32;
    /// Such as "a scene file".
    const WHAT: &str;

    /// Makes what an older version said mean the same today, where defaults do not.
    fn migrate(&mut self, _version: u32) {}

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let parse = || {
            let unfit = |error: Error| error.context(format!("this is not {}", Self::WHAT));
            let bytes = files::Opener::default().read(path)?;
            let text = files::decode(&bytes);
            let Header { version } = serde_json::from_str(&text).map_err(Error::from_display).map_err(unfit)?;
            ensure!(version <= Self::VERSION, "version {version} of this format needs a newer Tetrascope");
            let mut contents: Self = parse_strictly(&text).map_err(unfit)?;
            contents.migrate(version);
            Ok(contents)
        };
        parse().in_file(path)
    }

    fn write(&self, path: &Path) -> Result<()> {
        #[derive(Serialize)]
        struct Stamped<'a, T> {
            version: u32,
            #[serde(flatten)]
            contents: &'a T,
        }
        files::write_atomic(path, |out| {
            let stamped = Stamped { version: Self::VERSION, contents: self };
            serde_json::to_writer_pretty(&mut *out, &stamped).map_err(Error::from_display)?;
            Ok(writeln!(out)?)
        })
    }
}

/// For tests: fails unless a JSON file has all that a fixture has, whatever its version.
pub fn assert_keeps(fixture: &Path, path: &Path) {
    use serde_json::Value;
    fn check(old: &Value, new: &Value) {
        match (old, new) {
            (Value::Object(members), _) => {
                for (name, value) in members.iter().filter(|(name, _)| *name != "version") {
                    check(value, &new[name]);
                }
            }
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                for (old, new) in old.iter().zip(new) {
                    check(old, new);
                }
            }
            _ => assert_eq!(old, new),
        }
    }
    let parse = |path: &Path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    check(&parse(fixture), &parse(path));
}
