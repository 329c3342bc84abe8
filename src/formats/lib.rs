//! Files: one module a format, and a table of them by extension.

pub mod arrays;
mod ascii_grid;
mod bnpts;
mod bytes;
pub mod cameras;
mod chunks;
mod colmap;
mod columns;
mod conf;
mod csv;
mod dxf;
mod e57;
pub mod files;
mod folder;
mod gltf;
mod gzip;
mod hdf5;
pub mod images;
pub mod json;
mod las;
mod losses;
mod nerfstudio;
mod netcdf;
pub mod npy;
mod numbering;
mod obj;
mod off;
pub mod particles;
mod pcd;
mod pieces;
mod ply;
pub mod png;
mod polygons;
mod ptx;
mod solvers;
mod splats;
mod stl;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod three_mf;
pub mod video;
pub mod vtk;
pub mod xyz;

pub use columns::{normals_to_write, position_type, scalar_named};
pub use splats::streamed_sog;
pub use table::ColumnNames;
pub use text::csv_text;

use files::Opener;
use pieces::Reading;
use solvers::is_frame;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Data, Kind, Warnings};
use tetrascope_core::error::{InFile, Result, bail, catch_panic, ensure, failure};

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// The array that holds a flow's velocity, or its components with commas, if it is not to be found by its name.
    pub velocity: Option<String>,
    /// Multiplies the velocity, as where it has other units than the mesh.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub velocity_scale: Option<f64>,
    /// The array that is added to the points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub displacement: Option<String>,
    /// The first and last frame to keep, counted from 0, and the stride.
    pub frames: Option<[usize; 3]>,
    /// Gives the frames that are kept the times 0, this, twice this and so on.
    pub frame_interval: Option<f64>,
    /// Which way is up, whatever the file says. Only the clouds and meshes of glTF, whose up is +Y, are turned to it.
    pub up: Option<glam::DVec3>,
    /// Of a text table, whatever its header says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<ColumnNames>,
}

impl ReadOptions {
    fn chosen<T>(&self, frames: Vec<T>) -> Result<Vec<T>> {
        let Some([first, last, stride]) = self.frames else { return Ok(frames) };
        ensure!(
            first < frames.len() && first <= last,
            "there is no frame {first} to start from: there are {}, counted from 0",
            frames.len()
        );
        Ok(frames.into_iter().take(last.saturating_add(1)).skip(first).step_by(stride.max(1)).collect())
    }

    /// The frames that are kept, in their order, with their final times.
    fn chosen_and_retimed<T>(&self, frames: Vec<(f64, T)>) -> Result<Vec<(f64, T)>> {
        Ok(self.retimed(self.chosen(frames)?))
    }

    fn retimed<T>(&self, mut frames: Vec<(f64, T)>) -> Vec<(f64, T)> {
        if let Some(interval) = self.frame_interval {
            for (index, (time, _)) in frames.iter_mut().enumerate() {
                *time = index as f64 * interval;
            }
        }
        frames
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WriteOptions {
    /// Text instead of binary, where a format has both.
    pub ascii: bool,
    /// Identifies the job that made a VTK file; see `vtk::read_stamp`.
    pub stamp: Option<u64>,
    /// The splats' bands above this are dropped.
    pub sh_degree: u32,
    pub spz_version: u32,
    /// Whether splats get the PLY of Kerbl et al. (2023) to the letter.
    pub classic_ply: bool,
    /// Of a streamed SOG.
    pub levels: u32,
    /// This direction of a cloud or a mesh is turned to +Y in glTF.
    pub up: Option<glam::DVec3>,
}

impl WriteOptions {
    pub const USUAL: Self =
        Self { ascii: false, stamp: None, sh_degree: 3, spz_version: 3, classic_ply: false, levels: 4, up: None };
    pub const MAX_LEVELS: u32 = 16;
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self::USUAL
    }
}

/// What a reader is given.
pub struct Source<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    options: &'a ReadOptions,
    /// For further files that this one names.
    opener: &'a Opener,
    warnings: &'a mut Warnings,
}

/// What a writer is given.
pub struct Sink<'a> {
    /// Where the file will be once it is whole.
    path: &'a Path,
    out: &'a mut dyn Write,
    options: WriteOptions,
    progress: &'a Arc<Progress>,
    warnings: &'a mut Warnings,
}

/// Stops a writer once its job is cancelled.
struct Cancellable<'a> {
    out: &'a mut dyn Write,
    progress: &'a Arc<Progress>,
}

impl Write for Cancellable<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.progress.check().map_err(std::io::Error::other)?;
        self.out.write(&bytes[..bytes.len().min(4 << 20)])
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.out.flush()
    }
}

type Reader = fn(&mut Source) -> Result<Data>;
type Writer = fn(&Data, &mut Sink) -> Result<()>;

