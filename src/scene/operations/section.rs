//! Cuts a mesh with one plane or many, into lines.

use super::{Group, Handles, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, Unit, log_slider, optional, plane};
use crate::{CliArgs, Content, Style};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::inspection::sections;
use tetrascope_core::data::{Data, HalfSpace, Kind};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub plane: HalfSpace,
    /// The distance at which the plane is repeated.
    #[serde(default)]
    pub every: Option<f64>,
}

/// A round spacing that gives ten to twenty-five planes.
fn usual_spacing(content: &Content, normal: DVec3) -> f64 {
    let least = (content.bounds.size().dot(normal.normalize_or_zero().abs()) / 25.0).max(1e-9 * content.extent());
    let power = 10f64.powi(least.log10().floor() as i32);
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&round| round >= least).unwrap_or(10.0 * power)
}

impl Operate for Section {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        context.device.stage("section")?;
        let found = sections(context.mesh()?, self.plane, self.every, context.device.progress())?;
        if found.count == 0 {
            context.warnings.push("No plane cuts the mesh.".into());
        }
        let lines = found.lines.starts().len() - 1;
        let stats = json!({ "sections": found.count, "lines": lines, "length": found.length, "area": found.area });
        Ok(OpOutput { data: Data::Lines(found.lines), stats })
    }

    fn steps() -> Vec<Step> {
        let section = Step {
            group: Group::Comparing,
            label: "Cross-section",
            tip: "The lines where a plane cuts it",
            synonyms: "slice profile cut",
            result: "Section",
            start: |subject| {
                subject.need_mesh()?;
                let focus = subject.content.focus;
                let plane = HalfSpace { point: focus.center(), normal: DVec3::AXES[focus.size().max_position()] };
                Ok(Self { plane, every: None }.into())
            },
        };
        let contours = Step {
            label: "Contour lines",
            tip: "Lines of equal height",
            synonyms: "isolines levels topography",
            result: "Contours",
            start: |subject| {
                subject.need_mesh()?;
                let normal = subject.content.up.vector();
                let spacing = usual_spacing(subject.content, normal);
                let center = subject.content.focus.center();
                let height = center.dot(normal);
                let point = center + normal * ((height / spacing).round() * spacing - height);
                Ok(Self { plane: HalfSpace { point, normal }, every: Some(spacing) }.into())
            },
            ..section
        };
        vec![section, contours]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        plane(ui, &mut self.plane, input.extent() / 400.0);
        let usual = usual_spacing(input, self.plane.normal);
        optional(ui, "Repeat", "Parallel planes all through the mesh", &mut self.every, usual, |ui, every| {
            log_slider(ui.in_unit(Unit::Length), "Every", "", every, usual / 20.0..=usual * 10.0);
        });
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        self.every.is_none().then_some(Handles::Plane(&mut self.plane))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("section", CliArgs::default().with("--plane", self.plane).with("--every", self.every)))
    }

    fn is_valid(&self) -> bool {
        self.every.is_none_or(|every| every > 0.0)
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Lines
    }

    fn first_style(&self, style: &mut Style) {
        if self.every.is_none() {
            style.color_by(None);
            style.color = [255, 96, 32];
            style.width = 3.0;
        }
    }
}
