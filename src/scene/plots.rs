//! The numbers behind a plot: every field along a line or at a point over time, and flow rates.

use crate::{Content, Dataset, Measurement, flow_of};
use glam::DVec3;
use std::io::Write;
use tetrascope_algorithms::flow::{self, Precision, Sampler};
use tetrascope_algorithms::geometry::PointTree;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Association, Data, Field, Grid, Lattice, Points, Seeds, TetFlow};
use tetrascope_core::error::{Result, bail};

const PLACES_ON_A_LINE: u32 = 400;
/// A place takes the values of the nearest point, if that is within this many spacings.
const REACH: f64 = 4.0;

/// Named columns of equal length, of which the first is what the others are plotted against.
#[derive(Debug, Default, PartialEq)]
pub struct Table(pub Vec<(String, Vec<f64>)>);

impl Table {
    fn push(&mut self, name: &str, value: f64) {
        match self.0.iter_mut().find(|(own, _)| own == name) {
            Some((_, values)) => values.push(value),
            None => self.0.push((name.into(), vec![value])),
        }
    }

    /// Adds these rows of a field; NaN for those that are missing.
    fn add(&mut self, name: &str, field: &Field, rows: impl IntoIterator<Item = Option<usize>>) -> Result<()> {
        let numbers = field.numbers()?;
        self.0
            .push((name.into(), rows.into_iter().map(|row| row.map_or(f64::NAN, |row| numbers.value(row))).collect()));
        Ok(())
    }

    /// A missing value is an empty cell.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let names: Vec<String> = self.0.iter().map(|(name, _)| tetrascope_formats::csv_text(name)).collect();
        writeln!(out, "{}", names.join(","))?;
        for row in 0..self.0.first().map_or(0, |(_, values)| values.len()) {
            let cell =
                |(_, values): &(String, Vec<f64>)| values.get(row).filter(|value| !value.is_nan()).map(f64::to_string);
            let cells: Vec<String> = self.0.iter().map(|column| cell(column).unwrap_or_default()).collect();
            writeln!(out, "{}", cells.join(","))?;
        }
        Ok(())
    }
}

fn sample_flow(device: &Device, content: &Content, flow: &TetFlow, places: &[DVec3], time: f64) -> Result<Vec<Field>> {
    let locator = content.dataset.locator(device, Precision::F32, &Default::default())?;
    let offsets: Vec<DVec3> = places.iter().map(|place| place - flow.origin).collect();
    Sampler::new(device, flow, &locator, time)?.fields(&Seeds::Points(offsets.into()), &[])
}

/// In each frame: what passes a slice, or without one what leaves through each opening.
pub fn flow_rates(device: &Device, dataset: &Dataset, slice: Option<&Lattice>) -> Result<Table> {
    let flow = flow_of(dataset.data())?;
    let locator = dataset.locator(device, Precision::F32, &Default::default())?;
    let mut columns = vec![("time".into(), flow.frames.times().to_vec())];
    if let Some(slice) = slice {
        columns.push(("slice".into(), flow::flow_rates_through_slice(device, flow, &locator, slice)?));
    } else {
        let by_patch = flow::flow_rates_through_patches(device, flow, &locator)?;
        columns.extend(by_patch.into_iter().map(|(patch, rates)| (patch.name, rates)));
    }
    Ok(Table(columns))
}

/// For each place, the point nearest to it. It is looked for across `up`, so that a line over terrain gives its profile.
fn nearest_points(device: &Device, content: &Content, points: &Points, places: &[DVec3]) -> Result<Vec<Option<usize>>> {
    let flattened = |offset: glam::Vec3| if content.is_survey() { offset.with_z(0.0) } else { offset };
    let positions: Vec<_> = points.positions().host()?.iter().copied().map(flattened).collect();
    let queries: Vec<_> = places.iter().map(|place| flattened((place - points.origin()).as_vec3())).collect();
    let reach = (REACH * content.spacing).max(content.extent() / 100.0) as f32;
    let tree = PointTree::build(device, &device.upload(&positions)?)?;
    let (nearest, _) = tree.nearest_to(device, &device.upload(&queries)?, reach)?;
    Ok(nearest.to_vec()?.into_iter().map(|index| Some(index as usize).filter(|&index| index < points.len())).collect())
}

fn along_line(device: &Device, content: &Content, [from, to]: [DVec3; 2], time: Option<f64>) -> Result<Table> {
    let mut table = Table::default();
    let mut places = Vec::new();
    for step in 0..=PLACES_ON_A_LINE {
        let fraction = f64::from(step) / f64::from(PLACES_ON_A_LINE);
        places.push(from.lerp(to, fraction));
        table.push("distance along the line", fraction * from.distance(to));
    }
    let mut rows: Vec<Option<usize>> = (0..places.len()).map(Some).collect();
    if let Data::Flow(flow) = content.data() {
        let first = flow.time_span().map_or(0.0, |[first, _]| first);
        for field in sample_flow(device, content, flow, &places, time.unwrap_or(first).max(first))? {
            table.add(&field.name, &field, rows.iter().copied())?;
        }
    } else if let Data::Grid(grid) = content.data() {
        let lattice = grid.lattice();
        rows = places.iter().map(|&place| lattice.nearest_node(place).map(|node| lattice.index(node))).collect();
    } else if let Some(points) = content.data().points() {
        rows = nearest_points(device, content, points, &places)?;
        let coordinates = points.coordinates()?;
        places = rows.iter().map(|row| row.map_or(DVec3::NAN, |row| coordinates.get(row))).collect();
    } else {
        bail!("splats have no fields to plot");
    }
    for shown in content.fields.iter().filter(|shown| shown.on == Association::Point) {
        if let Some(field) = shown.stored() {
            table.add(&shown.name, field, rows.iter().copied())?;
        }
    }
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        table.0.push((name.into(), places.iter().map(|place| place[axis]).collect()));
    }
    Ok(table)
}

fn over_time(device: &Device, content: &Content, place: DVec3) -> Result<Table> {
    let mut table = Table::default();
    let content = content.flow.as_deref().unwrap_or(content);
    match content.data() {
        Data::Flow(flow) if flow.frames.len() > 1 => {
            for &time in flow.frames.times() {
                table.push("time", time);
                for field in sample_flow(device, content, flow, &[place], time)? {
                    table.push(&field.name, field.numbers()?.value(0));
                }
            }
        }
        Data::Grid(grid) if grid.time_span().is_some() => {
            let row = grid.lattice().nearest_node(place).map(|node| grid.lattice().index(node));
            for field in grid.fields() {
                let Some((name, time)) = Grid::split_time(&field.name) else { continue };
                if table.0.first().is_none_or(|(_, times)| times.last() != Some(&time)) {
                    table.push("time", time);
                }
                let numbers = field.numbers()?;
                table.push(name, row.map_or(f64::NAN, |row| numbers.value(row)));
            }
        }
        _ => bail!("this layer does not change over time"),
    }
    Ok(table)
}

/// A line through a flow is sampled at `time`.
pub fn plot(device: &Device, content: &Content, measurement: &Measurement, time: Option<f64>) -> Result<Table> {
    match *measurement {
        Measurement::Profile(ends) => along_line(device, content, ends, time),
        Measurement::History(place) => over_time(device, content, place),
        Measurement::FlowRate => match (content.data(), &content.flow) {
            (Data::Grid(grid), Some(flow)) => flow_rates(device, &flow.dataset, Some(grid.lattice())),
            _ => flow_rates(device, &content.dataset, None),
        },
        _ => bail!("this measurement has no plot"),
    }
}
