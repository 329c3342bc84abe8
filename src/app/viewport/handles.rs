//! The handles of the active layer's seeds, boxes, planes and pose, and of the camera path.

use super::overlay::Overlay;
use crate::widgets::theme::{CAMERA_PATH, HANDLE};
use crate::workspace::Workspace;
use glam::{DQuat, DVec3};
use std::sync::Arc;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::data::{Bounds, HalfSpace, Lattice, TetFlow};
use tetrascope_render::annotations::AXIS_COLORS;
use tetrascope_scene::controls::AXES;
use tetrascope_scene::{Clip, Handles, Keyframe, Recipe, Seeding, Shape, flow_of};

/// In the window's points.
const LONG_ARROW: f32 = 84.0;
const SHORT_ARROW: f32 = 14.0;
const RING: f32 = 60.0;
/// A path with more keys is drawn straight between them, and without handles.
const MOST_KEYS_EDITED: usize = 200;

/// Draws a box, and returns it changed if a handle was dragged. It stays within `limits`.
fn edit_box(overlay: &Overlay, before: Bounds, limits: Bounds) -> Option<Bounds> {
    let corners = before.corners();
    for corner in 0..8 {
        for bit in [1, 2, 4].into_iter().filter(|bit| corner & bit == 0) {
            overlay.line([corners[corner], corners[corner | bit]], HANDLE.gamma_multiply(0.6));
        }
    }
    let mut bounds = before;
    let size = before.size();
    for (axis, name) in AXES.into_iter().filter(|(axis, _)| size[*axis] > 0.0) {
        let side = |end: &str, outwards: DVec3| {
            let middle = before.center() + outwards * size / 2.0;
            overlay.drag_arrow(&format!("{end} {name} side"), middle, outwards, SHORT_ARROW, AXIS_COLORS[axis])
        };
        let thinnest = limits.size()[axis] / 100.0;
        if let Some(moved) = side("Low", -DVec3::AXES[axis]) {
            bounds.low[axis] = (before.low + moved)[axis].max(limits.low[axis]).min(before.high[axis] - thinnest);
        }
        if let Some(moved) = side("High", DVec3::AXES[axis]) {
            bounds.high[axis] = (before.high + moved)[axis].min(limits.high[axis]).max(before.low[axis] + thinnest);
        }
    }
    // A plane in a volume moves across itself.
    let moved = match (0..3).find(|&axis| size[axis] == 0.0 && limits.size()[axis] > 0.0) {
        Some(axis) => {
            overlay.drag_arrow("Move the plane", before.center(), DVec3::AXES[axis], LONG_ARROW, AXIS_COLORS[axis])
        }
        None => overlay.drag_dot("Move the box", before.center()),
    };
    if let Some(moved) = moved {
        let moved =
            moved.max((limits.low - before.low).min(DVec3::ZERO)).min((limits.high - before.high).max(DVec3::ZERO));
        bounds = Bounds { low: before.low + moved, high: before.high + moved };
    }
    (bounds != before).then_some(bounds)
}

/// The same, for a box that may reach somewhat beyond the data.
fn edit_box_around(overlay: &Overlay, bounds: &mut Bounds, data: Bounds) {
    let limits = data.padded(data.size().max_element() / 2.0).join(*bounds);
    *bounds = edit_box(overlay, *bounds, limits).unwrap_or(*bounds);
}

/// The turn that was made by a ring about one of the axes that `is_useful` accepts.
fn rings(overlay: &Overlay, center: DVec3, is_useful: impl Fn(DVec3) -> bool) -> Option<DQuat> {
    let mut turn = None;
    for (axis, name) in AXES.into_iter().filter(|(axis, _)| is_useful(DVec3::AXES[*axis])) {
        if let Some(angle) =
            overlay.drag_ring(&format!("Turn about {name}"), center, DVec3::AXES[axis], RING, AXIS_COLORS[axis])
        {
            turn = Some(DQuat::from_axis_angle(DVec3::AXES[axis], angle));
        }
    }
    turn
}

fn edit_plane(overlay: &Overlay, HalfSpace { point, normal }: &mut HalfSpace, radius: f64) {
    let facing = normal.normalize_or(DVec3::Z);
    overlay.painter().line(overlay.circle(*point, facing, radius), (1.0, HANDLE.gamma_multiply(0.6)));
    if let Some(turn) = rings(overlay, *point, |axis| axis.dot(facing).abs() < 0.99) {
        *normal = turn * facing;
    }
    *point += overlay.drag_arrow("Move the plane", *point, facing, LONG_ARROW, HANDLE).unwrap_or_default();
}

fn edit_pose(overlay: &Overlay, transform: &mut Transform) {
    let center = transform.pivot + transform.shift;
    if let Some(turn) = rings(overlay, center, |_| true) {
        transform.degrees = Transform::new(transform.pivot, turn * transform.rotation(), transform.shift).degrees;
    }
    for (axis, name) in AXES {
        let moved =
            overlay.drag_arrow(&format!("Drag along {name}"), center, DVec3::AXES[axis], LONG_ARROW, AXIS_COLORS[axis]);
        transform.shift += moved.unwrap_or_default();
    }
}

