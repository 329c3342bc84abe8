//! Makes the pieces of one moment into data: a flow, a lattice, a mesh, lines or a cloud.
use super::data_array::DataArray;
use super::piece::Piece;
use super::slab::slab;
use super::split::{Split, has_volume};
use super::velocity::{self, Choice, split_suffix};
use crate::{ReadOptions, columns};
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use std::collections::BTreeSet;
use tetrascope_core::data::{
    Data, Field, Frame, Grid, Lattice, Lines, MAX_ELEMENTS, Mesh, PlanarMesh, Points, TetFlow, Warnings, pack_color,
    tet_volume, weld,
};
use tetrascope_core::error::{Result, ensure};

/// The bits of `vtkGhostType` for a cell that another piece owns, that finer cells replace, or that is hidden.
const NOT_REAL: u8 = 1 | 8 | 32;

/// The bit of `vtkGhostType` for a point that is blanked, and with it every cell that has it.
const HIDDEN_POINT: u8 = 2;

pub struct Snapshot {
    pub data: Data,
    /// As the file states it, and as its velocity's name does.
    pub times: [Option<f64>; 2],
}

/// The arrays that every piece has, end to end. One on points hides one of its name on cells.
fn joined_arrays(pieces: &mut [Piece], warnings: &mut Warnings) -> Vec<DataArray> {
    let mut left_out: BTreeSet<String> =
        pieces.iter().flat_map(|piece| &piece.arrays).map(|array| array.name.clone()).collect();
    let mut arrays = std::mem::take(&mut pieces[0].arrays);
    arrays.retain_mut(|array| {
        pieces[1..].iter().all(|piece| {
            let same = |other: &&DataArray| {
                (&other.name, other.width, other.on_cells) == (&array.name, array.width, array.on_cells)
            };
            piece.arrays.iter().find(same).map(|other| array.values.extend(&other.values)).is_some()
        })
    });
    let on_points: Vec<String> =
        arrays.iter().filter(|array| !array.on_cells).map(|array| array.name.clone()).collect();
    arrays.retain(|array| {
        let is_hidden = array.on_cells && on_points.contains(&array.name);
        (array.width <= 3 || array.is_color()) && !array.name.starts_with("vtkGhost") && !is_hidden
    });
    for array in &arrays {
        left_out.remove(&array.name);
    }
    left_out.retain(|name| !name.starts_with("vtkGhost"));
    if !left_out.is_empty() {
        let names = Vec::from_iter(left_out).join(", ");
        warnings.push(format!("Left out, as they have over three components or are not in every piece: {names:.300}."));
    }
    arrays
}

fn ghost_array(piece: &Piece, on_cells: bool) -> Option<&DataArray> {
    piece
        .arrays
        .iter()
        .find(|array| array.on_cells == on_cells && array.width == 1 && array.name.starts_with("vtkGhost"))
}

/// For each point of a piece, whether it is blanked; empty if none is.
fn hidden_points(piece: &Piece) -> Vec<bool> {
    let flags = ghost_array(piece, false).filter(|array| array.name == "vtkGhostType");
    flags.map_or(Vec::new(), |array| array.values.iter().map(|&bits| bits as u8 & HIDDEN_POINT != 0).collect())
}

/// For each cell of a piece, whether it is to be dropped.
fn ghosts(piece: &Piece) -> Vec<bool> {
    let mut ghosts: Vec<bool> = match ghost_array(piece, true) {
        Some(array) if array.name == "vtkGhostLevels" => array.values.iter().map(|&level| level > 0.0).collect(),
        Some(array) => array.values.iter().map(|&bits| bits as u8 & NOT_REAL != 0).collect(),
        None => vec![false; piece.cell_count()],
    };
    let hidden = hidden_points(piece);
    if piece.counts.is_some() && hidden.contains(&true) {
        let mut spare = [0; 8];
        for (cell, is_ghost) in ghosts.iter_mut().enumerate() {
            let (_, corners) = piece.cell(cell, &mut spare);
            *is_ghost |= corners.iter().any(|&corner| hidden[corner as usize]);
        }
    }
    ghosts
}

