//! A device's memory: counting, allocating, filling and copying it.

use super::{Buffer, Device};
use crate::error::{Error, Result};
use bytemuck::Pod;
use cudarc::driver::result;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
pub struct MemoryTracker {
    live_bytes: AtomicUsize,
    peak_bytes: AtomicUsize,
    /// Zero for none.
    limit_bytes: AtomicUsize,
}

/// Counts some bytes as in use until it is dropped.
pub struct Reservation(Arc<MemoryTracker>, usize);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.live_bytes.fetch_sub(self.1, Relaxed);
    }
}

impl Device {
    pub(super) fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let live = self.tracker.live_bytes.fetch_add(bytes, Relaxed) + bytes;
        let reserve = Reservation(self.tracker.clone(), bytes);
        if (1..live).contains(&self.tracker.limit_bytes.load(Relaxed)) {
            return Err(Error::out_of_memory(self.is_cuda(), bytes));
        }
        self.tracker.peak_bytes.fetch_max(live, Relaxed);
        Ok(reserve)
    }

    pub fn peak_bytes(&self) -> usize {
        self.tracker.peak_bytes.load(Relaxed)
    }

    /// Makes allocations fail once this device's streams together hold `bytes`.
    pub fn limit_memory(&self, bytes: usize) {
        self.tracker.limit_bytes.store(bytes, Relaxed);
    }

    pub fn memory_limit(&self) -> Option<usize> {
        Some(self.tracker.limit_bytes.load(Relaxed)).filter(|&limit| limit > 0)
    }

    /// The bytes that are allocated now.
    pub fn live_bytes(&self) -> usize {
        self.tracker.live_bytes.load(Relaxed)
    }

    /// About how much more could be allocated now.
    pub fn free_bytes(&self) -> Result<usize> {
        let free = match self.stream() {
            Some(stream) => stream.free_bytes()?,
            None => super::host_memory::available_bytes(),
        };
        Ok(match self.tracker.limit_bytes.load(Relaxed) {
            0 => free,
            limit => free.min(limit.saturating_sub(self.tracker.live_bytes.load(Relaxed))),
        })
    }

    /// Gives pooled memory that is not in use back to the system.
    pub fn trim(&self) -> Result<()> {
        self.pool.trim();
        self.stream().map_or(Ok(()), |stream| stream.trim())
    }

    /// A buffer with arbitrary contents.
    pub fn buffer<T: Pod>(&self, len: impl TryInto<usize>) -> Result<Buffer<T>> {
        let len = len.try_into().unwrap_or(usize::MAX);
        let bytes = len.saturating_mul(size_of::<T>()).min(isize::MAX as usize / 2);
        // SAFETY: both allocators align to 16 bytes or more, which no element exceeds, and fail on absurd sizes.
        unsafe {
            Ok(match self.stream() {
                Some(stream) => {
                    let allocation = stream.allocate(bytes)?;
                    Buffer::new(allocation.address, len, Some(stream.clone()), (allocation, self.reserve(bytes)?))
                }
                None => {
                    let mut block = self.pool.allocate(bytes, self.is_stressed)?;
                    Buffer::new(block.address(), len, None, (block, self.reserve(bytes)?))
                }
            })
        }
    }

    /// A buffer in which every byte is `byte`.
    pub fn filled<T: Pod>(&self, len: impl TryInto<usize>, byte: u8) -> Result<Buffer<T>> {
        let buffer = self.buffer(len)?;
        self.fill(&buffer, byte)?;
        Ok(buffer)
    }

    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, byte: u8) -> Result<()> {
        assert!(self.reaches(buffer));
        let bytes = buffer.len() * size_of::<T>();
        // SAFETY: the buffer holds that many bytes on this device.
        unsafe {
            match self.stream() {
                Some(stream) => result::memset_d8_async(buffer.address(), byte, bytes, stream.bind()?)?,
                None => std::ptr::write_bytes(buffer.address() as *mut u8, byte, bytes),
            }
        }
        Ok(())
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        self.write(values, &buffer)?;
        Ok(buffer)
    }

    pub fn write<T: Pod>(&self, values: &[T], to: &Buffer<T>) -> Result<()> {
        assert!(self.reaches(to) && values.len() == to.len());
        // SAFETY: the lengths agree. The driver has staged pageable memory by the time that it returns.
        unsafe {
            match self.stream() {
                Some(stream) => result::memcpy_htod_async(to.address(), values, stream.bind()?)?,
                None => std::ptr::copy(values.as_ptr(), to.address() as *mut T, values.len()),
            }
        }
        Ok(())
    }

    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        assert!(self.reaches(from) && self.reaches(to) && from.len() == to.len());
        let bytes = from.len() * size_of::<T>();
        // SAFETY: both buffers hold that many bytes on this device.
        unsafe {
            match self.stream() {
                Some(stream) => result::memcpy_dtod_async(to.address(), from.address(), bytes, stream.bind()?)?,
                None => std::ptr::copy(from.address() as *const u8, to.address() as *mut u8, bytes),
            }
        }
        Ok(())
    }

    /// Gives a way to read the buffer that waits only for the work queued so far. Work that is queued in between keeps the
    /// device busy meanwhile, and must not write the buffer.
    pub fn read_later<T: Pod + Send + Sync>(
        &self,
        buffer: Buffer<T>,
    ) -> Result<impl FnOnce() -> Result<Vec<T>> + use<T>> {
        assert!(self.reaches(&buffer));
        let follower = self.stream().map(|stream| stream.follower()).transpose()?;
        Ok(move || {
            let mut values = super::zeroed_vec(buffer.len())?;
            buffer.read_on(follower.as_ref(), &mut values)?;
            Ok(values)
        })
    }

    pub fn duplicate<T: Pod>(&self, from: &Buffer<T>) -> Result<Buffer<T>> {
        let to = self.buffer(from.len())?;
        self.copy(from, &to)?;
        Ok(to)
    }
}
