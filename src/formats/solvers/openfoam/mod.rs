//! An OpenFOAM case: a folder for each time, in the case itself or in each of its `processor` folders.

mod field;
mod mesh;
mod parser;

use crate::files::folder_of;
use crate::pieces::{LastRead, Moment, Piece, Reading};
use field::{VolumeField, stated_patch};
use mesh::{PolyMesh, read_points};
use parser::existing;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::error::{InFile, Result, ensure, failure};

pub fn is_case(folder: &Path) -> bool {
    ["constant/polyMesh", "processor0/constant/polyMesh"].iter().any(|mesh| folder.join(mesh).is_dir())
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(folder).in_file(folder)?;
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// A time, and the folders that hold its fields, its mesh's faces and its mesh's points.
#[derive(Clone)]
struct Time {
    value: f64,
    name: String,
    faces_in: String,
    points_in: String,
}

/// Those that have the velocity, in order. A time takes the mesh of the latest folder that has one.
fn times_in(folder: &Path, velocity: &str) -> Result<Vec<Time>> {
    let with_value = |name: String| Some((name.parse().ok().filter(|value: &f64| value.is_finite())?, name));
    let mut all: Vec<(f64, String)> = names_in(folder)?.into_iter().filter_map(with_value).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut times = Vec::new();
    let mut faces_in = String::from("constant");
    let mut points_in = faces_in.clone();
    for (value, name) in all {
        let has = |file: &str| existing(folder.join(&name).join(file)).is_file();
        if has("polyMesh/faces") {
            faces_in = name.clone();
        }
        if has("polyMesh/points") {
            points_in = name.clone();
        }
        if has(velocity) {
            times.push(Time { value, name, faces_in: faces_in.clone(), points_in: points_in.clone() });
        }
    }
    Ok(times)
}

/// The case, or one processor's part of it.
struct Domain {
    folder: PathBuf,
    mesh: LastRead<PolyMesh>,
}

impl Domain {
    /// The names of the files that may be fields. Those that end in `_0` are an earlier step's, and `uniform` is a
    /// link to a folder, which some copies turn into a file.
    fn field_names(folder: &Path) -> Result<BTreeSet<String>> {
        let is_plain =
            |name: &str| !name.starts_with('.') && ["~", "_0", ".orig", ".bak"].iter().all(|end| !name.ends_with(end));
        let files = names_in(folder)?.into_iter().filter(|name| folder.join(name).is_file());
        Ok(files
            .map(|name| name.trim_end_matches(".gz").to_owned())
            .filter(|name| is_plain(name) && name != "uniform")
            .collect())
    }

    fn pieces(&self, time: &Time, velocity_name: &str, reading: &Reading) -> Result<Vec<Piece>> {
        let opener = reading.opener;
        let mesh_folder = self.folder.join(&time.faces_in).join("polyMesh");
        let mesh = self.mesh.get(&mesh_folder, || PolyMesh::read(&mesh_folder, opener))?;
        let points_folder = self.folder.join(&time.points_in).join("polyMesh");
        let points = reading.meshes.points.get(&points_folder, || read_points(&points_folder, opener))?;
        let folder = self.folder.join(&time.name);
        let velocity = VolumeField::read(&folder, velocity_name, opener)?;
        let velocity =
            velocity.ok_or_else(|| failure!("this is no field on cells")).in_file(&folder.join(velocity_name))?;

        let mut body = Piece { points: points.clone(), cells: mesh.cells.clone(), ..Piece::default() };
        let mut patches = Vec::new();
        for patch in &mesh.patches {
            if let Some((name, stated)) = stated_patch(patch, &mesh.patches, &velocity) {
                let piece = Piece { points: points.clone(), cells: patch.faces.clone(), name, ..Piece::default() };
                patches.push((patch, Piece { stated: Some(stated), ..piece }));
            }
        }
        let mut add = |field: &VolumeField| -> Result<()> {
            let on_cells = field.on_cells(mesh.cells.len())?;
            for (patch, piece) in &mut patches {
                piece.arrays.extend(field.on_patch(patch)?);
            }
            body.arrays.push(on_cells);
            Ok(())
        };
        add(&velocity).in_file(&folder.join(velocity_name))?;
        // The other fields are not needed for tracing, so one that cannot be read does not stop the rest.
        for name in Self::field_names(&folder)?.iter().filter(|name| *name != velocity_name) {
            let field = VolumeField::read(&folder, name, opener);
            if let Err(error) =
                field.and_then(|field| field.map_or(Ok(()), |own| add(&own).in_file(&folder.join(name))))
            {
                opener.progress.check()?;
                reading.warn(format!("A field was left out. {error}."));
            }
        }
        Ok([body].into_iter().chain(patches.into_iter().map(|(_, piece)| piece)).collect())
    }
}

/// The processors' folders if they have later times than the case itself.
fn domains_and_times(case: &Path, velocity: &str) -> Result<(Vec<PathBuf>, Vec<Time>)> {
    let names = names_in(case)?;
    let whole = if case.join("constant/polyMesh").is_dir() { times_in(case, velocity)? } else { Vec::new() };
    let count = names
        .iter()
        .filter(|name| name.strip_prefix("processor").is_some_and(|end| end.parse::<u32>().is_ok()))
        .count();
    let processors: Vec<PathBuf> = (0..count).map(|number| case.join(format!("processor{number}"))).collect();
    let parts = processors.first().map(|first| times_in(first, velocity)).transpose()?.unwrap_or_default();
    let last = |times: &[Time]| times.last().map_or(f64::NEG_INFINITY, |time| time.value);
    if last(&parts) > last(&whole) {
        return Ok((processors, parts));
    }
    if let Some(collated) = names.iter().find(|name| name.starts_with("processors")) {
        let is_reconstructed = last(&times_in(&case.join(collated), velocity)?) <= last(&whole);
        ensure!(is_reconstructed, "collated files cannot be read; run reconstructPar first");
    }
    Ok((vec![case.into()], whole))
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let case = if path.metadata()?.is_dir() { path } else { folder_of(path) };
    ensure!(is_case(case), "constant/polyMesh is missing");
    let velocity = reading.options.velocity.clone().unwrap_or("U".into());
    let (folders, mut times) = domains_and_times(case, &velocity)?;
    ensure!(!times.is_empty(), "no time has the field `{velocity}`");
    if times.len() > 1 && times[0].value == 0.0 {
        let initial = VolumeField::read(&folders[0].join(&times[0].name), &velocity, reading.opener)?;
        if initial.is_some_and(|initial| !initial.is_plain()) {
            reading
                .warn("The time 0 was left out: its velocity is a formula or a macro that only OpenFOAM can work out.");
            times.remove(0);
        }
    }
    let domains: Arc<[Domain]> = folders.into_iter().map(|folder| Domain { folder, mesh: LastRead::new() }).collect();
    let moment = |time: Time| {
        let domains = domains.clone();
        let velocity = velocity.clone();
        Moment::new(path, Some(time.value), move |reading| {
            let pieces = domains.par_iter().map(|domain| domain.pieces(&time, &velocity, reading));
            Ok(pieces.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    };
    Ok(times.into_iter().map(moment).collect())
}
