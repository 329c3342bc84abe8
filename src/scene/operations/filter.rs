//! Crops, thins and cleans a cloud or a mesh.

use super::{Group, Handles, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, Unit, bounds, log_slider, menu, open_slider, optional, range};
use crate::{CliArgs, Content};
use tetrascope_algorithms::geometry;
use tetrascope_algorithms::geometry::filters::{Filter, flags_in_range, passing};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Field, Kind, Mesh};
use tetrascope_core::error::{Result, ensure};

/// Applies a range that is of a field on the faces. Returns those faces, and the rest of the filter.
fn apply_face_range(device: &Device, mesh: &Mesh, filter: &Filter) -> Result<(Mesh, Filter)> {
    let unchanged = Ok((mesh.clone(), filter.clone()));
    let Some((name, range)) = &filter.range else { return unchanged };
    if Field::find(mesh.vertices().fields(), name).is_ok() {
        return unchanged;
    }
    let field = Field::find(mesh.vertices().fields().iter().chain(mesh.face_fields()), name)?;
    let faces = device.compact(&flags_in_range(device, field, *range)?)?;
    ensure!(!faces.is_empty(), "no triangle passes the filter");
    Ok((geometry::mesh::with_faces(device, mesh, &faces)?, Filter { range: None, ..filter.clone() }))
}

impl Operate for Filter {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let Data::Mesh(mesh) = context.data() else {
            let points = context.points(0)?;
            return Ok(OpOutput::counted(Data::Points(points.select(device, &passing(device, points, self)?)?)));
        };
        let (mesh, rest) = apply_face_range(device, mesh, self)?;
        let kept = passing(device, mesh.vertices(), &rest)?;
        // Downsampling leaves hardly a triangle whole, so it gives a cloud.
        let data = match self.voxel {
            Some(_) => Data::Points(mesh.vertices().select(device, &kept)?),
            None => Data::Mesh(geometry::mesh::with_vertices(device, &mesh, &kept)?),
        };
        Ok(OpOutput::counted(data))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Editing,
            label: "Crop and clean",
            tip: "Crop, keep a range, downsample, drop outliers",
            synonyms: "filter subsample threshold voxel noise clip",
            result: "Cleaned",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                Ok(Self::default().into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let extent = input.extent();
        let whole = input.focus.padded(0.02 * extent);
        optional(ui, "Crop", "", &mut self.crop, whole, |ui, crop| bounds(ui, crop, extent / 200.0));
        if let Some(first) = input.stored_fields().next() {
            let names: Vec<_> = input.stored_fields().map(|shown| (shown.name.clone(), shown.name.as_str())).collect();
            let default = (first.name.clone(), first.range);
            let tip = "Of one field, such as the class of a LAS file";
            optional(ui, "Keep a range", tip, &mut self.range, default, |ui, (name, ends)| {
                let changed = menu(ui, "Field", name, &names);
                let usual = input.range_of(name).unwrap_or(*ends);
                if changed {
                    *ends = usual;
                }
                range(ui, "Values", ends.each_mut(), (usual[1] - usual[0]).max(1e-6) / 100.0);
            });
        }
        optional(ui, "Voxel downsample", "Keep one point a voxel", &mut self.voxel, 2.0 * input.spacing, |ui, size| {
            log_slider(ui.in_unit(Unit::Length), "Voxel size", "", size, input.spacing / 4.0..=extent / 10.0);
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
