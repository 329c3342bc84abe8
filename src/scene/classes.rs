//! The names and colours of a field's classes. Each class has its own, whatever others are there.

use crate::ShownField;

/// The fields whose classes are ours.
pub const FAULT: &str = "fault";
pub const TOLERANCE: &str = "tolerance_class";

type Class = (&'static str, [u8; 3]);

/// The standard classes of the ASPRS, in LAS 1.4, and the colours in which they are commonly shown.
const SURVEY: [Class; 19] = [
    ("Never classified", [150, 150, 150]),
    ("Unclassified", [200, 200, 200]),
    ("Ground", [176, 124, 72]),
    ("Low vegetation", [168, 214, 112]),
    ("Medium vegetation", [92, 178, 80]),
    ("High vegetation", [32, 128, 64]),
    ("Building", [226, 96, 72]),
    ("Low noise", [232, 72, 200]),
    ("Key point", [250, 220, 80]),
    ("Water", [64, 132, 226]),
    ("Rail", [130, 90, 170]),
    ("Road", [96, 100, 112]),
    ("Overlap", [236, 232, 150]),
    ("Wire guard", [240, 180, 60]),
    ("Wire conductor", [250, 140, 30]),
    ("Tower", [170, 60, 60]),
    ("Wire connector", [120, 210, 210]),
    ("Bridge deck", [110, 130, 190]),
    ("High noise", [170, 50, 150]),
];

/// In the order of `printing::Fault`.
const FAULTS: [Class; 5] = [
    ("Sound", [205, 205, 200]),
    ("At a hole", [255, 60, 40]),
    ("Misturned", [40, 120, 255]),
    ("Crossing", [255, 190, 0]),
    ("Not manifold", [225, 40, 225]),
];

#[derive(Clone, Copy)]
pub enum ToleranceClass {
    Within,
    Above,
    Below,
    NotMeasured,
}

const TOLERANCES: [Class; 4] = [
    ("Within", [110, 200, 130]),
    ("Above", [230, 70, 50]),
    ("Below", [60, 110, 230]),
    ("Not measured", [140, 140, 140]),
];

impl ToleranceClass {
    pub fn of(distance: f32, tolerance: f32) -> Self {
        match distance {
            _ if distance.is_nan() => Self::NotMeasured,
            _ if distance > tolerance => Self::Above,
            _ if distance < -tolerance => Self::Below,
            _ => Self::Within,
        }
    }
}

impl ShownField {
    fn own_classes(&self) -> Option<&'static [Class]> {
        match self.name.as_str() {
            FAULT => Some(&FAULTS),
            TOLERANCE => Some(&TOLERANCES),
            _ => None,
        }
    }

    /// Whether it is best shown with a colour for each class.
    pub fn is_classification(&self) -> bool {
        !self.classes.is_empty() && (self.own_classes().is_some() || self.name.to_lowercase().contains("class"))
    }

    pub fn class_color(&self, class: u8) -> [u8; 3] {
        let other = colorous::TABLEAU10[usize::from(class) % colorous::TABLEAU10.len()];
        self.own_classes().unwrap_or(&SURVEY).get(usize::from(class)).map_or(other.as_array(), |(_, color)| *color)
    }

    pub fn class_name(&self, class: u8) -> String {
        if let Some((name, _)) = self.own_classes().and_then(|classes| classes.get(usize::from(class))) {
            return name.to_string();
        }
        match SURVEY.get(usize::from(class)) {
            Some((name, _)) if self.name.to_lowercase().ends_with("classification") => format!("{class}  {name}"),
            _ => class.to_string(),
        }
    }
}
