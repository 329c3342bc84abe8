//! The files of flow solvers. Each reader lists a file's moments, and `pieces` makes data of those.

mod cf;
mod cgns;
mod ensight;
mod exodus;
mod openfoam;
mod tecplot;
#[cfg(test)]
mod tests;
mod xdmf;

use crate::files::{self, Opener};
use crate::pieces::{Moment, Reading, read_series};
use crate::{ReadOptions, vtk};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::{InFile, Result, ensure};

type Lister = fn(&Path, &Reading) -> Result<Vec<Moment>>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Several such files can be the frames of one flow.
    Frame,
    /// It lists other files.
    List,
    /// It holds or describes a whole run.
    Run,
    Surface,
}

const FORMATS: &[(&[&str], Role, Lister)] = &[
    (&["vtu", "vtk", "vti", "vts", "vtr", "pvtu", "pvti", "pvts", "pvtr", "vtm", "vtmb"], Role::Frame, vtk::moments),
    (&["vtp", "pvtp"], Role::Surface, vtk::moments),
    (&["vtkhdf"], Role::Frame, vtk::hdf_moments),
    (&["pvd"], Role::List, vtk::collection_moments),
    (&["series"], Role::List, vtk::series_moments),
    (&["foam", "openfoam"], Role::Run, openfoam::moments),
    (&["case", "encas"], Role::Run, ensight::moments),
    (&["xdmf", "xmf"], Role::Run, xdmf::moments),
    (&["e", "exo", "ex2"], Role::Run, exodus::moments),
    (&["cgns"], Role::Frame, cgns::moments),
    (&["dat", "tec", "vec"], Role::Frame, tecplot::moments),
    (&["nc", "nc4"], Role::Frame, cf::moments),
];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|(extensions, ..)| extensions.iter().copied())
}

fn format_of(path: &Path) -> Option<(Role, Lister)> {
    let extension = files::extension(path);
    let found = FORMATS.iter().find(|(extensions, ..)| extensions.contains(&extension.as_str()));
    found.map(|&(_, role, lister)| (role, lister))
}

pub fn reads(path: &Path) -> bool {
    if path.is_dir() { openfoam::is_case(path) } else { format_of(path).is_some() }
}

/// Whether several files of this kind can be the frames of one flow.
pub fn is_frame(path: &Path) -> bool {
    format_of(path).is_some_and(|(role, _)| role == Role::Frame)
}

/// Whether it stands for all the frames of a flow.
pub fn is_list(path: &Path) -> bool {
    format_of(path).is_some_and(|(role, _)| matches!(role, Role::List | Role::Run))
}

/// A list may name VTK files by any extension.
pub fn moments_of(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let lister: Lister = match format_of(path) {
        _ if openfoam::is_case(path) => openfoam::moments,
        Some((_, lister)) => lister,
        None => vtk::moments,
    };
    lister(path, reading).in_file(path)
}

/// The one moment of a file that a list names.
pub fn listed_moment(path: &Path, reading: &Reading) -> Result<Moment> {
    ensure!(
        format_of(path).is_none_or(|(role, _)| role != Role::List),
        "a list names another list, {}",
        path.display()
    );
    let mut moments = moments_of(path, reading)?;
    ensure!(moments.len() == 1, "the list gives {} one time, but it has {}", path.display(), moments.len());
    Ok(moments.swap_remove(0))
}

pub fn read(paths: &[PathBuf], options: &ReadOptions, opener: &Opener, warnings: &mut Warnings) -> Result<Data> {
    let reading = Reading::new(options, opener, Arc::default());
    let mut moments = Vec::new();
    for path in paths {
        let own = moments_of(path, &reading)?;
        ensure!(!own.is_empty(), "{}: there are no frames", path.display());
        moments.extend(own);
    }
    let data = read_series(moments, &reading)?;
    warnings.extend(reading.into_warnings());
    Ok(data)
}
