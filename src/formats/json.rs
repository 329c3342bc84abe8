//! The JSON files of our own, each of which starts with the version of its format.

use super::files;
use crate::error::{Error, InFile, Result, ensure, failure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub trait Versioned: Serialize + DeserializeOwned {
    /// What is written. A change that older files do not fit needs a higher one, and a migration in `read`.
    const VERSION: u32;
    /// Such as "a scene file".
    const WHAT: &str;

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let parse = || {
            let (bytes, unfit) =
                (files::Contents::open(path)?, |error| failure!("this is not {}: {error}", Self::WHAT));
            let text = files::decode(&bytes);
            let Header { version } = serde_json::from_str(&text).map_err(unfit)?;
            ensure!(version <= Self::VERSION, "version {version} of this format needs a newer Tetrascope");
            serde_json::from_str(&text).map_err(unfit)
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
        files::write_whole(path, |out| {
            let stamped = Stamped { version: Self::VERSION, contents: self };
            serde_json::to_writer_pretty(&mut *out, &stamped).map_err(Error::from_display)?;
            Ok(writeln!(out)?)
        })
    }
}
