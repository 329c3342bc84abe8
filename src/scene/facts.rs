//! What a content holds, as tables of names and values.

use crate::numbers::{count, number, quantity};
use crate::{Content, FieldSource, Figure, Lengths};
use tetrascope_algorithms::flow::BoundaryPatch;
use tetrascope_core::data::{Data, Field};
use tetrascope_core::error::Result;

const MOST_PATCHES: usize = 40;

pub type Rows = Vec<(String, String)>;

/// How much there is of it.
pub fn counts(content: &Content, figure: &Figure) -> Rows {
    let (elements, name) = content.element_count();
    let mut rows = vec![(name.to_owned(), count(elements))];
    let mut add = |name: &str, value: String| rows.push((name.into(), value));
    match content.data() {
        Data::Mesh(mesh) => {
            add("Vertices", count(mesh.vertices().len()));
            if let Some(texture) = mesh.texture() {
                add("Textures", count(texture.images().len()));
            }
        }
        Data::Flow(flow) => {
            if flow.planar_mesh.is_none() {
                add("Wall faces", count(content.wall_faces));
                add("Open faces", count(content.open_faces));
            }
            if flow.motion.is_some() {
                add("Mesh", "moves".into());
            }
            if let Some([first, last]) = flow.time_span() {
                add("Frames", count(flow.frames.len()));
                if first < last {
                    add(
                        "Time",
                        format!("{} to {}", quantity(first, &figure.time_unit), quantity(last, &figure.time_unit)),
                    );
                }
                add("Top speed", quantity(flow.top_speed().into(), &figure.unit_of("speed", "")));
            }
        }
        Data::Splats(splats) => {
            add("SH degree", splats.degree.to_string());
            add("Up", (splats.up + 0.0).to_array().map(number).join(", "));
        }
        Data::Grid(grid) => add("Lattice", grid.lattice().counts.to_array().map(|side| side.to_string()).join(" × ")),
        Data::Points(_) | Data::Lines(_) | Data::Particles(_) => {}
    }
    rows
}

/// The kinds and areas of a flow's patches.
pub fn patches(content: &Content, figure: &Figure) -> Rows {
    let lengths = Lengths { content, figure };
    let row = |patch: &BoundaryPatch| {
        let kind = format!("{:?}", patch.kind).to_lowercase();
        (patch.name.clone(), format!("{kind}, area {}", lengths.area(patch.area)))
    };
    content.patches.iter().take(MOST_PATCHES).map(row).collect()
}

/// Where it is.
pub fn extent(content: &Content, figure: &Figure) -> Rows {
    let lengths = Lengths { content, figure };
    let mut rows = Rows::new();
    let mut add = |name: &str, value: String| rows.push((name.into(), value));
    let sides = content.bounds.size().to_array().map(number).join(" × ");
    let label = if matches!(content.data(), Data::Splats(_)) { "Subject's size" } else { "Size" };
    add(label, format!("{sides} {}", figure.length_unit).trim_end().into());
    add("From", lengths.position(content.bounds.low));
    add("To", lengths.position(content.bounds.high));
    if content.is_cloud_or_mesh() {
        add("Spacing", quantity(content.spacing, &figure.length_unit));
    }
    if let Some(unit) = content.length_unit {
        add("File's unit", unit.into());
    }
    if let Some(system) = content.coordinate_system() {
        add("System", system);
    }
    rows
}

fn extremes(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn extremes_of_field(field: &Field) -> Result<Option<[f64; 2]>> {
    let numbers = field.numbers()?;
    Ok(extremes((0..field.len()).map(|row| numbers.value(row))))
}

/// Each field's least and greatest value, which takes a pass over it. Those of a flow come from a sample, and say so.
pub fn field_ranges(content: &Content) -> Result<Rows> {
    let mut rows = Rows::new();
    for shown in &content.fields {
        let (range, prefix) = match &shown.source {
            FieldSource::Stored(field) => (extremes_of_field(field)?, ""),
            FieldSource::Flow(_) => (extremes(shown.sample.iter().copied()), "≈ "),
            FieldSource::Axis(_) => continue,
        };
        let text =
            range.map_or("no values".into(), |[low, high]| format!("{prefix}{} to {}", number(low), number(high)));
        rows.push((shown.name.clone(), text));
    }
    Ok(rows)
}
