//! Named columns of numbers in a file's bytes, and the cloud that they describe. Every table-like format ends here.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::compute::{Array, Device};
use tetrascope_core::data::{
    Data, ExactColors, Field, MAX_ELEMENTS, Mesh, Numbers, Points, Provenance, Scalar, UniqueNames, Warnings,
    pack_color,
};
use tetrascope_core::error::{Result, bail, ensure};

/// By the names that PLY and VTK use.
pub fn scalar_named(name: &str) -> Result<Scalar> {
    Ok(match name.to_ascii_lowercase().as_str() {
        "char" | "int8" | "signed_char" => Scalar::I8,
        "uchar" | "uint8" | "unsigned_char" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" | "unsigned_short" => Scalar::U16,
        "int" | "int32" | "vtkidtype" | "vtktypeint32" => Scalar::I32,
        "uint" | "uint32" | "unsigned_int" | "vtktypeuint32" => Scalar::U32,
        "long" | "int64" | "vtktypeint64" => Scalar::I64,
        "uint64" | "unsigned_long" | "vtktypeuint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => bail!("`{name}` is not a known type of number"),
    })
}

/// The type in which to keep values that were parsed or computed: the one that their file declares, unless they are not
/// of it; else single precision if that holds them all.
pub fn fitting_scalar(declared: Option<Scalar>, values: impl ParallelIterator<Item = f64> + Clone) -> Scalar {
    let holds_all = |scalar: Scalar| values.clone().all(|value| scalar.holds(value));
    match declared {
        Some(scalar) if scalar.is_float() || holds_all(scalar) => scalar,
        _ if holds_all(Scalar::F32) => Scalar::F32,
        _ => Scalar::F64,
    }
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub name: &'a str,
    /// From the first row's value on.
    pub bytes: &'a [u8],
    pub stride: usize,
    /// Of `bytes`.
    pub scalar: Scalar,
    pub big_endian: bool,
    /// The type that the file gives the values, if any. Text is parsed to doubles whatever that is.
    pub declared: Option<Scalar>,
}

impl<'a> Column<'a> {
    pub fn little_endian(name: &'a str, bytes: &'a [u8], stride: usize, scalar: Scalar) -> Self {
        Self { name, bytes, stride, scalar, big_endian: false, declared: Some(scalar) }
    }

