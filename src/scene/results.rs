//! A step's results as a table.

use crate::measurement::Lengths;
use crate::numbers::{count, duration, fixed, number, quantity};
use crate::{Content, Figure};
use serde_json::Value;

#[derive(Clone, Copy)]
enum Format {
    Count,
    Length,
    Area,
    Volume,
    Percent,
    Plain,
}

/// The statistics that are shown, by their names in the command line's reports.
const ROWS: &[(&str, &str, Format)] = &[
    ("sections", "Sections", Format::Count),
    ("lines", "Lines", Format::Count),
    ("min_value", "Least value", Format::Plain),
    ("length", "Length", Format::Length),
    ("above", "Volume above", Format::Volume),
    ("below", "Volume below", Format::Volume),
    ("area", "Area", Format::Area),
    ("volume", "Volume", Format::Volume),
    ("components", "Pieces", Format::Count),
    ("vertices_welded", "Vertices welded", Format::Count),
    ("triangles_dropped", "Triangles dropped", Format::Count),
    ("triangles_turned", "Triangles turned", Format::Count),
    ("holes_filled", "Holes filled", Format::Count),
    ("holes", "Holes", Format::Count),
    ("non_manifold_edges", "Edges not manifold", Format::Count),
    ("misturned_edges", "Misturned edges", Format::Count),
    ("self_intersections", "Crossing triangles", Format::Count),
    ("scale", "Scale", Format::Plain),
    ("depth", "Depth", Format::Count),
    ("rmse", "RMS error", Format::Length),
    ("overlap", "Overlap", Format::Percent),
    ("measured", "Measured", Format::Count),
    ("within", "Within tolerance", Format::Percent),
    ("mean", "Mean distance", Format::Length),
    ("median", "Median distance", Format::Length),
    ("p95", "95% are nearer than", Format::Length),
    ("rms", "RMS distance", Format::Length),
    ("min", "Least distance", Format::Length),
    ("max", "Largest distance", Format::Length),
    ("seeds", "Seeds", Format::Count),
    ("inside", "Stayed inside", Format::Count),
    ("left", "Left the flow", Format::Count),
    ("outside", "Started outside", Format::Count),
    ("steps", "Steps", Format::Count),
    ("error_median", "Median error", Format::Length),
    ("error_p95", "95% of errors under", Format::Length),
    ("error_max", "Largest error", Format::Length),
    ("splats", "Splats", Format::Count),
    ("nodes", "Nodes", Format::Count),
    ("mean_blend", "Mean blend", Format::Plain),
];

fn matrix_rows(matrix: &Value, rows: &mut Vec<(String, String)>) {
    for (index, row) in matrix.as_array().into_iter().flatten().take(3).enumerate() {
        let cells: Vec<String> =
            row.as_array().into_iter().flatten().filter_map(Value::as_f64).map(|cell| fixed(cell, 6)).collect();
        rows.push((format!("Matrix row {}", index + 1), cells.join(" ")));
    }
}

/// Each row is a name and a value. `input` is the first that the content was made from.
pub fn results(content: &Content, input: &Content, figure: &Figure) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    let data = content.data();
    let mut add_count = |name: &str, now: usize, before: Option<usize>| {
        rows.push((name.to_owned(), count(now)));
        if let Some(removed) = before.and_then(|before| before.checked_sub(now)).filter(|&removed| removed > 0) {
            rows.push((format!("{name} removed"), count(removed)));
        }
    };
    let is_alike = data.kind() == input.data().kind();
    if let Some(triangles) = data.triangles() {
        add_count("Triangles", triangles.len(), input.data().triangles().map(|triangles| triangles.len()));
    } else if content.stats.get("points").is_some() {
        let name = if matches!(data, tetrascope_core::data::Data::Splats(_)) { "Splats" } else { "Points" };
        add_count(name, data.point_count(), is_alike.then(|| input.data().point_count()));
    }
    let watertight = content.stats["watertight"].as_bool();
    rows.extend(watertight.map(|is_so| ("Watertight".into(), if is_so { "Yes" } else { "No" }.into())));
    let lengths = Lengths { content, figure };
    let text = |value: f64, format: Format| match format {
        Format::Count => count(value as usize),
        // Means are finer than the file's step.
        Format::Length if value.abs() < 1.0 => quantity(value, &figure.length_unit),
        Format::Length => lengths.length(value),
        Format::Area => lengths.area(value),
        Format::Volume if figure.length_unit.is_empty() => number(value),
        Format::Volume => quantity(value, &format!("{}³", figure.length_unit)),
        Format::Percent => format!("{}%", fixed(100.0 * value, 1)),
        Format::Plain => number(value),
    };
    for &(key, name, format) in ROWS {
        // Only a closed mesh has a volume.
        if let Some(value) = content.stats[key].as_f64().filter(|_| key != "volume" || watertight != Some(false)) {
            rows.push((name.into(), text(value, format)));
        }
    }
    for (index, residual) in content.stats["residuals"].as_array().into_iter().flatten().enumerate() {
        rows.push((format!("Residual {}", index + 1), text(residual.as_f64().unwrap_or(f64::NAN), Format::Length)));
    }
    for exit in content.stats["exits"].as_array().into_iter().flatten() {
        let name = format!("Left by {} ({})", exit["name"].as_str().unwrap_or(""), exit["patch"]);
        rows.push((name, count(exit["count"].as_u64().unwrap_or(0) as usize)));
    }
    matrix_rows(&content.stats["transform"], &mut rows);
    rows.push(("Computed in".into(), duration(content.computed_in.as_secs_f64())));
    rows
}
