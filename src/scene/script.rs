//! The command lines that make a layer.

use super::{Layer, LayerId, Operation, Recipe, Scene, Seeding, Shape, Tracing};
use crate::data::Bounds;
use crate::error::{Error, Result, failure};
use crate::formats::{ReadOptions, writable_extensions};
use crate::poisson::Resolution;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Default, Clone)]
struct Words(Vec<String>);

impl Words {
    /// Adds `name=value`, with lists separated by commas. True adds the name alone, and false and null add nothing.
    fn with(mut self, name: &str, value: impl Serialize) -> Self {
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

    fn reading(self, options: &ReadOptions) -> Self {
        let frames = options.frames.map(|[first, last, stride]| format!("{first}:{last}:{stride}"));
        self.with("--velocity", &options.velocity)
            .with("--use-frames", frames)
            .with("--frame-interval", options.frame_interval)
    }

    fn seeds(self, seeding: &Seeding) -> Option<Self> {
        Some(match *seeding {
            Seeding::Lattice { counts, bounds } => self.with("--grid", counts).with("--box", bounds),
            Seeding::Spread { shape, count } => match shape {
                Shape::Line(ends) => self.with("--line", ends),
                Shape::Sphere { centre, radius } => self.with("--sphere", (centre, radius)),
                Shape::Plane { centre, normal, radius } => self.with("--plane", (centre, normal, radius)),
            }
            .with("--count", count),
            Seeding::Points(_) => return None,
        })
    }

    fn tracing(self, Tracing { seeding, timing, precision, boundaries, grouping }: &Tracing) -> Option<Self> {
        let boxes =
            |words: Self, name, boxes: &[Bounds]| boxes.iter().fold(words, |words, bounds| words.with(name, bounds));
        let lower = |value: Value| value.as_str().map(str::to_lowercase);
        let words = self
            .seeds(seeding)?
            .with("--start", timing.start)
            .with("--duration", timing.duration)
            .with("--step", timing.step);
        let words = words.with("--integrator", lower(json!(timing.integrator))).with("--tolerance", timing.tolerance);
        let words = words.with("--period", timing.period).with("--precision", lower(json!(precision)));
        let words = words.with("--regroup", lower(json!(grouping.regroup))).with("--block-size", grouping.block_size);
        let words = words.with("--margin", Some(grouping.margin).filter(|&margin| margin > 0.0));
        Some(boxes(boxes(words, "--wall", &boundaries.walls), "--outlet", &boundaries.openings))
    }
}

/// The command and its options; none for an operation that only `apply` takes.
fn command(operation: &Operation) -> Option<(&'static str, Words)> {
    let words = Words::default();
    Some(match operation {
        Operation::Filter(filter) => {
            let range = filter.range.as_ref().map(|(name, [low, high])| format!("{name}={low},{high}"));
            (
                "filter",
                words
                    .with("--crop", filter.crop)
                    .with("--where", range)
                    .with("--voxel", filter.voxel)
                    .with("--outliers", filter.outliers),
            )
        }
        Operation::Normals { k, viewpoint, flip } => {
            ("normals", words.with("-k", k).with("--viewpoint", viewpoint).with("--flip", flip))
        }
        Operation::Smooth(options) => {
            let words = words
                .with("--iterations", options.iterations)
                .with("--lambda", options.lambda)
                .with("--mu", options.mu);
            let words =
                words.with("--weights", if options.gaussian { "gaussian" } else { "uniform" }).with("-k", options.k);
            (
                "smooth",
                words.with("--gabriel", options.gabriel.unwrap_or(0.0)).with("--pin-boundary", options.pin_boundary),
            )
        }
        Operation::Align => ("align", words),
        Operation::Merge => ("merge", words),
        Operation::Distance => ("distance", words),
        Operation::Reconstruct(options) => {
            let words = match options.resolution {
                Resolution::Depth(depth) => words.with("--depth", depth),
                Resolution::CellSize(size) => words.with("--cell-size", size),
            };
            (
                "reconstruct",
                words.with("--point-weight", options.point_weight).with("--boundary", options.open.then_some("open")),
            )
        }
        Operation::Simplify(triangles) => ("simplify", words.with("--triangles", triangles)),
        Operation::Trace { tracing, .. } => ("trace", words.tracing(tracing)?),
        Operation::Ftle { tracing, method, both } => {
            let method = json!(method).as_str().map(str::to_lowercase);
            ("ftle", words.tracing(tracing)?.with("--method", method).with("--both-directions", both))
        }
        Operation::Sample { seeding, time } => ("sample", words.seeds(seeding)?.with("--time", time)),
        Operation::Contour { field, level } => ("contour", words.with("--field", field).with("--level", level)),
        Operation::Transform(placement) => {
            let words = words.with("--pivot", placement.pivot).with("--rotate", placement.degrees);
            ("transform", words.with("--scale", placement.scale).with("--translate", placement.shift))
        }
        Operation::Prune(pruning) => (
            "prune",
            words.with("--crop", pruning.crop).with("--largest", pruning.largest).with("--faintest", pruning.faintest),
        ),
        Operation::FlipNormals | Operation::Trim(_) | Operation::Lasso(_) | Operation::Centres | Operation::Cut(_) => {
            return None;
        }
    })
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
                return Ok(Words(whole.collect::<Result<_>>()?).reading(options));
            }
            Recipe::Demo(demo) => words.extend(["demo".into(), format!("{demo:?}").to_lowercase()]),
            Recipe::Derived(inputs, operation) => {
                let whole = serde_json::to_string(operation).map_err(Error::from_display)?;
                let (name, options) =
                    command(operation).unwrap_or(("apply", Words::default().with("--operation", whole)));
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
