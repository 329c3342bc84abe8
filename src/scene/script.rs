//! The command lines that make a scene's layers, for a POSIX shell. Each layer is written to a file of its own.

use super::{CliArgs, Layer, LayerId, Operation, Recipe, Scene};
use std::collections::HashSet;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Error, Result, failure};
use tetrascope_formats::{ReadOptions, writable_extensions};

/// Past this many lines, a layer's script builds on those before it. Otherwise the scripts of a chain would together grow
/// with the square of its length.
const MOST_LINES_REPEATED: usize = 32;

/// What `Scene::scripts` gives for a layer.
pub struct Script {
    pub layer: LayerId,
    /// The lines that no earlier layer's script has.
    pub new_lines: String,
    /// Every line from the files to the layer, unless there are too many.
    pub standalone: Option<String>,
}

fn line(args: Vec<String>) -> Result<String> {
    shlex::try_join(["tetrascope"].into_iter().chain(args.iter().map(String::as_str))).map_err(Error::from_display)
}

fn reading(paths: &[std::path::PathBuf], options: &ReadOptions) -> Result<Vec<String>> {
    let mut files = CliArgs::default();
    for path in paths {
        files.0.push(std::path::absolute(path)?.to_string_lossy().into_owned());
    }
    let frames = options.frames.map(|[first, last, stride]| format!("{first}:{last}:{stride}"));
    let args = files.with("--velocity", &options.velocity).with("--use-frames", frames);
    let args = args.with("--velocity-scale", options.velocity_scale).with("--displacement", &options.displacement);
    Ok(args
        .with("--frame-interval", options.frame_interval)
        .with("--up", options.up)
        .with("--columns", &options.columns)
        .0)
}

fn data_of(layer: &Layer) -> Result<&Data> {
    layer.content().map(|content| content.data()).ok_or_else(|| failure!("{} is not ready yet", layer.name))
}

impl Scene {
    /// Its number in the scene keeps it apart from layers with similar names.
    fn file_name(&self, layer: &Layer) -> Result<String> {
        let number = self.index_of(layer.id).unwrap_or(0) + 1;
        let stem = layer.name.replace(|c: char| !c.is_alphanumeric(), "_");
        Ok(format!("{number}_{stem:.48}.{}", writable_extensions(data_of(layer)?.kind())[0]))
    }

    /// The lines that make a layer from its inputs; none for one that is only read.
    fn own_lines(&self, layer: &Layer) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let args = match &layer.recipe {
            Recipe::Files(..) => return Ok(lines),
            Recipe::Demo(demo) => vec!["demo".into(), format!("{demo:?}").to_lowercase()],
            Recipe::Derived(inputs, operation) => self.command(inputs, operation, &mut lines)?,
        };
        lines.push(line([args, vec!["-o".into(), self.file_name(layer)?]].concat())?);
        Ok(lines)
    }

    /// Adds to `lines` what must come before the command.
    fn command(&self, inputs: &[LayerId], operation: &Operation, lines: &mut Vec<String>) -> Result<Vec<String>> {
        let as_json = serde_json::to_string(operation).map_err(Error::from_display)?;
        let (name, options) = operation.command().unwrap_or(("apply", CliArgs::default().with("--operation", as_json)));
        let mut args = vec![name.to_owned()];
        for input in inputs.iter().filter_map(|&input| self.layer(input)) {
            let Recipe::Files(paths, options) = &input.recipe else {
                args.push(self.file_name(input)?);
                continue;
            };
            let data = data_of(input)?;
            let source = reading(paths, options)?;
            // Commands of several inputs would take each tile for one of them, and read every input with the options of one.
            let is_special = paths.len() > 1 || (inputs.len() > 1 && *options != ReadOptions::default());
            if is_special && data.points().is_some() && (inputs.len() > 1 || ["apply", "volume"].contains(&name)) {
                lines.push(line([vec!["merge".into()], source, vec!["-o".into(), self.file_name(input)?]].concat())?);
                args.push(self.file_name(input)?);
            } else {
                args.extend(source);
            }
            if matches!(data, Data::Flow(flow) if flow.job.is_some()) && ["trace", "ftle"].contains(&name) {
                args.push("--no-job-settings".into());
            }
        }
        Ok([args, options.0].concat())
    }

    /// The lines for a layer and all that it is made from, but for the layers in `done`, to which these are added. None if
    /// that takes more than `most_steps`.
    fn lines_for(&self, layer: &Layer, done: &mut HashSet<LayerId>, most_steps: usize) -> Result<Option<String>> {
        if let Recipe::Files(paths, options) = &layer.recipe {
            return line([vec!["info".into()], reading(paths, options)?].concat()).map(Some);
        }
        let mut in_order = Vec::new();
        let mut pending = vec![layer];
        while let Some(&next) = pending.last() {
            if in_order.len() + pending.len() > most_steps {
                return Ok(None);
            }
            match next.recipe.inputs().iter().find(|input| !done.contains(input)).and_then(|&input| self.layer(input)) {
                Some(input) => pending.push(input),
                None => {
                    pending.pop();
                    if done.insert(next.id) {
                        in_order.push(next);
                    }
                }
            }
        }
        let mut lines = Vec::new();
        for step in in_order {
            lines.extend(self.own_lines(step)?);
        }
        Ok(Some(lines.join("\n")))
    }

    /// A line for each step from the files to the layer. The last line's output is the layer.
    pub fn script(&self, layer: &Layer) -> Result<String> {
        Ok(self.lines_for(layer, &mut HashSet::new(), usize::MAX)?.unwrap_or_default())
    }

    /// For each listed layer, in their order.
    pub fn scripts(&self) -> Result<Vec<Script>> {
        let mut done = HashSet::new();
        let mut scripts = Vec::new();
        for layer in self.listed() {
            let standalone = self.lines_for(layer, &mut HashSet::new(), MOST_LINES_REPEATED)?;
            let new_lines = self.lines_for(layer, &mut done, usize::MAX)?.unwrap_or_default();
            scripts.push(Script { layer: layer.id, new_lines, standalone });
        }
        Ok(scripts)
    }
}
