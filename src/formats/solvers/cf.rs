//! NetCDF by the CF conventions: a velocity's components on one grid, whose axes are variables of their own.
//!
//! Longitude and latitude stay in degrees, so the velocity becomes degrees a second on a sphere.

use crate::netcdf::{NetCdf, attribute, scalar};
use crate::pieces::{DataArray, Moment, Piece, Reading, structured_counts};
use glam::DVec3;
use netcdf_reader::NcVariable;
use std::path::Path;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, bail, ensure, failure};

const EARTH_RADIUS: f64 = 6_371_000.0;
/// For each component, parts of its standard names.
const STANDARD_NAMES: [[&str; 3]; 3] =
    [["eastward", "x_velocity", "x_wind"], ["northward", "y_velocity", "y_wind"], ["upward", "z_velocity", "z_wind"]];
/// Usual names, where `*` is u, v or w.
const NAMES: [&str; 9] = ["*", "*o", "*a", "*10", "*wnd", "*vel", "*gos", "water_*", "*_velocity"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Space(usize),
    Time,
}

/// What a dimension's own variable, or else its name, says that it is.
fn role(file: &NetCdf, dimension: &str) -> Option<Role> {
    let said =
        |name: &str| file.find(dimension).map(|variable| attribute(variable, name).to_lowercase()).unwrap_or_default();
    let name = dimension.to_lowercase();
    let units = said("units");
    let is = |axis: &str, starts: &[&str]| {
        said("axis") == axis || name == axis || starts.iter().any(|start| name.starts_with(start))
    };
    if is("t", &["time"]) || units.contains(" since ") {
        Some(Role::Time)
    } else if is("x", &["lon"]) || is_east(&units) {
        Some(Role::Space(0))
    } else if is("y", &["lat"]) || is_north(&units) {
        Some(Role::Space(1))
    } else {
        (is("z", &["dep", "lev", "height", "alt"]) || !said("positive").is_empty()).then_some(Role::Space(2))
    }
}

fn is_east(units: &str) -> bool {
    units.starts_with("degree") && (units.ends_with("east") || units.ends_with("_e"))
}

fn is_north(units: &str) -> bool {
    units.starts_with("degree") && (units.ends_with("north") || units.ends_with("_n"))
}

/// The metres in a unit of length, or in the one that a unit of speed starts with.
fn metres(units: &str) -> Option<f64> {
    match units.to_lowercase().split([' ', '/', '.', '_']).next()?.trim_end_matches('s') {
        "m" | "meter" | "metre" => Some(1.0),
        "cm" | "centimeter" | "centimetre" => Some(0.01),
        "mm" | "millimeter" | "millimetre" => Some(0.001),
        "km" | "kilometer" | "kilometre" => Some(1000.0),
        _ => None,
    }
}

/// Of units such as `hours since 2021-03-01 00:00`: the seconds in one, and those up to that date.
fn time_units(units: &str) -> Result<(f64, f64)> {
    let (unit, date) = units.split_once(" since ").unwrap_or((units, ""));
    let seconds = match unit.trim().to_lowercase().trim_end_matches('s') {
        "" | "sec" | "second" => 1.0,
        "min" | "minute" => 60.0,
        "h" | "hr" | "hour" => 3600.0,
        "d" | "day" => 86400.0,
        _ => bail!("times in `{unit}` cannot be turned into seconds"),
    };
    let parts: Vec<f64> = date.trim().split(['-', ' ', 'T', ':', 'Z']).map_while(|part| part.parse().ok()).collect();
    let [year, month, day, hour, minute, second] = std::array::from_fn(|n| parts.get(n).copied().unwrap_or(0.0));
    // Years count from March, so that a leap day comes last.
    let (year, month) = if month < 3.0 { (year - 1.0, month + 9.0) } else { (year, month - 3.0) };
    let leap_days = (year / 4.0).floor() - (year / 100.0).floor() + (year / 400.0).floor();
    let days = 365.0 * year + leap_days + ((153.0 * month + 2.0) / 5.0).floor() + day;
    Ok((seconds, 86400.0 * days + 3600.0 * hour + 60.0 * minute + second))
}

