//! Brings the frames to a device as they are needed. A series that fits stays there. A longer one streams through on a
//! second thread and queue, one frame ahead of the tracing, from the host's memory or from its files.

use glam::Vec3;
use std::sync::Arc;
use std::thread::Scope;
use tetrascope_core::compute::{Argument, Array, Buffer, Device, Progress, kernels};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::Result;

/// A frame on a device.
#[derive(Clone)]
pub struct Resident {
    index: usize,
    velocities: Buffer<Vec3>,
    remainders: Option<Buffer<Vec3>>,
}

impl Resident {
    pub fn view(&self) -> kernels::Frame<'_> {
        kernels::Frame { velocities: self.velocities.ptr(), remainders: self.remainders.argument() }
    }
}

/// Whether the host holds all the frames, and those that are not yet on the device would leave it half of its free memory.
pub fn frames_fit(device: &Device, flow: &TetFlow) -> Result<bool> {
    let held = flow.frames.held();
    if held.len() < flow.frames.len() {
        return Ok(false);
    }
    let arrays = held.iter().flat_map(|frame| frame.remainders.iter().chain([&frame.velocities]));
    let values: usize = arrays.filter(|array| array.resident(device).is_none()).map(Array::len).sum();
    Ok(values == 0 || values * size_of::<Vec3>() < device.free_bytes()? / 2)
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
    fn load_pair(&mut self, device: &Device, pair: [usize; 2]) -> Result<[Resident; 2]> {
        self.held.retain(|frame| pair.contains(&frame.index));
        Ok([self.load(device, pair[0])?, self.load(device, pair[1])?])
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
        let resident = Resident { index, velocities: bring(device, &frame.velocities, self.keep)?, remainders };
        self.held.push(resident.clone());
        Ok(resident)
    }
}

pub type FramePrefetcher<'a> = Box<dyn Iterator<Item = Result<[Resident; 2]>> + 'a>;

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
