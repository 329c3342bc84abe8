//! Typed, shared views of device memory.

use super::cuda::Stream;
use crate::error::Result;
use bytemuck::Pod;
use cudarc::driver::result;
use rayon::prelude::*;
use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

const PAGE_BYTES: usize = 4096;
const LARGE_BYTES: usize = 8 << 20;

/// The system gives fresh memory a page at a time, at its first use. The driver's copy would wait for each in turn.
fn touch_pages(zeros: &mut [u8]) {
    zeros.par_chunks_mut(PAGE_BYTES).with_min_len(512).for_each(|page| page[0] = std::hint::black_box(0));
}

/// Clones and slices share their memory, which kernels may write through any of them.
pub struct Buffer<T> {
    address: u64,
    len: usize,
    /// The stream that the memory belongs to, or none for host memory.
    stream: Option<Stream>,
    owner: Arc<dyn Any + Send + Sync>,
    element: PhantomData<T>,
}

/// A buffer's address as a kernel sees it.
#[repr(transparent)]
pub struct Ptr<'a, T>(u64, PhantomData<&'a T>);

impl<'a, T> Ptr<'a, T> {
    pub const NULL: Self = Self(0, PhantomData);

    pub fn cast<U>(self) -> Ptr<'a, U> {
        Ptr(self.0, PhantomData)
    }
}

impl<T> Copy for Ptr<'_, T> {}

impl<T> Clone for Ptr<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.view(self.address, self.len)
    }
}

impl<T> Buffer<T> {
    /// # Safety
    /// `owner` must keep `len` aligned elements alive at `address`.
    pub(super) unsafe fn new(address: u64, len: usize, stream: Option<Stream>, owner: impl Any + Send + Sync) -> Self {
        Self { address, len, stream, owner: Arc::new(owner), element: PhantomData }
    }

    fn view<U>(&self, address: u64, len: usize) -> Buffer<U> {
        Buffer { address, len, stream: self.stream.clone(), owner: self.owner.clone(), element: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The length as kernels count it. The limits on input keep what is counted this way in range.
    pub fn count(&self) -> u32 {
        self.len.try_into().expect("a buffer that kernels count has under 2^32 elements")
    }

    pub fn ptr(&self) -> Ptr<'_, T> {
        Ptr(self.address, PhantomData)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} is outside {} elements", self.len);
        self.view(self.address + (range.start * size_of::<T>()) as u64, range.len())
    }

    pub(super) fn address(&self) -> u64 {
        self.address
    }

    pub(super) fn stream(&self) -> Option<&Stream> {
        self.stream.as_ref()
    }
}

impl<T: Pod + Send + Sync> Buffer<T> {
    /// Host memory, without a copy.
    pub(super) fn from_vec(mut values: Vec<T>) -> Self {
        // SAFETY: moving a vector does not move its elements.
        unsafe { Self::new(values.as_mut_ptr() as u64, values.len(), None, values) }
    }

    pub fn cast<U: Pod>(&self) -> Buffer<U> {
        assert!(self.len == 0 || self.address.is_multiple_of(align_of::<U>() as u64), "the cast is misaligned");
        self.view(self.address, self.len * size_of::<T>() / size_of::<U>())
    }

    /// The elements, if they are in host memory. No kernel may write them meanwhile.
    pub fn as_host(&self) -> Option<&[T]> {
        // SAFETY: host blocks are always initialised, and `T` is valid for any bytes.
        let elements = || unsafe { std::slice::from_raw_parts(self.address as *const T, self.len) };
        self.stream.is_none().then(|| if self.len == 0 { &[] } else { elements() })
    }

    /// Waits for the work queued on the buffer's own stream.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = super::zeroed_vec(self.len)?;
        if self.stream.is_some() && self.bytes() >= LARGE_BYTES {
            touch_pages(bytemuck::cast_slice_mut(&mut values));
        }
        self.read_into(&mut values)?;
        Ok(values)
    }

    /// The same, into memory that is there already.
    pub fn read_into(&self, values: &mut [T]) -> Result<()> {
        self.read_on(self.stream.as_ref(), values)
    }

    /// Waits only for the work on this stream, which must be of the buffer's own GPU.
    pub(super) fn read_on(&self, stream: Option<&Stream>, values: &mut [T]) -> Result<()> {
        assert_eq!(values.len(), self.len);
        let Some(stream) = stream else {
            values.copy_from_slice(self.as_host().unwrap_or_default());
            return Ok(());
        };
        if self.len > 0 {
            // The copy would wait too, but while holding a lock of the driver's that other streams need.
            stream.synchronize()?;
            // SAFETY: both sides hold `len` elements, and the copy ends before they are used.
            unsafe { result::memcpy_dtoh_async(values, self.address, stream.bind()?) }?;
            stream.synchronize()?;
        }
        Ok(())
    }

    pub fn get(&self, index: usize) -> Result<T> {
        Ok(self.slice(index..index + 1).to_vec()?[0])
    }

    pub fn last(&self) -> Result<T> {
        self.get(self.len - 1)
    }
}
