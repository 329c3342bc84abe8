//! Tecplot's text files, among them the vector fields of particle image velocimetry (PIV).

mod header;

use crate::columns::index;
use crate::pieces::cell_list::{HEXAHEDRON, POLY_LINE, QUAD, TET, TRIANGLE};
use crate::pieces::{CellList, DataArray, Moment, Piece, Reading, structured_counts, vectors_by_axis};
use crate::{files, text};
use glam::{DVec3, UVec3};
use header::{Header, Zone};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, ensure, failure};

/// By how a zone's type ends: the shape of its cells, and their number of corners.
const SHAPES: [(&str, u8, usize); 5] = [
    ("LINESEG", POLY_LINE, 2),
    ("TRIANGLE", TRIANGLE, 3),
    ("QUADRILATERAL", QUAD, 4),
    ("TETRAHEDRON", TET, 4),
    ("BRICK", HEXAHEDRON, 8),
];

/// What a zone's header says of its size.
struct Shape {
    counts: Option<UVec3>,
    points: usize,
    cells: usize,
    kind: u8,
    corners: usize,
}

impl Shape {
    fn of(zone: &Zone) -> Result<Self> {
        let name = zone.text(&["ZONETYPE", "ET"]).to_uppercase();
        if name.is_empty() || name == "ORDERED" {
            let [i, j, k] = ["I", "J", "K"].map(|key| zone.count(&[key]));
            let i = i?.ok_or_else(|| failure!("a zone's size is missing"))?;
            let counts =
                structured_counts(DVec3::from_array([i, j?.unwrap_or(1), k?.unwrap_or(1)].map(|count| count as f64)))?;
            let cells = Piece { counts: Some(counts), ..Piece::default() }.cell_count();
            return Ok(Self {
                counts: Some(counts),
                points: counts.element_product() as usize,
                cells,
                kind: 0,
                corners: 0,
            });
        }
        let found = SHAPES.into_iter().find(|(end, ..)| name.ends_with(end));
        let (_, kind, corners) = found.ok_or_else(|| failure!("zones of the type {name} cannot be read"))?;
        let needed = |keys: &[&str]| zone.count(keys)?.ok_or_else(|| failure!("a zone's {} is missing", keys[0]));
        Ok(Self { counts: None, points: needed(&["NODES", "N"])?, cells: needed(&["ELEMENTS", "E"])?, kind, corners })
    }
}

/// `3*0.5` stands for that number three times. Also returns how many the first line has.
fn numbers(text: &str, most: usize) -> Result<(Vec<f64>, usize)> {
    let mut values = Vec::new();
    let mut in_first_line = None;
    for line in text::lines(text).filter(|line| !line.trim_start().starts_with('#')) {
        for word in line.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
            let unreadable = || failure!("expected a number, but found `{}`", format!("{word:.40}").escape_debug());
            let (count, number) = word
                .split_once('*')
                .map_or(Ok((1, word)), |(count, number)| count.parse().map(|own| (own, number)))
                .map_err(|_| unreadable())?;
            ensure!(count <= most.saturating_sub(values.len()), "a zone holds more numbers than its header says");
            values.resize(values.len() + count, text::number(number).ok_or_else(unreadable)?);
        }
        in_first_line.get_or_insert(values.len());
    }
    Ok((values, in_first_line.unwrap_or(0)))
}

/// The numbers that a zone holds itself.
struct ZoneData {
    columns: Vec<Option<Vec<f64>>>,
    connections: Vec<f64>,
}

struct File {
    path: PathBuf,
    header: Header,
}

/// The zones that have been read for one moment.
type Known = HashMap<usize, ZoneData>;

