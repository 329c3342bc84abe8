//! Finds the velocity among a file's arrays, under the names that solvers give it.
use super::data_array::DataArray;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, bail};

const USUAL_NAMES: [&str; 4] = ["velocity", "u", "v", "vel"];
/// A vector with one of these in its name is not taken for the velocity just for being the only one.
const OTHER_VECTORS: [&str; 9] =
    ["normal", "displace", "wss", "traction", "vortic", "color", "rgb", "coord", "position"];

pub struct Choice {
    pub name: String,
    /// Arrays, each with the time that its name gives.
    pub members: Vec<(usize, Option<f64>)>,
}

impl Choice {
    pub fn first_time(&self) -> Option<f64> {
        self.members[0].1
    }
}

/// A name without the number that ends it, as in `velocity_00020`, and that number.
pub fn split_suffix(name: &str) -> (&str, Option<f64>) {
    let numbered = name
        .rsplit_once('_')
        .and_then(|(stem, end)| Some((stem, Some(end.parse().ok().filter(|time: &f64| time.is_finite())?))));
    numbered.unwrap_or((name, None))
}

/// Adds a vector for each set of scalars named like `Ux`, `x_velocity` or `u`, with those for y and perhaps z.
pub fn join_components(arrays: &mut Vec<DataArray>) {
    for first in 0..arrays.len() {
        let lower = arrays[first].name.to_lowercase();
        let on_cells = arrays[first].on_cells;
        let (stem, names) = match (lower.strip_suffix('x'), lower.strip_prefix('x')) {
            _ if lower == "u" => ("velocity", ["u", "v", "w"].map(String::from)),
            (Some(stem), _) => (stem, ["x", "y", "z"].map(|axis| format!("{stem}{axis}"))),
            (_, Some(stem)) => (stem, ["x", "y", "z"].map(|axis| format!("{axis}{stem}"))),
            _ => continue,
        };
        let find = |name: String| {
            arrays
                .iter()
                .find(|array| array.width == 1 && array.on_cells == on_cells && array.name.eq_ignore_ascii_case(&name))
        };
        let name = stem.trim_matches(['_', '-', ':', ' ', '.']);
        let [x, y, z] = names.map(find);
        let is_new = !name.is_empty() && arrays.iter().all(|array| !array.name.eq_ignore_ascii_case(name));
        if let (Some(x), Some(y), true) = (x, y, is_new) {
            let values =
                (0..x.values.len()).flat_map(|n| [x.values[n], y.values[n], z.map_or(0.0, |z| z.values[n])]).collect();
            arrays.push(DataArray { name: name.into(), width: 3, values, scalar: Scalar::F64, on_cells });
        }
    }
}

/// The vectors' names. Those that differ only in their number are one name.
pub fn vector_names(arrays: &[DataArray]) -> Vec<String> {
    let vectors = || arrays.iter().filter(|array| array.is_vector());
    let mut names: Vec<String> = Vec::new();
    for DataArray { name, .. } in vectors() {
        let stem = split_suffix(name).0;
        let is_series = USUAL_NAMES.iter().any(|usual| stem.eq_ignore_ascii_case(usual))
            || vectors().any(|other| other.name != *name && split_suffix(&other.name).0 == stem);
        let name = if is_series { stem } else { name };
        if names.iter().all(|known| known != name) {
            names.push(name.into());
        }
    }
    names
}

pub fn choose(arrays: &[DataArray], wanted: Option<&str>) -> Result<Option<Choice>> {
    let names = vector_names(arrays);
    let called = |wanted: &str| {
        names
            .iter()
            .find(|name| *name == wanted)
            .or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(wanted)))
    };
    let likely: Vec<&String> =
        names.iter().filter(|name| OTHER_VECTORS.iter().all(|other| !name.to_lowercase().contains(other))).collect();
    let name = match wanted {
        Some(wanted) => called(wanted).map_or(wanted, String::as_str),
        None => {
            let by_name = USUAL_NAMES
                .into_iter()
                .find_map(called)
                .or_else(|| likely.iter().copied().find(|name| name.to_lowercase().contains("veloc")));
            let Some(name) = by_name.or((likely.len() == 1).then(|| likely[0])) else { return Ok(None) };
            name
        }
    };
    let mut members = Vec::new();
    for (index, array) in arrays.iter().enumerate().filter(|(_, array)| array.is_vector()) {
        if array.name == name {
            members = vec![(index, None)];
            break;
        }
        let (stem, time) = split_suffix(&array.name);
        if stem == name {
            members.push((index, time));
        }
    }
    if members.is_empty() {
        bail!("there is no vector array `{name}`; there are: {}", names.join(", "));
    }
    Ok(Some(Choice { name: name.into(), members }))
}