fn components<'a>(file: &'a NetCdf, wanted: Option<&str>) -> Result<Vec<&'a NcVariable>> {
    let variables = file.variables()?;
    let named = |name: &str| variables.iter().find(|variable| variable.name.eq_ignore_ascii_case(name.trim()));
    let standard = |words: [&str; 3]| {
        variables.iter().find(|variable| {
            let name = attribute(variable, "standard_name");
            words.iter().any(|word| name.contains(word)) && (name.contains("velocity") || name.ends_with("wind"))
        })
    };
    let mut sets: Vec<Vec<&NcVariable>> = vec![STANDARD_NAMES.into_iter().map_while(standard).collect()];
    for pattern in NAMES {
        sets.push(["u", "v", "w"].into_iter().map_while(|letter| named(&pattern.replace('*', letter))).collect());
    }
    if let Some(listed) = wanted.filter(|wanted| wanted.contains(',')) {
        sets = vec![listed.split(',').map(named).collect::<Option<_>>().unwrap_or_default()];
    }
    let found = sets.into_iter().find(|set| (2..=3).contains(&set.len())).ok_or_else(|| {
        let names: Vec<&str> =
            variables.iter().filter(|variable| variable.ndim() > 1).map(|variable| variable.name()).collect();
        failure!("name the velocity's components, as in `--velocity u,v`; there are: {:.300}", names.join(", "))
    })?;
    let is_collocated = found.iter().all(|other| has_grid_of(other, found[0]));
    ensure!(is_collocated, "the velocity's components lie on different grids; interpolate them to one first");
    Ok(found)
}

fn has_grid_of(variable: &NcVariable, other: &NcVariable) -> bool {
    variable.dimensions.iter().map(|own| &own.name).eq(other.dimensions.iter().map(|own| &own.name))
}

/// What each of a variable's dimensions is. One that does not say takes the first axis in space that is left, from the last.
fn roles(file: &NetCdf, variable: &NcVariable) -> Result<Vec<Option<Role>>> {
    let mut roles: Vec<Option<Role>> =
        variable.dimensions.iter().map(|dimension| role(file, &dimension.name)).collect();
    for (place, dimension) in variable.dimensions.iter().enumerate().rev() {
        if roles[place].is_none() && dimension.size > 1 {
            roles[place] = (0..3).map(Role::Space).find(|&role| !roles.contains(&Some(role)));
        }
        let is_alone = roles[place].is_some() && !roles[place + 1..].contains(&roles[place]);
        ensure!(is_alone || dimension.size == 1, "the dimension `{}` is neither space nor time", dimension.name);
    }
    Ok(roles)
}

/// One coordinate of the grid's points.
#[derive(Default)]
struct Axis {
    values: Vec<f64>,
    /// How many points apart its values lie. They then repeat.
    stride: usize,
    units: String,
}

impl Axis {
    fn at(&self, point: usize) -> f64 {
        if self.values.is_empty() { 0.0 } else { self.values[point / self.stride % self.values.len()] }
    }

    /// A grid that is bent has a longitude and a latitude for each point of its last two dimensions.
    fn read(file: &NetCdf, like: &NcVariable, roles: &[Option<Role>], axis: usize) -> Result<Self> {
        let is_space = |place: usize| matches!(roles[place], Some(Role::Space(_)));
        let found =
            (0..roles.len()).find(|&place| roles[place] == Some(Role::Space(axis)) && like.dimensions[place].size > 1);
        let Some(place) = found else { return Ok(Self::default()) };
        let dimension = &like.dimensions[place];
        let units = |variable: &NcVariable| attribute(variable, "units").to_lowercase();
        let is_bent_axis = |variable: &&NcVariable| {
            let is_on_last = variable.ndim() == 2 && like.shape().ends_with(&variable.shape());
            is_on_last && [is_east(&units(variable)), is_north(&units(variable)), false][axis]
        };
        let own = file.find(&dimension.name).filter(|variable| variable.ndim() == 1);
        if own.is_none_or(|own| units(own).is_empty())
            && let Some(bent) = file.variables()?.iter().find(is_bent_axis)
        {
            return Ok(Self { values: file.values(bent, &[])?, stride: 1, units: units(bent) });
        }
        let later = (place + 1..roles.len()).filter(|&later| is_space(later));
        let stride = later.map(|later| like.dimensions[later].size as usize).product();
        let Some(own) = own else {
            return Ok(Self { values: (0..dimension.size).map(|n| n as f64).collect(), stride, units: String::new() });
        };
        let sign = if attribute(own, "positive").eq_ignore_ascii_case("down") && metres(&units(own)).is_some() {
            -1.0
        } else {
            1.0
        };
        Ok(Self {
            values: file.values(own, &[])?.iter().map(|value| sign * value).collect(),
            stride,
            units: units(own),
        })
    }

