//! Carries out the operations on clouds and meshes.

use super::operation::{Job, Outcome};
use crate::compute::Array;
use crate::data::{self, Data, Field, Mesh, Points};
use crate::error::{Result, bail, ensure, failure};
use crate::geometry::filters::{Filter, passing};
use crate::geometry::lasso::Lasso;
use crate::geometry::normals::{Orientation, estimate, flipped};
use crate::geometry::placement::Placement;
use crate::geometry::{self, PointTree, Smoothing};
use crate::poisson;
use glam::{DMat4, DVec3, Vec3};
use serde_json::json;

impl<'a> Job<'a> {
    fn points(&self, input: usize) -> Result<&'a Points> {
        match self.inputs[input].data {
            Data::Points(points) | Data::Mesh(Mesh { vertices: points, .. }) => Ok(points),
            other => bail!("this needs a cloud or a mesh, and not data of the kind {}", other.kind()),
        }
    }

    fn mesh(&self) -> Result<&'a Mesh> {
        let Data::Mesh(mesh) = self.inputs[0].data else { bail!("this needs a mesh, and there are no triangles") };
        Ok(mesh)
    }

    /// The first input with other points.
    fn with_points(&self, vertices: Points) -> Data {
        match self.inputs[0].data.triangles() {
            Some(triangles) => Data::Mesh(Mesh { vertices, triangles: triangles.clone() }),
            None => Data::Points(vertices),
        }
    }
}

pub fn counted(data: Data) -> Result<Outcome> {
    let mut facts = json!({ "points": data.point_count() });
    if let Some(triangles) = data.triangles() {
        (facts["vertices"], facts["triangles"]) = (data.point_count().into(), triangles.len().into());
    }
    Ok(Outcome { data, facts })
}

pub fn filter(job: &Job, filter: &Filter) -> Result<Outcome> {
    let (device, points) = (job.device, job.points(0)?);
    let kept = passing(device, points, filter)?;
    counted(match job.mesh() {
        // Thinning leaves hardly a triangle whole, so it gives a cloud.
        Ok(mesh) if filter.voxel.is_none() => Data::Mesh(geometry::mesh::with_vertices(device, mesh, &kept)?),
        _ => Data::Points(points.select(device, &kept)?),
    })
}

pub fn lasso(job: &Job, lasso: &Lasso) -> Result<Outcome> {
    let (device, points) = (job.device, job.points(0)?);
    let kept = lasso.passing(device, points.origin, &points.positions.on(device)?)?;
    ensure!(!kept.is_empty(), "no point would be left");
    counted(match job.mesh() {
        Ok(mesh) => Data::Mesh(geometry::mesh::with_vertices(device, mesh, &kept)?),
        Err(_) => Data::Points(points.select(device, &kept)?),
    })
}

pub fn transform(job: &Job, placement: &Placement) -> Result<Outcome> {
    counted(job.with_points(placement.apply(job.device, job.points(0)?)?))
}

pub fn normals(job: &Job, k: u32, viewpoint: Option<DVec3>, flip: bool) -> Result<Outcome> {
    let (device, points) = (job.device, job.points(0)?);
    device.stage("neighbors")?;
    let (positions, orientation) = (
        points.positions.on(device)?,
        viewpoint.map_or(Orientation::Outward, |at| Orientation::Towards(at - points.origin)),
    );
    let normals = estimate(device, &PointTree::build(device, &positions)?, &positions, None, k, orientation)?;
    let normals = if flip { flipped(device, &normals)? } else { normals };
    counted(job.with_points(Points { normals: Some(normals.into()), ..points.clone() }))
}

pub fn flip_normals(job: &Job) -> Result<Outcome> {
    let points = job.points(0)?;
    let normals = points.normals.as_ref().ok_or_else(|| failure!("there are no normals to flip"))?.on(job.device)?;
    counted(job.with_points(Points { normals: Some(flipped(job.device, &normals)?.into()), ..points.clone() }))
}

pub fn smooth(job: &Job, options: &Smoothing) -> Result<Outcome> {
    let (points, triangles) = (job.points(0)?, job.inputs[0].data.triangles());
    // A mesh's stored normals would no longer fit it. A cloud's still give its orientation.
    let placed = |positions| {
        job.with_points(Points {
            positions,
            normals: points.normals.clone().filter(|_| triangles.is_none()),
            ..points.clone()
        })
    };
    let show = |positions: Array<Vec3>| job.watch.map_or(Ok(()), |watch| watch(placed(positions)));
    counted(placed(geometry::smooth(job.device, &points.positions, triangles, options, job.watch.map(|_| &show as _))?))
}

pub fn align(job: &Job) -> Result<Outcome> {
    let (source, target) = (job.points(0)?, job.points(1)?);
    let found = geometry::align::align(job.device, source, target)?;
    let moved = geometry::align::transformed(job.device, source, found.target_from_source, target.origin)?;
    let rows = DMat4::from(found.target_from_source).transpose().to_cols_array_2d();
    let data = job.with_points(Points { projection: target.projection.clone(), ..moved });
    Ok(Outcome { data, facts: json!({ "transform": rows, "rmse": found.rmse, "overlap": found.overlap }) })
}

pub fn merge(job: &Job) -> Result<Outcome> {
    counted(data::merge(&job.inputs.iter().map(|input| input.data).collect::<Vec<_>>())?)
}

pub fn distance(job: &Job) -> Result<Outcome> {
    let mut points = job.points(0)?.clone();
    let distances = geometry::align::distances(job.device, &points, job.points(1)?)?;
    points.fields.retain(|field| field.name != "distance");
    points.fields.push(Field::new("distance", distances));
    counted(job.with_points(points))
}

pub fn reconstruct(job: &mut Job, options: &poisson::Options) -> Result<Outcome> {
    let poisson::Reconstruction { mesh, depth } =
        poisson::reconstruct(job.device, job.points(0)?, options, job.warnings)?;
    let mut outcome = counted(Data::Mesh(mesh))?;
    outcome.facts["depth"] = depth.into();
    Ok(outcome)
}

pub fn trim(job: &Job, share: f32) -> Result<Outcome> {
    counted(Data::Mesh(poisson::trim(job.device, job.mesh()?, share)?))
}

pub fn simplify(job: &mut Job, triangles: usize) -> Result<Outcome> {
    counted(Data::Mesh(geometry::simplify(job.device, job.mesh()?, triangles, job.warnings)?))
}
