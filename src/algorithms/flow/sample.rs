//! A flow's own fields at one time, and the quantities that come from its velocity's gradient, at any points.

use super::CellLocator;
use super::batches::{Gathered, Located, batch_size, ranges};
use super::prefetch::{ResidentPair, bring};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use tetrascope_core::compute::kernels::{
    QUANTITY_DIVERGENCE, QUANTITY_HELICITY, QUANTITY_LAMBDA2, QUANTITY_Q, QUANTITY_SPEED, QUANTITY_STRAIN_RATE,
    QUANTITY_VORTICITY,
};
use tetrascope_core::compute::{Array, Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Field, Seeds, TetFlow, UniqueNames, VELOCITY_FIELDS};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Vorticity,
    /// The criterion of Hunt, Wray and Moin (1988): positive where rotation outweighs strain.
    Q,
    /// That of Jeong and Hussain (1995): negative in a vortex.
    Lambda2,
    Divergence,
    Helicity,
    /// The root of 2 S:S.
    StrainRate,
}

impl Quantity {
    pub const ALL: [(&'static str, Self); 6] = [
        ("vorticity", Self::Vorticity),
        ("q", Self::Q),
        ("lambda2", Self::Lambda2),
        ("divergence", Self::Divergence),
        ("helicity", Self::Helicity),
        ("strain_rate", Self::StrainRate),
    ];

    /// The kernel's number for the first of its fields, and their names.
    fn fields(self) -> (u32, &'static [&'static str]) {
        match self {
            Self::Vorticity => (QUANTITY_VORTICITY, &["vorticity", "vorticity_x", "vorticity_y", "vorticity_z"]),
            Self::Q => (QUANTITY_Q, &["q"]),
            Self::Lambda2 => (QUANTITY_LAMBDA2, &["lambda2"]),
            Self::Divergence => (QUANTITY_DIVERGENCE, &["divergence"]),
            Self::Helicity => (QUANTITY_HELICITY, &["helicity"]),
            Self::StrainRate => (QUANTITY_STRAIN_RATE, &["strain_rate"]),
        }
    }
}

/// What one field is computed from.
enum Column {
    OfVelocity(u32),
    /// A solver's values in the two frames; None if either lacks them.
    OfSolver(Option<[Array<f32>; 2]>),
}

/// A flow at one time. A time outside the frames' span takes the nearest frame.
pub struct Sampler<'a> {
    device: &'a Device,
    flow: &'a TetFlow,
    locator: Cow<'a, CellLocator>,
    /// None if there is no velocity.
    pair: Option<[usize; 2]>,
    blend: f32,
}

impl<'a> Sampler<'a> {
    /// The locator must be in single precision.
    pub fn new(device: &'a Device, flow: &'a TetFlow, locator: &'a CellLocator, time: f64) -> Result<Self> {
        let around = flow.frames_around(time);
        let (pair, blend) = around.unwrap_or_default();
        let locator = locator.at(device, flow, pair, blend)?;
        Ok(Self { device, flow, locator, pair: around.map(|_| pair), blend: blend as f32 })
    }

    /// The derived fields, and then those of `TetFlow::sampled_names`, numbered where a name is taken.
    pub fn fields(&self, seeds: &Seeds, derived: &[Quantity]) -> Result<Vec<Field>> {
        ensure!(derived.is_empty() || self.pair.is_some(), "there is no velocity to derive anything from");
        let mut columns = Vec::new();
        let mut names: Vec<&str> = Vec::new();
        for (first, own_names) in derived.iter().map(|quantity| quantity.fields()) {
            if !names.contains(&own_names[0]) {
                columns.extend((first..).take(own_names.len()).map(Column::OfVelocity));
                names.extend(own_names);
            }
        }
        if self.pair.is_some() {
            columns.extend((QUANTITY_SPEED..).take(VELOCITY_FIELDS.len()).map(Column::OfVelocity));
        }
        for name in self.flow.solver_field_names() {
            columns.push(self.solver_column(name)?);
        }
        let sampled_names = self.flow.sampled_names();
        names.extend(sampled_names.iter().map(String::as_str));
        let mut taken = UniqueNames::default();
        let values = self.sample(seeds, &columns)?;
        Ok(names.into_iter().zip(values).map(|(name, values)| Field::new(taken.claim(name), values)).collect())
    }

