//! Running out of host memory without an abort.
//!
//! Allocations whose size the input decides go through `zeroed_vec` or `reserve`, which fail with an error value. When
//! any other fails, Rust would abort; the program's `Allocator` ends it with a message and without stray files instead.

use crate::error::{Error, Result};
use bytemuck::Zeroable;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Linux grants more memory than it has, and kills the process that uses it. Requests from this size on are compared
/// with what is available first.
const CHECKED_FROM_BYTES: usize = 256 << 20;

thread_local! {
    /// Whether this thread's caller handles a failed allocation.
    static FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// The memory that this process could still fill without swapping, within the limit of its container.
pub fn available_bytes() -> usize {
    available_in(&memory_status())
}

fn memory_status() -> sysinfo::System {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system
}

fn available_in(system: &sysinfo::System) -> usize {
    let container = system.cgroup_limits().map(|limits| [limits.total_memory, limits.rss]);
    within_container(system.available_memory(), container) as usize
}

/// `container` is a limit, and what processes hold of it. The rest of its usage is cached files, which give way.
pub(super) fn within_container(available: u64, container: Option<[u64; 2]>) -> u64 {
    match container {
        Some([limit, resident]) => available.min(limit.saturating_sub(resident)),
        None => available,
    }
}

/// Fails if the machine plainly cannot provide this much more.
pub fn ensure_room(bytes: usize) -> Result<()> {
    if bytes < CHECKED_FROM_BYTES {
        return Ok(());
    }
    let system = memory_status();
    if bytes > available_in(&system).saturating_add(system.free_swap() as usize) {
        return Err(Error::out_of_memory(false, bytes));
    }
    Ok(())
}

fn fallibly<T, E>(bytes: usize, allocate: impl FnOnce() -> Result<T, E>) -> Result<T> {
    ensure_room(bytes)?;
    FALLIBLE.set(true);
    let result = allocate();
    FALLIBLE.set(false);
    result.map_err(|_| Error::out_of_memory(false, bytes))
}

pub fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    fallibly(len.saturating_mul(size_of::<T>()), || bytemuck::try_zeroed_vec(len))
}

/// Makes room for `additional` more values.
pub fn reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    if values.capacity() - values.len() >= additional {
        return Ok(());
    }
    fallibly(additional.saturating_mul(size_of::<T>()), || values.try_reserve(additional))
}

/// The system's allocator, which calls a function instead of aborting when memory runs out.
pub struct Allocator {
    on_failure: fn(usize) -> !,
}

impl Allocator {
    /// `on_failure` is given the size of the request. It must end the process without unwinding.
    pub const fn new(on_failure: fn(usize) -> !) -> Self {
        Self { on_failure }
    }
    #[inline]
    fn checked(&self, memory: *mut u8, bytes: usize) -> *mut u8 {
        // A failure within `on_failure` is left to Rust.
        if memory.is_null() && !FALLIBLE.replace(true) {
            (self.on_failure)(bytes);
        }
        memory
    }
}

/// A large block is faulted in many times faster by pages of 2 MB, which most Linux systems give only if asked.
#[inline]
fn with_huge_pages(memory: *mut u8, #[allow(unused_variables)] bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if bytes >= 8 << 20 && !memory.is_null() {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = memory.align_offset(HUGE_PAGE);
        let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies within the block, and this advice changes none of its bytes.
        unsafe { libc::madvise(memory.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
    memory
}

// SAFETY: every call is passed on to the system's allocator, and `on_failure` ends the process without unwinding.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_huge_pages(self.checked(unsafe { System.alloc(layout) }, layout.size()), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        with_huge_pages(self.checked(unsafe { System.alloc_zeroed(layout) }, layout.size()), layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.checked(unsafe { System.realloc(memory, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