    /// The columns of a table of doubles.
    pub fn of_table(
        names: impl IntoIterator<Item = &'a str, IntoIter: ExactSizeIterator>,
        rows: &'a [f64],
    ) -> Vec<Self> {
        let names = names.into_iter();
        let stride = 8 * names.len();
        let column = |(index, name): (usize, &'a str)| {
            let bytes = bytemuck::cast_slice(rows.get(index..).unwrap_or_default());
            Self { declared: None, ..Self::little_endian(name, bytes, stride, Scalar::F64) }
        };
        names.enumerate().map(column).collect()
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
    &[["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"], ["rf", "gf", "bf"]];
const ALPHA_NAMES: [&str; 4] = ["alpha", "diffuse_alpha", "a", "af"];

/// The indices of the first of these sets of names that is complete, in any letter case.
pub fn find_triple(names: &[&str], sets: &[[&str; 3]]) -> Option<[usize; 3]> {
    let find = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    sets.iter().find_map(|[a, b, c]| Some([find(a)?, find(b)?, find(c)?]))
}

pub fn vector(columns: &[Column; 3], row: usize) -> DVec3 {
    DVec3::new(columns[0].get(row), columns[1].get(row), columns[2].get(row))
}

/// A field with a component for each of the columns, which must be of one type.
pub fn field(name: String, columns: &[Column], count: usize) -> Result<Field> {
    let Column { scalar, declared, .. } = columns[0];
    if declared == Some(scalar) {
        // Whole numbers of 64 bits would not survive the way through a double.
        return Field::from_cells(name, scalar, count, columns.len(), |row, component, cell| {
            let column = &columns[component];
            cell.copy_from_slice(&column.bytes[row * column.stride..][..cell.len()]);
            if column.big_endian {
                cell.reverse();
            }
        });
    }
    let values = (0..count).into_par_iter().flat_map_iter(|row| columns.iter().map(move |column| column.get(row)));
    Field::from_fn(name, fitting_scalar(declared, values), count, columns.len(), |row, component| {
        columns[component].get(row)
    })
}

/// One field a column, under names that differ.
pub fn fields(columns: &[Column], count: usize) -> Result<Vec<Field>> {
    let mut taken = UniqueNames::default();
    columns.iter().map(|column| field(taken.claim(column.name), &[*column], count)).collect()
}

/// Takes the first of these sets of names that is complete out of the columns.
fn take_triple<'a>(columns: &mut Vec<Column<'a>>, sets: &[[&str; 3]]) -> Option<[Column<'a>; 3]> {
    let names: Vec<&str> = columns.iter().map(|column| column.name).collect();
    let mut indices = find_triple(&names, sets)?;
    let triple = indices.map(|index| columns[index]);
    indices.sort_unstable();
    for index in indices.into_iter().rev() {
        columns.remove(index);
    }
    Some(triple)
}

/// Channels run to 1, 255 or 65,535, and files do not say which. Returns that too.
pub fn colors(channels: &[Column; 3], count: usize) -> (Vec<u32>, f64) {
    let rows = || (0..count).into_par_iter().map(|row| vector(channels, row));
    let brightest = rows().map(DVec3::max_element).reduce(|| 0.0, f64::max);
    let full_scale = if brightest > 255.0 {
        65535.0
    } else if brightest <= 1.0 && channels[0].declared.is_none_or(Scalar::is_float) {
        1.0
    } else {
        255.0
    };
    (rows().map(|color| pack_color((color * (255.0 / full_scale)).as_vec3())).collect(), full_scale)
}

/// The columns as one field, if they have one type.
fn field_of_one_type(name: &str, columns: &[Column], count: usize) -> Result<Option<Field>> {
    let are_alike = columns.iter().all(|column| column.declared == columns[0].declared);
    are_alike.then(|| field(name.into(), columns, count)).transpose()
}

/// Columns that are not positions, normals or colours become fields. Pass the result on to `cloud` or `mesh`.
pub fn points(count: usize, columns: &[Column]) -> Result<Points> {
    points_of(count, columns, false)
}

/// The same for PLY, which is written again with the types of its positions, normals and colours.
pub fn typed_points(count: usize, columns: &[Column]) -> Result<Points> {
    points_of(count, columns, true)
}

fn points_of(count: usize, columns: &[Column], keeps_types: bool) -> Result<Points> {
    ensure!(count > 0, "there are no points");
    ensure!(count <= MAX_ELEMENTS, "{count} points are past the limit of {MAX_ELEMENTS}");
    let mut others = columns.to_vec();
    let Some(positions) = take_triple(&mut others, POSITION_NAMES) else {
        let names: Vec<&str> = columns.iter().map(|column| column.name).collect();
        bail!("there are no x, y and z among: {}", names.join(", "));
    };
    let mut points = Points::from_fn(count, |row| vector(&positions, row));
    // Text that is declared as floats is taken for those, unless it lies so far out that its further digits matter.
    if positions[0].declared == Some(Scalar::F32) && points.origin() == DVec3::ZERO {
        points = points.rounded();
    }
    if let Some(position_type) = positions[0].declared.filter(|_| keeps_types) {
        points = points.with_provenance(Provenance::Ply { position_type });
    }
    let rows = || (0..count).into_par_iter();
    if let Some(normals) = take_triple(&mut others, NORMAL_NAMES) {
        points = points.with_normals(rows().map(|row| vector(&normals, row).as_vec3()).collect::<Vec<Vec3>>())?;
        if keeps_types
            && normals[0].declared != Some(Scalar::F32)
            && let Some(exact) = field_of_one_type("normals", &normals, count)?
        {
            points = points.with_exact_normals(exact)?;
        }
    }
    if let Some(rgb) = take_triple(&mut others, COLOR_NAMES) {
        let (colors, full_scale) = colors(&rgb, count);
        points = points.with_colors(colors)?;
        // Many writers add an alpha that is the same everywhere to their colours. It makes no field.
        let is_plain_alpha = |column: &Column| {
            let is_alpha = ALPHA_NAMES.iter().any(|name| name.eq_ignore_ascii_case(column.name));
            let is_opaque = column.name.len() > 2 || column.get(0) == full_scale;
            is_alpha
                && is_opaque
                && column.declared == rgb[0].declared
                && rows().all(|row| column.get(row) == column.get(0))
        };
        let mut channels = rgb.to_vec();
        channels.extend(others.iter().position(is_plain_alpha).map(|index| others.remove(index)));
        if keeps_types
            && (channels.len() > 3 || rgb[0].declared != Some(Scalar::U8))
            && let Some(channels) = field_of_one_type("colors", &channels, count)?
        {
            points = points.with_exact_colors(ExactColors { channels, full_scale })?;
        }
    }
    points.with_fields(fields(&others, count)?)
}

/// Squared distances must be finite too.
fn is_usable(position: Vec3) -> bool {
    position.abs().cmplt(Vec3::splat(1e18)).all()
}

/// The indices of the points that are finite, unless they all are.
fn finite_points(points: &Points, warnings: &mut Warnings) -> Result<Option<Vec<u32>>> {
    let positions = points.positions().host()?;
    if positions.par_iter().all(|&position| is_usable(position)) {
        return Ok(None);
    }
    let kept: Vec<u32> = (0..positions.len() as u32).filter(|&index| is_usable(positions[index as usize])).collect();
    ensure!(!kept.is_empty(), "no point has finite coordinates");
    warnings.push(format!("Dropped {} points whose coordinates are not finite.", positions.len() - kept.len()));
    Ok(Some(kept))
}

/// Without the points that are not finite.
pub fn cloud(points: Points, warnings: &mut Warnings) -> Result<Data> {
    ensure!(!points.is_empty(), "there are no points");
    let Some(kept) = finite_points(&points, warnings)? else { return Ok(Data::Points(points)) };
    let device = Device::cpu();
    points.select(&device, &device.upload(&kept)?).map(Data::Points)
}

/// Without the vertices that are not finite, and their faces. It is a cloud if there are no triangles.
pub fn mesh(mesh: Mesh, warnings: &mut Warnings) -> Result<Data> {
    if mesh.triangles().is_empty() {
        return cloud(mesh.vertices().clone(), warnings);
    }
    let Some(vertices) = finite_points(mesh.vertices(), warnings)? else { return Ok(Data::Mesh(mesh)) };
    let positions = mesh.vertices().positions().host()?;
    let mut faces = Vec::new();
    for (face, triangle) in mesh.triangles().host()?.iter().enumerate() {
        if triangle.to_array().iter().all(|&corner| is_usable(positions[corner as usize])) {
            faces.push(face as u32);
        }
    }
    let device = Device::cpu();
    mesh.select(&device, &device.upload(&vertices)?, &device.upload(&faces)?).map(Data::Mesh)
}

/// A number read as an index: out of any range unless it is whole and not negative.
#[inline]
pub fn index(value: f64) -> u32 {
    if value == f64::from(value as u32) { value as u32 } else { u32::MAX }
}

pub fn points_to_write(data: &Data) -> Result<&Points> {
    data.points().ok_or_else(|| tetrascope_core::error::failure!("this format holds only clouds and meshes"))
}

/// The type that the positions came in, if it still holds them.
pub fn position_type(points: &Points) -> Result<Scalar> {
    let coordinates = points.coordinates()?;
    let holds_all = |scalar: Scalar| {
        let holds = |index: usize| coordinates.get(index).to_array().iter().all(|&value| scalar.holds(value));
        scalar == Scalar::F64 || (0..points.len()).into_par_iter().all(holds)
    };
    Ok(match points.provenance() {
        Some(&Provenance::Ply { position_type }) if holds_all(position_type) => position_type,
        _ if coordinates.are_f32() => Scalar::F32,
        _ => Scalar::F64,
    })
}

/// With every digit that they have.
pub fn normals_to_write(points: &Points) -> Result<Option<Numbers<'_>>> {
    if let Some(exact) = points.exact_normals() {
        return exact.numbers().map(Some);
    }
    let normals = points.normals().map(Array::host).transpose()?;
    Ok(normals.map(|normals| Numbers { scalar: Scalar::F32, components: 3, bytes: bytemuck::cast_slice(normals) }))
}

