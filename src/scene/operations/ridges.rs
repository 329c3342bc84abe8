//! The ridges of a lattice's field, which for FTLE mark the barriers to transport.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, menu, slider};
use crate::{CliArgs, Content, Style};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::ridges;
use tetrascope_core::data::{Data, Field, Kind};
use tetrascope_core::error::{Result, bail};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ridges {
    pub field: String,
    /// None for half of the field's greatest value.
    #[serde(default)]
    pub min_value: Option<f32>,
    /// Passes of a blur, by which ridges are found.
    #[serde(default)]
    pub smoothing: u32,
}

impl Ridges {
    pub const USUAL_SMOOTHING: u32 = 1;
    pub const MAX_SMOOTHING: u32 = 20;
}

impl Operate for Ridges {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let data = context.data();
        let Data::Grid(grid) = data else {
            bail!("ridges need values on a lattice, not data of the kind {}", data.kind())
        };
        let field = Field::find(grid.fields(), &self.field)?;
        let finite = field.floats()?.host()?.iter().copied().filter(|value| value.is_finite());
        let Some(greatest) = finite.reduce(f32::max) else { bail!("`{}` has no values", field.name) };
        let lowest = self.min_value.unwrap_or(greatest / 2.0);
        let options = ridges::Ridges { lowest, smoothing: self.smoothing };
        let mut output = OpOutput::counted(ridges::ridges(context.device, grid.lattice(), field, options)?);
        if let Data::Lines(lines) = &output.data {
            output.stats["lines"] = (lines.starts().len() - 1).into();
        }
        output.stats["min_value"] = lowest.into();
        Ok(output)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Flow,
            label: "Find ridges",
            tip: "The crests of FTLE, as lines or surfaces",
            synonyms: "lcs coherent structures barrier",
            result: "Ridges",
            start: |subject| {
                let is_lattice = matches!(subject.content.data(), Data::Grid(_));
                let first = subject.content.fields.first().filter(|_| is_lattice).ok_or("Needs FTLE or a slice")?;
                Ok(Self { field: first.name.clone(), min_value: None, smoothing: Self::USUAL_SMOOTHING }.into())
            },
        }]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let fields: Vec<_> =
            input.data().fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
        if menu(ui, "Field", &mut self.field, &fields) {
            self.min_value = None;
        }
        let [low, high] = input.range_of(&self.field).unwrap_or_default().map(|end| end as f32);
        crate::controls::optional(
            ui,
            "Set least value",
            "Instead of half the greatest",
            &mut self.min_value,
            low.midpoint(high),
            |ui, lowest| {
                slider(ui, "Least value", "Lower parts are left out", lowest, low..=high);
            },
        );
        slider(ui, "Smoothing", "More gives fewer and longer ridges", &mut self.smoothing, 0..=Self::MAX_SMOOTHING);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--field", &self.field).with("--min-value", self.min_value);
        Some(("ridges", args.with("--smoothing", self.smoothing)))
    }

    fn is_valid(&self) -> bool {
        self.smoothing <= Self::MAX_SMOOTHING
    }

    fn result_kind(&self, inputs: &[&Data]) -> Kind {
        if matches!(inputs[0], Data::Grid(grid) if grid.lattice().counts.min_element() == 1) {
            Kind::Lines
        } else {
            Kind::Mesh
        }
    }

    /// In their field's colours they would not be seen on it.
    fn first_style(&self, style: &mut Style) {
        style.field = None;
        style.color = [0, 176, 216];
        style.width = 3.0;
    }
}
