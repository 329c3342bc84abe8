//! The `cameras.json` of 3D Gaussian Splatting.

use super::files;
use crate::data::Camera;
use crate::error::{InFile, Result, ensure, failure};
use glam::{DMat3, DQuat, DVec2, DVec3, UVec2};
use std::path::Path;

pub struct Named {
    pub name: String,
    pub camera: Camera,
}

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
    fn checked(self) -> Result<Named> {
        let (name, size, focal) = (self.img_name, UVec2::new(self.width, self.height), DVec2::new(self.fx, self.fy));
        let axes = DMat3::from_cols_array_2d(&self.rotation).transpose();
        let is_rotation = (axes * axes.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.01) && axes.determinant() > 0.0;
        ensure!(is_rotation, "camera `{name}` has a rotation that is not one");
        ensure!(focal.min_element() > 0.0, "camera `{name}` needs focal lengths above zero");
        ensure!(
            size.min_element() > 0 && size.max_element() <= Camera::MAX_SIDE,
            "camera `{name}` has a size of {size}"
        );
        Ok(Named { name, camera: Camera::centred(self.position, DQuat::from_mat3(&axes).normalize(), focal, size) })
    }
}

pub fn read(path: &Path) -> Result<Vec<Named>> {
    let parse = || {
        let entries: Vec<Entry> = serde_json::from_str(&files::decode(&files::Contents::open(path)?))
            .map_err(|error| failure!("this is not a list of cameras: {error}"))?;
        ensure!(!entries.is_empty(), "there are no cameras");
        entries.into_iter().map(Entry::checked).collect()
    };
    parse().in_file(path)
}

/// The camera with this name, or else with this index.
pub fn choose(cameras: &[Named], wanted: &str) -> Result<Camera> {
    let found =
        cameras.iter().find(|named| named.name == wanted).or_else(|| cameras.get(wanted.parse::<usize>().ok()?));
    found.map(|named| named.camera).ok_or_else(|| failure!("there is no camera `{wanted}` among its {}", cameras.len()))
}
