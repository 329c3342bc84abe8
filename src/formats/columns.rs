//! Named columns of numbers in a file's bytes, and the cloud that they describe. Every table-like format ends here.

use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Field, MAX_ELEMENTS, Mesh, Points, UniqueNames, Warnings, pack_color};
use tetrascope_core::error::{Result, bail, ensure};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// The names that PLY and VTK use.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "char" | "int8" | "signed_char" => Self::I8,
            "uchar" | "uint8" | "unsigned_char" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" | "unsigned_short" => Self::U16,
            "int" | "int32" | "vtkidtype" | "vtktypeint32" => Self::I32,
            "uint" | "uint32" | "unsigned_int" | "vtktypeuint32" => Self::U32,
            "long" | "int64" | "vtktypeint64" => Self::I64,
            "uint64" | "unsigned_long" | "vtktypeuint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => bail!("`{name}` is not a known type of number"),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The number at the start of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], big_endian: bool) -> f64 {
        macro_rules! number {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk().expect("the reader has checked the length");
                (if big_endian { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }) as f64
            }};
        }
        match self {
            Self::I8 => number!(i8),
            Self::U8 => number!(u8),
            Self::I16 => number!(i16),
            Self::U16 => number!(u16),
            Self::I32 => number!(i32),
            Self::U32 => number!(u32),
            Self::I64 => number!(i64),
            Self::U64 => number!(u64),
            Self::F32 => number!(f32),
            Self::F64 => number!(f64),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub name: &'a str,
    /// From the first row's value on.
    pub bytes: &'a [u8],
    pub stride: usize,
    pub scalar: Scalar,
    pub big_endian: bool,
}

impl<'a> Column<'a> {
    /// The columns of a table of doubles.
    pub fn of_table(
        names: impl IntoIterator<Item = &'a str, IntoIter: ExactSizeIterator>,
        rows: &'a [f64],
    ) -> Vec<Self> {
        let names = names.into_iter();
        let stride = 8 * names.len();
        let big_endian = cfg!(target_endian = "big");
        let bytes = |index: usize| bytemuck::cast_slice(rows.get(index..).unwrap_or_default());
        names
            .enumerate()
            .map(|(index, name)| Self { name, bytes: bytes(index), stride, scalar: Scalar::F64, big_endian })
            .collect()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.scalar.read(&self.bytes[row * self.stride..], self.big_endian)
    }
}

