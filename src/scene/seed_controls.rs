//! The controls that place seeds.
use super::controls::{Controls, Unit, log_slider, segments, slider, vector};
use super::numbers::count;
use super::{Seeding, Shape};
use glam::{DQuat, DVec3};
use tetrascope_core::data::{Bounds, TetFlow};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lattice,
    Line,
    Sphere,
    Plane,
}

/// `finest` is the most seeds along a side of a plane. With `any_shape` they need not be on a lattice.
pub fn edit(ui: &mut dyn Controls, seeding: &mut Seeding, flow: &TetFlow, finest: u32, any_shape: bool) {
    let center = flow.bounds.center();
    let size = flow.bounds.size();
    let mut kind = match seeding {
        Seeding::Points(points) => return ui.fact("Seeds", &count(points.len())),
        Seeding::Lattice { .. } | Seeding::Slice { .. } => Kind::Lattice,
        Seeding::Spread { shape: Shape::Line(_), .. } => Kind::Line,
        Seeding::Spread { shape: Shape::Sphere { .. }, .. } => Kind::Sphere,
        Seeding::Spread { shape: Shape::Plane { .. }, .. } => Kind::Plane,
    };
    let kinds = [(Kind::Lattice, "Box"), (Kind::Line, "Line"), (Kind::Sphere, "Ball"), (Kind::Plane, "Disc")];
    if any_shape && segments(ui, "Seeds", "Drag the handles in the view to place them", &mut kind, &kinds) {
        let radius = size.element_sum() / 12.0;
        let along = DVec3::AXES[size.max_position()];
        let spread = |shape| Seeding::Spread { shape, count: 200 };
        *seeding = match kind {
            Kind::Lattice => Seeding::lattice(flow.bounds, 14),
            Kind::Line => spread(Shape::Line([-0.4, 0.4].map(|fraction| center + along * size * fraction))),
            Kind::Sphere => spread(Shape::Sphere { center, radius }),
            Kind::Plane => spread(Shape::Plane {
                center,
                normal: if flow.planar_mesh.is_some() { flow.normal() } else { along },
                radius,
            }),
        };
    }
    match seeding {
        &mut Seeding::Slice { counts, corners } => edit_slice(ui, seeding, corners, counts.max_element(), flow, finest),
        &mut Seeding::Lattice { counts, bounds } => {
            let mut bounds = bounds.unwrap_or(flow.bounds);
            let mut resolution = counts.max_element();
            let plane = (counts.min_element() == 1).then(|| counts.min_position());
            if lattice(ui, &mut bounds, &mut resolution, plane, flow, finest) {
                *seeding = Seeding::lattice(bounds, resolution);
            }
            if let Some(axis) = plane.filter(|_| size.min_element() > 0.0)
                && ui.switch("Oblique", OBLIQUE_TIP, &mut false)
            {
                let edges = [[1, 2], [0, 2], [0, 1]][axis].map(|along| DVec3::AXES[along] * bounds.size());
                *seeding = Seeding::slice(bounds.center(), edges, resolution);
            }
        }
        Seeding::Spread { shape, count } => {
            log_slider(ui, "Count", "", count, 1..=100_000);
            if let Shape::Sphere { radius, .. } | Shape::Plane { radius, .. } = shape {
                log_slider(
                    ui.in_unit(Unit::Length),
                    "Radius",
                    "",
                    radius,
                    size.max_element() / 500.0..=size.max_element(),
                );
            }
            if let Shape::Plane { normal, .. } = shape {
                vector(ui, "Normal", normal, 0.01);
            }
        }
        Seeding::Points(_) => {}
    }
}

const OBLIQUE_TIP: &str = "Turn the plane by the rings in the view";

fn edit_slice(
    ui: &mut dyn Controls,
    seeding: &mut Seeding,
    corners: [DVec3; 3],
    mut resolution: u32,
    flow: &TetFlow,
    finest: u32,
) {
    let (mut center, mut edges) = Seeding::center_and_edges(corners);
    let before = (center, edges, resolution);
    let normal = edges[0].cross(edges[1]).normalize_or(DVec3::Z);
    let size = flow.bounds.size().length();
    log_slider(ui, "Resolution", "Points along the longest side", &mut resolution, 4..=finest);
    if ui.switch("Oblique", OBLIQUE_TIP, &mut true) {
        let axis = normal.abs().max_position();
        let mut section = flow.bounds;
        section.low[axis] = center.clamp(flow.bounds.low, flow.bounds.high)[axis];
        section.high[axis] = section.low[axis];
        *seeding = Seeding::lattice(section, resolution);
        return;
    }
    vector(ui, "Middle", &mut center, size / 300.0);
    let mut wanted = normal;
    vector(ui, "Normal", &mut wanted, 0.01);
    if wanted != normal {
        edges = edges.map(|edge| DQuat::from_rotation_arc(normal, wanted.normalize_or(normal)) * edge);
    }
    for (label, edge) in ["Width", "Height"].into_iter().zip(&mut edges) {
        let mut length = edge.length();
        if log_slider(ui.in_unit(Unit::Length), label, "", &mut length, size / 200.0..=size) {
            *edge = edge.normalize_or(DVec3::X) * length;
        }
    }
    if (center, edges, resolution) != before {
        *seeding = Seeding::slice(center, edges, resolution);
    }
}

/// Returns whether anything changed.
fn lattice(
    ui: &mut dyn Controls,
    bounds: &mut Bounds,
    resolution: &mut u32,
    before: Option<usize>,
    flow: &TetFlow,
    finest: u32,
) -> bool {
    let mut plane = before;
    let whole = flow.bounds;
    let mut changed = false;
    if whole.size().min_element() > 0.0 {
        let planes = [(None, "Volume"), (Some(0), "X"), (Some(1), "Y"), (Some(2), "Z")];
        changed = segments(ui, "Region", "A volume, or one plane across an axis", &mut plane, &planes);
        if let Some(axis) = before.filter(|_| changed) {
            bounds.low[axis] = whole.low[axis];
            bounds.high[axis] = whole.high[axis];
        }
        if let Some(axis) = plane {
            let mut coordinate = bounds.center()[axis];
            changed |=
                slider(ui.in_unit(Unit::Length), "Plane at", "", &mut coordinate, whole.low[axis]..=whole.high[axis]);
            bounds.low[axis] = coordinate;
            bounds.high[axis] = coordinate;
        }
    }
    // A volume that comes from a fine plane would have far too many seeds.
    if plane.is_none() && before.is_some() {
        *resolution = finest.min(*resolution) / 3 + 4;
    }
    let most = if plane.is_some() { finest } else { finest / 2 };
    changed | log_slider(ui, "Resolution", "Points along the longest side", resolution, 4..=most)
}
