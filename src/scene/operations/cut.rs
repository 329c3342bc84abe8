//! One level of detail of splats, as a flat scene. Flat splats get their hierarchy first.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::Content;
use crate::controls::{Controls, Unit, open_slider};
use serde_json::json;
use tetrascope_algorithms::splats::{self, Rule};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

impl Operate for Rule {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let mut tree = context.splats()?.clone();
        if tree.node_count() == 0 {
            tree = splats::build_hierarchy(device, &tree, splats::LodSettings::default().pool_bytes(device)?)?;
        }
        let splats::Cut { splats, mean_blend, steps } = splats::cut(device, &tree, *self)?;
        Ok(OpOutput {
            stats: json!({ "splats": splats.leaves, "mean_blend": mean_blend, "steps": steps }),
            data: Data::Splats(splats),
        })
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Splats,
            label: "Export this detail",
            tip: "What is drawn now, as a lighter scene",
            synonyms: "cut lod decimate simplify",
            result: "Detail",
            start: |subject| {
                subject.need_splats()?;
                Ok(Self::Size { camera: subject.camera, tau: subject.tau, incremental: false }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        if let Self::Size { tau, .. } = self {
            open_slider(
                ui.in_unit(Unit::Named("px")),
                "Cut below",
                "As seen from where the cut was taken",
                tau,
                0.0..=30.0,
            );
        }
    }

    fn is_valid(&self) -> bool {
        !matches!(self, Self::Size { camera, .. } if camera.check().is_err())
    }
}