impl File {
    /// The earlier zone that holds a variable for this one, or with None its cells.
    fn holder(&self, mut number: usize, variable: Option<usize>) -> Result<usize> {
        loop {
            let zone = &self.header.zones[number];
            let mut duplicated = zone.text(&["D"]).split(['(', ',', ' ']);
            let named = match variable {
                _ if duplicated.any(|word| {
                    word.eq_ignore_ascii_case(&variable.map_or("FECONNECT".into(), |own| (own + 1).to_string()))
                }) =>
                {
                    Some(String::new())
                }
                Some(variable) => zone.listed("VARSHARELIST", variable),
                None => Some(zone.text(&["CONNECTIVITYSHAREZONE"]).to_owned()).filter(|text| !text.is_empty()),
            };
            let Some(named) = named else { return Ok(number) };
            let earlier = if named.is_empty() { number } else { named.parse().unwrap_or(0) };
            ensure!((1..=number).contains(&earlier), "zone {} shares with a zone that is missing", number + 1);
            number = earlier - 1;
        }
    }

    fn read_zone(&self, number: usize, reading: &Reading) -> Result<ZoneData> {
        let zone = &self.header.zones[number];
        let shape = Shape::of(zone)?;
        let mut lengths = Vec::new();
        for variable in 0..self.header.variables.len() {
            let is_own =
                self.holder(number, Some(variable))? == number && zone.listed("PASSIVEVARLIST", variable).is_none();
            lengths.push(is_own.then_some(if is_on_cells(zone, variable) { shape.cells } else { shape.points }));
        }
        let value_count: usize = lengths.iter().flatten().sum();
        let expected = value_count + if self.holder(number, None)? == number { shape.cells * shape.corners } else { 0 };
        let mut bytes = vec![0; zone.bytes.len()];
        reading.opener.open(&self.path)?.read_at(zone.bytes.start, &mut bytes)?;
        let most = if zone.text(&["FACENEIGHBORCONNECTIONS"]).is_empty() { expected } else { usize::MAX };
        let (values, in_first_line) = numbers(&files::decode(&bytes), most.min(files::expansion_limit(bytes.len())))?;
        ensure!(
            values.len() >= expected,
            "expected {expected} numbers in zone {}, but found {}",
            number + 1,
            values.len()
        );

        // Tecplot's versions differ in the default, so the first line decides.
        let width = lengths.iter().flatten().count();
        let packing = zone.text(&["DATAPACKING", "F"]).to_uppercase();
        let is_by_point = if packing.is_empty() { in_first_line == width } else { packing.ends_with("POINT") };
        let mut start = 0;
        let mut column = |len: usize| {
            let stride = if is_by_point { width } else { 1 };
            let own = values.iter().skip(start).step_by(stride).take(len).copied().collect();
            start += if is_by_point { 1 } else { len };
            own
        };
        let columns = lengths.iter().map(|len| len.map(&mut column)).collect();
        Ok(ZoneData { columns, connections: values[value_count..expected].to_vec() })
    }

