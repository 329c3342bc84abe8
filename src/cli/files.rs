//! `info` and `convert`.

use super::session::{Output, Session};
use crate::data::Data;
use crate::error::Result;
use crate::formats::ReadOptions;
use crate::geometry::topology::topology;
use serde_json::json;
use std::path::PathBuf;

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
        let (bounds, points) = (data.bounds()?, data.points());
        session.tell(json!({
            "kind": data.kind(),
            "points": data.point_count(),
            "bounds": [bounds.low, bounds.high],
            "fields": data.fields().iter().map(|field| &field.name).collect::<Vec<_>>(),
            "normals": points.is_some_and(|points| points.normals.is_some()),
            "colors": points.is_some_and(|points| points.colors.is_some()) || matches!(data, Data::Splats(_)),
        }));
        match &data {
            Data::Mesh(mesh) => {
                session.tell(json!({ "triangles": mesh.triangles.len() }));
                session.tell(json!(topology(mesh)?));
            }
            Data::Flow(flow) => session.tell(json!({ "tets": flow.tets.len(), "volume": flow.volume()? })),
            Data::Splats(splats) => {
                let opacity: f64 = splats.leaf_gaussians()?.map(|(_, leaf)| f64::from(leaf.opacity)).sum();
                let nodes = splats.nodes.as_ref().map_or(0, |nodes| nodes.len());
                session.tell(json!({ "sh_degree": splats.degree, "mean_opacity": opacity / splats.leaves as f64, "nodes": nodes }));
            }
            _ => {}
        }
        if let Data::Flow(flow) = &whole {
            session.tell(json!({
                "fields": flow.array_names,
                "times": flow.frames.iter().map(|frame| frame.time).collect::<Vec<_>>(),
                "velocity": flow.velocity_name,
                "max_speed": flow.frames.iter().map(|frame| frame.top_speed).collect::<Vec<_>>(),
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
}

impl Convert {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&[self.input], &ReadOptions::default())?.as_read();
        session.tell(json!({ "kind": data.kind(), "points": data.point_count() }));
        session.write(&data, &self.output)
    }
}
