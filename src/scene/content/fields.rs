//! The fields that can colour a content, with their ranges.

use super::{SAMPLE_SIZE, inner_range};
use crate::operations::distance;
use std::collections::{BTreeSet, HashMap};
use tetrascope_algorithms::inspection::volume::HEIGHT_CHANGE;
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::{Gaussian, LOG_SCALE_STEPS};
use tetrascope_core::data::{Association, Data, Field, Grid, Points, Scalar, TetFlow, UniqueNames};
use tetrascope_core::error::Result;

/// A field's range leaves out this fraction of its values at either end.
const OUTERMOST: f64 = 0.005;
/// A field with more values is not taken for classes.
const MOST_CLASSES: usize = 32;

#[derive(Clone)]
pub enum FieldSource {
    /// That of whole lines is on their vertices here.
    Stored(Field),
    /// One of a flow's `sampled_names`, by its index. Its values depend on the time.
    Flow(usize),
    /// The coordinate along an axis.
    Axis(usize),
}

#[derive(Clone)]
pub struct ShownField {
    /// No other of the content has it.
    pub name: String,
    pub source: FieldSource,
    pub on: Association,
    /// Of all but its outermost values.
    pub range: [f64; 2],
    /// A few thousand of its values.
    pub sample: Vec<f64>,
    /// Its values, if they are a few whole numbers from 0 to 255; else none.
    pub classes: Vec<u8>,
}

impl ShownField {
    fn new(name: String, source: FieldSource, on: Association, sample: impl IntoIterator<Item: Into<f64>>) -> Self {
        let sample: Vec<f64> = sample.into_iter().map(Into::into).collect();
        let mut range = inner_range(sample.clone(), OUTERMOST).unwrap_or([0.0, 1.0]);
        // On a map from blue to red, no deviation must be in the middle.
        if name == HEIGHT_CHANGE || (name == distance::FIELD && range[0] < 0.0) {
            let largest = range[0].abs().max(range[1].abs());
            range = [-largest, largest];
        }
        Self { name, source, on, range, sample, classes: Vec::new() }
    }

    pub fn stored(&self) -> Option<&Field> {
        match &self.source {
            FieldSource::Stored(field) => Some(field),
            _ => None,
        }
    }
}

/// A rare class would slip through a sample, so a field that looks like classes is gone through whole.
fn classes_of(field: &Field, sample: &[f64]) -> Result<Vec<u8>> {
    // Computed fields may lie on the GPU, and are no classes unless they say so.
    let may_be_classes = field.as_floats().is_none() || field.name.to_lowercase().contains("class");
    if !may_be_classes || field.components() > 1 || !sample.iter().all(|&value| Scalar::U8.holds(value)) {
        return Ok(Vec::new());
    }
    let numbers = field.numbers()?;
    let mut is_present = [false; 256];
    for row in 0..field.len() {
        is_present[numbers.get(row, 0) as u8 as usize] = true;
    }
    let classes: Vec<u8> = (0..=255).filter(|&class| is_present[usize::from(class)]).collect();
    Ok(if classes.len() <= MOST_CLASSES { classes } else { Vec::new() })
}

