//! The operations on clouds and meshes: which are offered, and their controls.

use super::forms::{count, fact, log_slider, menu, number, optional, range, segments, slider, switch, vector};
use super::offers::Offer;
use crate::compute::kernels::MAX_NEIGHBORS;
use crate::data::Data;
use crate::geometry::Smoothing;
use crate::geometry::filters::Filter;
use crate::geometry::normals::DEFAULT_NEIGHBORS;
use crate::poisson::{self, MAX_DEPTH, MIN_DEPTH, Resolution};
use crate::scene::{Content, Operation};
use egui::Ui;

pub fn offers(content: &Content) -> Vec<Offer> {
    let offer = Offer::new;
    let mut offers = Vec::new();
    match &content.data {
        Data::Points(cloud) => {
            // A survey is seen from above only, so it has no inside to close.
            let options = poisson::Options { open: content.is_survey(), ..poisson::Options::default() };
            let normals = Operation::Normals { k: DEFAULT_NEIGHBORS, viewpoint: None, flip: false };
            offers.push(offer(
                "Reconstruct surface",
                "Screened Poisson; estimates normals if it must",
                "surface",
                Operation::Reconstruct(options),
            ));
            offers.push(offer(
                "Estimate normals",
                "Fit a plane at each point, and orient them consistently",
                "normals",
                normals,
            ));
            offers.extend(
                cloud
                    .normals
                    .as_ref()
                    .map(|_| offer("Flip normals", "Turn every normal round", "flipped", Operation::FlipNormals)),
            );
            offers.push(offer(
                "Smooth points",
                "Taubin's filter, which does not shrink",
                "smoothed",
                Operation::Smooth(Smoothing::FOR_CLOUD),
            ));
        }
        Data::Mesh(mesh) => {
            let trim =
                offer("Trim by density", "Remove surface that few points support", "trimmed", Operation::Trim(0.2));
            offers.extend(content.data.field("density").map(|_| trim));
            offers.push(offer(
                "Smooth surface",
                "Taubin's filter, which does not shrink",
                "smoothed",
                Operation::Smooth(Smoothing::FOR_MESH),
            ));
            offers.push(offer(
                "Simplify",
                "Fewer triangles for the same shape",
                "simplified",
                Operation::Simplify(mesh.triangles.len().div_ceil(4)),
            ));
        }
        Data::Grid(grid) if grid.lattice.counts.min_element() > 1 && !grid.fields.is_empty() => {
            let [low, high] = content.ranges[0];
            let contour = Operation::Contour { field: grid.fields[0].name.clone(), level: low + 0.65 * (high - low) };
            return vec![offer("Iso-surface", "Where a field has one value", "iso-surface", contour)];
        }
        _ => return offers,
    }
    offers.push(offer(
        "Crop and clean",
        "Crop, keep a field's range, thin, and drop outliers",
        "cleaned",
        Operation::Filter(Filter::default()),
    ));
    let with_another = [
        offer("Align to", "Move this layer onto another that is roughly in place", "aligned", Operation::Align),
        offer("Merge with", "One layer from two", "merged", Operation::Merge),
        offer(
            "Distance to",
            "Colour this layer by its distance to the nearest point of another",
            "distance",
            Operation::Distance,
        ),
    ];
    offers.extend(with_another.map(|offer| Offer { takes_second: true, ..offer }));
    offers
}

pub fn edit(ui: &mut Ui, operation: &mut Operation, input: &Content) {
    match operation {
        Operation::Reconstruct(options) => reconstruction(ui, options, input),
        Operation::Smooth(options) => smoothing(ui, options, input.data.triangles().is_some()),
        Operation::Filter(filter) => filtering(ui, filter, input),
        Operation::Contour { field, level } => {
            let fields: Vec<_> =
                input.data.fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
            let changed = menu(ui, "Field", field, &fields);
            let [low, high] = input.range_of(field).unwrap_or_default();
            *level = if changed { low.midpoint(high) } else { *level };
            slider(ui, "Level", "", level, low..=high);
        }
        Operation::Trim(share) => {
            _ = slider(ui, "Least density", "As a share of the usual density at the points", share, 0.0..=1.0)
        }
        Operation::Simplify(most) => {
            _ = log_slider(
                ui,
                "Triangles",
                "At most",
                most,
                4..=input.data.triangles().map_or(4, |all| all.len().max(4)),
            )
        }
        Operation::Normals { k, viewpoint, flip } => {
            slider(ui, "Neighbours", "More give steadier normals, and rounder edges", k, 3..=MAX_NEIGHBORS);
            let above = input.focus.centre() + input.up.vector() * 10.0 * input.focus.size().length();
            optional(
                ui,
                "Face scanner",
                "Turn each normal towards where the scanner stood",
                viewpoint,
                above,
                |ui, at| vector(ui, "Scanner at", at, input.spacing * 10.0),
            );
            switch(ui, "Flip", "Turn every normal round", flip);
        }
        other => super::edit_forms::edit(ui, other, input),
    }
}

