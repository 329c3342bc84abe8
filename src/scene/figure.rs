//! What an image of the scene has besides its layers.

use super::Orbit;
use glam::UVec2;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::data::Camera;
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    /// A dark gradient.
    Studio,
    Solid([u8; 3]),
    Transparent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figure {
    /// Of saved images and videos.
    pub size: UVec2,
    /// Saved images are drawn this many times as wide and high, and then reduced.
    pub supersampling: u32,
    pub background: Background,
    pub legend: bool,
    pub axes: bool,
    pub scale_bar: bool,
    /// As the user names them.
    pub time_unit: String,
    pub length_unit: String,
    /// Nothing nearer to the camera is drawn; by default a small fraction of the scene's size.
    pub near: Option<f64>,
    pub detail: LodSettings,
}

impl Default for Figure {
    fn default() -> Self {
        Self {
            size: UVec2::new(1920, 1080),
            supersampling: 1,
            background: Background::Studio,
            legend: true,
            axes: false,
            scale_bar: false,
            time_unit: String::new(),
            length_unit: String::new(),
            near: None,
            detail: LodSettings::default(),
        }
    }
}

impl Figure {
    pub const MAX_SUPERSAMPLING: u32 = 4;

    pub fn check(&self) -> Result<()> {
        let Self { size, supersampling, .. } = *self;
        ensure!(
            size.min_element() > 0 && size.max_element() <= Camera::MAX_SIDE,
            "an image cannot have a size of {size}"
        );
        ensure!((1..=Self::MAX_SUPERSAMPLING).contains(&supersampling), "supersampling cannot be {supersampling}");
        ensure!(self.near.is_none_or(|near| near > 0.0), "the near plane must be in front of the camera");
        if let Some(camera) = &self.detail.frozen {
            camera.check()?;
        }
        Ok(())
    }
}

/// From where and when the scene is seen. Unlike the scene, this has no undo.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewState {
    pub orbit: Orbit,
    /// Used instead of the orbit's, which cannot have two focal lengths or a shifted centre.
    pub camera: Option<Camera>,
    pub time: Option<f64>,
}

impl ViewState {
    pub fn camera(&self, size: UVec2) -> Camera {
        self.camera.map_or_else(|| self.orbit.camera(size), |camera| camera.resized(size))
    }
}
