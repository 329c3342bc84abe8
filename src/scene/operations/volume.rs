//! Measures cut and fill. The result is the surface that was measured, with how far each face lies above the other.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, Unit, slider};
use crate::{CliArgs, Colormap, Content, Style};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry::without_far_strays;
use tetrascope_algorithms::inspection::distance::Target;
use tetrascope_algorithms::inspection::volume::{self, HEIGHT_CHANGE, triangulate_in_plan};
use tetrascope_core::data::{Data, Kind, Mesh};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Volume {
    /// The z to measure from. Without one, that is the second input.
    pub base: Option<f64>,
}

impl Volume {
    /// An input as a mesh, and whether that was made from points.
    fn surface(&self, context: &mut OpContext, input: usize) -> Result<(Mesh, bool)> {
        let device = context.device;
        match Target::of(&context.without_withheld(input)?)? {
            Target::Triangles(mesh) if self.base.is_some() => Ok((mesh.clone(), false)),
            Target::Triangles(mesh) => Ok((volume::top_of(device, mesh)?, false)),
            Target::Points(cloud) => {
                device.stage("triangulate")?;
                Ok((triangulate_in_plan(&without_far_strays(device, cloud, context.warnings)?)?, true))
            }
        }
    }
}

impl Operate for Volume {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let (surface, is_plan) = self.surface(context, 0)?;
        let found = match self.base {
            Some(base) => volume::over_base(context.device, &surface, is_plan, base)?,
            None => volume::over_surface(context.device, &surface, &self.surface(context, 1)?.0)?,
        };
        let stats = json!({ "above": found.above, "below": found.below, "area": found.area });
        Ok(OpOutput { data: Data::Mesh(found.surface), stats })
    }

    fn steps() -> Vec<Step> {
        let over_base = Step {
            group: Group::Comparing,
            label: "Volume over a level",
            tip: "What lies above and below a height in z",
            synonyms: "stockpile cut fill earthworks",
            result: "Volume",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                Ok(Self { base: Some(subject.content.focus.low.z) }.into())
            },
        };
        let against = Step {
            label: "Cut and fill against",
            tip: "What was added and removed since an earlier survey",
            result: "Cut and fill",
            start: |subject| subject.need_cloud_or_mesh().map(|()| Self::default().into()),
            ..over_base
        };
        vec![over_base, against]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        if let Some(base) = &mut self.base {
            let margin = input.bounds.size().z.max(1e-3 * input.extent());
            slider(
                ui.in_unit(Unit::Length),
                "Base",
                "Its z",
                base,
                input.bounds.low.z - margin..=input.bounds.high.z + margin,
            );
        }
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        self.base.map(|base| ("volume", CliArgs::default().with("--base", base)))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        if self.base.is_some() { 1..=1 } else { 2..=2 }
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Mesh
    }

    fn first_style(&self, style: &mut Style) {
        style.color_by(None);
        style.field = Some(HEIGHT_CHANGE.into());
        style.colormap = Colormap::RedBlue;
        style.reverse = true;
    }
}
