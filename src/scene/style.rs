//! How a layer looks.

use super::controls::Controls;
use super::{Colormap, Content, Measurement};
use glam::{DVec3, Vec2};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use tetrascope_algorithms::geometry::selection::Stroke;
use tetrascope_core::data::{Bounds, Data, HalfSpace, Lattice};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shading {
    #[default]
    Smooth,
    Flat,
    /// The surface, with its edges drawn over it.
    Edges,
    Wireframe,
}

impl Shading {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Smooth, "Smooth"), (Self::Flat, "Flat"), (Self::Edges, "Edges"), (Self::Wireframe, "Wire")];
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

impl Paths {
    pub const ALL: [(Self, &str); 3] = [(Self::Lines, "Lines"), (Self::Particles, "Particles"), (Self::Both, "Both")];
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
    pub range: Option<[f64; 2]>,
    pub log: bool,
    pub reverse: bool,
    /// Whether each whole number has a colour of its own, instead of a place on the colour map.
    pub by_class: bool,
    pub hidden_classes: BTreeSet<u8>,
    /// Empty for the field's name.
    pub legend_title: String,
    /// Of the legend's lower left corner, in fractions of the image from its upper left. None leaves it in the row.
    pub legend_position: Option<Vec2>,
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
    /// The length of the fastest arrow, in spacings between arrows.
    pub arrow_length: f32,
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
    /// What is highlighted, until a step is made of it.
    pub selection: Arc<Vec<Stroke>>,
    pub measurements: Arc<Vec<Measurement>>,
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
            log: false,
            reverse: false,
            by_class: false,
            hidden_classes: BTreeSet::new(),
            legend_title: String::new(),
            legend_position: None,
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
            arrow_length: 2.0,
            selection: Arc::default(),
            measurements: Arc::default(),
        }
    }
}

impl Style {
    /// The extra that shows a cloud's normals as lines.
    pub const NORMALS: &str = "normals";
    /// The extra that shows a velocity as arrows.
    pub const ARROWS: &str = "arrows";

    /// The extra that shows the edges of a lattice's box.
    pub const OUTLINE: &str = "outline";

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

    /// For a flow in which something else is to be seen.
    pub fn shell() -> Self {
        Self { color: [190, 210, 232], opacity: 0.2, ..Self::default() }
    }

    pub fn suggested(content: &Content) -> Self {
        let mut style = Self::default();
        match content.data() {
            Data::Flow(_) if content.boundary_moves || (!content.has_velocity() && content.fields.len() > 3) => {
                style.color_by(content.fields.first());
            }
            // On a wall the speed is zero, so it is shown inside.
            Data::Flow(_) => {
                style = Self::shell();
                if content.has_velocity() {
                    style.extras.insert(Self::ARROWS.into());
                }
            }
            data @ (Data::Grid(_) | Data::Lines(_)) => {
                style.color_by(content.stored_fields().next());
                style.slice_axis = content.focus.size().min_position();
                // One that comes from a flow has that round it.
                if matches!(data, Data::Grid(_)) && content.flow.is_none() {
                    style.extras.insert(Self::OUTLINE.into());
                }
                if data.field("ftle").is_some() {
                    // It has no black, in which low values would look like the gaps that have none.
                    style.colormap = Colormap::Plasma;
                }
            }
            // A survey without colours shows its relief.
            data @ Data::Points(points) if points.colors().is_none() && data.field("classification").is_some() => {
                style.color_by(content.field("z"))
            }
            _ => {}
        }
        style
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
        ensure!(self.selection.iter().all(Stroke::is_valid), "a stroke of the selection is not valid");
        ensure!(
            self.measurements.iter().all(|measurement| measurement.is_plot() || !measurement.points().is_empty()),
            "a measurement has no points"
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

    /// What a layer that is made from this one starts with.
    pub fn inherited(&self) -> Self {
        Self { extras: BTreeSet::new(), selection: Arc::default(), measurements: Arc::default(), ..self.clone() }
    }
}