    fn data<'a>(&self, number: usize, known: &'a mut Known, reading: &Reading) -> Result<&'a ZoneData> {
        if let std::collections::hash_map::Entry::Vacant(entry) = known.entry(number) {
            entry.insert(self.read_zone(number, reading)?);
        }
        Ok(&known[&number])
    }

    /// The variables that are x, y and perhaps z.
    fn axes(&self) -> Result<Vec<usize>> {
        let find = |axis: &str| {
            let names =
                [axis.to_owned(), format!("coordinate{axis}"), format!("{axis}coordinate"), format!("position{axis}")];
            self.header
                .variables
                .iter()
                .position(|own| names.contains(&own.name.to_lowercase().replace([' ', '-', '_'], "")))
        };
        let axes: Vec<usize> = ["x", "y", "z"].into_iter().map_while(find).collect();
        ensure!(axes.len() >= 2, "the variables X and Y are missing");
        Ok(axes)
    }

    /// PIV programs give places in millimetres and velocities in metres a second.
    fn scale_of(&self, variable: usize, x: usize, reading: &Reading) -> f64 {
        let [own, length] = [variable, x].map(|number| &self.header.variables[number]);
        let scale = match (own.unit.as_str(), length.unit.as_str()) {
            ("m/s", "mm") => 1000.0,
            ("m/s", "cm") => 100.0,
            _ => return 1.0,
        };
        reading.warn(format!("Speeds in m/s were turned into {}/s, to fit the positions.", length.unit));
        scale
    }

    fn piece(&self, number: usize, known: &mut Known, reading: &Reading) -> Result<Piece> {
        let zone = &self.header.zones[number];
        let shape = Shape::of(zone)?;
        let axes = self.axes()?;
        let mut coordinates = vec![Vec::new(); axes.len()];
        let mut arrays = Vec::new();
        for (variable, own) in self.header.variables.iter().enumerate() {
            let holder = self.holder(number, Some(variable))?;
            let Some(mut values) = self.data(holder, known, reading)?.columns[variable].clone() else { continue };
            if let Some(axis) = axes.iter().position(|&axis| axis == variable) {
                coordinates[axis] = values;
                continue;
            }
            let scale = self.scale_of(variable, axes[0], reading);
            for value in &mut values {
                *value *= scale;
            }
            let on_cells = is_on_cells(&self.header.zones[holder], variable);
            arrays.push(DataArray { name: own.name.clone(), width: 1, values, scalar: Scalar::F64, on_cells });
        }
        if let Some(choices) = arrays.iter().find(|array| array.name.eq_ignore_ascii_case("CHC")) {
            // Vectors that the PIV program rejected have a choice code under 1.
            let values = choices.values.iter().map(|&code| f64::from(code >= 1.0)).collect();
            arrays.push(DataArray { name: "iblank".into(), values, scalar: Scalar::U8, ..*choices });
        }
        let mut cells = CellList::default();
        if shape.counts.is_none() {
            let connections = &self.data(self.holder(number, None)?, known, reading)?.connections;
            cells.push_alike(
                shape.kind,
                shape.corners,
                &connections.iter().map(|node| index(node - 1.0)).collect::<Vec<_>>(),
            )?;
        }
        let title = zone.text(&["T"]);
        let name = if title.is_empty() { format!("zone {}", number + 1) } else { title.into() };
        let points = vectors_by_axis(&coordinates)?.into();
        Ok(Piece { points, cells: cells.into(), counts: shape.counts, arrays, name, ..Piece::default() })
    }

    fn pieces(&self, zones: &[usize], reading: &Reading) -> Result<Vec<Piece>> {
        let mut known = Known::new();
        zones.iter().map(|&number| self.piece(number, &mut known, reading)).collect()
    }

    /// The zones of each time. Zones without one belong to all; but if none has one and they lie at the same place, they are
    /// the frames of an animation.
    fn zones_by_time(&self, reading: &Reading) -> Result<Vec<(Option<f64>, Vec<usize>)>> {
        let zones = &self.header.zones;
        let mut timed: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        let mut timeless = Vec::new();
        for (number, zone) in zones.iter().enumerate() {
            match text::number(zone.text(&["SOLUTIONTIME"])) {
                Some(time) => timed.entry(time.to_bits()).or_default().push(number),
                None => timeless.push(number),
            }
        }
        if !timed.is_empty() {
            return Ok(timed
                .into_iter()
                .map(|(time, own)| (Some(f64::from_bits(time)), [&timeless[..], &own].concat()))
                .collect());
        }
        if zones.len() > 1
            && let [first, second] = &self.pieces(&[0, 1], reading)?[..]
            && first.has_cells_of(second)
            && first.has_points_of(second)
        {
            return Ok(timeless.into_iter().map(|number| (None, vec![number])).collect());
        }
        Ok(vec![(None, timeless)])
    }
}

fn is_on_cells(zone: &Zone, variable: usize) -> bool {
    let in_order = zone.text(&["VARLOCATION"]).split(['(', ',', ' ']).filter(|word| !word.is_empty()).nth(variable);
    let is_plain_list = !zone.text(&["VARLOCATION"]).contains('[');
    let location = if is_plain_list { in_order.map(str::to_uppercase) } else { zone.listed("VARLOCATION", variable) };
    location.is_some_and(|location| location == "CELLCENTERED")
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let file = Arc::new(File { path: path.into(), header: Header::scan(&reading.opener.read(path)?)? });
    let moment = |(time, zones): (Option<f64>, Vec<usize>)| {
        let file = file.clone();
        Moment::new(path, time, move |reading| file.pieces(&zones, reading))
    };
    Ok(file.zones_by_time(reading)?.into_iter().map(moment).collect())
}
