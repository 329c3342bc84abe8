//! Taubin smoothing of meshes and clouds, on one device or on several that exchange their halos at every step.
//!
//! An iteration moves each point towards its neighbours' mean by `lambda`, and back by the slightly larger `mu`, which
//! removes noise without shrinking. A step reads one buffer and writes another, so no point sees a half-finished step.

use super::graph::{Graph, Neighborhood, Shape};
use super::parts::Parts;
use super::taubin_series;
use glam::{UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};
use tetrascope_core::compute::kernels::{MAX_NEIGHBORS, SmoothingStep};
use tetrascope_core::compute::{Array, Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::{Result, ensure};

/// How often a watcher is shown the positions so far.
const PREVIEW_INTERVAL: Duration = Duration::from_millis(120);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Smoothing {
    pub iterations: u32,
    pub lambda: f32,
    pub mu: f32,
    pub gaussian: bool,
    /// None takes a mesh's whole rings.
    pub k: Option<u32>,
    pub gabriel: Option<f32>,
    pub pin_boundary: bool,
}

impl Default for Smoothing {
    fn default() -> Self {
        Self::FOR_MESH
    }
}

impl Smoothing {
    pub const FOR_MESH: Self =
        Self { iterations: 10, lambda: 0.63, mu: -0.64, gaussian: false, k: None, gabriel: None, pin_boundary: false };
    pub const FOR_CLOUD: Self = Self { gaussian: true, k: Some(40), gabriel: Some(0.65), ..Self::FOR_MESH };

    fn neighborhood(&self) -> Option<Neighborhood> {
        (self.k.is_some() || self.gabriel.is_some())
            .then(|| Neighborhood { k: self.k.unwrap_or(MAX_NEIGHBORS), gabriel: self.gabriel })
    }
}

/// One device's points, in the order of its graph.
struct Smoother<'a> {
    device: &'a Device,
    graph: Graph,
    current: Buffer<Vec3>,
    spare: Buffer<Vec3>,
}

impl<'a> Smoother<'a> {
    fn new(device: &'a Device, shape: &Shape, options: &Smoothing) -> Result<Self> {
        let graph = shape.graph(device, options.neighborhood())?;
        Ok(Self {
            device,
            current: device.gather(&shape.positions, &graph.order)?,
            spare: device.buffer(graph.order.len())?,
            graph,
        })
    }

    /// From the current values to the spare ones.
    fn arguments(&self, factor: f32, options: &Smoothing) -> SmoothingStep<'_> {
        kernel_struct!(SmoothingStep {
            starts: self.graph.starts,
            targets: self.graph.targets,
            pinned: *if options.pin_boundary { &self.graph.on_boundary } else { &None },
            from: self.current,
            to: self.spare,
            factor,
        })
    }

    fn step(&mut self, factor: f32, options: &Smoothing) -> Result<()> {
        let step = self.arguments(factor, options);
        if options.gaussian {
            launch!(self.device, self.current.count(), smooth_gaussian { step })?;
        } else {
            launch!(self.device, self.current.count(), smooth_uniform { step })?;
        }
        std::mem::swap(&mut self.current, &mut self.spare);
        Ok(())
    }

    fn positions(&self) -> Result<Buffer<Vec3>> {
        self.device.gather(&self.current, &self.graph.new_indices)
    }
}

/// Which rows each part sends and receives. The halo values of all parts pass through one list on the host.
struct Exchange {
    sent_rows: Buffer<u32>,
    halo_rows: Buffer<u32>,
    /// Where each halo value lies in the list.
    sources: Vec<usize>,
}

fn plan_exchange(split: &Parts, smoothers: &[Smoother]) -> Result<Vec<Exchange>> {
    let keyed = |member: u32| (split.owners[member as usize] as usize, member);
    let halo = |number: usize| {
        split.parts[number].members.iter().map(move |&member| keyed(member)).filter(move |key| key.0 != number)
    };
    let mut list: Vec<(usize, u32)> = (0..smoothers.len()).flat_map(halo).collect();
    list.sort_unstable();
    list.dedup();
    let plan = |(number, smoother): (usize, &Smoother)| {
        let rows = |keys: &mut dyn Iterator<Item = (usize, u32)>| {
            let locals: Vec<u32> = keys
                .map(|(_, member)| split.parts[number].members.partition_point(|&own| own < member) as u32)
                .collect();
            smoother.device.gather(&smoother.graph.new_indices, &smoother.device.upload(&locals)?)
        };
        let sources = halo(number).map(|key| list.partition_point(|&other| other < key)).collect();
        Ok(Exchange {
            sent_rows: rows(&mut list.iter().copied().filter(|key| key.0 == number))?,
            halo_rows: rows(&mut halo(number))?,
            sources,
        })
    };
    smoothers.iter().enumerate().map(plan).collect()
}

