//! A flow's walls, with the shear stress on them.

use super::tracing::{flow_of, with_boundaries};
use super::{Group, OpContext, OpOutput, Operate, Step, need, tracing_controls};
use crate::controls::{Controls, optional};
use crate::{CliArgs, Colormap, Content, Style};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::flow::{Boundaries, Precision, WallShear, wall_shear};
use tetrascope_core::data::{Data, Kind, TetFlow, area_vector};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// The dynamic one.
    pub viscosity: f64,
    pub time: f64,
    /// With it, averages take in the interval from the last frame back to the first.
    #[serde(default)]
    pub period: Option<f64>,
    #[serde(default)]
    pub boundaries: Boundaries,
}

impl Operate for Wall {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let &Self { viscosity, time, period, ref boundaries } = self;
        let flow = flow_of(context.data())?;
        let locator = context.inputs[0].locator(context.device, Precision::F32, boundaries)?;
        let mesh = wall_shear(context.device, flow, &locator, WallShear { viscosity, time, period })?;
        let positions = mesh.vertices().positions().host()?;
        let mut area = 0.0;
        for triangle in mesh.triangles().host()? {
            area += area_vector(triangle.to_array().map(|corner| positions[corner as usize].as_dvec3())).length();
        }
        let mut output = OpOutput::counted(Data::Mesh(mesh));
        output.stats["area"] = area.into();
        Ok(output)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Flow,
            label: "Wall shear stress",
            tip: "The stress on the walls, its time average and its oscillation",
            synonyms: "wss tawss osi friction",
            result: "Wall shear",
            start: |subject| {
                let flow = subject.flow()?;
                need(!flow.frames.is_empty(), "Needs a velocity")?;
                need(subject.content.wall_faces > 0, "Needs a flow with a wall")?;
                Ok(Self { viscosity: 1.0, time: subject.now(flow), period: None, boundaries: Boundaries::default() }
                    .into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        ui.positive_number("Viscosity", &mut self.viscosity);
        if let Some(natural) = flow.natural_period() {
            optional(
                ui,
                "Periodic",
                "The first frame comes again after the last",
                &mut self.period,
                natural,
                |_, _| {},
            );
        }
        ui.folded("Walls", &mut |ui| tracing_controls::edit_boundaries(ui, &mut self.boundaries, flow));
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--viscosity", self.viscosity).with("--time", self.time);
        Some(("wall", with_boundaries(args.with("--period", self.period), &self.boundaries)))
    }

    fn is_valid(&self) -> bool {
        self.viscosity > 0.0
            && self.period.is_none_or(|period| period > 0.0)
            && self.boundaries.wrap.iter().all(|&axis| axis < 3)
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Mesh
    }

    fn first_style(&self, style: &mut Style) {
        style.field = Some("wss".into());
        style.colormap = Colormap::Turbo;
    }

    fn follows_time(&self) -> bool {
        true
    }

    fn move_to(&mut self, now: f64, flow: &TetFlow) {
        if flow.frames.len() > 1 {
            self.time = now;
        }
    }
}