/// Over all times, so that colours mean the same while the clock runs.
fn flow_fields(device: &Device, flow: &TetFlow) -> Result<Vec<ShownField>> {
    let mut fields = Vec::new();
    let names = flow.sampled_names();
    let mut on_cells = BTreeSet::from_iter(flow.fields.on_cells.iter().map(|field| field.name.clone()));
    if !flow.frames.is_empty() {
        let middle = flow.frames.get(flow.frames.len() / 2, device.progress())?;
        on_cells.extend(middle.fields.on_cells.iter().map(|field| field.name.clone()));
        let velocities = device.sample(&middle.velocities, SAMPLE_SIZE)?;
        let top = f64::from(flow.top_speed());
        for (index, name) in names.iter().enumerate().take(4) {
            let sample =
                velocities.iter().map(|velocity| if index == 0 { velocity.length() } else { velocity[index - 1] });
            let field = ShownField::new(name.clone(), FieldSource::Flow(index), Association::Point, sample);
            fields.push(ShownField { range: [if index == 0 { 0.0 } else { -top }, top], ..field });
        }
    }
    for name in flow.solver_field_names() {
        let mut values = Vec::new();
        for (_, sample) in flow.frames.samples().filter(|(own, _)| own == name) {
            values.extend_from_slice(sample);
        }
        for field in flow.fields.on_points.iter().filter(|field| field.name == name) {
            values.extend(field.sample(device, SAMPLE_SIZE)?);
        }
        let on =
            if on_cells.contains(name) && flow.source_cells.is_some() { Association::Cell } else { Association::Point };
        let index = fields.len();
        fields.push(ShownField::new(names[index].clone(), FieldSource::Flow(index), on, values));
    }
    Ok(fields)
}

/// Gives a field the same range in every member of a series, for the same reason.
fn join_ranges_over_time(fields: &mut [ShownField]) {
    let stem = |shown: &ShownField| Grid::split_time(&shown.name).map(|(name, _)| name.to_owned());
    let mut joined: HashMap<String, [f64; 2]> = HashMap::new();
    for shown in fields.iter() {
        if let Some(name) = stem(shown) {
            let [low, high] = joined.entry(name).or_insert(shown.range);
            *low = low.min(shown.range[0]);
            *high = high.max(shown.range[1]);
        }
    }
    for shown in fields {
        if let Some(name) = stem(shown) {
            shown.range = joined[&name];
        }
    }
}

fn stored_fields(device: &Device, data: &Data) -> Result<Vec<ShownField>> {
    let mut all: Vec<_> = data.fields().iter().map(|field| (field.clone(), Association::Point)).collect();
    for field in data.cell_fields() {
        match data {
            Data::Lines(lines) => all.push((lines.spread_to_vertices(field)?, Association::Point)),
            _ => all.push((field.clone(), Association::Cell)),
        }
    }
    let mut names = UniqueNames::default();
    let mut fields = Vec::new();
    for (field, on) in all {
        let sample = field.sample(device, SAMPLE_SIZE)?;
        let shown = ShownField::new(names.claim(&field.name), FieldSource::Stored(field.clone()), on, sample);
        fields.push(ShownField { classes: classes_of(&field, &shown.sample)?, ..shown });
    }
    if matches!(data, Data::Grid(_)) {
        join_ranges_over_time(&mut fields);
    }
    Ok(fields)
}

/// The data's own, and then the coordinates of `drawn`, which are the points that stand for it.
pub fn shown_fields(device: &Device, data: &Data, drawn: Option<&Points>) -> Result<Vec<ShownField>> {
    let mut fields = match data {
        Data::Flow(flow) => flow_fields(device, flow)?,
        _ => stored_fields(device, data)?,
    };
    let Some(points) = drawn else { return Ok(fields) };
    let offsets = device.sample(points.positions(), SAMPLE_SIZE)?;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        if fields.iter().all(|field| field.name != name) {
            let sample = offsets.iter().map(|offset| points.origin()[axis] + f64::from(offset[axis]));
            fields.push(ShownField::new(name.into(), FieldSource::Axis(axis), Association::Point, sample));
        }
    }
    Ok(fields)
}

/// The histograms by which splats can be selected.
pub fn splat_fields(gaussians: &[Gaussian]) -> Vec<(&'static str, Vec<f64>)> {
    let steps = f64::from(LOG_SCALE_STEPS);
    let size = |log_scale: [i16; 3]| (f64::from(log_scale.into_iter().max().unwrap_or(0)) / steps).exp();
    let leaves = || gaussians.iter().filter(|splat| splat.height == 0);
    vec![
        ("opacity", leaves().map(|splat| splat.opacity.into()).collect()),
        ("size", leaves().map(|splat| size(splat.log_scale)).collect()),
    ]
}
