//! Immutable values that live on the host, on a GPU or on both, and cross over when first asked for.

use super::{Buffer, Device};
use crate::error::Result;
use bytemuck::Pod;
use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};

/// Clones share their values, which is what makes scenes cheap to keep for undo.
pub struct Array<T>(Arc<Copies<T>>);

struct Copies<T> {
    len: usize,
    host: OnceLock<Buffer<T>>,
    gpu: OnceLock<Buffer<T>>,
}

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Array<T> {
    fn from(values: Vec<T>) -> Self {
        Buffer::from_vec(values).into()
    }
}

/// The buffer must not be written afterwards.
impl<T> From<Buffer<T>> for Array<T> {
    fn from(buffer: Buffer<T>) -> Self {
        let len = buffer.len();
        let (host, gpu) = match buffer.stream() {
            Some(_) => (OnceLock::new(), buffer.into()),
            None => (buffer.into(), OnceLock::new()),
        };
        Self(Arc::new(Copies { len, host, gpu }))
    }
}

impl<T: Pod + Send + Sync> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Pod + Send + Sync> Array<T> {
    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn host_buffer(&self) -> Result<&Buffer<T>> {
        if let Some(buffer) = self.0.host.get() {
            return Ok(buffer);
        }
        let values = self.0.gpu.get().map_or(Ok(Vec::new()), Buffer::to_vec)?;
        Ok(self.0.host.get_or_init(|| Buffer::from_vec(values)))
    }

    pub fn host(&self) -> Result<&[T]> {
        Ok(self.host_buffer()?.as_host().unwrap_or_default())
    }

    /// The values where this device can read them, if that needs no transfer.
    pub fn resident(&self, device: &Device) -> Option<&Buffer<T>> {
        [&self.0.gpu, &self.0.host].into_iter().filter_map(OnceLock::get).find(|buffer| device.reaches(buffer))
    }

    /// The values, for kernels to read. The first GPU to ask keeps its copy.
    pub fn on(&self, device: &Device) -> Result<Buffer<T>> {
        if let Some(buffer) = self.resident(device) {
            return Ok(buffer.clone());
        }
        if !device.is_cuda() {
            return self.host_buffer().cloned();
        }
        let buffer = device.upload(self.host()?)?;
        // Other streams may use the copy as soon as it is stored.
        device.synchronize()?;
        let _ = self.0.gpu.set(buffer.clone());
        Ok(buffer)
    }

    /// Identifies the values for caches, without keeping them alive.
    pub fn identity(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::downgrade(&self.0) as Weak<Copies<T>>
    }
}

/// An array of any element type.
pub trait AnyArray {
    fn bytes(&self) -> usize;
    fn to_device(&self, device: &Device) -> Result<()>;
    fn to_host(&self) -> Result<()>;
}

impl<T: Pod + Send + Sync> AnyArray for Array<T> {
    fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    fn to_device(&self, device: &Device) -> Result<()> {
        self.on(device).map(drop)
    }

    fn to_host(&self) -> Result<()> {
        self.host().map(drop)
    }
}
