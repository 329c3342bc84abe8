//! Turns points, or what can be seen of splats, into a mesh, by screened Poisson.

use super::{Group, OpContext, OpOutput, Operate, Operation, Step};
use crate::controls::{Controls, Unit, log_slider, open_slider, optional, segments, slider};
use crate::numbers::{count, number};
use crate::{CliArgs, Content};
use tetrascope_algorithms::inspection::distance::Target;
use tetrascope_algorithms::poisson::{self, MAX_DEPTH, MIN_DEPTH, Options, Resolution};
use tetrascope_algorithms::splats::visible_surface;
use tetrascope_core::data::{Data, Kind};
use tetrascope_core::error::Result;

impl Operate for Options {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let cells = |side: f64| match self.resolution {
            Resolution::Depth(depth) => f64::from(1 << depth),
            Resolution::CellSize(size) => side / size,
        };
        let poisson::Reconstruction { mesh, depth } = match context.data() {
            Data::Splats(splats) => {
                let cloud = visible_surface(device, &splats.flat(device)?, cells)?;
                poisson::reconstruct_seen(device, &cloud, self, context.warnings)?
            }
            _ => {
                let used = context.without_withheld(0)?;
                let cloud = Target::of(&used)?.points();
                let names: Vec<&str> = cloud.fields().iter().map(|field| field.name.as_str()).collect();
                if !names.is_empty() {
                    context
                        .warnings
                        .push(format!("The surface does not carry the points' fields: {:.600}.", names.join(", ")));
                }
                poisson::reconstruct(device, cloud, self, context.warnings)?
            }
        };
        let mut outcome = OpOutput::counted(Data::Mesh(mesh));
        outcome.stats["depth"] = depth.into();
        Ok(outcome)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Reconstruct surface",
            tip: "A mesh through the points, by screened Poisson",
            synonyms: "meshing triangulate",
            result: "Surface",
            start: |subject| {
                subject.need_cloud().or(subject.need_splats()).or(Err("Needs a point cloud or splats"))?;
                // A survey is seen from above only, so it has no inside to close, and ends where its points do.
                let open = subject.content.is_survey();
                Ok(Self { open, trim: open.then_some(0.05), ..Self::default() }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let extent = input.extent();
        // Splats give about as many points as cover their box finely.
        let (points, spacing) = match input.data() {
            Data::Splats(_) => (1 << 22, extent / 1024.0),
            data => (data.point_count(), input.spacing),
        };
        let estimate = poisson::estimate(points, spacing, extent, self.resolution);
        let mut by_size = matches!(self.resolution, Resolution::CellSize(_));
        if segments(ui, "Detail by", "", &mut by_size, &[(false, "Depth"), (true, "Cell size")]) {
            self.resolution =
                if by_size { Resolution::CellSize(estimate.cell_size) } else { Resolution::Depth(estimate.depth) };
        }
        match &mut self.resolution {
            Resolution::Depth(depth) => {
                slider(ui, "Depth", "Each step halves the size of the cells", depth, MIN_DEPTH..=MAX_DEPTH)
            }
            Resolution::CellSize(size) => log_slider(
                ui.in_unit(Unit::Length),
                "Cell size",
                "",
                size,
                (extent / 3700.0).min(spacing)..=extent / 8.0,
            ),
        };
        open_slider(
            ui,
            "Point weight",
            "How hard the surface is pulled to the points",
            &mut self.point_weight,
            0.0..=16.0,
        );
        segments(
            ui,
            "Boundary",
            "Closed seals what was not scanned; open suits terrain",
            &mut self.open,
            &[(false, "Closed"), (true, "Open")],
        );
        optional(ui, "Trim", "Leave out surface that few points support", &mut self.trim, 0.2, |ui, fraction| {
            slider(ui, "Least density", "As a share of the usual density at the points", fraction, 0.0..=1.0);
        });
        ui.fact(
            "Estimate",
            &format!("cells of {}, {} MB", number(estimate.cell_size), count((estimate.bytes / 1e6).ceil() as usize)),
        );
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = match self.resolution {
            Resolution::Depth(depth) => CliArgs::default().with("--depth", depth),
            Resolution::CellSize(size) => CliArgs::default().with("--cell-size", size),
        };

        let args = args.with("--point-weight", self.point_weight).with("--trim", self.trim);
        Some(("reconstruct", args.with("--boundary", self.open.then_some("open"))))
    }

    fn is_valid(&self) -> bool {
        self.point_weight >= 0.0
            && match self.resolution {
                Resolution::Depth(depth) => (MIN_DEPTH..=MAX_DEPTH).contains(&depth),
                Resolution::CellSize(size) => size > 0.0,
            }
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Mesh
    }

    fn preview(&self) -> Option<Operation> {
        let is_quick = matches!(self.resolution, Resolution::Depth(..8));
        (!is_quick).then(|| Self { resolution: Resolution::Depth(6), ..*self }.into())
    }
}
