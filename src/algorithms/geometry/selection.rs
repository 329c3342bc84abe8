//! Selecting points, faces or splats by a list of strokes.
//!
//! A selection is its strokes, and not a list of indices, so it is small enough to save and to undo. Each stroke is one
//! pass over the elements, which turns the flags of the strokes before it into new ones.

use super::filters::flags_in_range;
use super::lasso::{Lasso, Projection};
use glam::{DVec2, DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Camera, Field, Mesh, Points};
use tetrascope_core::error::Result;

/// Pixels are the camera's. What is drawn in the view is taken at every depth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Outline { camera: Camera, corners: Vec<DVec2> },
    Brush { camera: Camera, path: Vec<DVec2>, radius: f64 },
    Sphere { center: DVec3, radius: f64 },
    Box(Bounds),
    Range { field: String, ends: [f64; 2] },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stroke {
    Add(Region),
    Subtract(Region),
    Invert,
}

impl Stroke {
    pub fn is_valid(&self) -> bool {
        let (Self::Add(region) | Self::Subtract(region)) = self else { return true };
        match region {
            Region::Outline { camera, corners } => camera.check().is_ok() && corners.len() >= 3,
            Region::Brush { camera, path, .. } => camera.check().is_ok() && !path.is_empty(),
            Region::Sphere { .. } | Region::Box(_) | Region::Range { .. } => true,
        }
    }
}

/// What can be selected: the points of a cloud, or the faces of a mesh by their centres.
#[derive(Clone)]
pub struct Elements {
    centers: Points,
    mesh: Option<Mesh>,
}

impl Elements {
    pub fn of_points(points: Points) -> Self {
        Self { centers: points, mesh: None }
    }

    pub fn of_faces(device: &Device, mesh: &Mesh) -> Result<Self> {
        let positions = mesh.vertices().positions().on(device)?;
        let triangles = mesh.triangles().on(device)?;
        let centers = device.buffer(triangles.len())?;
        launch!(device, triangles.count(), face_centers { positions, triangles, centers })?;
        let centers = Points::new(mesh.vertices().origin(), centers).with_fields(mesh.face_fields().to_vec())?;
        Ok(Self { centers, mesh: Some(mesh.clone()) })
    }

    pub fn centers(&self) -> &Points {
        &self.centers
    }

    /// A face is in the range of a field on vertices if all its corners are.
    fn in_range(&self, device: &Device, name: &str, ends: [f64; 2]) -> Result<Buffer<u8>> {
        let on_vertices =
            self.mesh.as_ref().and_then(|mesh| Some((mesh, Field::find(mesh.vertices().fields(), name).ok()?)));
        let Some((mesh, field)) = on_vertices else {
            return flags_in_range(device, Field::find(self.centers.fields(), name)?, ends);
        };
        let of_vertices = flags_in_range(device, field, ends)?;
        let triangles = mesh.triangles().on(device)?;
        let flags = device.buffer(triangles.len())?;
        launch!(device, triangles.count(), flag_whole_faces { of_vertices, triangles, flags })?;
        Ok(flags)
    }

    fn inside(&self, device: &Device, region: &Region) -> Result<Buffer<u8>> {
        let origin = self.centers.origin();
        let positions = self.centers.positions().on(device)?;
        let count = positions.count();
        let flags = device.filled(count, 1)?;
        match region {
            Region::Range { field, ends } => return self.in_range(device, field, *ends),
            Region::Outline { camera, corners } => {
                return Lasso { camera: *camera, outline: corners.clone(), keep_inside: true }
                    .flags(device, origin, &positions);
            }
            Region::Brush { camera, path, radius } => {
                let Projection { rows, shift } = Projection::new(camera, origin);
                let seen = Projection::of_pixels(camera, path);
                let low = seen.iter().copied().fold(Vec2::MAX, Vec2::min).extend(0.0);
                let high = seen.iter().copied().fold(Vec2::MIN, Vec2::max).extend(0.0);
                let path = device.upload(&seen)?.cast::<f32>();
                let corners = seen.len() as u32;
                let radius = (radius / camera.focal.y) as f32;
                launch!(
                    device,
                    count,
                    keep_near_path { positions, rows, shift, path, corners, radius, low, high, flags }
                )?;
            }
            Region::Sphere { center, radius } => {
                let center = (center - origin).as_vec3();
                launch!(device, count, keep_in_sphere { positions, center, radius: *radius as f32, flags })?;
            }
            Region::Box(bounds) => {
                let [low, high]: [Vec3; 2] = [bounds.low, bounds.high].map(|corner| (corner - origin).as_vec3());
                launch!(device, count, keep_in_box { positions, low, high, flags })?;
            }
        }
        Ok(flags)
    }

