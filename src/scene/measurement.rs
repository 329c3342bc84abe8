//! Measurements and plots, which stay with the layer on which they were started.

use crate::numbers::{fixed, number, quantity};
use crate::{Content, Figure};
use glam::DVec3;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measurement {
    Point(DVec3),
    Distance([DVec3; 2]),
    /// At the middle one.
    Angle([DVec3; 3]),
    /// Of a polygon, seen from where it looks largest.
    Area(Vec<DVec3>),
    /// A plot of the fields along a line.
    Profile([DVec3; 2]),
    /// A plot of the fields at a point over time.
    History(DVec3),
    /// A plot over time of what passes a flow's openings, or a slice of it.
    FlowRate,
}

/// Lengths in a layer's unit and precision.
#[derive(Clone, Copy)]
pub struct Lengths<'a> {
    pub content: &'a Content,
    pub figure: &'a Figure,
}

impl Lengths<'_> {
    pub fn length(&self, value: f64) -> String {
        match self.content.decimals {
            Some(decimals) => format!("{} {}", fixed(value, decimals), self.figure.length_unit).trim_end().into(),
            None => quantity(value, &self.figure.length_unit),
        }
    }

    pub fn area(&self, value: f64) -> String {
        let unit = &self.figure.length_unit;
        if unit.is_empty() { number(value) } else { format!("{} {unit}²", number(value)) }
    }

    /// Without a step in the file, it has the digits that single precision has over data of this size.
    pub fn position(&self, point: DVec3) -> String {
        let decimals = self.content.decimals.unwrap_or((5.0 - self.content.extent().log10()).clamp(0.0, 12.0) as usize);
        let coordinates = point.to_array().map(|value| fixed(value, decimals)).join(", ");
        format!("{coordinates} {}", self.figure.length_unit).trim_end().into()
    }
}

fn sides(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    (0..corners.len()).map(|n| [corners[n], corners[(n + 1) % corners.len()]])
}

impl Measurement {
    pub fn points(&self) -> &[DVec3] {
        match self {
            Self::Point(point) | Self::History(point) => std::slice::from_ref(point),
            Self::Distance(ends) | Self::Profile(ends) => ends,
            Self::Angle(corners) => corners,
            Self::Area(corners) => corners,
            Self::FlowRate => &[],
        }
    }

    pub fn points_mut(&mut self) -> &mut [DVec3] {
        match self {
            Self::Point(point) | Self::History(point) => std::slice::from_mut(point),
            Self::Distance(ends) | Self::Profile(ends) => ends,
            Self::Angle(corners) => corners,
            Self::Area(corners) => corners,
            Self::FlowRate => &mut [],
        }
    }

    pub fn is_plot(&self) -> bool {
        matches!(self, Self::Profile(_) | Self::History(_) | Self::FlowRate)
    }

    /// What it is called and comes to; then further rows. `up` tells horizontal from vertical.
    pub fn rows(&self, lengths: Lengths, up: DVec3) -> Vec<(&'static str, String)> {
        match *self {
            Self::Point(point) => vec![("Point", lengths.position(point))],
            Self::History(point) => vec![("Over time", lengths.position(point))],
            Self::FlowRate => vec![("Flow rate", "over time".into())],
            Self::Profile([from, to]) => vec![("Profile", lengths.length(from.distance(to)))],
            Self::Distance([from, to]) => vec![
                ("Distance", lengths.length(from.distance(to))),
                ("Horizontal", lengths.length((to - from).reject_from(up).length())),
                ("Vertical", lengths.length((to - from).dot(up))),
            ],
            Self::Angle([from, corner, to]) => {
                vec![("Angle", format!("{:.1}°", (from - corner).angle_between(to - corner).to_degrees()))]
            }
            Self::Area(ref corners) => {
                let twice: DVec3 = sides(corners).map(|[a, b]| (a - corners[0]).cross(b - corners[0])).sum();
                vec![
                    ("Area", lengths.area(twice.length() / 2.0)),
                    ("In plan", lengths.area(twice.dot(up).abs() / 2.0)),
                    ("Perimeter", lengths.length(sides(corners).map(|[a, b]| a.distance(b)).sum())),
                ]
            }
        }
    }
}