pub fn rgb(color: u32) -> [u8; 3] {
    let [red, green, blue, _] = color.to_le_bytes();
    [red, green, blue]
}

/// Appends its little-endian bytes.
#[inline]
pub fn push_position(row: &mut Vec<u8>, position: DVec3, scalar: Scalar) {
    let mut bytes = [0; 24];
    let size = scalar.size();
    for axis in 0..3 {
        scalar.write(position[axis], &mut bytes[axis * size..][..size]);
    }
    row.extend_from_slice(&bytes[..3 * size]);
}

/// For a format whose columns have one value each.
pub fn component_names(name: &str, components: usize) -> Vec<String> {
    if components == 1 { vec![name.into()] } else { (0..components).map(|number| format!("{name}_{number}")).collect() }
}

/// For a format that stores whole numbers of 64 bits as doubles.
pub fn warn_of_rounded_integers(format: &str, field: &Field, warnings: &mut Warnings) -> Result<()> {
    let numbers = field.numbers()?;
    let is_rounded =
        |row: usize| (0..numbers.components).any(|n| numbers.get(row, n).abs() >= Scalar::LARGEST_EXACT_WHOLE);
    if matches!(numbers.scalar, Scalar::I64 | Scalar::U64) && (0..field.len()).any(is_rounded) {
        let name = &field.name;
        warnings.push(format!("{format} gets no whole numbers of 64 bits, so the largest of `{name}` were rounded."));
    }
    Ok(())
}
