//! Where planes cut a mesh, as joined lines.
//!
//! A vertex on a plane counts as above it. So a plane cuts edges and never vertices, each cut triangle gives one segment,
//! and segments join by the edges that they end on, with no tolerance.

use crate::printing::welded_triangles;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Coordinates, Field, HalfSpace, Lines, MAX_ELEMENTS, Mesh, Points, Scalar};
use tetrascope_core::error::{Result, ensure, failure};

const MOST_PLANES: f64 = 1e6;

pub struct Sections {
    /// In order along the normal, with the fields `height` and `section`. A loop ends on its first point.
    pub lines: Lines,
    /// The planes that cut.
    pub count: usize,
    pub length: f64,
    /// Of the loops, less those inside them.
    pub area: f64,
}

/// An edge, as its vertex below the plane and the one above.
type Cut = [u32; 2];

/// Follows segments from end to end. Each is given by its two cuts, from the first to the second.
fn join(segments: &[[Cut; 2]]) -> Vec<Vec<Cut>> {
    let cuts = segments.as_flattened();
    let mut ends: Vec<usize> = (0..cuts.len()).collect();
    ends.sort_unstable_by_key(|&end| (cuts[end], end));
    let mut partners = vec![None; cuts.len()];
    for pair in ends.chunk_by(|&a, &b| cuts[a] == cuts[b]).flat_map(|same| same.chunks_exact(2)) {
        partners[pair[0]] = Some(pair[1]);
        partners[pair[1]] = Some(pair[0]);
    }
    let loose = |side: usize| (side..cuts.len()).step_by(2).filter(|&end| partners[end].is_none());
    let mut is_used = vec![false; segments.len()];
    let mut lines = Vec::new();
    for start in loose(0).chain(loose(1)).chain((0..cuts.len()).step_by(2)) {
        let mut line = vec![cuts[start]];
        let mut next = Some(start);
        while let Some(end) = next.filter(|end| !is_used[end / 2]) {
            is_used[end / 2] = true;
            line.push(cuts[end ^ 1]);
            next = partners[end ^ 1];
        }
        if line.len() > 1 {
            lines.push(line);
        }
    }
    lines
}

/// A closed line, in its plane.
struct Loop {
    points: Vec<DVec2>,
    low: DVec2,
    high: DVec2,
    area: f64,
}

impl Loop {
    fn new(points: Vec<DVec2>) -> Self {
        let twice: f64 = points.windows(2).map(|side| (side[0] - points[0]).perp_dot(side[1] - points[0])).sum();
        let low = points.iter().copied().fold(DVec2::MAX, DVec2::min);
        let high = points.iter().copied().fold(DVec2::MIN, DVec2::max);
        Self { points, low, high, area: twice.abs() / 2.0 }
    }

    fn encloses(&self, other: &Self) -> bool {
        let point = other.points[0].midpoint(other.points[1]);
        let crosses = |side: &&[DVec2]| {
            let rises = side[1].y > side[0].y;
            (side[0].y > point.y) != (side[1].y > point.y)
                && ((side[1] - side[0]).perp_dot(point - side[0]) > 0.0) == rises
        };
        let is_around = self.low.cmple(other.low).all() && self.high.cmpge(other.high).all();
        is_around && self.points.windows(2).filter(crosses).count() % 2 == 1
    }
}

/// By nesting, and not by direction, since a mesh may face either way.
fn enclosed_area(lines: &[Vec<DVec3>], plane: HalfSpace) -> f64 {
    let (right, up) = plane.normal.any_orthonormal_pair();
    let flatten = |point: &DVec3| DVec2::new(right.dot(point - plane.point), up.dot(point - plane.point));
    let closed = lines.iter().filter(|line| line.first() == line.last());
    let mut loops: Vec<Loop> = closed.map(|line| Loop::new(line.iter().map(flatten).collect())).collect();
    loops.sort_by(|a, b| b.area.total_cmp(&a.area));
    let mut area = 0.0;
    for (index, own) in loops.iter().enumerate() {
        let depth = loops[..index].iter().filter(|larger| larger.encloses(own)).count();
        area += if depth % 2 == 0 { own.area } else { -own.area };
    }
    area
}

