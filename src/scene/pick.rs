//! What is under the pointer, found in the data itself so that its coordinates and values are the true ones.

use super::{Content, Item, Style};
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use tetrascope_core::compute::kernels::LOG_SCALE_STEPS;
use tetrascope_core::data::{Bounds, Camera, Data, Grid, HalfSpace, Mesh, Points, Splats};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub struct Picked {
    /// Among the items.
    pub item: usize,
    pub point: DVec3,
    pub values: Vec<(String, f32)>,
}

type Hit = Option<(DVec3, Vec<(String, f32)>)>;

/// The line of sight through a pixel. A step along it is one unit of depth.
struct Ray<'a> {
    camera: &'a Camera,
    start: DVec3,
    step: DVec3,
    /// How many pixels to the side a point may be.
    max_distance: f64,
    clip: Vec<HalfSpace>,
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

    fn points(&self, points: &Points) -> Result<Hit> {
        let near = points.positions.host()?.par_iter().enumerate().filter_map(|(index, offset)| {
            let point = points.origin + offset.as_dvec3();
            let (depth, aside) = self.passes(point);
            let pixel = self.camera.pixel_size(point);
            // Of points on one surface, the one nearest to the pointer wins.
            (aside <= self.max_distance * pixel && self.shows(point)).then_some((depth + 8.0 * aside, index, point))
        });
        let Some((_, index, point)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        Ok(Some((point, values(&points.fields, &[(index, 1.0)])?)))
    }

    /// After Möller and Trumbore (1997).
    fn mesh(&self, mesh: &Mesh) -> Result<Hit> {
        let positions = mesh.vertices.positions.host()?;
        let start = self.start - mesh.vertices.origin;
        let hits = mesh.triangles.host()?.par_iter().filter_map(|triangle| {
            let [a, b, c] = triangle.to_array().map(|corner| positions[corner as usize].as_dvec3());
            let across = self.step.cross(c - a);
            let turned = (start - a).cross(b - a);
            let [u, v, depth] = [(start - a).dot(across), self.step.dot(turned), (c - a).dot(turned)]
                .map(|part| part / (b - a).dot(across));
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && self.shows(self.at(depth))).then_some((
                depth,
                triangle,
                [1.0 - u - v, u, v],
            ))
        });
        let Some((depth, triangle, weights)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        Ok(Some((
            self.at(depth),
            values(&mesh.vertices.fields, &[0, 1, 2].map(|n| (triangle[n] as usize, weights[n] as f32)))?,
        )))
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
                touched.push((depth, alpha, point, [splat.opacity, size as f32]));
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
    fn grid(&self, content: &Content, style: &Style, Grid { lattice, fields, .. }: &Grid) -> Result<Hit> {
        let Some(shown) = style.shown_fields(content).first().map(|(field, _)| field.values.host()).transpose()? else {
            return Ok(None);
        };
        let bounds = lattice.bounds;
        let last = (lattice.counts - 1).as_dvec3();
        let [low, high] = [bounds.low, bounds.high].map(|corner| (corner - self.start) / self.step);
        let enter = low.min(high).max_element();
        let leave = low.max(high).min_element();
        let steps = 2 * lattice.counts.max_element();
        let depths: Vec<f64> = match style.slice_across(lattice) {
            Some(axis) => vec![low.lerp(high, style.slice_position.into())[axis]],
            None => (0..steps).map(|n| enter + (leave - enter) * (f64::from(n) + 0.5) / f64::from(steps)).collect(),
        };
        let nodes =
            depths.into_iter().map(|depth| self.at(depth)).filter(|&point| self.shows(point)).filter_map(|point| {
                let coords = DVec3::select(
                    last.cmpgt(DVec3::ZERO),
                    ((point - bounds.low) / lattice.spacing()).round(),
                    DVec3::ZERO,
                );
                let node = (coords.cmpge(DVec3::ZERO) & coords.cmple(last)).all().then_some(coords.as_uvec3())?;
                Some((((node.x * lattice.counts.y + node.y) * lattice.counts.z + node.z) as usize, node))
            });
        let drawn = nodes.filter(|&(index, _)| shown[index].is_finite() || (style.no_data.is_some() && !style.volume));
        let Some((index, node)) = drawn.max_by(|a, b| shown[a.0].total_cmp(&shown[b.0])) else { return Ok(None) };
        Ok(Some((lattice.point(node), values(fields, &[(index, 1.0)])?)))
    }
}

/// Each field's weighted sum over some elements.
fn values(fields: &[tetrascope_core::data::Field], weights: &[(usize, f32)]) -> Result<Vec<(String, f32)>> {
    let sum = |values: &[f32]| weights.iter().map(|&(index, weight)| values[index] * weight).sum();
    fields.iter().map(|field| Ok((field.name.clone(), sum(field.values.host()?)))).collect()
}

/// The nearest thing at a pixel, or within `max_distance` pixels of it. What is mostly transparent counts only where there
/// is nothing else.
pub fn pick(items: &[Item], camera: &Camera, pixel: DVec2, max_distance: f64) -> Result<Option<Picked>> {
    let start = camera.unproject(pixel, 0.0);
    let mut found = Vec::new();
    for (item, (content, style)) in items.iter().enumerate() {
        let ray =
            Ray { camera, start, step: camera.unproject(pixel, 1.0) - start, max_distance, clip: style.half_spaces() };
        let hit = match (&content.data, &content.surface) {
            (_, Some(mesh)) => ray.mesh(mesh)?,
            (Data::Splats(splats), _) => ray.splats(splats)?,
            (Data::Grid(grid), _) => ray.grid(content, style, grid)?,
            (data, _) => data.points().map_or(Ok(None), |points| ray.points(points))?,
        };
        found.extend(
            hit.map(|(point, values)| (style.opacity < 0.5, camera.sees(point).z, Picked { item, point, values })),
        );
    }
    Ok(found.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., picked)| picked))
}
