//! Data from arrays in memory. They pass the same checks, and the same mesh builder, as those of files.

use crate::ReadOptions;
use crate::columns::{self, Column};
use crate::files::Opener;
use crate::pieces::cell_list::{HEXAHEDRON, PYRAMID, QUAD, TET, TRIANGLE, WEDGE};
use crate::pieces::{CellList, DataArray, Moment, Piece, Reading, read_series, structured_counts, vectors};
use glam::{DVec3, UVec3, Vec3, Vec4};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;
use tetrascope_core::data::{Data, Field, Mesh, Numbers, SH_C0, Splat, Splats, Warnings};
use tetrascope_core::error::{Result, bail, ensure, failure};

const VELOCITY: &str = "velocity";

fn check_width(array: &Field, width: usize) -> Result<()> {
    ensure!(array.components() == width, "`{}` needs {width} columns, not {}", array.name, array.components());
    Ok(())
}

fn checked(array: &Field, rows: usize, width: usize) -> Result<Numbers<'_>> {
    check_width(array, width)?;
    ensure!(array.len() == rows, "`{}` has {} rows for {rows} points", array.name, array.len());
    array.numbers()
}

fn three_columns<'a>(array: &'a Field, rows: usize, names: [&'a str; 3]) -> Result<[Column<'a>; 3]> {
    let Numbers { scalar, bytes, .. } = checked(array, rows, 3)?;
    let size = scalar.size();
    Ok([0, 1, 2].map(|axis| Column::little_endian(names[axis], &bytes[axis * size..], 3 * size, scalar)))
}

fn values(array: &Field) -> Result<Vec<f64>> {
    let Numbers { scalar, bytes, .. } = array.numbers()?;
    Ok(bytes.par_chunks(scalar.size()).with_min_len(1 << 14).map(|cell| scalar.read(cell, false)).collect())
}

fn indices(array: &Field) -> Result<Vec<u32>> {
    Ok(values(array)?.into_par_iter().map(columns::index).collect())
}

/// A cloud, or a mesh.
pub struct Surface {
    pub points: Field,
    pub triangles: Option<Field>,
    pub normals: Option<Field>,
    pub colors: Option<Field>,
    pub fields: Vec<Field>,
    pub face_fields: Vec<Field>,
}

impl Surface {
    pub fn build(self, warnings: &mut Warnings) -> Result<Data> {
        let count = self.points.len();
        ensure!(count > 0, "there are no points");
        let mut own_columns = three_columns(&self.points, count, ["x", "y", "z"])?.to_vec();
        if let Some(normals) = &self.normals {
            own_columns.extend(three_columns(normals, count, ["nx", "ny", "nz"])?);
        }
        let mut points = columns::typed_points(count, &own_columns)?.with_fields(self.fields)?;
        if let Some(colors) = &self.colors {
            let (packed, _) = columns::colors(&three_columns(colors, count, ["red", "green", "blue"])?, count);
            points = points.with_colors(packed)?;
        }
        let mut triangles = Vec::new();
        if let Some(array) = &self.triangles {
            check_width(array, 3)?;
            triangles.extend(indices(array)?.chunks(3).map(UVec3::from_slice));
        }
        columns::mesh(Mesh::new(points, triangles)?.with_face_fields(self.face_fields)?, warnings)
    }
}

/// An array for each frame, or one for all.
pub struct ByFrame(pub Vec<Field>);

impl ByFrame {
    fn at(&self, frame: usize) -> &Field {
        &self.0[frame.min(self.0.len() - 1)]
    }
}

pub enum Cells {
    /// In VTK's order of corners. Their number tells the shape.
    Listed(Field),
    /// The points along each axis of a structured grid, the fastest first.
    Structured([usize; 3]),
}

/// An array is on the points if it has a row for each, and else on the cells.
pub struct Flow {
    pub points: ByFrame,
    pub cells: Cells,
    pub velocity: ByFrame,
    /// None for a steady flow.
    pub times: Option<Vec<f64>>,
    pub fields: Vec<ByFrame>,
}

fn listed_cells(array: &Field, dimension: usize) -> Result<CellList> {
    let shape = match (dimension, array.components()) {
        (_, 3) | (2, 6) => TRIANGLE,
        (2, 4 | 8 | 9) => QUAD,
        (3, 4 | 10) => TET,
        (3, 5 | 13) => PYRAMID,
        (3, 6 | 15) => WEDGE,
        (3, 8 | 20 | 27) => HEXAHEDRON,
        (_, corners) => bail!("no cell in {dimension} dimensions has {corners} points"),
    };
    let mut cells = CellList::default();
    cells.push_alike(shape, array.components(), &indices(array)?)?;
    Ok(cells)
}

fn places(array: &Field) -> Result<Arc<Vec<DVec3>>> {
    Ok(Arc::new(vectors(&values(array)?, array.components())))
}