    /// Along x, y and z.
    pub(super) fn velocities(&self, seeds: &Seeds) -> Result<Vec<Array<f32>>> {
        self.sample(seeds, &[1, 2, 3].map(|part| Column::OfVelocity(QUANTITY_SPEED + part)))
    }

    fn solver_column(&self, name: &str) -> Result<Column> {
        let mut ends = Vec::new();
        for end in 0..2 {
            let frame = self.pair.map(|pair| self.flow.frames.get(pair[end], self.device.progress())).transpose()?;
            let own = frame.iter().flat_map(|frame| &frame.fields.on_points);
            if let Some(field) = own.chain(&self.flow.fields.on_points).find(|field| field.name == name) {
                ends.push(field.floats()?.clone());
            }
        }
        Ok(Column::OfSolver(ends.try_into().ok()))
    }

    /// Three columns for each point.
    fn point_gradients(&self, frames: &ResidentPair) -> Result<Buffer<Vec3>> {
        let Self { device, locator, blend, .. } = self;
        device.stage("gradients")?;
        let count = self.flow.points.len() as u32;
        let [sorted, corners] = device.sort(&locator.tets.cast(), None, count.ilog2() + 1)?;
        let gradients = device.buffer(3 * count as usize)?;
        let frames = frames.view(locator);
        launch!(
            device,
            count,
            point_gradients { locator: locator.view(), frames, blend: *blend, sorted, corners, gradients }
        )?;
        Ok(gradients)
    }

    fn sample(&self, seeds: &Seeds, columns: &[Column]) -> Result<Vec<Array<f32>>> {
        let Self { device, flow, ref locator, blend, .. } = *self;
        let frames = self.pair.map(|pair| ResidentPair::load(device, flow, pair)).transpose()?;
        let needs_gradients = columns.iter().any(|column| matches!(column, Column::OfVelocity(QUANTITY_VORTICITY..)));
        let gradients = frames.as_ref().filter(|_| needs_gradients).map(|own| self.point_gradients(own)).transpose()?;
        let bytes_each = size_of::<DVec3>() + size_of::<u32>() + (columns.len() + 1) * size_of::<f32>();
        let size = batch_size(device, 2 * flow.points.len() * size_of::<f32>(), bytes_each)?;
        let mut all: Vec<Gathered<f32>> = columns.iter().map(|_| Gathered::new(seeds.count())).collect();
        for range in ranges(seeds.count(), size) {
            let Located { points, cells } = Located::seeds(device, flow, locator, seeds, range)?;
            device.stage("sample")?;
            let probes = kernel_struct!(Probes { locator: locator.view(), points, cells });
            let count = points.count();
            for (column, gathered) in columns.iter().zip(&mut all) {
                let values = device.buffer(count)?;
                match (column, &frames) {
                    (&Column::OfVelocity(quantity), Some(frames)) => {
                        let frames = frames.view(locator);
                        launch!(device, count, sample_quantity { probes, frames, blend, gradients, quantity, values })?;
                    }
                    (Column::OfSolver(Some([from, to])), _) => {
                        let from = bring(device, from, false)?;
                        let to = bring(device, to, false)?;
                        let elements = locator.elements();
                        launch!(device, count, sample_scalars { probes, elements, from, to, blend, values })?;
                    }
                    // All bits set make a NaN.
                    _ => device.fill(&values, 0xFF)?,
                }
                gathered.push(device, values)?;
            }
        }
        all.into_iter().map(Gathered::finish).collect()
    }
}