/// Those of meshes with arrays are in `solvers`.
const READERS: &[(&[&str], Reader)] = &[
    (&["ply"], ply::read),
    (&["bnpts"], bnpts::read),
    (xyz::EXTENSIONS, xyz::read),
    (&["obj"], obj::read),
    (&["stl"], stl::read),
    (&["off"], off::read),
    (&["glb", "gltf"], gltf::read),
    (&["pcd"], pcd::read),
    (&["las", "laz"], las::read),
    (&["e57"], e57::read),
    (&["ptx"], ptx::read),
    (&["conf"], conf::read),
    (&["splat"], splats::plain::read),
    (&["ksplat"], splats::ksplat::read),
    (&["spz"], splats::spz::read),
    (&["sog"], splats::sog::read_zip),
    (&["json"], splats::sog::read_loose),
];

/// An extension, the kinds of data that it can hold, and its writer.
const WRITERS: &[(&str, &[Kind], Writer)] = &[
    ("ply", &[Kind::Points, Kind::Mesh], ply::write),
    ("obj", &[Kind::Points, Kind::Mesh], obj::write),
    ("stl", &[Kind::Mesh], stl::write),
    ("3mf", &[Kind::Mesh], three_mf::write),
    ("glb", &[Kind::Points, Kind::Mesh], gltf::write_binary),
    ("vtp", &[Kind::Mesh], vtk::write_surface),
    ("csv", &[Kind::Points, Kind::Mesh], csv::write_points),
    ("xyz", &[Kind::Points, Kind::Mesh], xyz::write),
    ("las", &[Kind::Points, Kind::Mesh], las::write_plain),
    ("laz", &[Kind::Points, Kind::Mesh], las::write_compressed),
    ("e57", &[Kind::Points, Kind::Mesh], e57::write),
    ("pcd", &[Kind::Points, Kind::Mesh], pcd::write),
    ("ply", &[Kind::Splats], ply::write_splats),
    ("compressed.ply", &[Kind::Splats], ply::write_compressed),
    ("spz", &[Kind::Splats], splats::spz::write),
    ("sog", &[Kind::Splats], splats::sog::write_zip),
    ("glb", &[Kind::Splats], gltf::write_splats),
    ("splat", &[Kind::Splats], splats::plain::write),
    ("hier", &[Kind::Splats], splats::hier::write),
    ("vtu", &[Kind::Flow], vtk::write_flow),
    ("vti", &[Kind::Grid], vtk::write_grid),
    ("vtp", &[Kind::Lines], vtk::write_lines),
    ("npy", &[Kind::Grid], npy::write_grid),
    ("dxf", &[Kind::Lines], dxf::write),
    ("csv", &[Kind::Lines], csv::write_lines),
    ("csv", &[Kind::Grid, Kind::Particles], particles::write_csv),
    ("txt", &[Kind::Grid, Kind::Particles], particles::write_last_positions),
];

pub fn readable_extensions() -> Vec<&'static str> {
    let read_whole = READERS.iter().flat_map(|(extensions, _)| extensions.iter().copied());
    read_whole.chain(solvers::extensions()).chain(splats::hier::EXTENSIONS).chain(["gz"]).collect()
}

/// The extensions that can hold a kind of data, the usual one first.
pub fn writable_extensions(kind: Kind) -> Vec<&'static str> {
    WRITERS.iter().filter(|(_, kinds, _)| kinds.contains(&kind)).map(|(extension, ..)| *extension).collect()
}

/// Each file by itself, but for the frames of a flow, which differ only in their number.
pub fn data_sets(paths: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut sets = vec![Vec::new(); paths.len()];
    for (index, (path, first)) in paths.iter().zip(numbering::first_of_family(paths)).enumerate() {
        sets[if is_frame(path) { first } else { index }].push(path.clone());
    }
    sets.retain(|set| !set.is_empty());
    sets
}

/// Reads one data set: a file, the tiles of a cloud, or the frames of a flow as several files or a folder. Errors name the file.
pub fn read(paths: &[PathBuf], options: &ReadOptions, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    // Some of the libraries that read formats index into their input unchecked.
    let panicked = format!("{}: the reader failed; the file may be damaged", paths[0].display());
    let result = catch_panic(&panicked, || read_set(paths, options, opener, warnings));
    // A reader may have dressed the cancellation up as a fault of the file.
    opener.progress.check()?;
    let mut data = result?;
    if let Some(up) = options.up {
        let up = up.try_normalize().ok_or_else(|| failure!("up cannot be {up}"))?;
        match &mut data {
            Data::Splats(splats) => splats.up = up,
            Data::Points(points) => *points = points.clone().with_up(Some(up)),
            Data::Mesh(mesh) => *mesh = mesh.with_vertices(mesh.vertices().clone().with_up(Some(up)))?,
            _ => {}
        }
    }
    let names = match &data {
        Data::Flow(flow) => flow.array_names.iter().collect(),
        _ => data.all_fields().map(|field| &field.name).collect::<Vec<_>>(),
    };
    if let Some(name) = names.iter().find(|name| files::is_garbled(name)) {
        warnings
            .push(format!("The name `{name}` is garbled because the file is not UTF-8. Its numbers are not affected."));
    }
    Ok(data)
}

