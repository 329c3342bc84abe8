//! An iso-surface of a lattice's field.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::controls::{Controls, menu, slider};
use crate::{Content, Words};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::marching_cubes::iso_surface;
use tetrascope_core::data::{Data, Field};
use tetrascope_core::error::{Result, bail};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contour {
    pub field: String,
    pub level: f32,
}

impl Operate for Contour {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let data = job.inputs[0].data;
        let Data::Grid(grid) = data else {
            bail!("an iso-surface needs values on a lattice, not data of the kind {}", data.kind())
        };
        let mesh = iso_surface(
            job.device,
            &grid.lattice,
            &Field::find(&grid.fields, &self.field)?.values.on(job.device)?,
            self.level,
        )?;
        Ok(Outcome::counted(Data::Mesh(mesh)))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        match &content.data {
            Data::Grid(grid) if grid.lattice.counts.min_element() > 1 && !grid.fields.is_empty() => {
                let [low, high] = content.ranges[0];
                let contour = Self { field: grid.fields[0].name.clone(), level: low + 0.65 * (high - low) };
                vec![Offer::new("Iso-surface", "Where a field has one value", "iso-surface", contour)]
            }
            _ => Vec::new(),
        }
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let fields: Vec<_> =
            input.data.fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
        let changed = menu(ui, "Field", &mut self.field, &fields);
        let [low, high] = input.range_of(&self.field).unwrap_or_default();
        self.level = if changed { low.midpoint(high) } else { self.level };
        slider(ui, "Level", "", &mut self.level, low..=high);
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        Some(("contour", Words::default().with("--field", &self.field).with("--level", self.level)))
    }

    fn result_kind(&self, _: &[&Data]) -> &'static str {
        "mesh"
    }
}
