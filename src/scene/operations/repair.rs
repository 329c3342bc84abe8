//! Mends a mesh.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::classes::FAULT;
use crate::controls::{Controls, log_slider, optional};
use crate::{CliArgs, Content, Style};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::printing::{repair, topology};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

const USUAL_RIM: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repair {
    /// The most edges round a hole that is filled.
    pub fill_holes: Option<usize>,
}

impl Operate for Repair {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let mesh = context.mesh()?;
        // The marks of a check would no longer be true.
        let fields = mesh.face_fields().iter().filter(|field| field.name != FAULT).cloned().collect();
        let mended = repair(context.device, &mesh.clone().with_face_fields(fields)?, self.fill_holes.unwrap_or(0))?;
        let found = topology(&mended.mesh)?;
        let output = OpOutput::counted(Data::Mesh(mended.mesh.clone())).with(json!(mended));
        Ok(output.with(json!({ "holes": found.holes, "watertight": found.watertight })))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Repair",
            tip: "Weld cracks, turn faces outwards and fill holes",
            synonyms: "mend fix close holes watertight heal",
            result: "Repaired",
            start: |subject| subject.need_mesh().map(|()| Self { fill_holes: Some(USUAL_RIM) }.into()),
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        optional(ui, "Fill holes", "", &mut self.fill_holes, USUAL_RIM, |ui, edges| {
            log_slider(ui, "Up to edges", "Larger holes stay open", edges, 3..=10_000);
        });
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("repair", CliArgs::default().with("--fill-holes", self.fill_holes)))
    }

    fn first_style(&self, style: &mut Style) {
        if style.field.as_deref() == Some(FAULT) {
            style.color_by(None);
        }
    }
}