impl Flow {
    fn check(&self, frames: usize) -> Result<()> {
        for ByFrame(arrays) in [&self.points, &self.velocity].into_iter().chain(&self.fields) {
            let first = arrays.first().ok_or_else(|| failure!("there are no frames"))?;
            let fits = arrays.len() == 1 || arrays.len() == frames;
            ensure!(fits, "`{}` has {} frames, so `times` needs as many values", first.name, arrays.len());
        }
        for array in [self.points.at(0), self.velocity.at(0)] {
            ensure!(matches!(array.components(), 2 | 3), "`{}` needs 2 or 3 columns", array.name);
        }
        let times = self.times.as_deref().unwrap_or_default();
        let times_rise = times.is_sorted_by(|earlier, later| earlier < later);
        ensure!(times_rise && times.iter().all(|time| time.is_finite()), "the times must be finite, and rise");
        Ok(())
    }

    /// The first frame's points, and the cells.
    fn mesh(&self) -> Result<Piece> {
        let first = self.points.at(0);
        let mut piece = Piece { points: places(first)?, ..Piece::default() };
        match &self.cells {
            Cells::Listed(array) => piece.cells = Arc::new(listed_cells(array, first.components())?),
            Cells::Structured(counts) => {
                piece.counts = Some(structured_counts(DVec3::from_array(counts.map(|count| count as f64)))?);
            }
        }
        Ok(piece)
    }

    fn piece(&self, mesh: &Piece, frame: usize) -> Result<Piece> {
        let mut piece = mesh.clone();
        if self.points.0.len() > 1 {
            piece.points = places(self.points.at(frame))?;
        }
        for arrays in [&self.velocity].into_iter().chain(&self.fields) {
            let array = arrays.at(frame);
            let own = DataArray::on_points(&array.name, array.components(), values(array)?, array.scalar());
            piece.arrays.push(DataArray { on_cells: array.len() != piece.points.len(), ..own });
        }
        Ok(piece)
    }

    pub fn build(self, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
        let frames = self.times.as_ref().map_or(1, Vec::len);
        self.check(frames)?;
        let mesh = self.mesh()?;
        let flow = Arc::new(self);
        let mut moments = Vec::new();
        for frame in 0..frames {
            let time = flow.times.as_ref().map(|times| times[frame]);
            let flow = flow.clone();
            let mesh = mesh.clone();
            moments.push(Moment::new(Path::new("the arrays"), time, move |_| Ok(vec![flow.piece(&mesh, frame)?])));
        }
        let options = ReadOptions { velocity: Some(VELOCITY.into()), ..ReadOptions::default() };
        let reading = Reading::new(&options, opener, Arc::default());
        let data = read_series(moments, &reading)?;
        warnings.extend(reading.into_warnings());
        Ok(data)
    }
}

pub struct Gaussians {
    pub points: Field,
    /// Standard deviations.
    pub scales: Field,
    /// w, x, y, z.
    pub rotations: Field,
    pub opacities: Field,
    /// Red, green and blue of each coefficient in turn; or, if `are_colors`, just the colour from 0 to 1.
    pub harmonics: Field,
    pub are_colors: bool,
}

impl Gaussians {
    pub fn build(self, warnings: &mut Warnings) -> Result<Data> {
        let count = self.points.len();
        let has_degree = |degree: &u32| 3 * (degree + 1).pow(2) as usize == self.harmonics.components();
        let degree = (0..=3).find(has_degree).ok_or_else(|| failure!("a splat has 1, 4, 9 or 16 harmonics"))?;
        let points = checked(&self.points, count, 3)?;
        let scales = checked(&self.scales, count, 3)?;
        let rotations = checked(&self.rotations, count, 4)?;
        let opacities = checked(&self.opacities, count, 1)?;
        let harmonics = checked(&self.harmonics, count, if self.are_colors { 3 } else { self.harmonics.components() })?;
        let is_negative = |value: &f64| *value < 0.0;
        ensure!(!values(&self.scales)?.iter().any(is_negative), "`scales` are standard deviations, not logarithms");
        ensure!(!values(&self.opacities)?.iter().any(is_negative), "`opacities` run from 0 to 1, and are not logits");

        let vector = |numbers: Numbers, row: usize, first: usize| {
            DVec3::from_array([0, 1, 2].map(|axis| numbers.get(row, first + axis)))
        };
        let splat = |row: usize| {
            let mut coefficients = [Vec3::ZERO; 16];
            for (index, coefficient) in coefficients.iter_mut().take(harmonics.components / 3).enumerate() {
                *coefficient = vector(harmonics, row, 3 * index).as_vec3();
            }
            if self.are_colors {
                coefficients[0] = (coefficients[0] - 0.5) / SH_C0;
            }
            Splat {
                position: vector(points, row, 0),
                log_scale: vector(scales, row, 0).map(f64::ln).as_vec3(),
                rotation: Vec4::from_array([0, 1, 2, 3].map(|part| rotations.get(row, part) as f32)),
                opacity: opacities.get(row, 0) as f32,
                harmonics: coefficients,
            }
        };
        Splats::from_fn(count, degree, splat, warnings).map(Data::Splats)
    }
}