pub const POSITION_NAMES: &[[&str; 3]] = &[["x", "y", "z"], ["x0", "y0", "z0"], ["easting", "northing", "elevation"]];
const NORMAL_NAMES: &[[&str; 3]] = &[
    ["nx", "ny", "nz"],
    ["normal_x", "normal_y", "normal_z"],
    ["normals:0", "normals:1", "normals:2"],
    ["normals_0", "normals_1", "normals_2"],
];
const COLOR_NAMES: &[[&str; 3]] =
    &[["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];

/// The places of the first of these sets of names that is complete, in any letter case.
pub fn find_triple(names: &[&str], sets: &[[&str; 3]]) -> Option<[usize; 3]> {
    let find = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    sets.iter().find_map(|[a, b, c]| Some([find(a)?, find(b)?, find(c)?]))
}

pub fn vector(columns: &[Column; 3], row: usize) -> DVec3 {
    DVec3::new(columns[0].get(row), columns[1].get(row), columns[2].get(row))
}

/// Columns that are not positions, normals or colours become fields. Pass the result on to `cloud` or `mesh`.
pub fn points(count: usize, columns: &[Column]) -> Result<Points> {
    ensure!(count > 0, "there are no points");
    ensure!(count <= MAX_ELEMENTS, "{count} points are past the limit of {MAX_ELEMENTS}");
    let names: Vec<&str> = columns.iter().map(|column| column.name).collect();
    let mut used = Vec::new();
    let mut take = |sets| {
        find_triple(&names, sets).inspect(|indices| used.extend(*indices)).map(|indices| indices.map(|n| columns[n]))
    };
    let positions = take(POSITION_NAMES);
    let normals = take(NORMAL_NAMES);
    let colors = take(COLOR_NAMES);
    let Some(positions) = positions else {
        bail!("there are no x, y and z among: {}", names.join(", "));
    };
    let rows = || (0..count).into_par_iter();
    let colors = colors.map(|colors| {
        let brightest = rows().map(|row| vector(&colors, row).max_element()).reduce(|| 0.0, f64::max);
        let scale = match colors[0].scalar {
            Scalar::F32 | Scalar::F64 if brightest <= 1.0 => 255.0,
            _ if brightest > 255.0 => 1.0 / 257.0,
            _ => 1.0,
        };
        rows().map(|row| pack_color((vector(&colors, row) * scale).as_vec3())).collect::<Vec<_>>().into()
    });
    // Many writers add an alpha that is the same everywhere to their colours.
    let has_colors = colors.is_some();
    let is_idle_alpha =
        |column: &Column| has_colors && column.name == "alpha" && rows().all(|row| column.get(row) == column.get(0));
    let others = columns.iter().enumerate().filter(|(index, column)| !used.contains(index) && !is_idle_alpha(column));
    let mut taken = UniqueNames::default();
    Ok(Points {
        normals: normals.map(|normals| rows().map(|row| vector(&normals, row).as_vec3()).collect::<Vec<Vec3>>().into()),
        colors,
        fields: others
            .map(|(_, column)| {
                Field::new(taken.claim(column.name), rows().map(|row| column.get(row) as f32).collect::<Vec<_>>())
            })
            .collect(),
        ..Points::from_fn(count, |row| vector(&positions, row))
    })
}

/// Drops the points that are not finite. Returns their indices too, if any were dropped.
fn finite(points: Points, warnings: &mut Warnings) -> Result<(Points, Option<Vec<u32>>)> {
    // Squared distances must be finite too.
    let positions = points.positions.host()?;
    let usable = |position: &Vec3| position.abs().cmplt(Vec3::splat(1e18)).all();
    if positions.par_iter().all(usable) {
        return Ok((points, None));
    }
    let kept: Vec<u32> = (0..positions.len() as u32).filter(|&index| usable(&positions[index as usize])).collect();
    ensure!(!kept.is_empty(), "no point has finite coordinates");
    warnings.push(format!("Dropped {} points whose coordinates are not finite.", positions.len() - kept.len()));
    let device = Device::cpu();
    Ok((points.select(&device, &device.upload(&kept)?)?, Some(kept)))
}

pub fn cloud(points: Points, warnings: &mut Warnings) -> Result<Data> {
    ensure!(!points.is_empty(), "there are no points");
    Ok(Data::Points(finite(points, warnings)?.0))
}

/// A mesh, or a cloud if there are no triangles.
pub fn mesh(vertices: Points, mut triangles: Vec<UVec3>, warnings: &mut Warnings) -> Result<Data> {
    if triangles.is_empty() {
        return cloud(vertices, warnings);
    }
    ensure!(triangles.len() <= MAX_ELEMENTS, "{} triangles are past the limit of {MAX_ELEMENTS}", triangles.len());
    let highest = triangles.par_iter().map(|triangle| triangle.max_element()).max().unwrap_or(0);
    ensure!(
        (highest as usize) < vertices.len(),
        "a face has a vertex index out of range: there are {} vertices",
        vertices.len()
    );
    let (vertices, kept) = finite(vertices, warnings)?;
    if let Some(kept) = kept {
        let index = |corner: u32| kept.binary_search(&corner).ok().map(|index| index as u32);
        triangles = triangles.iter().filter_map(|t| Some(UVec3::new(index(t.x)?, index(t.y)?, index(t.z)?))).collect();
    }
    Ok(Data::Mesh(Mesh { vertices, triangles: triangles.into() }))
}

/// A number read as an index: out of any range unless it is whole and not negative.
pub fn index(value: f64) -> u32 {
    if value == f64::from(value as u32) { value as u32 } else { u32::MAX }
}

pub fn points_to_write(data: &Data) -> Result<&Points> {
    data.points().ok_or_else(|| tetrascope_core::error::failure!("this format holds only clouds and meshes"))
}
