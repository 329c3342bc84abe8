//! Says whether a mesh can be printed, and marks the faces that are at fault.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::Style;
use crate::classes::FAULT;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::printing::soundness;
use tetrascope_core::data::{Data, Field, Scalar};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {}

impl Operate for Check {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let mesh = context.mesh()?;
        let found = soundness(context.device, mesh)?;
        let faults = Field::from_bytes(FAULT, Scalar::U8, 1, found.faults.iter().map(|&fault| fault as u8).collect())?;
        Ok(OpOutput::counted(Data::Mesh(mesh.clone().with_face_field(faults)?)).with(json!(found)))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Check for printing",
            tip: "Find holes, crossings and misturned faces",
            synonyms: "soundness watertight manifold validate faults",
            result: "Checked",
            start: |subject| subject.need_mesh().map(|()| Self {}.into()),
        }]
    }

    fn first_style(&self, style: &mut Style) {
        style.color_by(None);
        style.field = Some(FAULT.into());
        style.by_class = true;
    }
}