/// `flat` is the normal of a flat flow, whose plane seeds must not leave.
fn edit_shape(overlay: &Overlay, shape: &mut Shape, flat: DVec3) {
    let drag = |label: &str, point: &mut DVec3| {
        if let Some(moved) = overlay.drag_dot(label, *point) {
            *point += moved - flat * moved.dot(flat);
        }
    };
    match shape {
        Shape::Line(ends) => {
            overlay.line(*ends, HANDLE);
            drag("Start of the line", &mut ends[0]);
            drag("End of the line", &mut ends[1]);
        }
        Shape::Sphere { center, radius } => {
            overlay.outlined(overlay.circle(*center, overlay.camera.position - *center, *radius), 1.0, HANDLE);
            drag("Move the seeds", center);
        }
        Shape::Plane { center, normal, radius } => {
            overlay.outlined(overlay.circle(*center, *normal, *radius), 1.0, HANDLE);
            drag("Move the seeds", center);
        }
    }
}

/// Draws an oblique slice, and returns its middle and its edges if a handle was dragged.
fn edit_slice(overlay: &Overlay, corners: [DVec3; 3]) -> Option<(DVec3, [DVec3; 2])> {
    let before @ (mut center, mut edges) = Seeding::center_and_edges(corners);
    let rim = [corners[0], corners[1], corners[1] + edges[1], corners[2]];
    for side in 0..4 {
        overlay.line([rim[side], rim[(side + 1) % 4]], HANDLE.gamma_multiply(0.6));
    }
    for (name, edge) in ["Width", "Height"].into_iter().zip(&mut edges) {
        let along = edge.normalize_or(DVec3::X);
        if let Some(moved) =
            overlay.drag_arrow(&format!("{name} of the plane"), center + *edge / 2.0, along, SHORT_ARROW, HANDLE)
        {
            *edge = along * (*edge + 2.0 * moved).dot(along).max(edge.length() / 2.0);
        }
    }
    let normal = edges[0].cross(edges[1]).normalize_or(DVec3::Z);
    if let Some(turn) = rings(overlay, center, |_| true) {
        edges = edges.map(|edge| turn * edge);
    }
    center += overlay.drag_arrow("Move the plane", center, normal, LONG_ARROW, HANDLE).unwrap_or_default();
    center += overlay.drag_dot("Slide the plane", center).unwrap_or_default().reject_from_normalized(normal);
    Some((center, edges)).filter(|now| *now != before)
}

fn edit_seeding(overlay: &Overlay, seeding: &mut Seeding, flow: &TetFlow) {
    match seeding {
        &mut Seeding::Slice { counts, corners } => {
            if let Some((center, edges)) = edit_slice(overlay, corners) {
                *seeding = Seeding::slice(center, edges, counts.max_element());
            }
        }
        &mut Seeding::Lattice { counts, bounds } => {
            if let Ok(lattice) = Lattice::new(bounds.unwrap_or(flow.bounds), counts)
                && let Some(dragged) = edit_box(overlay, lattice.bounds, flow.bounds)
            {
                *seeding = Seeding::lattice(dragged, counts.max_element());
            }
        }
        Seeding::Spread { shape, .. } => edit_shape(overlay, shape, flow.normal()),
        Seeding::Points(_) => {}
    }
}

/// A clip's handles take the place of the operation's.
pub fn of_active_layer(overlay: &Overlay, workspace: &mut Workspace) {
    let first_input = workspace.active().and_then(|layer| workspace.scene.layer(*layer.recipe.inputs().first()?));
    let input = first_input.and_then(|input| input.content()).cloned();
    let Some(layer) = workspace.active_mut().filter(|layer| layer.visible) else { return };
    let Some(focus) = layer.content().map(|content| content.focus) else { return };
    if let Some(clip) = layer.style.as_mut().and_then(|style| style.clip.as_mut()) {
        return match clip {
            Clip::Box(bounds) => edit_box_around(overlay, bounds, focus),
            Clip::Plane(plane) => edit_plane(overlay, plane, 0.4 * focus.size().length()),
        };
    }
    let (Recipe::Derived(_, operation), Some(input)) = (&mut layer.recipe, input) else { return };
    match (operation.handles(), flow_of(input.data())) {
        (Some(Handles::Box(bounds)), _) => edit_box_around(overlay, bounds, input.focus),
        (Some(Handles::Plane(plane)), _) => edit_plane(overlay, plane, 0.4 * input.focus.size().length()),
        (Some(Handles::Pose(transform)), _) => edit_pose(overlay, transform),
        (Some(Handles::Seeds(seeding)), Ok(flow)) => edit_seeding(overlay, seeding, flow),
        _ => {}
    }
}

pub fn of_camera_path(overlay: &Overlay, workspace: &mut Workspace) {
    let camera_path = workspace.scene.camera_path.clone();
    let is_editable = camera_path.keys.len() <= MOST_KEYS_EDITED;
    let points = if is_editable {
        camera_path.spline().map(|spline| spline.outline()).unwrap_or_default()
    } else {
        camera_path.keys.iter().map(|key| key.camera.position).collect()
    };
    for pair in points.windows(2) {
        overlay.line([pair[0], pair[1]], CAMERA_PATH);
    }
    if !is_editable {
        return;
    }
    for (index, Keyframe { camera, .. }) in camera_path.keys.iter().enumerate() {
        overlay.frustum(camera, CAMERA_PATH);
        if let Some(moved) = overlay.drag_dot(&format!("Move keyframe {}", index + 1), camera.position) {
            Arc::make_mut(&mut workspace.scene.camera_path).keys[index].camera.position += moved;
            workspace.timeline.key = Some(index);
        }
    }
}
