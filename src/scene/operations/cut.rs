//! One level of detail of splats, as a flat scene. Flat splats get their hierarchy first.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
use crate::Content;
use crate::controls::{Controls, open_slider};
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

    fn presets(&Selection { content, camera, tau, .. }: &Selection) -> Vec<Preset> {
        let tip = "The detail that is drawn now, as a lighter scene to export";
        let preset = Preset::new("Take the present cut", tip, "cut", Self::Size { camera, tau, incremental: false });
        Vec::from_iter(matches!(content.data(), Data::Splats(_)).then_some(preset))
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        if let Self::Size { tau, .. } = self {
            open_slider(ui, "Cut below", "In pixels, from where the cut was taken", tau, 0.0..=30.0);
        }
    }

    fn is_valid(&self) -> bool {
        !matches!(self, Self::Size { camera, .. } if camera.check().is_err())
    }
}