fn read_set(paths: &[PathBuf], options: &ReadOptions, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    match paths {
        [name] if let Some(data) = opener.held(name) => {
            let of_flows = ReadOptions { up: None, columns: None, ..options.clone() };
            ensure!(of_flows == ReadOptions::default(), "the options of reading apply only when a file is opened");
            Ok(data.clone())
        }
        [folder] if folder.join(streamed_sog::META).is_file() => {
            read_set(&[folder.join(streamed_sog::META)], options, opener, warnings)
        }
        [path] if streamed_sog::is_at(path) => streamed_sog::read(path, opener, warnings).in_file(path),
        [folder] if folder.join(splats::sog::META).is_file() => {
            read_set(&[folder.join(splats::sog::META)], options, opener, warnings)
        }
        [path] if solvers::reads(path) => solvers::read(paths, options, opener, warnings),
        [folder] if folder.is_dir() => {
            let reading = Reading::new(options, opener, Arc::default());
            let frames = folder::frames_in(folder, &reading).in_file(folder)?;
            warnings.extend(reading.into_warnings());
            read_set(&frames, options, opener, warnings)
        }
        [path] => read_file(path, options, opener, warnings).in_file(path),
        _ if paths.iter().all(|path| is_frame(path)) => solvers::read(paths, options, opener, warnings),
        _ => {
            let mut tiles = Vec::new();
            for path in paths {
                tiles.push(read_set(std::slice::from_ref(path), options, opener, warnings)?);
            }
            tetrascope_core::data::concat(&tiles.iter().collect::<Vec<_>>(), warnings).in_file(&paths[0])
        }
    }
}

fn read_file(path: &Path, options: &ReadOptions, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    let extension = files::extension(path);
    if splats::hier::EXTENSIONS.contains(&extension.as_str()) {
        return splats::hier::read(path, opener, warnings);
    }
    let Some((_, reader)) = READERS.iter().find(|(extensions, _)| extensions.contains(&extension.as_str())) else {
        path.metadata()?;
        bail!("unknown format; these can be read: {}", readable_extensions().join(", "));
    };
    reader(&mut Source { path, bytes: &opener.read(path)?, options, opener, warnings })
}

fn writer(path: &Path, kind: Kind) -> Result<Writer> {
    let name = path.to_string_lossy().to_lowercase();
    // The longest that fits, since one extension may end another.
    let fitting = WRITERS
        .iter()
        .filter(|(extension, kinds, _)| name.ends_with(&format!(".{extension}")) && kinds.contains(&kind));
    let found = fitting.max_by_key(|(extension, ..)| extension.len());
    found.map(|(.., writer)| *writer).ok_or_else(|| match writable_extensions(kind).join(", .") {
        none if none.is_empty() => failure!("no format can be written for {kind}"),
        known => failure!("this result ({kind}) can be saved as .{known}"),
    })
}

/// Fails if data of this kind could not be saved there, so that no long computation is wasted.
pub fn check_writable(path: &Path, kind: Kind) -> Result<()> {
    if kind == Kind::Splats && streamed_sog::is_at(path) {
        return streamed_sog::older_files(path).map(drop).in_file(path);
    }
    writer(path, kind).in_file(path)?;
    files::check_writable(path)
}

/// What writing would warn of, as far as that is known without doing it.
pub fn foreseen_losses(extension: &str, data: &Data, options: WriteOptions) -> Result<Warnings> {
    let mut warnings = Warnings::new();
    losses::warn(extension, data, options, &mut warnings)?;
    if let (Some(points), "las" | "laz") = (data.points(), extension) {
        las::warn_of_changes(points, &mut warnings)?;
    }
    if let Data::Splats(splats) = data {
        splats::losses::warn(&splats::leaves_to_write(splats, options)?, extension, options, &mut warnings)?;
    }
    Ok(warnings)
}

pub fn write(
    path: &Path,
    data: &Data,
    options: WriteOptions,
    progress: &Arc<Progress>,
    warnings: &mut Warnings,
) -> Result<()> {
    let writer = writer(path, data.kind()).in_file(path)?;
    losses::warn(&files::extension(path), data, options, warnings)?;
    files::write_atomic(path, |out| {
        let out = &mut Cancellable { out, progress };
        let result = writer(data, &mut Sink { path, out, options, progress, warnings });
        result.map_err(|error| progress.check().err().unwrap_or(error))
    })
}
