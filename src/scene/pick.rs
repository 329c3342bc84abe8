//! What is under the pointer, found in the data itself so that its coordinates and values are the true ones.

use super::{Content, Item, Style};
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use tetrascope_core::compute::kernels::LOG_SCALE_STEPS;
use tetrascope_core::data::{Association, Bounds, Camera, Data, Field, HalfSpace, Lattice, Mesh, Points, Splats};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub struct Picked {
    /// Among the items.
    pub item: usize,
    pub point: DVec3,
    pub values: Vec<(String, f64)>,
}

type Hit = Option<(DVec3, Vec<(String, f64)>)>;

/// The line of sight through a pixel. A step along it is one unit of depth.
struct Ray<'a> {
    camera: &'a Camera,
    start: DVec3,
    step: DVec3,
    /// How many pixels to the side a point may be.
    max_distance: f64,
    clip: Vec<HalfSpace>,
    time: Option<f64>,
}

impl Ray<'_> {
    fn at(&self, depth: f64) -> DVec3 {
        self.start + self.step * depth
    }

    fn shows(&self, point: DVec3) -> bool {
        self.camera.sees(point).z > 0.0 && self.clip.iter().all(|side| side.height_of(point) >= 0.0)
    }

    /// A point's depth, and how far it is to the side.
    fn passes(&self, point: DVec3) -> (f64, f64) {
        let depth = self.camera.sees(point).z;
        (depth, self.at(depth).distance(point))
    }

    fn points(&self, content: &Content, style: &Style, points: &Points) -> Result<Hit> {
        let classes =
            style.coloring(content).filter(|coloring| coloring.by_class).and_then(|coloring| coloring.field.stored());
        let classes = classes.map(Field::numbers).transpose()?;
        let is_hidden =
            |index: usize| classes.is_some_and(|classes| style.hidden_classes.contains(&(classes.value(index) as u8)));
        let coordinates = points.coordinates()?;
        let near = (0..points.len()).into_par_iter().filter_map(|index| {
            let point = coordinates.get(index);
            let (depth, aside) = self.passes(point);
            let pixel = self.camera.pixel_size(point);
            // Of points on one surface, the one nearest to the pointer wins.
            (aside <= self.max_distance * pixel && self.shows(point) && !is_hidden(index))
                .then_some((depth + 8.0 * aside, index))
        });
        let Some((_, index)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        Ok(Some((coordinates.get(index), self.values(content, &[(index, 1.0)], 0)?)))
    }

    /// The depth at which it meets a triangle, and the corners' weights there. After Möller and Trumbore (1997).
    fn meets(&self, [a, b, c]: [DVec3; 3]) -> Option<(f64, [f64; 3])> {
        let across = self.step.cross(c - a);
        let turned = (self.start - a).cross(b - a);
        let determinant = (b - a).dot(across);
        let u = (self.start - a).dot(across) / determinant;
        let v = self.step.dot(turned) / determinant;
        let depth = (c - a).dot(turned) / determinant;
        let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0;
        (is_inside && self.shows(self.at(depth))).then_some((depth, [1.0 - u - v, u, v]))
    }

    fn mesh(&self, content: &Content, mesh: &Mesh) -> Result<Hit> {
        let coordinates = mesh.vertices().coordinates()?;
        let triangles = mesh.triangles().host()?;
        let hits = triangles.par_iter().enumerate().filter_map(|(face, triangle)| {
            let (depth, weights) = self.meets(triangle.to_array().map(|corner| coordinates.get(corner as usize)))?;
            Some((depth, face, weights))
        });
        let Some((depth, face, weights)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        let corners = [0, 1, 2].map(|n| (triangles[face][n] as usize, weights[n]));
        Ok(Some((self.at(depth), self.values(content, &corners, face)?)))
    }

    /// The splat at which half of the light is stopped, taking each to be round.
    fn splats(&self, splats: &Splats) -> Result<Hit> {
        // A round splat may reach out of its box, but by no more than the box's radius and three pixels.
        let is_near = |bounds: Bounds| {
            let pixel = bounds.corners().map(|corner| self.camera.pixel_size(corner)).into_iter().fold(0.0, f64::max);
            self.passes(bounds.center()).1 <= 1.1 * self.step.length() * (bounds.size().length() + 3.0 * pixel)
        };
        let mut touched = splats.fold_leaves_in(is_near, Vec::new(), |mut touched, splat| {
            let point = splats.origin + splat.position.as_dvec3();
            let mut sides = splat.log_scale;
            sides.sort_unstable();
            let size = (f64::from(sides[1]) / f64::from(LOG_SCALE_STEPS)).exp();
            let (depth, aside) = self.passes(point);
            let alpha = f64::from(splat.opacity.min(1.0))
                * (-0.5 * (aside / size.max(self.camera.pixel_size(point))).powi(2)).exp();
            if alpha > 0.01 && self.shows(point) {
                touched.push((depth, alpha, point, [f64::from(splat.opacity), size]));
            }
            touched
        })?;
        let mut light = 1.0;
        touched.sort_by(|a, b| a.0.total_cmp(&b.0));
        let halfway = (1.0 + touched.iter().map(|splat| 1.0 - splat.1).product::<f64>()) / 2.0;
        let found = touched.into_iter().find(|splat| {
            light *= 1.0 - splat.1;
            light <= halfway
        });
        Ok(found
            .map(|(.., point, stats)| (point, ["opacity", "size"].map(String::from).into_iter().zip(stats).collect())))
    }

    /// The lattice's node nearest to where the ray meets its slice; in a volume, the node with the highest value.
    fn grid(&self, content: &Content, style: &Style, lattice: &Lattice) -> Result<Hit> {
        let Some(field) = style.coloring(content).and_then(|coloring| coloring.field.stored()) else { return Ok(None) };
        let shown = field.floats()?.host()?;
        let bounds = lattice.bounds;

        let step = lattice.axes.transpose() * self.step;
        let [low, high] = [bounds.low, bounds.high].map(|corner| (corner - lattice.unturned(self.start)) / step);
        let enter = low.min(high).max_element();
        let leave = low.max(high).min_element();
        let steps = 2 * lattice.counts.max_element();
        let depths: Vec<f64> = match style.slice_across(lattice) {
            Some(axis) => vec![low.lerp(high, style.slice_position.into())[axis]],
            None => (0..steps).map(|n| enter + (leave - enter) * (f64::from(n) + 0.5) / f64::from(steps)).collect(),
        };
        let places = depths.into_iter().map(|depth| self.at(depth)).filter(|&point| self.shows(point));
        let nodes = places.filter_map(|point| lattice.nearest_node(point)).map(|node| (lattice.index(node), node));
        let drawn = nodes.filter(|&(index, _)| shown[index].is_finite() || (style.no_data.is_some() && !style.volume));
        let Some((index, node)) = drawn.max_by(|a, b| shown[a.0].total_cmp(&shown[b.0])) else { return Ok(None) };
        Ok(Some((lattice.point(node), self.values(content, &[(index, 1.0)], 0)?)))
    }
    /// Each field's weighted sum over some points, or its value on a face.
    fn values(&self, content: &Content, points: &[(usize, f64)], face: usize) -> Result<Vec<(String, f64)>> {
        let mut values = Vec::new();
        for shown in &content.fields {
            let Some(field) = content.values(shown, self.time, &Default::default())? else { continue };
            let numbers = field.numbers()?;
            let value = match shown.on {
                Association::Point => points.iter().map(|&(index, weight)| weight * numbers.value(index)).sum(),
                Association::Cell => numbers.value(face),
            };
            values.push((shown.name.clone(), value));
        }
        Ok(values)
    }
}

/// The nearest thing at a pixel, or within `max_distance` pixels of it. What is mostly transparent counts only where there
/// is nothing else.
pub fn pick(
    items: &[Item],
    camera: &Camera,
    pixel: DVec2,
    max_distance: f64,
    time: Option<f64>,
) -> Result<Option<Picked>> {
    let start = camera.unproject(pixel, 0.0);
    let mut found = Vec::new();
    for (item, (content, style)) in items.iter().enumerate() {
        let ray = Ray {
            camera,
            start,
            step: camera.unproject(pixel, 1.0) - start,
            max_distance,
            clip: style.half_spaces(),
            time,
        };
        let moved = content.moved_surface(&tetrascope_core::compute::Device::cpu(), ray.time)?;
        let hit = match (content.data(), moved.as_ref().or(content.surface.as_ref())) {
            (_, Some(mesh)) => ray.mesh(content, mesh)?,
            (Data::Splats(splats), _) => ray.splats(splats)?,
            (Data::Grid(grid), _) => ray.grid(content, style, grid.lattice())?,
            (data, _) => data.points().map_or(Ok(None), |points| ray.points(content, style, points))?,
        };
        if let Some((point, values)) = hit {
            found.push((style.opacity < 0.5, camera.sees(point).z, Picked { item, point, values }));
        }
    }
    Ok(found.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., picked)| picked))
}