pub fn snapshot(mut pieces: Vec<Piece>, options: &ReadOptions, warnings: &mut Warnings) -> Result<Snapshot> {
    let mut points: Vec<DVec3> = pieces.iter().flat_map(|piece| &piece.points).copied().collect();
    ensure!(!points.is_empty(), "there are no points");
    ensure!(points.len() <= MAX_ELEMENTS / 2, "{} points are past the limit of {}", points.len(), MAX_ELEMENTS / 2);
    let ghosts: Vec<bool> = pieces.iter().flat_map(ghosts).collect();
    let hidden = hidden_points(&pieces[0]);
    let mut arrays = joined_arrays(&mut pieces, warnings);
    // A lattice with a mask is a sample of a flow, whose velocity has holes and is not for tracing.
    if pieces[0].lattice.is_none() || options.velocity.is_some() || !arrays.iter().any(DataArray::is_mask) {
        velocity::join_components(&mut arrays);
    }
    let choice = velocity::choose(&arrays, options.velocity.as_deref())?;
    let times = [pieces[0].time, choice.as_ref().and_then(|choice| choice.members[0].1)];
    if let ([Piece { lattice: Some(lattice), .. }], None, true) =
        (&pieces[..], &choice, arrays.iter().any(|array| !array.on_cells))
    {
        return Ok(Snapshot { data: Data::Grid(grid(*lattice, &arrays, &hidden)), times });
    }

    // Some solvers give every cell its own points, so a volume is welded even if it comes in one piece.
    let needs_welding = pieces.len() > 1
        || (pieces[0].counts.is_none() && (choice.is_some() || pieces[0].types.iter().any(|&kind| has_volume(kind))));
    let unchanged = || (0..points.len() as u32).collect::<Vec<_>>();
    let (kept, numbers) =
        if needs_welding { weld(points.len(), |index| points[index]) } else { (unchanged(), unchanged()) };
    points = kept.iter().map(|&index| points[index as usize]).collect();
    let mut split = Split::default();
    let mut numbers = &numbers[..];
    let mut first_owner = 0;
    for piece in &pieces {
        split.add_piece(
            piece,
            numbers.split_off(..piece.points.len()).unwrap_or_default(),
            &points,
            first_owner,
            |cell| !ghosts[cell],
        )?;
        first_owner += piece.cell_count();
    }
    let means = split.split_polyhedra(kept.len());
    for corners in &means {
        points.push(corners.iter().map(|&corner| points[corner as usize]).sum::<DVec3>() / corners.len() as f64);
    }
    arrays.par_iter_mut().for_each(|array| {
        if array.on_cells {
            average_onto_points(array, &points, &split);
        } else {
            array.rearrange(&kept, &means);
        }
    });

    if !split.tets.is_empty() {
        warn_of_lost_cells(&split, warnings);
        let flow = flow(points, split.tets, &arrays, choice, DVec3::ZERO, warnings)?;
        return Ok(Snapshot { data: Data::Flow(flow), times });
    }
    let data = match choice.as_ref().and_then(|_| slab(&points, &split.triangles)) {
        Some(slab) => {
            let flow = flow(slab.points, slab.tets, &arrays, choice, slab.normal, warnings)?;
            let mesh = Mesh { vertices: vertices(&points, &[], warnings), triangles: split.triangles.into() };
            Data::Flow(TetFlow {
                bounds: tetrascope_core::data::Bounds::of(points),
                planar_mesh: Some(PlanarMesh { mesh, normal: slab.normal }),
                ..flow
            })
        }
        None if split.triangles.is_empty() && split.lines.iter().any(|line| line.len() > 1) => {
            Data::Lines(lines(&vertices(&points, &arrays, warnings), &split.lines)?)
        }
        None => columns::mesh(vertices(&points, &arrays, warnings), split.triangles, warnings)?,
    };
    Ok(Snapshot { data, times })
}

/// Cells are weighted by their volumes, or by their areas where there are no tetrahedra.
fn average_onto_points(array: &mut DataArray, points: &[DVec3], split: &Split) {
    if !split.tets.is_empty() {
        let tets = split.tets.iter().zip(&split.tet_owners);
        return array.onto_points(points.len(), tets.map(|(tet, &owner)| (&tet[..], owner, tet_volume(points, tet))));
    }
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize]);
        (b - a).cross(c - a).length()
    };
    let triangles: &[[u32; 3]] = bytemuck::cast_slice(&split.triangles);
    let owned = triangles.iter().zip(&split.triangle_owners);
    array.onto_points(points.len(), owned.map(|(triangle, &owner)| (&triangle[..], owner, area(triangle))));
}

fn warn_of_lost_cells(Split { skipped, straightened, .. }: &Split, warnings: &mut Warnings) {
    if *skipped > 0 {
        warnings.push(format!(
            "Skipped {skipped} surface, line, vertex, collapsed or unknown cells, which have no volume."
        ));
    }
    if *straightened > 0 {
        warnings.push(format!("Only the corners of {straightened} cells of higher order are used."));
    }
}

