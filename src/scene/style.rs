//! How a layer looks.

use super::Content;
use crate::data::Data;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colormap {
    #[default]
    Viridis,
    Inferno,
    Cividis,
    Turbo,
    RedBlue,
}

impl Colormap {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Viridis, "Viridis"),
        (Self::Inferno, "Inferno"),
        (Self::Cividis, "Cividis"),
        (Self::Turbo, "Turbo"),
        (Self::RedBlue, "Red to blue"),
    ];

    pub fn at(self, share: f32) -> [u8; 3] {
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Inferno => colorous::INFERNO,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::RedBlue => colorous::RED_BLUE,
        };
        gradient.eval_continuous(share.into()).as_array()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shading {
    #[default]
    Smooth,
    Flat,
    Wireframe,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// Used where there is no field, and no colours of the data's own or `own_colors` is off.
    pub color: [u8; 3],
    pub own_colors: bool,
    pub field: Option<String>,
    pub colormap: Colormap,
    /// None follows the field.
    pub range: Option<[f32; 2]>,
    pub opacity: f32,
    pub shading: Shading,
    /// Of lines, and the least of points, in pixels. Points grow to close the gaps between them.
    pub width: f32,
    /// Whether a cloud's normals are drawn as lines.
    pub normals: bool,
    pub slice_axis: usize,
    /// From 0 at the lattice's low side to 1 at its high side.
    pub slice_position: f32,
    /// See `splats::Placed`.
    pub tau: f32,
}

impl Style {
    pub fn suggested(content: &Content) -> Self {
        let data = &content.data;
        let is_result = matches!(data, Data::Grid(_) | Data::Lines(_));
        Self {
            color: if matches!(data, Data::Flow(_)) { [190, 210, 232] } else { [214, 205, 190] },
            own_colors: true,
            field: data.fields().first().filter(|_| is_result).map(|field| field.name.clone()),
            colormap: if matches!(data, Data::Grid(_)) { Colormap::Inferno } else { Colormap::Viridis },
            range: None,
            opacity: if matches!(data, Data::Flow(_)) { 0.2 } else { 1.0 },
            shading: Shading::Smooth,
            width: 2.0,
            normals: false,
            slice_axis: content.focus.size().min_position(),
            slice_position: 0.5,
            tau: 3.0,
        }
    }

    /// The field that colours this content, and the values at the ends of the colour map.
    pub fn coloring<'a>(&'a self, content: &Content) -> Option<(&'a str, [f32; 2])> {
        let field = self.field.as_deref()?;
        content.range_of(field).map(|own| (field, self.range.unwrap_or(own)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    /// The window's dark gradient.
    Studio,
    Solid([u8; 3]),
    Transparent,
}