/// The lines of the plane at `level`, without repeated points.
fn lines_of(segments: &[[Cut; 2]], level: f64, heights: &[f64], coordinates: &Coordinates) -> Vec<Vec<DVec3>> {
    let point_on = |cut: &Cut| {
        let [below, above] = cut.map(|vertex| vertex as usize);
        let fraction = (heights[above] - level) / (heights[above] - heights[below]);
        coordinates.get(above) + (coordinates.get(below) - coordinates.get(above)) * fraction
    };
    let mut lines: Vec<Vec<DVec3>> = join(segments).iter().map(|cuts| cuts.iter().map(point_on).collect()).collect();
    for line in &mut lines {
        line.dedup();
    }
    lines.retain(|line| line.len() > 1);
    lines
}

/// With `every`, the plane is repeated at that distance all through the mesh.
pub fn sections(mesh: &Mesh, plane: HalfSpace, every: Option<f64>, progress: &Progress) -> Result<Sections> {
    let normal = plane.normal.try_normalize().ok_or_else(|| failure!("the plane's normal cannot be zero"))?;
    let plane = HalfSpace { normal, ..plane };
    let coordinates = mesh.vertices().coordinates()?;
    let triangles = welded_triangles(mesh)?;
    // In spacings, so that the planes lie at the whole numbers.
    let spacing = every.unwrap_or(1.0);
    let height_of = |vertex: usize| plane.height_of(coordinates.get(vertex)) / spacing;
    let heights: Vec<f64> = (0..mesh.vertices().len()).into_par_iter().map(height_of).collect();
    let levels_through = |corners: [u32; 3]| {
        let own = DVec3::from_array(corners.map(|corner| heights[corner as usize]));
        let [first, last] = [own.min_element().floor() + 1.0, own.max_element().floor()].map(|level| level as i64);
        if every.is_some() { first..=last } else { first.max(0)..=last.min(0) }
    };
    let span = heights.iter().copied().fold(f64::MIN, f64::max) - heights.iter().copied().fold(f64::MAX, f64::min);
    ensure!(every.is_none() || span <= MOST_PLANES, "that would be {span:.0} planes, and the limit is {MOST_PLANES}");
    let count: usize = triangles.par_iter().map(|triangle| levels_through(triangle.to_array()).count()).sum();
    ensure!(count <= MAX_ELEMENTS / 8, "the sections would have {count} points; put the planes further apart");

    let segment_at = |corners: [u32; 3], level: i64| {
        let is_above = corners.map(|corner| heights[corner as usize] >= level as f64);
        let side =
            |from_above: bool| (0..3).find(|&k| is_above[k] == from_above && is_above[(k + 1) % 3] != from_above);
        let (down, up) = side(true).zip(side(false))?;
        let cuts = [[corners[(down + 1) % 3], corners[down]], [corners[up], corners[(up + 1) % 3]]];
        (cuts[0] != cuts[1]).then_some((level, cuts))
    };
    let segments_of = |corners: [u32; 3]| levels_through(corners).filter_map(move |level| segment_at(corners, level));
    let mut segments: Vec<_> =
        triangles.par_iter().flat_map_iter(|triangle| segments_of(triangle.to_array())).collect();
    segments.par_sort_by_key(|(level, _)| *level);
    let section_of = |same: &[(i64, [Cut; 2])]| {
        let level = same[0].0 as f64;
        let lines = lines_of(&same.iter().map(|(_, cuts)| *cuts).collect::<Vec<_>>(), level, &heights, &coordinates);
        progress.check().map(|()| (level, enclosed_area(&lines, plane), lines))
    };
    let mut planes = segments.par_chunk_by(|a, b| a.0 == b.0).map(section_of).collect::<Result<Vec<_>>>()?;
    planes.retain(|(.., lines)| !lines.is_empty());

    let mut points = Vec::new();
    let mut starts = vec![0];
    let mut numbers = Vec::new();
    let mut length = 0.0;
    for (number, (.., lines)) in planes.iter().enumerate() {
        for line in lines {
            length += line.windows(2).map(|side| side[0].distance(side[1])).sum::<f64>();
            points.extend_from_slice(line);
            starts.push(points.len() as u32);
            numbers.push(number);
        }
    }
    let height = |line: usize, _| normal.dot(plane.point) + planes[numbers[line]].0 * spacing;
    let fields = vec![
        Field::from_fn("height", Scalar::F64, numbers.len(), 1, height)?,
        Field::from_fn("section", Scalar::U32, numbers.len(), 1, |line, _| numbers[line] as f64)?,
    ];
    let vertices = Points::from_fn(points.len(), |index| points[index]).in_system_of(mesh.vertices());
    let area = planes.iter().fold(0.0, |sum, (_, area, _)| sum + area);
    Ok(Sections { lines: Lines::new(vertices, starts, fields)?, count: planes.len(), length, area })
}
