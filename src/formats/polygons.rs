//! Cutting polygons and strips into triangles.
//!
//! A polygon becomes a fan from its first corner where that covers it, as it does any convex one. Others have their
//! ears clipped, by the `earcut` crate.

use glam::{DVec3, UVec3};

/// Appends a fan of triangles round the first corner.
pub fn push_fan(triangles: &mut Vec<UVec3>, corners: &[u32]) {
    for n in 2..corners.len() {
        triangles.push(UVec3::new(corners[0], corners[n - 1], corners[n]));
    }
}

/// Appends a triangle strip, less the empty triangles by which it turns corners.
pub fn push_strip(triangles: &mut Vec<UVec3>, corners: &[u32]) {
    for (n, three) in corners.windows(3).enumerate() {
        let triangle = UVec3::new(three[n % 2], three[1 - n % 2], three[2]);
        if triangle.x != triangle.y && triangle.y != triangle.z && triangle.z != triangle.x {
            triangles.push(triangle);
        }
    }
}

/// Appends triangles that cover a polygon and face as it does. `position` gives none for an index out of range, which is
/// left for the caller to refuse.
pub fn push_polygon(triangles: &mut Vec<UVec3>, corners: &[u32], position: impl Fn(u32) -> Option<DVec3>) {
    if corners.len() <= 3 {
        return push_fan(triangles, corners);
    }
    let point = |n: usize| position(corners[n]).unwrap_or(DVec3::NAN);
    let first = point(0);
    let fan_area = |n: usize| (point(n - 1) - first).cross(point(n) - first);
    let area: DVec3 = (2..corners.len()).map(fan_area).sum();
    // Rounding must not make three corners in line count as a dent.
    let folds_over = (2..corners.len()).any(|n| fan_area(n).dot(area) < -1e-9 * area.length_squared());
    let Some(normal) = area.try_normalize().filter(|_| folds_over) else { return push_fan(triangles, corners) };

    let (right, _) = normal.any_orthonormal_pair();
    let up = normal.cross(right);
    let outline: Vec<[f64; 2]> =
        (0..corners.len()).map(|n| [right, up].map(|axis| axis.dot(point(n) - first))).collect();
    for ear in clip_ears(&outline) {
        triangles.push(UVec3::from_array(ear.map(|n| corners[n])));
    }
}

/// The triangles of an anticlockwise outline, anticlockwise too.
fn clip_ears(outline: &[[f64; 2]]) -> Vec<[usize; 3]> {
    let mut indices: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(outline.iter().copied(), &[], &mut indices);
    let mut ears: Vec<[usize; 3]> = indices.as_chunks().0.to_vec();
    let mut is_used = vec![false; outline.len()];
    for ear in &mut ears {
        // Corners in the outline's order run as the outline does.
        ear.sort_unstable();
        for &corner in ear.iter() {
            is_used[corner] = true;
        }
    }

    // The crate may skip corners that lie on a straight side. Neighbouring faces use them, so they are put back.
    let mut triangles = Vec::new();
    while let Some([a, b, c]) = ears.pop() {
        let skipped_after = |corner: usize| Some((corner + 1) % outline.len()).filter(|&next| !is_used[next]);
        let reaches = |from: usize, to: usize| {
            (1..outline.len()).map(|step| (from + step) % outline.len()).find(|&next| is_used[next]) == Some(to)
        };
        let side = [[a, b, c], [b, c, a], [c, a, b]].into_iter().find_map(|[from, to, tip]| {
            let next = skipped_after(from)?;
            reaches(from, to).then_some([from, next, to, tip])
        });
        let Some([mut from, mut next, to, tip]) = side else {
            triangles.push([a, b, c]);
            continue;
        };
        while from != to {
            is_used[next] = true;
            ears.push([from, next, tip]);
            from = next;
            next = (next + 1) % outline.len();
        }
    }
    triangles
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{DQuat, DVec2};

    /// The area, having checked that all triangles face as the polygon does and that every corner is used.
    fn covered_area(outline: &[DVec2], turn: DQuat) -> f64 {
        let points: Vec<DVec3> = outline.iter().map(|point| turn * point.extend(0.0)).collect();
        let corners: Vec<u32> = (0..points.len() as u32).collect();
        let mut triangles = Vec::new();
        push_polygon(&mut triangles, &corners, |corner| Some(points[corner as usize]));
        assert_eq!(triangles.len(), outline.len() - 2);
        let mut total = 0.0;
        for triangle in triangles {
            let [a, b, c] = triangle.to_array().map(|corner| points[corner as usize]);
            let area = (b - a).cross(c - a).dot(turn * DVec3::Z) / 2.0;
            assert!(area > -1e-9);
            total += area;
        }
        total
    }

    #[test]
    fn a_u_keeps_its_area_from_any_first_corner() {
        let corners = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3), (0, 2)];
        let mut outline = corners.map(|(x, y)| DVec2::new(x.into(), y.into()));
        for step in 0..2 * outline.len() {
            outline.rotate_left(1);
            let turn = DQuat::from_rotation_x(if step < outline.len() { 0.0 } else { step as f64 });
            assert!((covered_area(&outline, turn) - 7.0).abs() < 1e-9);
        }
    }

    #[test]
    fn random_stars_keep_their_area() {
        let random = &mut fastrand::Rng::with_seed(7);
        for count in 4..120 {
            let angle = |n: u32| f64::from(n) / f64::from(count) * std::f64::consts::TAU;
            let outline: Vec<DVec2> = (0..count).map(|n| DVec2::from_angle(angle(n)) * (0.1 + random.f64())).collect();
            let sides = outline.iter().zip(outline.iter().cycle().skip(1));
            let expected: f64 = sides.map(|(from, to)| from.perp_dot(*to) / 2.0).sum();
            assert!((covered_area(&outline, DQuat::from_rotation_y(count.into())) - expected).abs() < 1e-9);
        }
    }
}
