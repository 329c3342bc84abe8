//! Finds the velocity among a file's arrays, under the names that solvers give it.
use super::DataArray;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, bail};

const USUAL_NAMES: [&str; 4] = ["velocity", "u", "v", "vel"];
/// A vector with one of these in its name is only taken for the velocity if it is asked for.
const OTHER_VECTORS: [&str; 13] = [
    "normal", "disp", "wss", "traction", "vortic", "color", "rgb", "coord", "position", "mesh", "grid", "solid",
    "shear",
];

pub struct Choice {
    /// Whether it was taken only for being the one vector that could be the velocity.
    pub is_guess: bool,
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

fn is_usual(name: &str) -> bool {
    USUAL_NAMES.iter().any(|usual| name.eq_ignore_ascii_case(usual)) || name.to_lowercase().contains("veloc")
}

pub fn is_displacement(name: &str) -> bool {
    let lower = name.to_lowercase();
    lower.contains("displ") || lower == "disp"
}

fn scalar_named<'a>(arrays: &'a [DataArray], name: &str) -> Option<&'a DataArray> {
    let scalars = || arrays.iter().filter(|array| array.width == 1);
    scalars().find(|array| array.name == name).or_else(|| scalars().find(|array| array.name.eq_ignore_ascii_case(name)))
}

/// If a scalar's name is like `Ux`, `x_velocity`, `U_0` or `u`, the name of its vector and those of the three components.
fn component_names(arrays: &[DataArray], first: &str) -> Option<(String, [String; 3])> {
    let first = first.to_lowercase();
    let bare = |stem: &str| stem.trim_matches(['_', '-', ':', ' ', '.']).to_owned();
    if first == "u" {
        return Some(("velocity".into(), ["u", "v", "w"].map(String::from)));
    }
    if let Some(stem) = first.strip_suffix('x') {
        return Some((bare(stem), ["x", "y", "z"].map(|axis| format!("{stem}{axis}"))));
    }
    if let Some(stem) = first.strip_prefix('x') {
        return Some((bare(stem), ["x", "y", "z"].map(|axis| format!("{axis}{stem}"))));
    }
    // Other numbered scalars are more likely one quantity at several times.
    let stem = first.strip_suffix('0').filter(|stem| is_usual(&bare(stem)) || is_displacement(stem))?;
    scalar_named(arrays, &format!("{stem}3")).is_none().then(|| (bare(stem), [0, 1, 2].map(|n| format!("{stem}{n}"))))
}

fn add_vector(arrays: &mut Vec<DataArray>, name: &str, components: &[&str]) {
    let found: Vec<&DataArray> = components.iter().map_while(|name| scalar_named(arrays, name.trim())).collect();
    let is_new = !name.is_empty() && arrays.iter().all(|array| !array.name.eq_ignore_ascii_case(name));
    if is_new && found.len() >= 2 && found.iter().all(|array| array.on_cells == found[0].on_cells) {
        let values: Vec<&[f64]> = found.iter().map(|array| array.values.as_slice()).collect();
        arrays
            .push(DataArray { on_cells: found[0].on_cells, ..DataArray::from_components(name, &values, Scalar::F64) });
    }
}

/// Adds a vector for each set of scalars that are named like components, and for those that `wanted` lists with commas.
pub fn join_components(arrays: &mut Vec<DataArray>, wanted: Option<&str>) {
    let listed: Vec<&str> = wanted.unwrap_or("").split(',').collect();
    if listed.len() <= 3 && listed.iter().all(|name| scalar_named(arrays, name.trim()).is_some()) {
        add_vector(arrays, wanted.unwrap_or(""), &listed);
    }
    for first in 0..arrays.len() {
        if let Some((name, components)) = component_names(arrays, &arrays[first].name) {
            add_vector(arrays, &name, &components.each_ref().map(String::as_str));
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
            let named =
                |word: &str| likely.iter().copied().find(|name| is_usual(name) && name.to_lowercase().contains(word));
            let by_name =
                USUAL_NAMES.into_iter().find_map(called).or_else(|| named("fluid")).or_else(|| named("veloc"));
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
        if name.contains(',') {
            let scalars: Vec<&str> = arrays.iter().filter(|array| array.width == 1).map(|array| &*array.name).collect();
            bail!("`{name}` are not two or three scalar arrays; there are: {:.300}", scalars.join(", "));
        }
        bail!("there is no vector array `{name}`; there are: {}", names.join(", "));
    }
    Ok(Some(Choice { is_guess: wanted.is_none() && !is_usual(name), name: name.into(), members }))
}
