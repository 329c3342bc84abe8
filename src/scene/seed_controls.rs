//! The controls that place seeds.
use super::controls::{Controls, Unit, log_slider, segments, slider, vector};
use super::numbers::count;
use super::{Seeding, Shape};
use glam::DVec3;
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
        Seeding::Lattice { .. } => Kind::Lattice,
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
        &mut Seeding::Lattice { counts, bounds } => {
            let mut bounds = bounds.unwrap_or(flow.bounds);
            let mut resolution = counts.max_element();
            let plane = (counts.min_element() == 1).then(|| counts.min_position());
            if lattice(ui, &mut bounds, &mut resolution, plane, flow, finest) {
                *seeding = Seeding::lattice(bounds, resolution);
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
