//! A capture's cameras: the `cameras.json` of 3D Gaussian Splatting, Nerfstudio's `transforms.json`, or a COLMAP model.

use super::files::{self, Opener};
use super::{colmap, nerfstudio};
use glam::{DMat3, DQuat, DVec2, DVec3, UVec2};
use std::path::Path;
use tetrascope_core::data::{Camera, NamedCamera, Warnings};
use tetrascope_core::error::{InFile, Result, ensure, failure};

#[derive(serde::Deserialize)]
struct Entry {
    #[serde(default)]
    img_name: String,
    width: u32,
    height: u32,
    position: DVec3,
    /// World from camera, by rows.
    rotation: [[f64; 3]; 3],
    fx: f64,
    fy: f64,
}

impl Entry {
    fn checked(self) -> Result<NamedCamera> {
        let name = self.img_name;
        let size = UVec2::new(self.width, self.height);
        let focal = DVec2::new(self.fx, self.fy);
        let axes = DMat3::from_cols_array_2d(&self.rotation).transpose();
        let is_rotation = (axes * axes.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.01) && axes.determinant() > 0.0;
        ensure!(is_rotation, "camera `{name}` has a rotation that is not one");
        Ok(NamedCamera {
            name,
            camera: Camera::centered(self.position, DQuat::from_mat3(&axes).normalize(), focal, size),
        })
    }
}

fn read_list(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<NamedCamera>> {
    let bytes = opener.read(path)?;
    let text = files::decode(&bytes);
    if text.trim_start().starts_with('{') {
        return nerfstudio::read(&text, warnings);
    }
    let entries: Vec<Entry> =
        serde_json::from_str(&text).map_err(|error| failure!("this is not a list of cameras: {error}"))?;
    entries.into_iter().map(Entry::checked).collect()
}

/// Whether a path that the user opened holds cameras rather than data.
pub fn are_at(path: &Path) -> bool {
    let is_model = ["bin", "txt"].contains(&files::extension(path).as_str())
        && ["cameras", "images"].contains(&files::stem(path).as_str());
    is_model
        || colmap::find(path).is_some()
        || (files::extension(path) == "json" && !files::stem(path).ends_with("meta"))
}

pub fn read(path: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<NamedCamera>> {
    let mut parse = || -> Result<_> {
        let cameras = match files::extension(path).as_str() {
            _ if path.is_dir() => colmap::read(
                &colmap::find(path).ok_or_else(|| failure!("the folder has no COLMAP model"))?,
                opener,
                warnings,
            ),
            "bin" | "txt" => colmap::read(path, opener, warnings),
            _ => read_list(path, opener, warnings),
        }?;
        ensure!(!cameras.is_empty(), "there are no cameras");
        for NamedCamera { name, camera } in &cameras {
            camera.check().map_err(|error| error.context(format!("camera `{name}`")))?;
        }
        Ok(cameras)
    };
    parse().in_file(path)
}

/// The camera with this name, with or without its extension; or else with this index. By default the first.
pub fn read_one(path: &Path, wanted: Option<&str>, opener: &Opener, warnings: &mut Warnings) -> Result<Camera> {
    let cameras = read(path, opener, warnings)?;
    let Some(wanted) = wanted else { return Ok(cameras[0].camera) };
    let by_stem = || cameras.iter().find(|named| named.name.rsplit_once('.').is_some_and(|(stem, _)| stem == wanted));
    let by_index = || cameras.get(wanted.parse::<usize>().ok()?);
    let found = cameras.iter().find(|named| named.name == wanted).or_else(by_stem).or_else(by_index);
    found
        .map(|named| named.camera)
        .ok_or_else(|| failure!("there is no camera `{wanted}` among its {}", cameras.len()))
        .in_file(path)
}
