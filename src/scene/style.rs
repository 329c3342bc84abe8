//! How a layer looks.

use super::Content;
use super::controls::Controls;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tetrascope_core::data::{Bounds, Data, Field, HalfSpace, Lattice};
use tetrascope_core::error::{Result, ensure};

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

    pub fn at(self, fraction: f32) -> [u8; 3] {
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Inferno => colorous::INFERNO,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::RedBlue => colorous::RED_BLUE,
            Self::Ember => return [255.0, 96.0, 40.0].map(|full: f32| (full * fraction * fraction) as u8),
            Self::Ice => return [40.0, 150.0, 255.0].map(|full: f32| (full * fraction * fraction) as u8),
        };
        gradient.eval_continuous(fraction.into()).as_array()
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

/// What is left in view of a layer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clip {
    Plane(HalfSpace),
    Box(Bounds),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// Of the field, for its legend.
    pub unit: String,
    /// Where a field has no value. Without it a slice has a hole there, and anything else is grey.
    pub no_data: Option<[u8; 3]>,
    pub clip: Option<Clip>,
    pub opacity: f32,
    pub shading: Shading,
    /// Of lines, and the least of points, in pixels. Points grow to close the gaps between them.
    pub width: f32,
    /// The names of what is drawn besides the layer itself.
    pub extras: BTreeSet<String>,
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
    pub by_height: bool,
}

/// For clouds and meshes, so that overlapping scans can be told apart.
const TINTS: [[u8; 3]; 5] = [[214, 205, 190], [140, 185, 225], [230, 165, 130], [160, 205, 150], [200, 165, 215]];

impl Default for Style {
    fn default() -> Self {
        Self {
            color: TINTS[0],
            own_colors: true,
            field: None,
            second_field: None,
            colormap: Colormap::Viridis,
            range: None,
            unit: String::new(),
            no_data: None,
            clip: None,
            opacity: 1.0,
            shading: Shading::Smooth,
            width: 2.0,
            extras: BTreeSet::new(),
            paths: Paths::default(),
            volume: false,
            opacities: [0.0, 0.0, 0.0, 0.0, 0.0, 0.02, 0.08, 0.2, 0.4, 0.65, 0.85],
            slice_axis: 2,
            slice_position: 0.5,
            tau: 3.0,
            by_height: false,
        }
    }
}

impl Style {
    /// The extra that shows a cloud's normals as lines.
    pub const NORMALS: &str = "normals";

    /// With the next tint if another layer has its colour.
    pub fn beside(self, taken: &[[u8; 3]]) -> Self {
        let free = TINTS.into_iter().find(|tint| !taken.contains(tint)).filter(|_| self.color == TINTS[0]);
        Self { color: free.unwrap_or(self.color), ..self }
    }

    /// Whether the user has changed nothing.
    pub fn is_suggested(&self, content: &Content) -> bool {
        let color = if TINTS.contains(&self.color) { TINTS[0] } else { self.color };
        Self { color, ..self.clone() } == Self::suggested(content)
    }

    pub fn suggested(content: &Content) -> Self {
        match content.data() {
            Data::Flow(_) => Self { color: [190, 210, 232], opacity: 0.2, ..Self::default() },
            data @ (Data::Grid(_) | Data::Lines(_)) => Self {
                field: content.fields.first().map(|shown| shown.name().into()),
                colormap: if data.field("ftle").is_some() { Colormap::Inferno } else { Colormap::Viridis },
                slice_axis: content.focus.size().min_position(),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// Adds a switch for one of the `extras`.
    pub fn offer_extra(&mut self, ui: &mut dyn Controls, label: &str, name: &str) {
        let mut on = self.extras.contains(name);
        if ui.switch(label, "", &mut on) && !self.extras.remove(name) {
            self.extras.insert(name.into());
        }
    }

    pub fn check(&self) -> Result<()> {
        let fractions = [self.opacity, self.slice_position].into_iter().chain(self.opacities);
        ensure!(
            fractions.into_iter().all(|fraction| (0.0..=1.0).contains(&fraction)),
            "an opacity or a slice's position is not from 0 to 1"
        );
        ensure!(
            self.slice_axis < 3 && self.width <= 64.0 && self.tau >= 0.0,
            "an axis, a width or tau is out of range"
        );
        Ok(())
    }

    /// What is shown lies in all of these.
    pub fn half_spaces(&self) -> Vec<HalfSpace> {
        match self.clip {
            None => Vec::new(),
            Some(Clip::Plane(plane)) => vec![plane],
            Some(Clip::Box(Bounds { low, high })) => DVec3::AXES
                .map(|axis| [HalfSpace { point: low, normal: axis }, HalfSpace { point: high, normal: -axis }])
                .concat(),
        }
    }

    /// The axis across which a lattice is sliced; none if it is drawn as a volume.
    pub fn slice_across(&self, lattice: &Lattice) -> Option<usize> {
        if lattice.counts.min_element() == 1 {
            Some(lattice.counts.min_position())
        } else {
            (!self.volume).then_some(self.slice_axis)
        }
    }

    pub fn opacity_at(&self, fraction: f32) -> f32 {
        let along = fraction * (self.opacities.len() - 1) as f32;
        let below = (along as usize).min(self.opacities.len() - 2);
        self.opacities[below] + (along - below as f32) * (self.opacities[below + 1] - self.opacities[below])
    }

    /// Each field that is shown, with its colour map.
    pub fn shown_fields<'a>(&'a self, content: &'a Content) -> Vec<(&'a Field, Colormap)> {
        match [&self.field, &self.second_field].map(|name| Some(&content.field(name.as_ref()?)?.field)) {
            [Some(first), Some(second)] if matches!(content.data(), Data::Grid(_)) => {
                vec![(first, Colormap::Ember), (second, Colormap::Ice)]
            }
            [first, _] => Vec::from_iter(first.map(|field| (field, self.colormap))),
        }
    }

    pub fn first_colormap(&self, content: &Content) -> Colormap {
        self.shown_fields(content).first().map_or(self.colormap, |(_, colormap)| *colormap)
    }

    /// The field that colours this content, and the values at the ends of the colour map.
    pub fn coloring<'a>(&'a self, content: &Content) -> Option<(&'a str, [f32; 2])> {
        let field = self.field.as_deref()?;
        content.range_of(field).map(|own| (field, self.range.unwrap_or(own)))
    }
}
