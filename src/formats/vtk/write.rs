//! Lattices as `.vti`, lines and meshes as `.vtp` and flows as `.vtu`, with their arrays appended raw; and `.pvd` lists of them.

use crate::Sink;
use crate::files::Opener;
use bytemuck::Pod;
use glam::{DVec3, UVec3};
use std::io::Write;
use std::path::Path;
use tetrascope_core::compute::{Array, Device};
use tetrascope_core::data::{Data, Field, Grid, Scalar, SolverFields, TetFlow, UniqueNames};
use tetrascope_core::error::{Result, bail};

const ENDING: &str = "\n</AppendedData>\n</VTKFile>\n";

fn escaped(text: &str) -> String {
    let escape = |c: char| {
        if "&<>\"\t\n\r".contains(c) {
            format!("&#{};", c as u32)
        } else if c.is_control() {
            "_".into()
        } else {
            c.into()
        }
    };
    text.chars().map(escape).collect()
}

fn preamble(stamp: Option<u64>) -> String {
    format!("<?xml version=\"1.0\"?>\n{}", stamp.map_or(String::new(), |stamp| format!("<!-- job {stamp:016x} -->\n")))
}

/// What a file says of the job that wrote it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stamp {
    Whole(u64),
    /// Ours, but without its end. The stamp may be cut off too.
    CutShort(Option<u64>),
    /// There is no file, or an empty one.
    Missing,
    /// Something else is there.
    Foreign,
}

pub fn read_stamp(path: &Path) -> Stamp {
    if path.metadata().ok().is_none_or(|metadata| metadata.len() == 0) {
        return Stamp::Missing;
    }
    let template = preamble(Some(0));
    let read_ends = || -> Result<_> {
        let file = Opener::default().open(path)?;
        let mut start = vec![0; template.len().min(file.len())];
        let mut end = vec![0; ENDING.len().min(file.len())];
        file.read_at(0, &mut start)?;
        file.read_at(file.len() - end.len(), &mut end)?;
        Ok((String::from_utf8_lossy(&start).into_owned(), end))
    };
    let Ok((start, end)) = read_ends() else { return Stamp::Foreign };
    let before_stamp = template.trim_end_matches(['0', ' ', '-', '>', '\n']);
    let digits = start.strip_prefix(before_stamp).and_then(|rest| rest.get(1..17));
    match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        Some(stamp) if end == ENDING.as_bytes() => Stamp::Whole(stamp),
        Some(stamp) => Stamp::CutShort(Some(stamp)),
        None if before_stamp.starts_with(&start) || start.starts_with(before_stamp) => Stamp::CutShort(None),
        None => Stamp::Foreign,
    }
}

/// A `.pvd` of files beside it, each with its time.
pub fn write_collection(out: &mut dyn Write, members: &[(f64, String)]) -> Result<()> {
    writeln!(out, "{}<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>", preamble(None))?;
    for (time, name) in members {
        writeln!(out, "<DataSet timestep=\"{time}\" part=\"0\" file=\"{}\"/>", escaped(name))?;
    }
    Ok(writeln!(out, "</Collection>\n</VTKFile>")?)
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "Int8",
        Scalar::U8 => "UInt8",
        Scalar::I16 => "Int16",
        Scalar::U16 => "UInt16",
        Scalar::I32 => "Int32",
        Scalar::U32 => "UInt32",
        Scalar::I64 => "Int64",
        Scalar::U64 => "UInt64",
        Scalar::F32 => "Float32",
        Scalar::F64 => "Float64",
    }
}

/// The element for arrays on cells, or nothing if there are none.
fn cell_data(arrays: &str) -> String {
    if arrays.is_empty() { String::new() } else { format!("<CellData>\n{arrays}</CellData>\n") }
}

/// The arrays of a file, in the order in which their elements were made.
#[derive(Default)]
struct Appended(Vec<u8>);

impl Appended {
    /// Stores an array, and returns its element.
    fn array<T: Pod>(&mut self, kind: &str, name: &str, components: usize, values: &[T]) -> String {
        let offset = self.0.len();
        let bytes = bytemuck::cast_slice(values);
        self.0.extend((bytes.len() as u64).to_le_bytes());
        self.0.extend_from_slice(bytes);
        let name = escaped(name);
        format!(
            "<DataArray type=\"{kind}\" Name=\"{name}\" NumberOfComponents=\"{components}\" format=\"appended\" offset=\"{offset}\"/>\n"
        )
    }

