//! From a field's values to colours.

use crate::numbers::ticks;
use crate::{Content, FieldSource, ShownField, Style};
use serde::{Deserialize, Serialize};
use tetrascope_core::data::{Data, VELOCITY_FIELDS};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colormap {
    #[default]
    Viridis,
    Inferno,
    Plasma,
    Cividis,
    Turbo,
    RedBlue,
    /// From black. These two add up where two fields are shown together.
    Ember,
    Ice,
}

impl Colormap {
    pub const ALL: [(Self, &str); 8] = [
        (Self::Viridis, "Viridis"),
        (Self::Inferno, "Inferno"),
        (Self::Plasma, "Plasma"),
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
            Self::Plasma => colorous::PLASMA,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::RedBlue => colorous::RED_BLUE,
            Self::Ember => return [255.0, 96.0, 40.0].map(|full: f32| (full * fraction * fraction) as u8),
            Self::Ice => return [40.0, 150.0, 255.0].map(|full: f32| (full * fraction * fraction) as u8),
        };
        gradient.eval_continuous(fraction.into()).as_array()
    }
}

/// A field as one layer shows it.
#[derive(Clone, Copy)]
pub struct Coloring<'a> {
    pub field: &'a ShownField,
    pub colormap: Colormap,
    /// The values at the ends of the colour map. They differ, and on a logarithmic scale they are above zero.
    pub range: [f64; 2],
    pub is_logarithmic: bool,
    pub is_reversed: bool,
    pub by_class: bool,
}

impl Coloring<'_> {
    /// From 0 at the range's first end to 1 at its second.
    pub fn fraction_of(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.range[0], self.range[1], value].map(|x| if self.is_logarithmic { x.ln() } else { x });
        (value - low) / (high - low)
    }

    pub fn color_at(&self, fraction: f32) -> [u8; 3] {
        self.colormap.at(if self.is_reversed { 1.0 - fraction } else { fraction })
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        ticks(self.range, self.is_logarithmic)
    }

    /// Whether there are values below the range, and above it.
    pub fn clips(&self) -> [bool; 2] {
        let fractions =
            || self.field.sample.iter().filter(|value| value.is_finite()).map(|&value| self.fraction_of(value));
        // The logarithm of a negative value is NaN.
        [
            fractions().any(|fraction| fraction < -1e-3 || fraction.is_nan()),
            fractions().any(|fraction| fraction > 1.001),
        ]
    }
}

fn usable_range(field: &ShownField, [mut low, mut high]: [f64; 2], is_logarithmic: bool) -> [f64; 2] {
    if is_logarithmic {
        high = if high > 0.0 { high } else { 1.0 };
        if low <= 0.0 {
            let least = field.sample.iter().copied().filter(|&value| value > 0.0).fold(high, f64::min);
            low = least.max(1e-4 * high);
        }
        return if low == high { [low / 10.0, high * 10.0] } else { [low, high] };
    }
    let pad = if low == high { low.abs().max(1.0) } else { 0.0 };
    [low - pad, high + pad]
}

impl Style {
    fn is_logarithmic_for(&self, field: &ShownField) -> bool {
        self.log && !matches!(field.source, FieldSource::Axis(_))
    }

    /// See `Coloring::range`.
    pub fn range_for(&self, field: &ShownField) -> [f64; 2] {
        usable_range(field, self.range.unwrap_or(field.range), self.is_logarithmic_for(field))
    }

    /// The field that colours this content. Without one, arrows show their speed.
    pub fn coloring<'a>(&self, content: &'a Content) -> Option<Coloring<'a>> {
        let name = self.field.as_deref().or(self.extras.contains(Self::ARROWS).then_some(VELOCITY_FIELDS[0]))?;
        let field = content.field(name)?;

        let is_paired = self.second_shown(content).is_some();
        Some(Coloring {
            field,
            colormap: if is_paired { Colormap::Ember } else { self.colormap },
            range: self.range_for(field),
            is_logarithmic: self.is_logarithmic_for(field),
            is_reversed: self.reverse && !is_paired,
            by_class: self.by_class && !field.classes.is_empty() && !matches!(content.data(), Data::Grid(_)),
        })
    }

    fn second_shown<'a>(&self, content: &'a Content) -> Option<&'a ShownField> {
        content.field(self.second_field.as_ref()?).filter(|_| matches!(content.data(), Data::Grid(_)))
    }

    /// The first, and that of a lattice's second field.
    pub fn colorings<'a>(&self, content: &'a Content) -> Vec<Coloring<'a>> {
        let Some(first) = self.coloring(content) else { return Vec::new() };
        match self.second_shown(content) {
            Some(field) => vec![first, Coloring { field, colormap: Colormap::Ice, ..first }],
            None => vec![first],
        }
    }

    /// As `color_by`, where the user has asked to see the field. A flow that is still a shell becomes opaque for it.
    pub fn show_field(&mut self, field: &ShownField, content: &Content) {
        if matches!(content.data(), Data::Flow(_)) && self.field.is_none() && self.opacity == Self::shell().opacity {
            self.opacity = 1.0;
            self.extras.remove(Self::ARROWS);
        }
        self.color_by(Some(field));
    }

    /// Chooses a field, and forgets what was set for the last one.
    pub fn color_by(&mut self, field: Option<&ShownField>) {
        self.field = field.map(|field| field.name.clone());
        self.by_class = field.is_some_and(ShownField::is_classification);
        self.hidden_classes.clear();
        self.second_field = None;
        self.range = None;
        self.unit.clear();
        self.legend_title.clear();
    }
}