fn vertices(points: &[DVec3], arrays: &[DataArray], warnings: &mut Warnings) -> Points {
    let mut vertices = Points::from_fn(points.len(), |index| points[index]);
    for array in arrays {
        let vectors = (0..points.len()).map(|n| array.vector(n).as_vec3());
        if array.width == 3 && array.name.eq_ignore_ascii_case("normals") && vertices.normals.is_none() {
            vertices.normals = Some(vectors.collect::<Vec<_>>().into());
        } else if array.is_color() && vertices.colors.is_none() {
            vertices.colors = Some(vectors.map(pack_color).collect::<Vec<_>>().into());
            if array.width == 4 && array.values.chunks(4).any(|color| color[3] != array.values[3]) {
                vertices
                    .fields
                    .push(Field::new("alpha", array.values.chunks(4).map(|color| color[3] as f32).collect::<Vec<_>>()));
            }
        } else {
            if array.width > 1 {
                warnings.push(format!("Of the vector `{}`, only the length is kept.", array.name));
            }
            vertices.fields.push(array.field(&array.name, 1));
        }
    }
    vertices
}

fn lines(points: &Points, lines: &[Vec<u32>]) -> Result<Lines> {
    ensure!(points.positions.host()?.iter().all(|position| position.is_finite()), "a point's position is not finite");
    let device = tetrascope_core::compute::Device::cpu();
    let mut end = 0;
    let starts: Vec<u32> = [0]
        .into_iter()
        .chain(lines.iter().map(|line| {
            end += line.len() as u32;
            end
        }))
        .collect();
    Ok(Lines {
        vertices: points.select(&device, &device.upload(&lines.concat())?)?,
        starts: starts.into(),
        particles: None,
    })
}

/// An array `valid` masks the first field, and blanked points have no value in any.
fn grid(lattice: Lattice, arrays: &[DataArray], hidden: &[bool]) -> Grid {
    let UVec3 { x: nx, y: ny, .. } = lattice.counts;
    let on_points = arrays.iter().filter(|array| !array.on_cells);
    let (masks, others): (Vec<&DataArray>, Vec<&DataArray>) =
        on_points.partition(|array| array.is_mask() && arrays.len() > 1);
    let turned = |(index, array): (usize, &&DataArray)| {
        let values = (0..lattice.len()).into_par_iter().map(|node| {
            let row = lattice.coords(node).dot(UVec3::new(1, nx, nx * ny)) as usize;
            let is_masked = index == 0 && masks.iter().any(|mask| mask.row(row)[0] == 0.0);
            if is_masked || hidden.get(row) == Some(&true) { f32::NAN } else { array.size(row) }
        });
        Field::new(&array.name, values.collect::<Vec<_>>())
    };
    Grid { lattice, fields: others.iter().enumerate().map(turned).collect(), particles: None }
}

/// A flat flow has a `normal`, and twice as many points as its arrays have rows.
fn flow(
    points: Vec<DVec3>,
    tets: Vec<[u32; 4]>,
    arrays: &[DataArray],
    choice: Option<Choice>,
    normal: DVec3,
    warnings: &mut Warnings,
) -> Result<TetFlow> {
    let copies = if normal == DVec3::ZERO { 1 } else { 2 };
    let members = choice.as_ref().map_or(&[][..], |choice| &choice.members);
    let mut frames = Vec::new();
    for &(index, time) in members {
        let velocities: Vec<DVec3> = (0..points.len() / copies)
            .into_par_iter()
            .map(|n| arrays[index].vector(n))
            .map(|v| v - normal * v.dot(normal))
            .collect();
        frames.push(Frame::new(time.unwrap_or(0.0), &velocities.repeat(copies))?);
    }
    if let Some(velocity) = members.first().map(|&(index, _)| &arrays[index]).filter(|velocity| velocity.on_cells) {
        warnings.push(format!("`{}` is given on cells, and was averaged to the points by volume.", velocity.name));
    }
    let mut fields = Vec::new();
    for (_, array) in arrays.iter().enumerate().filter(|(index, _)| members.iter().all(|member| member.0 != *index)) {
        let (stem, time) = split_suffix(&array.name);
        match members.iter().position(|member| time.is_some() && member.1 == time) {
            Some(frame) => frames[frame].fields.push(array.field(stem, copies)),
            None if frames.len() == 1 => frames[0].fields.push(array.field(&array.name, copies)),
            None => fields.push(array.field(&array.name, copies)),
        }
    }
    frames.sort_by(|a, b| a.time.total_cmp(&b.time));
    Ok(TetFlow {
        velocity_name: choice.map(|choice| choice.name),
        array_names: arrays.iter().map(|array| array.name.clone()).collect(),
        vector_names: velocity::vector_names(arrays),
        fields,
        ..TetFlow::new(points, tets, frames)?
    })
}