    /// Stores a field in its own type.
    fn field(&mut self, name: &str, field: &Field) -> Result<String> {
        let numbers = field.numbers()?;
        Ok(self.array(type_name(numbers.scalar), name, numbers.components, numbers.bytes))
    }

    fn fields(&mut self, fields: &[Field]) -> Result<String> {
        fields.iter().map(|field| self.field(&field.name, field)).collect()
    }

    fn write(self, sink: &mut Sink, kind: &str, attributes: &str, piece: &str) -> Result<()> {
        let out = &mut *sink.out;
        write!(out, "{}", preamble(sink.options.stamp))?;
        writeln!(out, "<VTKFile type=\"{kind}\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">")?;
        write!(out, "<{kind}{attributes}>\n{piece}</{kind}>\n<AppendedData encoding=\"raw\">\n_")?;
        out.write_all(&self.0)?;
        Ok(out.write_all(ENDING.as_bytes())?)
    }
}

pub fn write_grid(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Grid(grid) = data else { bail!("only a lattice can be saved as .vti") };
    let mut appended = Appended::default();
    let mut arrays = String::new();
    let mut valid = Vec::new();
    let UVec3 { x: nx, y: ny, z: nz } = grid.lattice().counts;
    let mut taken = UniqueNames::besides(&[Grid::MASK]);
    // VTK runs x fastest.
    let order: Array<u32> =
        (0..nx * ny * nz).map(|n| (n % nx * ny + n / nx % ny) * nz + n / nx / ny).collect::<Vec<_>>().into();
    let device = Device::cpu();
    for (index, field) in grid.fields().iter().enumerate() {
        let turned = field.select(&device, &order)?;
        if index == 0 {
            valid = turned.floats()?.host()?.iter().map(|value| u8::from(value.is_finite())).collect();
        }
        arrays += &appended.field(&taken.claim(&field.name), &turned)?;
    }
    arrays += &appended.array("UInt8", Grid::MASK, 1, &valid);
    let words = |v: DVec3| format!("{} {} {}", v.x, v.y, v.z);
    let spacing = grid.lattice().spacing().map(|gap| if gap > 0.0 { gap } else { 1.0 });
    let extent = format!("0 {} 0 {} 0 {}", nx - 1, ny - 1, nz - 1);
    let mut attributes = format!(
        " WholeExtent=\"{extent}\" Origin=\"{}\" Spacing=\"{}\"",
        words(grid.lattice().bounds.low),
        words(spacing)
    );
    if grid.lattice().is_turned() {
        let rows = [0, 1, 2].map(|row| words(grid.lattice().axes.row(row)));
        attributes += &format!(" Direction=\"{}\"", rows.join(" "));
    }
    let piece = format!("<Piece Extent=\"{extent}\">\n<PointData>\n{arrays}</PointData>\n</Piece>\n");
    appended.write(sink, "ImageData", &attributes, &piece)
}

pub fn write_lines(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Lines(lines) = data else { bail!("only lines can be saved as .vtp") };
    let mut appended = Appended::default();
    let vertices = lines.vertices();
    let starts = lines.starts().host()?;
    let mut piece =
        format!("<Piece NumberOfPoints=\"{}\" NumberOfLines=\"{}\">\n<PointData>\n", vertices.len(), starts.len() - 1);
    piece += &appended.fields(vertices.fields())?;
    piece += "</PointData>\n";
    piece += &cell_data(&appended.fields(lines.line_fields())?);
    let coordinates = vertices.coordinates()?;
    let points: Vec<DVec3> = (0..vertices.len()).map(|index| coordinates.get(index)).collect();
    piece += &format!("<Points>\n{}</Points>\n<Lines>\n", appended.array("Float64", "Points", 3, &points));
    piece += &appended.array("Int32", "connectivity", 1, &(0..points.len() as u32).collect::<Vec<_>>());
    piece += &appended.array("Int32", "offsets", 1, &starts[1..]);
    appended.write(sink, "PolyData", "", &(piece + "</Lines>\n</Piece>\n"))
}

pub fn write_surface(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Mesh(mesh) = data else { bail!("only lines and meshes can be saved as .vtp") };
    let mut appended = Appended::default();
    let vertices = mesh.vertices();
    let triangles = mesh.triangles().host()?;
    let mut piece = format!("<Piece NumberOfPoints=\"{}\" NumberOfPolys=\"{}\">\n", vertices.len(), triangles.len());
    piece += if vertices.normals().is_some() { "<PointData Normals=\"Normals\">\n" } else { "<PointData>\n" };
    if let Some(normals) = vertices.normals() {
        piece += &appended.array("Float32", "Normals", 3, normals.host()?);
    }
    if let Some(colors) = vertices.colors() {
        let channels: Vec<u8> =
            colors.host()?.iter().flat_map(|color| color.to_le_bytes().into_iter().take(3)).collect();
        piece += &appended.array("UInt8", "RGB", 3, &channels);
    }
    piece += &appended.fields(vertices.fields())?;
    piece += "</PointData>\n";
    piece += &cell_data(&appended.fields(mesh.face_fields())?);
    let coordinates = vertices.coordinates()?;
    let points: Vec<DVec3> = (0..vertices.len()).map(|index| coordinates.get(index)).collect();
    piece += &format!("<Points>\n{}</Points>\n<Polys>\n", appended.array("Float64", "Points", 3, &points));
    piece += &appended.array("Int32", "connectivity", 1, triangles);
    piece += &appended.array("Int64", "offsets", 1, &(1..=triangles.len() as u64).map(|n| 3 * n).collect::<Vec<_>>());
    appended.write(sink, "PolyData", "", &(piece + "</Polys>\n</Piece>\n"))
}

fn warn_of_unwritten(flow: &TetFlow, sink: &mut Sink) {
    if flow.motion.is_some() {
        let warning =
            "A .vtu has one set of points, so their motion is an array: open it with `--displacement motion`.";
        sink.warnings.push(warning.into());
    }
    if flow.quadratic_cells.is_some() {
        sink.warnings.push("The quadratic cells are written as linear tetrahedra.".into());
    }
    if !flow.patches.is_empty() {
        sink.warnings.push("A .vtu has no place for patches, so only faces at rest will be walls.".into());
    }
}

/// The elements of a flow's arrays.
#[derive(Default)]
struct FlowArrays {
    on_points: String,
    on_cells: String,
}

impl FlowArrays {
    /// A field that was given on cells is written there, and its mean on the points is not.
    fn add(&mut self, appended: &mut Appended, flow: &TetFlow, fields: &SolverFields, suffix: &str) -> Result<()> {
        for field in &fields.on_points {
            let name = format!("{}{suffix}", field.name);
            let given = fields.on_cells.iter().find(|given| given.name == field.name);
            match given.zip(flow.source_cells.as_ref()) {
                Some((given, cells)) => {
                    self.on_cells += &appended.field(&name, &given.select(&Device::cpu(), cells)?)?
                }
                None => self.on_points += &appended.field(&name, field)?,
            }
        }
        Ok(())
    }
}

/// All frames go into the one file, with their times at the ends of their arrays' names.
pub fn write_flow(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Flow(flow) = data else { bail!("only tetrahedra can be saved as .vtu") };
    let mut appended = Appended::default();
    let tets = flow.tets.host()?;
    let velocity = flow.velocity_name.as_deref().unwrap_or("velocity");
    warn_of_unwritten(flow, sink);
    let mut arrays = FlowArrays::default();
    for (index, time) in flow.frames.times().iter().enumerate() {
        let frame = flow.frames.get(index, sink.progress)?;
        let suffix = if flow.frames.len() > 1 { format!("_{time}") } else { String::new() };
        arrays.on_points += &appended.array("Float32", &format!("{velocity}{suffix}"), 3, frame.velocities.host()?);
        if flow.motion.is_some() {
            let ends = flow.points_in(&frame).host()?.iter().zip(flow.points.host()?);
            let motion: Vec<DVec3> = ends.map(|(moved, first)| moved - first).collect();
            arrays.on_points += &appended.array("Float64", &format!("motion{suffix}"), 3, &motion);
        }
        arrays.add(&mut appended, flow, &frame.fields, &suffix)?;
    }
    arrays.add(&mut appended, flow, &flow.fields, "")?;
    let mut piece = format!("<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n", flow.points.len(), tets.len());
    piece += &format!("<PointData>\n{}</PointData>\n{}", arrays.on_points, cell_data(&arrays.on_cells));
    let points: Vec<DVec3> = flow.points.host()?.iter().map(|offset| flow.origin + offset).collect();
    piece += &format!("<Points>\n{}</Points>\n<Cells>\n", appended.array("Float64", "Points", 3, &points));
    piece += &appended.array("Int32", "connectivity", 1, tets);
    piece += &appended.array("Int64", "offsets", 1, &(1..=tets.len() as u64).map(|cell| 4 * cell).collect::<Vec<_>>());
    piece += &appended.array("UInt8", "types", 1, &vec![10u8; tets.len()]);
    appended.write(sink, "UnstructuredGrid", "", &(piece + "</Cells>\n</Piece>\n"))
}
