//! An iso-surface of a lattice's field.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, menu, slider};
use crate::{CliArgs, Content};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::marching_cubes::iso_surface;
use tetrascope_core::data::{Data, Field, Kind};
use tetrascope_core::error::{Result, bail};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contour {
    pub field: String,
    pub level: f32,
}

impl Operate for Contour {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let data = context.data();
        let Data::Grid(grid) = data else {
            bail!("an iso-surface needs values on a lattice, not data of the kind {}", data.kind())
        };
        let values = Field::find(grid.fields(), &self.field)?.floats()?.on(context.device)?;
        let mesh = iso_surface(context.device, grid.lattice(), &values, self.level)?;
        Ok(OpOutput::counted(Data::Mesh(mesh)))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Flow,
            label: "Iso-surface",
            tip: "Where a field has one value",
            synonyms: "contour level marching cubes",
            result: "Iso-surface",
            start: |subject| {
                let is_volume =
                    matches!(subject.content.data(), Data::Grid(grid) if grid.lattice().counts.min_element() > 1);
                let first = subject
                    .content
                    .fields
                    .first()
                    .filter(|_| is_volume)
                    .ok_or("Needs FTLE or a slice whose region is a volume")?;
                let [low, high] = first.range;
                Ok(Self { field: first.name.clone(), level: (low + 0.65 * (high - low)) as f32 }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let fields: Vec<_> =
            input.data().fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
        let changed = menu(ui, "Field", &mut self.field, &fields);
        let [low, high] = input.range_of(&self.field).unwrap_or_default().map(|end| end as f32);
        if changed {
            self.level = low.midpoint(high);
        }
        slider(ui, "Level", "", &mut self.level, low..=high);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("contour", CliArgs::default().with("--field", &self.field).with("--level", self.level)))
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Mesh
    }
}