fn exchange(smoothers: &[Smoother], plans: &[Exchange]) -> Result<()> {
    let sent =
        smoothers.iter().zip(plans).map(|(part, plan)| part.device.gather(&part.current, &plan.sent_rows)?.to_vec());
    let list = sent.collect::<Result<Vec<_>>>()?.concat();
    for (Smoother { device, current, .. }, plan) in smoothers.iter().zip(plans) {
        let values = device.upload(&plan.sources.iter().map(|&source| list[source]).collect::<Vec<_>>())?;
        launch!(device, values.count(), scatter_points { values, indices: plan.halo_rows, points: current })?;
    }
    Ok(())
}

/// Does all iterations at once, by Clenshaw's recurrence. Meanwhile the smoothers hold its last two sums.
fn sum_series(smoothers: &mut [Smoother], plans: &[Exchange], coefficients: &[f32], options: &Smoothing) -> Result<()> {
    let mut all_positions = Vec::new();
    let mut all_offsets = Vec::new();
    for smoother in smoothers.iter_mut() {
        let device = smoother.device;
        let count = smoother.current.count();
        launch!(device, count, ring_offsets { step: smoother.arguments(1.0, options) })?;
        all_positions.push(std::mem::replace(&mut smoother.current, device.filled(count, 0)?));
        all_offsets.push(std::mem::replace(&mut smoother.spare, device.filled(count, 0)?));
    }
    for (term, &coefficient) in coefficients.iter().enumerate().rev() {
        for (smoother, offsets) in smoothers.iter_mut().zip(&all_offsets) {
            let step = smoother.arguments(if term == 0 { 1.0 } else { 2.0 }, options);
            launch!(smoother.device, offsets.count(), clenshaw_step { step, offsets, coefficient })?;
            std::mem::swap(&mut smoother.current, &mut smoother.spare);
        }
        exchange(smoothers, plans)?;
        smoothers[0].device.progress().set_fraction(1.0 - term as f32 / coefficients.len() as f32);
    }
    for (smoother, points) in smoothers.iter_mut().zip(all_positions) {
        launch!(smoother.device, points.count(), add_moves { moves: smoother.current, points })?;
        smoother.current = points;
    }
    Ok(())
}

/// The smoothed positions. `watch` is shown those so far, now and then, if they are found step by step.
pub fn smooth(
    device: &Device,
    positions: &Array<Vec3>,
    triangles: Option<&Array<UVec3>>,
    options: &Smoothing,
    watch: Option<&dyn Fn(Array<Vec3>) -> Result<()>>,
) -> Result<Array<Vec3>> {
    device.stage("neighbors")?;
    let devices = device.devices();
    let mut split = None;
    if devices.len() > 1 {
        let triangles = triangles.map(Array::host).transpose()?;
        split = Some(Parts::new(&devices, positions.host()?, triangles, options.k.unwrap_or(1))?);
    }
    let mut smoothers = match &split {
        Some(split) => split
            .parts
            .par_iter()
            .map(|part| Smoother::new(part.device, &part.shape, options))
            .collect::<Result<_>>()?,
        None => vec![Smoother::new(device, &Shape::on(device, positions, triangles)?, options)?],
    };
    let plans = split.as_ref().map_or(Ok(Vec::new()), |split| plan_exchange(split, &smoothers))?;
    let collect = |smoothers: &[Smoother]| -> Result<Array<Vec3>> {
        let Some(split) = &split else { return Ok(smoothers[0].positions()?.into()) };
        let mut all = vec![Vec3::ZERO; positions.len()];
        for (number, smoother) in smoothers.iter().enumerate() {
            let own = smoother.positions()?.to_vec()?;
            for (local, point) in split.own(number) {
                all[point] = own[local];
            }
        }
        Ok(all.into())
    };

    device.stage("smooth")?;
    let mut iterations = options.iterations;
    let is_linear = triangles.is_some() && !options.gaussian && options.neighborhood().is_none();
    if is_linear && let Some(coefficients) = taubin_series::coefficients(options) {
        sum_series(&mut smoothers, &plans, &coefficients, options)?;
        iterations = 0;
    }
    let mut shown = Instant::now();
    for iteration in 1..=iterations {
        for factor in [options.lambda, options.mu] {
            for smoother in smoothers.iter_mut() {
                smoother.step(factor, options)?;
            }
            exchange(&smoothers, &plans)?;
        }
        // Waiting now and then keeps progress and cancel close to what the device is really doing.
        if iteration.is_multiple_of(16) {
            device.synchronize()?;
        }
        device.progress().set_fraction(iteration as f32 / options.iterations as f32);
        if let Some(watch) = watch.filter(|_| shown.elapsed() > PREVIEW_INTERVAL && iteration < options.iterations) {
            watch(collect(&smoothers)?)?;
            shown = Instant::now();
        }
    }
    for Smoother { device, current, .. } in &smoothers {
        let [low, high] = device.bounds(current)?;
        let stable = low.cmple(high).all() && (high - low).max_element() < 1e18;
        ensure!(stable, "the smoothing diverged: keep lambda under 1, and mu a little beyond minus lambda");
    }
    collect(&smoothers)
}
