//! Brings the frames to a device as they are needed. A series that fits stays there; a longer one streams through on
//! a second queue, one frame ahead of the tracing.
use glam::Vec3;
use std::thread::Scope;
use tetrascope_core::compute::kernels;
use tetrascope_core::compute::{Argument, Array, Buffer, Device};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::Result;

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

/// Whether the frames that are not yet on the device would leave it half of its free memory.
pub fn frames_fit(device: &Device, flow: &TetFlow) -> Result<bool> {
    let arrays = flow.frames.iter().flat_map(|frame| frame.remainders.iter().chain([&frame.velocities]));
    let values: usize = arrays.filter(|array| array.resident(device).is_none()).map(Array::len).sum();
    Ok(values == 0 || values * size_of::<Vec3>() < device.free_bytes()? / 2)
}

/// An array on the device; unless it is to be kept there, only for as long as the buffer lives.
pub fn bring<T: bytemuck::Pod + Send + Sync>(device: &Device, array: &Array<T>, keep: bool) -> Result<Buffer<T>> {
    if keep || array.resident(device).is_some() { array.on(device) } else { device.upload(array.host()?) }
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
    let mut held = Vec::<Resident>::new();
    let mut load = move |device: &Device, pair: [usize; 2]| {
        held.retain(|frame| pair.contains(&frame.index));
        let mut load_one = |index: usize| -> Result<Resident> {
            if let Some(known) = held.iter().find(|frame| frame.index == index) {
                return Ok(known.clone());
            }
            let frame = &flow.frames[index];
            let remainders =
                frame.remainders.as_ref().filter(|_| is_f64).map(|values| bring(device, values, keep)).transpose()?;
            held.push(Resident { index, velocities: bring(device, &frame.velocities, keep)?, remainders });
            Ok(held[held.len() - 1].clone())
        };
        Ok([load_one(pair[0])?, load_one(pair[1])?])
    };
    if keep {
        return Ok(Box::new(pairs.into_iter().map(move |pair| load(device, pair))));
    }
    let loader = device.new_urgent_stream()?;
    let (sender, loaded) = std::sync::mpsc::sync_channel(0);
    scope.spawn(move || {
        // Sending fails once the tracing has ended early.
        pairs.into_iter().try_for_each(|pair| {
            sender.send(load(&loader, pair).and_then(|frames| loader.synchronize().map(|()| frames))).ok()
        })
    });
    Ok(Box::new(loaded.into_iter()))
}
