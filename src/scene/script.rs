//! The command lines that make a layer.

use super::{Layer, LayerId, Recipe, Scene, Words};
use crate::error::{Error, Result, failure};
use crate::formats::{ReadOptions, writable_extensions};

fn reading(files: Words, options: &ReadOptions) -> Words {
    let frames = options.frames.map(|[first, last, stride]| format!("{first}:{last}:{stride}"));
    files
        .with("--velocity", &options.velocity)
        .with("--use-frames", frames)
        .with("--frame-interval", options.frame_interval)
}

#[derive(Default)]
struct Script {
    lines: Vec<String>,
    /// The layers that the lines make, with the words that read each.
    made: Vec<(LayerId, Words)>,
}

impl Script {
    /// Adds the lines that the layer needs, and returns the words that read it.
    fn source(&mut self, scene: &Scene, layer: &Layer) -> Result<Words> {
        if let Some((_, known)) = self.made.iter().find(|(id, _)| *id == layer.id) {
            return Ok(known.clone());
        }
        let mut words = vec!["tetrascope".to_owned()];
        match &layer.recipe {
            Recipe::Files(paths, options) => {
                let whole = paths.iter().map(|path| Ok(std::path::absolute(path)?.to_string_lossy().into_owned()));
                return Ok(reading(Words(whole.collect::<Result<_>>()?), options));
            }
            Recipe::Demo(demo) => words.extend(["demo".into(), format!("{demo:?}").to_lowercase()]),
            Recipe::Derived(inputs, operation) => {
                let whole = serde_json::to_string(operation).map_err(Error::from_display)?;
                let (name, options) =
                    operation.command().unwrap_or(("apply", Words::default().with("--operation", whole)));
                words.push(name.into());
                for input in inputs.iter().filter_map(|&input| scene.layer(input)) {
                    words.extend(self.source(scene, input)?.0);
                }
                words.extend(options.0);
            }
        }
        let kind = layer.content().ok_or_else(|| failure!("{} is not ready yet", layer.name))?.data.kind();
        let stem = layer.name.replace(|c: char| !c.is_alphanumeric(), "_");
        let file = format!("{}_{stem}.{}", self.lines.len() + 1, writable_extensions(kind)[0]);
        self.lines
            .push(shlex::try_join(words.iter().map(String::as_str).chain(["-o", &file])).map_err(Error::from_display)?);
        self.made.push((layer.id, Words(vec![file.clone()])));
        Ok(Words(vec![file]))
    }
}

impl Scene {
    /// A line for each step from the files to the layer, for a POSIX shell. The last line's output is the layer.
    pub fn script(&self, layer: &Layer) -> Result<String> {
        let mut script = Script::default();
        let Words(source) = script.source(self, layer)?;
        if script.lines.is_empty() {
            return shlex::try_join(["tetrascope", "info"].into_iter().chain(source.iter().map(String::as_str)))
                .map_err(Error::from_display);
        }
        Ok(script.lines.join("\n"))
    }
}
