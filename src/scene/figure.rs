//! What an image of the scene has besides its layers.

use super::{Orbit, Up};
use glam::UVec2;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::data::Camera;
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    /// A grey gradient, which stands out from both ends of viridis.
    #[serde(rename = "grey_studio")]
    Studio,
    #[serde(rename = "studio")]
    DarkStudio,
    LightStudio,
    Solid([u8; 3]),
    Transparent,
}

impl Background {
    /// At the top and at the bottom; white where it is transparent.
    pub fn colors(self) -> [[u8; 3]; 2] {
        match self {
            Self::Studio => [[86, 92, 104], [58, 63, 73]],
            Self::DarkStudio => [[44, 49, 60], [17, 19, 24]],
            Self::LightStudio => [[250, 251, 253], [214, 219, 227]],
            Self::Solid(color) => [color; 2],
            Self::Transparent => [[255; 3]; 2],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figure {
    /// Of saved images and videos.
    pub size: UVec2,
    /// Pixels an inch, for an image that has a size on paper.
    pub dpi: Option<u32>,
    /// Saved images are drawn this many times as wide and high, and then reduced.
    pub supersampling: u32,
    /// Whether saved images and videos show all directions, without annotations.
    pub panorama: bool,
    pub background: Background,
    pub legend: bool,
    pub axes: bool,
    pub scale_bar: bool,
    /// Scenes from before there was one have none.
    #[serde(default)]
    pub time_label: bool,
    /// A grid on the ground, which lies across this direction.
    pub grid: Option<Up>,
    pub ambient_occlusion: bool,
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
            dpi: None,
            supersampling: 1,
            panorama: false,
            background: Background::Studio,
            legend: true,
            axes: false,
            scale_bar: false,
            time_label: true,
            grid: None,
            ambient_occlusion: false,
            time_unit: String::new(),
            length_unit: String::new(),
            near: None,
            detail: LodSettings::default(),
        }
    }
}

impl Figure {
    pub const PANORAMA_SIZE: UVec2 = UVec2::new(4096, 2048);
    pub const MAX_SUPERSAMPLING: u32 = 4;
    pub const MAX_DPI: u32 = 9600;

    /// A field's unit: its own, or else what follows from the figure's.
    pub fn unit_of(&self, field: &str, own: &str) -> String {
        let Self { time_unit: time, length_unit: length, .. } = self;
        let is_velocity = tetrascope_core::data::VELOCITY_FIELDS.contains(&field);
        match field {
            _ if !own.is_empty() => own.into(),
            "ftle" | "ftle_backward" | "vorticity" | "vorticity_x" | "vorticity_y" | "vorticity_z" | "divergence"
            | "strain_rate"
                if !time.is_empty() =>
            {
                format!("1/{time}")
            }
            "residence" | "age" | "time" => time.clone(),
            "distance" | "distance along the line" | "size" | "x" | "y" | "z" => length.clone(),
            _ if is_velocity && !time.is_empty() && !length.is_empty() => format!("{length}/{time}"),
            _ => String::new(),
        }
    }

    pub fn check(&self) -> Result<()> {
        let Self { size, supersampling, .. } = *self;
        ensure!(
            size.min_element() > 0 && size.max_element() <= Camera::MAX_SIDE,
            "an image cannot have a size of {size}"
        );
        ensure!((1..=Self::MAX_SUPERSAMPLING).contains(&supersampling), "supersampling cannot be {supersampling}");
        ensure!(self.dpi.is_none_or(|dpi| (1..=Self::MAX_DPI).contains(&dpi)), "the resolution is out of range");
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