fn reconstruction(ui: &mut Ui, options: &mut poisson::Options, input: &Content) {
    let extent = input.focus.size().max_element();
    let estimate = poisson::estimate(input.data.point_count(), input.spacing, extent, options.resolution);
    let mut by_size = matches!(options.resolution, Resolution::CellSize(_));
    if segments(ui, "Detail by", "", &mut by_size, &[(false, "Depth"), (true, "Cell size")]) {
        options.resolution =
            if by_size { Resolution::CellSize(estimate.cell_size) } else { Resolution::Depth(estimate.depth) };
    }
    match &mut options.resolution {
        Resolution::Depth(depth) => {
            slider(ui, "Depth", "Each step halves the size of the cells", depth, MIN_DEPTH..=MAX_DEPTH)
        }
        Resolution::CellSize(size) => {
            log_slider(ui, "Cell size", "In the data's units", size, extent / 3700.0..=extent / 8.0)
        }
    };
    slider(ui, "Point weight", "How hard the surface is pulled to the points", &mut options.point_weight, 0.0..=16.0);
    segments(
        ui,
        "Boundary",
        "Closed seals what was not scanned; open suits terrain",
        &mut options.open,
        &[(false, "Closed"), (true, "Open")],
    );
    fact(
        ui,
        "Estimate",
        format!("cells of {}, {} MB", number(estimate.cell_size), count((estimate.bytes / 1e6).ceil() as usize)),
    );
}

fn smoothing(ui: &mut Ui, options: &mut Smoothing, is_mesh: bool) {
    log_slider(ui, "Iterations", "", &mut options.iterations, 1..=500);
    slider(ui, "Lambda", "The step towards the neighbours", &mut options.lambda, 0.0..=1.0);
    slider(ui, "Mu", "The step back, which undoes the shrinking", &mut options.mu, -1.0..=0.0);
    segments(ui, "Weights", "", &mut options.gaussian, &[(false, "Uniform"), (true, "Gaussian")]);
    let neighbors = |ui: &mut Ui, k: &mut u32| _ = slider(ui, "Neighbours", "", k, 2..=MAX_NEIGHBORS);
    if is_mesh {
        switch(ui, "Pin boundary", "Keep the edges of holes where they are", &mut options.pin_boundary);
        optional(ui, "Shortest edges", "Instead of the whole ring", &mut options.k, 6, neighbors);
    } else {
        options.k.iter_mut().for_each(|k| neighbors(ui, k));
    }
    let width =
        |ui: &mut Ui, alpha: &mut f32| _ = slider(ui, "Ellipse width", "As a share of its length", alpha, 0.05..=1.0);
    optional(ui, "Gabriel filter", "Ignore neighbours that lie behind nearer ones", &mut options.gabriel, 0.65, width);
}

fn filtering(ui: &mut Ui, filter: &mut Filter, input: &Content) {
    let extent = input.focus.size().max_element();
    let whole = input.focus.padded(0.02 * extent);
    optional(ui, "Crop", "", &mut filter.crop, whole, |ui, crop| super::forms::bounds(ui, crop, extent / 200.0));
    let fields: Vec<(String, &str)> =
        input.data.fields().iter().map(|field| (field.name.clone(), field.name.as_str())).collect();
    if let Some((first, _)) = fields.first() {
        optional(
            ui,
            "Keep a range",
            "Of one field, such as the class of a LAS file",
            &mut filter.range,
            (first.clone(), input.ranges[0]),
            |ui, (name, ends)| {
                let changed = menu(ui, "Field", name, &fields);
                let usual = input.range_of(name).unwrap_or(*ends);
                *ends = if changed { usual } else { *ends };
                range(ui, "Values", ends.each_mut(), f64::from(usual[1] - usual[0]).max(1e-6) / 100.0);
            },
        );
    }
    optional(ui, "Thin", "Keep one point a voxel", &mut filter.voxel, 2.0 * input.spacing, |ui, size| {
        log_slider(ui, "Voxel size", "In the data's units", size, input.spacing / 4.0..=extent / 10.0);
    });
    optional(
        ui,
        "Drop outliers",
        "Points whose neighbours are unusually far",
        &mut filter.outliers,
        3.0,
        |ui, sigmas| {
            slider(ui, "Sigmas", "Fewer drop more", sigmas, 0.0..=6.0);
        },
    );
}
