//! `info`, `convert`, `apply` and `script`.

use super::session::{Output, Session};
use serde_json::json;
use std::path::PathBuf;
use tetrascope_algorithms::flow::{Boundary, BoundaryPatch, CellLocator, Precision};
use tetrascope_algorithms::printing::soundness;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_formats::json::parse_strictly;
use tetrascope_formats::{ReadOptions, WriteOptions};
use tetrascope_scene::{Document, Operation};

#[derive(clap::Args)]
pub struct Info {
    /// A file, or the files or folder of a time series
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: super::flow_options::Reading,
}

impl Info {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let whole = session.read(&self.files, &self.reading.options())?;
        let data = whole.as_read();
        let bounds = data.bounds()?;
        let points = data.points();
        session.tell(json!({
            "kind": data.kind().name(),
            "points": data.point_count(),
            "bounds": [bounds.low, bounds.high],
            "fields": data.all_fields().map(|field| &field.name).collect::<Vec<_>>(),
            "normals": points.is_some_and(|points| points.normals().is_some()),
            "colors": points.is_some_and(|points| points.colors().is_some()) || matches!(data, Data::Splats(_)),
        }));
        match &data {
            Data::Mesh(mesh) => {
                let textures = mesh.texture().map_or(0, |texture| texture.images().len());
                session.tell(json!({ "triangles": mesh.triangles().len(), "textures": textures }));
                session.tell(json!(soundness(session.device.get()?, mesh)?));
            }
            Data::Flow(flow) => session.tell(json!({ "tets": flow.tets.len(), "volume": flow.volume()? })),
            Data::Splats(splats) => {
                let opacity = splats.fold_leaves(0.0, |sum, leaf| sum + f64::from(leaf.opacity))?;
                let nodes = splats.node_count();
                let mean_opacity = opacity / splats.leaves as f64;
                session.tell(json!({ "sh_degree": splats.degree, "mean_opacity": mean_opacity, "nodes": nodes }));
                session.tell(json!({ "up": splats.up }));
            }
            _ => {}
        }
        if let Data::Flow(flow) = &whole {
            let device = session.device.get()?;
            let locator = CellLocator::build(device, flow, Precision::F32, &Default::default())?;
            let patches = Boundary::of(device, flow, &locator)?.patches(device, flow, &locator)?;
            let describe =
                |patch: &BoundaryPatch| json!({ "name": patch.name, "kind": patch.kind, "area": patch.area });
            session.tell(json!({
                "patches": patches.iter().map(describe).collect::<Vec<_>>(),
                "moving": flow.motion.is_some(),
                "fields": flow.array_names,
                "times": flow.frames.times(),
                "velocity": flow.velocity_name,
                "max_speed": flow.frames.top_speed_by_frame(),
            }));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(mut_arg("output", |output| output.required(true)))]
pub struct Convert {
    input: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Drop the splats' spherical harmonics above this degree
    #[arg(long, value_name = "D", default_value_t = WriteOptions::USUAL.sh_degree, value_parser = clap::value_parser!(u32).range(0..=3))]
    sh_degree: u32,
    /// Version 3 opens in more programs; 4 unpacks faster
    #[arg(long, value_name = "3|4", default_value_t = WriteOptions::USUAL.spz_version, value_parser = clap::value_parser!(u32).range(3..=4))]
    spz_version: u32,
    /// Write splats with the 62 floats that the first viewers demand
    #[arg(long)]
    classic_ply: bool,
    /// Of a streamed SOG, which is saved as DIR/lod-meta.json; each has half the splats of the last
    #[arg(long, value_name = "N", default_value_t = WriteOptions::USUAL.levels, value_parser = clap::value_parser!(u32).range(1..=i64::from(WriteOptions::MAX_LEVELS)))]
    levels: u32,
}

impl Convert {
    pub fn run(mut self, session: &mut Session) -> Result<()> {
        let Self { sh_degree, spz_version, classic_ply, levels, .. } = self;
        self.output.options = WriteOptions { sh_degree, spz_version, classic_ply, levels, ..WriteOptions::USUAL };
        let data = session.read(&[self.input], &ReadOptions::default())?.as_read();
        session.tell(json!({ "kind": data.kind().name(), "points": data.point_count() }));
        session.write(&data, &self.output)
    }
}

#[derive(clap::Args)]
pub struct Apply {
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// As a scene file has it, such as '{"trim":0.2}'
    #[arg(long, value_name = "JSON", value_parser = |text: &str| parse_strictly::<Operation>(text).map(Box::new))]
    operation: Box<Operation>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: super::flow_options::Reading,
}

impl Apply {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let sets = tetrascope_formats::data_sets(&self.inputs);
        let inputs = sets.iter().map(|set| session.read(set, &self.reading.options())).collect::<Result<Vec<_>>>()?;
        session.operate(&[*self.operation], &inputs.iter().collect::<Vec<_>>(), &self.inputs[0], &self.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Script {
    #[arg(value_name = "SCENE.tscope")]
    scene: PathBuf,
}

impl Script {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let mut scene = Document::open(&self.scene)?.scene;
        tetrascope_scene::complete(session.device.get()?, &mut scene, false, &mut session.warnings)?;
        let mut layers = Vec::new();
        let mut text = String::new();
        for script in scene.scripts()? {
            let Some(layer) = scene.layer(script.layer) else { continue };
            // As JSON, so that a name stays on the line of its comment.
            text += &format!("# {}\n{}\n", json!(layer.name), script.new_lines);
            layers.push(json!({
                "name": layer.name,
                "points": layer.content().map(|content| content.data().point_count()),
                "standalone": script.standalone.is_some(),
                "script": script.standalone.unwrap_or(script.new_lines),
            }));
        }
        session.text = Some(text);
        session.tell(json!({ "layers": layers }));
        Ok(())
    }
}
