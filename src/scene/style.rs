//! How a layer looks.

use super::Content;
use crate::data::{Data, Field};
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
    /// From black. These two add up where two fields are shown together.
    Ember,
    Ice,
}

impl Colormap {
    pub const ALL: [(Self, &str); 7] = [
        (Self::Viridis, "Viridis"),
        (Self::Inferno, "Inferno"),
        (Self::Cividis, "Cividis"),
        (Self::Turbo, "Turbo"),
        (Self::RedBlue, "Red to blue"),
        (Self::Ember, "Ember"),
        (Self::Ice, "Ice"),
    ];

    pub fn at(self, share: f32) -> [u8; 3] {
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Inferno => colorous::INFERNO,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::RedBlue => colorous::RED_BLUE,
            Self::Ember => return [255.0, 96.0, 40.0].map(|full: f32| (full * share * share) as u8),
            Self::Ice => return [40.0, 150.0, 255.0].map(|full: f32| (full * share * share) as u8),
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

/// What is drawn of path lines. Particles are where the clock puts them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paths {
    Lines,
    Particles,
    #[default]
    Both,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// Used where there is no field, and no colours of the data's own or `own_colors` is off.
    pub color: [u8; 3],
    pub own_colors: bool,
    pub field: Option<String>,
    /// Shown on a lattice with the first, in two colours instead of the colour map.
    pub second_field: Option<String>,
    pub colormap: Colormap,
    /// None follows the field.
    pub range: Option<[f32; 2]>,
    pub opacity: f32,
    pub shading: Shading,
    /// Of lines, and the least of points, in pixels. Points grow to close the gaps between them.
    pub width: f32,
    /// Whether a cloud's normals are drawn as lines.
    pub normals: bool,
    pub paths: Paths,
    /// Whether a lattice is drawn as a volume instead of a slice.
    pub volume: bool,
    /// The volume's transfer function: its opacity at even steps across the range.
    pub opacities: [f32; 11],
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
            colormap: if data.field("ftle").is_some() { Colormap::Inferno } else { Colormap::Viridis },
            range: None,
            opacity: if matches!(data, Data::Flow(_)) { 0.2 } else { 1.0 },
            shading: Shading::Smooth,
            width: 2.0,
            normals: false,
            second_field: None,
            paths: Paths::default(),
            volume: false,
            opacities: [0.0, 0.0, 0.0, 0.0, 0.0, 0.02, 0.08, 0.2, 0.4, 0.65, 0.85],
            slice_axis: content.focus.size().min_position(),
            slice_position: 0.5,
            tau: 3.0,
        }
    }

    pub fn opacity_at(&self, share: f32) -> f32 {
        let along = share * (self.opacities.len() - 1) as f32;
        let below = (along as usize).min(self.opacities.len() - 2);
        self.opacities[below] + (along - below as f32) * (self.opacities[below + 1] - self.opacities[below])
    }

    /// Each field that is shown, with its colour map.
    pub fn shown_fields<'a>(&'a self, content: &'a Content) -> Vec<(&'a Field, Colormap)> {
        match [&self.field, &self.second_field].map(|name| content.data.field(name.as_ref()?)) {
            [Some(first), Some(second)] if matches!(content.data, Data::Grid(_)) => {
                vec![(first, Colormap::Ember), (second, Colormap::Ice)]
            }
            [first, _] => Vec::from_iter(first.map(|field| (field, self.colormap))),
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