    /// For each element, 1 if it is selected after the strokes. They start from the flags `before`, or from nothing.
    pub fn flags(&self, device: &Device, before: Option<&Array<u8>>, strokes: &[Stroke]) -> Result<Buffer<u8>> {
        let count = self.centers.len() as u32;
        let mut before = before.map_or_else(|| device.filled(count, 0), |flags| flags.on(device))?;
        for stroke in strokes {
            let after = device.buffer(count)?;
            match stroke {
                Stroke::Invert => launch!(device, count, invert_flags { before, after })?,
                Stroke::Add(region) | Stroke::Subtract(region) => {
                    let touched = self.inside(device, region)?;
                    let value = u32::from(matches!(stroke, Stroke::Add(_)));
                    launch!(device, count, paint_flags { before, touched, value, after })?;
                }
            }
            before = after;
        }
        Ok(before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tetrascope_core::testing::{camera_at, cloud, on_both_backends, random_vector};

    fn random_region(random: &mut fastrand::Rng) -> Region {
        let camera = camera_at(5.0);
        let center = random_vector(random).as_dvec3() / 2.0;
        let mut pixel = || camera.size.as_dvec2() * DVec2::new(random.f64(), random.f64());
        let pixels = vec![pixel(), pixel(), pixel()];
        match random.u32(..5) {
            0 => Region::Outline { camera, corners: pixels },
            1 => Region::Brush { camera, path: pixels[..random.usize(1..=3)].to_vec(), radius: 5.0 },
            2 => Region::Sphere { center, radius: 0.7 },
            3 => Region::Box(Bounds::of([center]).padded(0.6)),
            _ => Region::Range { field: "height".into(), ends: [center.x, f64::MAX] },
        }
    }

    /// In double precision, and by other means than the kernels'.
    fn contains(region: &Region, point: DVec3) -> bool {
        match region {
            Region::Outline { camera, corners } => {
                let pixel = camera.project(point).unwrap();
                let sides = [0, 1, 2].map(|n| (corners[(n + 1) % 3] - corners[n]).perp_dot(pixel - corners[n]) > 0.0);
                sides == [sides[0]; 3]
            }
            Region::Brush { camera, path, radius } => {
                let pixel = camera.project(point).unwrap();
                let is_near = |from: DVec2, to: DVec2| {
                    (0..=400).any(|n| from.lerp(to, f64::from(n) / 400.0).distance(pixel) <= *radius)
                };
                is_near(path[0], path[0]) || path.windows(2).any(|ends| is_near(ends[0], ends[1]))
            }
            Region::Sphere { center, radius } => center.distance(point) <= *radius,
            Region::Box(Bounds { low, high }) => point.cmpge(*low).all() && point.cmple(*high).all(),
            Region::Range { ends, .. } => point.z >= ends[0],
        }
    }

    fn any_strokes_select_what_their_regions_contain(device: &Device) -> Result<()> {
        let random = &mut fastrand::Rng::with_seed(5);
        let positions: Vec<Vec3> = (0..1000).map(|_| random_vector(random)).collect();
        let heights: Vec<f32> = positions.iter().map(|position| position.z).collect();
        let elements = Elements::of_points(cloud(positions.clone()).with_field(Field::new("height", heights))?);
        let mut strokes = Vec::new();
        let mut expected = vec![false; positions.len()];
        for _ in 0..40 {
            let stroke = match random.u32(..5) {
                0 => Stroke::Invert,
                1 | 2 => Stroke::Add(random_region(random)),
                _ => Stroke::Subtract(random_region(random)),
            };
            for (is_selected, position) in expected.iter_mut().zip(&positions) {
                *is_selected = match &stroke {
                    Stroke::Invert => !*is_selected,
                    Stroke::Add(region) => *is_selected || contains(region, position.as_dvec3()),
                    Stroke::Subtract(region) => *is_selected && !contains(region, position.as_dvec3()),
                };
            }
            strokes.push(stroke);
            let flags = elements.flags(device, None, &strokes)?.to_vec()?;
            // A point on an edge may fall to either side.
            let wrong = flags.iter().zip(&expected).filter(|(flag, expected)| (**flag == 1) != **expected).count();
            assert!(wrong <= 1, "{wrong} after {strokes:?}");
        }
        Ok(())
    }

    fn a_face_is_in_a_range_if_all_its_corners_are(device: &Device) -> Result<()> {
        let corners = cloud(vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::ONE])
            .with_field(Field::new("f", vec![0.0, 1.0, 1.0, 2.0]))?;
        let mesh = Mesh::new(corners, vec![glam::UVec3::new(0, 1, 2), glam::UVec3::new(1, 3, 2)])?;
        let stroke = Stroke::Add(Region::Range { field: "f".into(), ends: [0.5, 3.0] });
        assert_eq!(Elements::of_faces(device, &mesh)?.flags(device, None, &[stroke])?.to_vec()?, [0, 1]);
        Ok(())
    }

    on_both_backends!(any_strokes_select_what_their_regions_contain, a_face_is_in_a_range_if_all_its_corners_are,);
}
