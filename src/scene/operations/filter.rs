//! Crops, thins and cleans a cloud or a mesh.

use super::{Handles, OpContext, Operate, Outcome, Preset, Selection};
use crate::controls::{Controls, bounds, log_slider, menu, open_slider, optional, range};
use crate::{CliArgs, Content};
use tetrascope_algorithms::geometry;
use tetrascope_algorithms::geometry::filters::{Filter, passing};
use tetrascope_core::data::{Data, Kind};
use tetrascope_core::error::Result;

impl Operate for Filter {
    fn compute(&self, context: &mut OpContext) -> Result<Outcome> {
        let device = context.device;
        let points = context.points(0)?;
        let kept = passing(device, points, self)?;
        Ok(Outcome::counted(match context.mesh() {
            // Thinning leaves hardly a triangle whole, so it gives a cloud.
            Ok(mesh) if self.voxel.is_none() => Data::Mesh(geometry::mesh::with_vertices(device, mesh, &kept)?),
            _ => Data::Points(points.select(device, &kept)?),
        }))
    }

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let preset = Preset::new(
            "Crop and clean",
            "Crop, keep a field's range, downsample, and drop outliers",
            "cleaned",
            Self::default(),
        );
        Vec::from_iter(content.is_cloud_or_mesh().then_some(preset))
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let extent = input.extent();
        let whole = input.focus.padded(0.02 * extent);
        optional(ui, "Crop", "", &mut self.crop, whole, |ui, crop| bounds(ui, crop, extent / 200.0));
        let fields: Vec<(String, &str)> =
            input.data.fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
        if let Some((first, _)) = fields.first() {
            optional(
                ui,
                "Keep a range",
                "Of one field, such as the class of a LAS file",
                &mut self.range,
                (first.clone(), input.ranges[0]),
                |ui, (name, ends)| {
                    let changed = menu(ui, "Field", name, &fields);
                    let usual = input.range_of(name).unwrap_or(*ends);
                    *ends = if changed { usual } else { *ends };
                    range(ui, "Values", ends.each_mut(), f64::from(usual[1] - usual[0]).max(1e-6) / 100.0);
                },
            );
        }
        optional(ui, "Voxel downsample", "Keep one point a voxel", &mut self.voxel, 2.0 * input.spacing, |ui, size| {
            log_slider(ui, "Voxel size", "In the data's units", size, input.spacing / 4.0..=extent / 10.0);
        });
        optional(
            ui,
            "Drop outliers",
            "Points whose neighbours are unusually far",
            &mut self.outliers,
            3.0,
            |ui, sigmas| {
                open_slider(ui, "Sigmas", "Fewer drop more", sigmas, 0.0..=6.0);
            },
        );
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        self.crop.as_mut().map(Handles::Box)
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let range = self.range.as_ref().map(|(name, [low, high])| format!("{name}={low},{high}"));
        let args = CliArgs::default().with("--crop", self.crop).with("--where", range);
        Some(("filter", args.with("--voxel", self.voxel).with("--outliers", self.outliers)))
    }

    fn result_kind(&self, inputs: &[&Data]) -> Kind {
        if self.voxel.is_some() { Kind::Points } else { inputs[0].kind() }
    }

    fn is_valid(&self) -> bool {
        self.voxel.is_none_or(|size| size > 0.0)
    }
}
