//! Cells without a volume: a mesh, lines or a cloud. Arrays on cells stay on them.

use super::DataArray;
use super::averaging::Averaging;
use super::cells::Cells;
use crate::columns;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Field, Lines, Mesh, Points, Scalar, UniqueNames, Warnings, pack_color};
use tetrascope_core::error::{Result, ensure};

pub fn surface(cells: &Cells, arrays: &[DataArray], warnings: &mut Warnings) -> Result<Data> {
    if !cells.split.triangles.is_empty() {
        return columns::mesh(mesh(cells, arrays)?, warnings);
    }
    if cells.split.lines.iter().any(|line| line.len() > 1) {
        return lines(cells, arrays).map(Data::Lines);
    }
    columns::cloud(cloud(cells, arrays, warnings)?, warnings)
}

fn with_attribute(points: Points, array: &DataArray) -> Result<Points> {
    let vectors = (0..points.len()).map(|index| array.vector(index).as_vec3());
    if array.is_normals() {
        return points.with_normals(vectors.collect::<Vec<_>>());
    }
    let points = points.with_colors(vectors.map(pack_color).collect::<Vec<_>>())?;
    if array.width == 3 || array.values.chunks(4).all(|color| color[3] == array.values[3]) {
        return Ok(points);
    }
    let alpha = Field::from_fn("alpha", Scalar::U8, points.len(), 1, |index, _| array.row(index)[3])?;
    points.with_field(alpha)
}

/// Whether the array would give the points the normals or colours that they lack.
fn is_wanted_attribute(points: &Points, array: &DataArray) -> bool {
    (array.is_normals() && points.normals().is_none()) || (array.is_color() && points.colors().is_none())
}

fn vertices(cells: &Cells, arrays: &[DataArray]) -> Result<Points> {
    let mut vertices = Points::from_fn(cells.points.len(), |index| cells.points[index]);
    let mut names = UniqueNames::default();
    for array in arrays.iter().filter(|array| !array.on_cells) {
        vertices = if is_wanted_attribute(&vertices, array) {
            with_attribute(vertices, array)?
        } else {
            vertices.with_field(array.field(&names.claim(&array.name), 1)?)?
        };
    }
    Ok(vertices)
}

/// The arrays on cells, with the row of each of these owners.
fn cell_fields(arrays: &[DataArray], owners: &[u32]) -> Result<Vec<Field>> {
    let owners = owners.to_vec().into();
    let device = Device::cpu();
    let on_cells = arrays.iter().filter(|array| array.on_cells);
    on_cells.map(|array| array.field(&array.name, 1)?.select(&device, &owners)).collect()
}

pub fn mesh(cells: &Cells, arrays: &[DataArray]) -> Result<Mesh> {
    let mut vertices = vertices(cells, arrays)?;
    // Most formats have colours and normals only on vertices, so those of cells go there too.
    for array in arrays.iter().filter(|array| array.on_cells) {
        if is_wanted_attribute(&vertices, array) {
            let triangles: &[[u32; 3]] = bytemuck::cast_slice(&cells.split.triangles);
            let averaging = Averaging::of_simplices(&cells.points, triangles, &cells.split.triangle_owners);
            vertices = with_attribute(vertices, &averaging.apply(array))?;
        }
    }
    let face_fields = cell_fields(arrays, &cells.split.triangle_owners)?;
    Mesh::new(vertices, cells.split.triangles.clone())?.with_face_fields(face_fields)
}

fn lines(cells: &Cells, arrays: &[DataArray]) -> Result<Lines> {
    let points = vertices(cells, arrays)?;
    let are_finite = points.positions().host()?.iter().all(|position| position.is_finite());
    ensure!(are_finite, "a point's position is not finite");
    let mut starts = vec![0];
    let mut indices = Vec::new();
    for line in &cells.split.lines {
        indices.extend_from_slice(line);
        starts.push(indices.len() as u32);
    }
    let device = Device::cpu();
    let vertices = points.select(&device, &device.upload(&indices)?)?;
    Lines::new(vertices, starts, cell_fields(arrays, &cells.split.line_owners)?)
}

/// Where each point is in a cell of vertices, it takes that cell's values.
fn cloud(cells: &Cells, arrays: &[DataArray], warnings: &mut Warnings) -> Result<Points> {
    let mut points = vertices(cells, arrays)?;
    if !arrays.iter().any(|array| array.on_cells) {
        return Ok(points);
    }
    let mut owners = vec![None; points.len()];
    for &[point, owner] in &cells.split.vertex_owners {
        owners[point as usize] = Some(owner);
    }
    let Some(owners) = owners.into_iter().collect::<Option<Vec<u32>>>() else {
        warnings.push("Some of the points are in no cell, so the arrays on cells were left out.".into());
        return Ok(points);
    };
    let mut names = UniqueNames::besides(&points.fields().iter().map(|field| field.name.as_str()).collect::<Vec<_>>());
    for field in cell_fields(arrays, &owners)? {
        points = points.with_field(field.renamed(names.claim(&field.name)))?;
    }
    Ok(points)
}