    /// How far this coordinate changes over a metre, at some latitude. None if it is no length.
    fn per_metre(&self, latitude: f64) -> Option<f64> {
        if is_east(&self.units) {
            return Some((1.0 / (EARTH_RADIUS * latitude.to_radians().cos().max(1e-3))).to_degrees());
        }
        if is_north(&self.units) {
            Some((1.0 / EARTH_RADIUS).to_degrees())
        } else {
            metres(&self.units).map(f64::recip)
        }
    }
}

fn piece(file: &NetCdf, step: usize, reading: &Reading) -> Result<Piece> {
    let wanted = reading.options.velocity.as_deref();
    let components = components(file, wanted)?;
    let like = components[0];
    let roles = roles(file, like)?;
    let fixed: Vec<(usize, usize)> =
        roles.iter().position(|&role| role == Some(Role::Time)).map(|place| (place, step)).into_iter().collect();
    let long = like
        .dimensions
        .iter()
        .zip(&roles)
        .rev()
        .filter(|(dimension, role)| dimension.size > 1 && **role != Some(Role::Time));
    let mut counts = DVec3::ONE;
    for (axis, (dimension, _)) in long.take(3).enumerate() {
        counts[axis] = dimension.size as f64;
    }
    let counts = structured_counts(counts)?;
    let count = counts.element_product() as usize;

    let mut piece = Piece { counts: Some(counts), ..Piece::default() };
    for variable in
        file.variables()?.iter().filter(|variable| has_grid_of(variable, like) && variable.dtype.is_primitive())
    {
        piece.arrays.push(DataArray::on_points(&variable.name, 1, file.values(variable, &fixed)?, scalar(variable)));
    }
    ensure!(piece.arrays.first().is_some_and(|array| array.len() == count), "`{}` has no values", like.name);
    let axes = (0..3).map(|axis| Axis::read(file, like, &roles, axis)).collect::<Result<Vec<_>>>()?;
    piece.points = (0..count)
        .map(|point| DVec3::from_array([0, 1, 2].map(|axis| axes[axis].at(point))))
        .collect::<Vec<_>>()
        .into();

    let mut velocity = vec![0.0; 3 * count];
    for (axis, component) in components.iter().enumerate().filter(|(axis, _)| !axes[*axis].values.is_empty()) {
        let unit = metres(&attribute(component, "units"));
        if unit.is_some() && !axes[axis].units.is_empty() && axes[axis].per_metre(0.0).is_none() {
            reading.warn(format!(
                "`{}` was not used: its axis is in {}, which is no length.",
                component.name, axes[axis].units
            ));
            continue;
        }
        let given = piece.arrays.iter().filter(|array| array.name == component.name).flat_map(|array| &array.values);
        for (point, value) in given.take(count).enumerate() {
            let scale =
                axes[axis].per_metre(piece.points[point].y).map_or(1.0, |per_metre| per_metre * unit.unwrap_or(1.0));
            velocity[3 * point + axis] = value * scale;
        }
    }
    let name = wanted.filter(|wanted| wanted.contains(',')).unwrap_or("velocity");
    piece.arrays.retain(|array| array.name != name);
    piece.arrays.push(DataArray::on_points(name, 3, velocity, Scalar::F64));
    Ok(piece)
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let file = NetCdf::open(path, reading.opener)?;
    let like = components(&file, reading.options.velocity.as_deref())?[0];
    let mut times = vec![None];
    let mut epoch = 0.0;
    if let Some(place) = roles(&file, like)?.iter().position(|&role| role == Some(Role::Time)) {
        let variable = file.variable(&like.dimensions[place].name)?;
        let seconds;
        (seconds, epoch) = time_units(&attribute(variable, "units"))?;
        times = file.values(variable, &[])?.iter().map(|time| Some(time * seconds)).collect();
    }
    let moment = |(step, time): (usize, Option<f64>)| {
        let own_path = path.to_owned();
        let read = move |reading: &Reading| Ok(vec![piece(&NetCdf::open(&own_path, reading.opener)?, step, reading)?]);
        Moment::new(path, time, read).with_epoch(epoch)
    };
    Ok(times.into_iter().enumerate().map(moment).collect())
}
