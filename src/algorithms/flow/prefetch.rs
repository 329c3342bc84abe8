//! Brings the frames to a device as they are needed. A series that fits stays there. A longer one streams through on a
//! second thread and queue, one frame ahead of the tracing, from the host's memory or from its files.

use super::CellLocator;
use glam::{DVec3, Vec3};
use std::sync::Arc;
use std::thread::Scope;
use tetrascope_core::compute::{Argument, Array, Buffer, Device, Progress, kernels};
use tetrascope_core::data::{Frame, TetFlow};
use tetrascope_core::error::Result;

/// About what the tables of a tracer take for each tet.
const TABLE_BYTES_PER_TET: usize = 200;

/// A frame on a device.
#[derive(Clone)]
struct Resident {
    index: usize,
    velocities: Buffer<Vec3>,
    remainders: Option<Buffer<Vec3>>,
    points: Option<Buffer<DVec3>>,
}

/// The earlier and the later of two frames, on a device.
pub struct ResidentPair([Resident; 2]);

impl ResidentPair {
    /// In single precision.
    pub fn load(device: &Device, flow: &TetFlow, pair: [usize; 2]) -> Result<Self> {
        let keep = frames_fit(device, flow)?;
        Loader { flow, progress: device.progress(), keep, is_f64: false, held: Vec::new() }.load_pair(device, pair)
    }

    pub fn view<'a>(&'a self, locator: &'a CellLocator) -> kernels::FramePair<'a> {
        let [from, to] = self.0.each_ref().map(|frame| kernels::Frame {
            velocities: frame.velocities.ptr(),
            remainders: frame.remainders.argument(),
            points: frame.points.argument(),
        });
        kernels::FramePair { elements: locator.elements(), from, to }
    }
}

/// Whether the host holds all the frames, and those that are not yet on the device would take less than half of the memory
/// that a tracer's tables leave there.
pub fn frames_fit(device: &Device, flow: &TetFlow) -> Result<bool> {
    let held = flow.frames.held();
    if held.len() < flow.frames.len() {
        return Ok(false);
    }
    let missing = held.iter().filter(|frame| frame.velocities.resident(device).is_none());
    let bytes: usize = missing.map(Frame::velocity_bytes).sum();
    Ok(bytes == 0 || 2 * bytes + TABLE_BYTES_PER_TET * flow.tets.len() < device.free_bytes()?)
}

/// The most that the frames will add to the device's memory.
pub fn frame_bytes_to_come(device: &Device, flow: &TetFlow) -> Result<usize> {
    if !device.is_cuda() {
        return Ok(0);
    }
    if frames_fit(device, flow)? {
        return Ok(flow.frames.held().iter().map(Frame::velocity_bytes).sum());
    }
    // Two frames are in use while two more may arrive, each with remainders and points at the most.
    Ok(4 * flow.points.len() * (2 * size_of::<Vec3>() + size_of::<DVec3>()))
}

/// An array on the device; unless it is to be kept there, only for as long as the buffer lives.
pub fn bring<T: bytemuck::Pod + Send + Sync>(device: &Device, array: &Array<T>, keep: bool) -> Result<Buffer<T>> {
    if keep || array.resident(device).is_some() { array.on(device) } else { device.upload(array.host()?) }
}

struct Loader<'a> {
    flow: &'a TetFlow,
    progress: &'a Arc<Progress>,
    keep: bool,
    is_f64: bool,
    /// The frames of the last pair, of which the next usually needs one again.
    held: Vec<Resident>,
}

impl Loader<'_> {
    fn load_pair(&mut self, device: &Device, pair: [usize; 2]) -> Result<ResidentPair> {
        self.held.retain(|frame| pair.contains(&frame.index));
        Ok(ResidentPair([self.load(device, pair[0])?, self.load(device, pair[1])?]))
    }

    fn load(&mut self, device: &Device, index: usize) -> Result<Resident> {
        if let Some(known) = self.held.iter().find(|frame| frame.index == index) {
            return Ok(known.clone());
        }
        let frame = self.flow.frames.get(index, self.progress)?;
        let remainders = match &frame.remainders {
            Some(remainders) if self.is_f64 => Some(bring(device, remainders, self.keep)?),
            _ => None,
        };
        let moved = self.flow.motion.as_ref().map(|_| self.flow.points_in(&frame));
        let points = moved.map(|points| bring(device, points, self.keep)).transpose()?;
        let resident = Resident { index, velocities: bring(device, &frame.velocities, self.keep)?, remainders, points };
        self.held.push(resident.clone());
        Ok(resident)
    }
}

pub type FramePrefetcher<'a> = Box<dyn Iterator<Item = Result<ResidentPair>> + 'a>;

/// Each of the pairs of frames in turn. Kernels that read one must have ended before it is dropped.
pub fn prefetch<'a>(
    scope: &'a Scope<'a, '_>,
    device: &'a Device,
    flow: &'a TetFlow,
    pairs: Vec<[usize; 2]>,
    is_f64: bool,
) -> Result<FramePrefetcher<'a>> {
    let keep = frames_fit(device, flow)?;
    let mut loader = Loader { flow, progress: device.progress(), keep, is_f64, held: Vec::new() };
    if keep {
        return Ok(Box::new(pairs.into_iter().map(move |pair| loader.load_pair(device, pair))));
    }
    let transfers = device.new_urgent_stream()?;
    let (sender, loaded) = std::sync::mpsc::sync_channel(0);
    scope.spawn(move || {
        for pair in pairs {
            let frames = transfers.threads().run(|| {
                let frames = loader.load_pair(&transfers, pair)?;
                transfers.synchronize()?;
                Ok(frames)
            });
            // Sending fails once the tracing has ended early.
            if sender.send(frames).is_err() {
                return;
            }
        }
    });
    Ok(Box::new(loaded.into_iter()))
}
