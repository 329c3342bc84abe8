//! The CUDA back end: a stream, a stream-ordered memory pool, and modules compiled on first use.

use super::kernels::{KERNEL_COUNT, MODULES};
use super::{Kernel, KernelInfo};
use crate::error::{Error, Result, ensure};
use cudarc::driver::{CudaContext, CudaEvent, CudaFunction, CudaModule, CudaStream, DriverError, result, sys};
use cudarc::nvrtc::Ptx;
use parking_lot::Mutex;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Names a folder whose `.ptx` files replace the embedded ones, for tuning without a rebuild.
const PTX_FOLDER_VARIABLE: &str = "TETRASCOPE_PTX";

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let cause = error.error_string().map_or("unknown error".into(), |text| text.to_string_lossy());
        Self::OnGpu(format!("CUDA failed: {cause}"))
    }
}

fn start_driver() -> Result<()> {
    // SAFETY: this only tries to open the driver's library. Every other call into cudarc panics without it.
    ensure!(unsafe { sys::is_culib_present() }, "CUDA is not available: no NVIDIA driver is installed");
    Ok(result::init()?)
}

pub fn device_names() -> Vec<String> {
    let names = || -> Result<Vec<String>> {
        start_driver()?;
        (0..result::device::get_count()?).map(|n| Ok(result::device::get_name(result::device::get(n)?)?)).collect()
    };
    names().unwrap_or_default()
}

/// A pool that keeps what is freed until it is trimmed. It is not the process's default one, which a program that
/// hosts the library may use and configure. Its handle is kept as an integer, since any thread may use it.
struct MemoryPool(usize);

impl MemoryPool {
    fn new(context: &CudaContext) -> Result<Self> {
        context.bind_to_thread()?;
        let mut keep_all = u64::MAX;
        // SAFETY: the properties are plain data whose unused fields must be zero. The attribute takes a 64-bit byte
        // count, and without it the pool would be emptied at every synchronisation.
        unsafe {
            let mut properties: sys::CUmemPoolProps = std::mem::zeroed();
            properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
            properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
            properties.location.id = context.ordinal() as i32;
            let pool = Self(result::mem_pool::create(&properties)? as usize);
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            result::mem_pool::set_attribute(pool.handle(), threshold, (&raw mut keep_all).cast())?;
            Ok(pool)
        }
    }

    fn handle(&self) -> sys::CUmemoryPool {
        self.0 as sys::CUmemoryPool
    }
}

impl Drop for MemoryPool {
    fn drop(&mut self) {
        // SAFETY: every allocation holds its library, and so this pool. The driver waits for frees that are queued.
        let _ = unsafe { result::mem_pool::destroy(self.handle()) };
    }
}

/// The compiled kernels and the memory of one GPU.
struct Library {
    /// Dropped before the context.
    pool: MemoryPool,
    context: Arc<CudaContext>,
    multiprocessors: u32,
    modules: [Mutex<Option<Arc<CudaModule>>>; MODULES.len()],
    functions: [OnceLock<CudaFunction>; KERNEL_COUNT],
}

impl Library {
    fn module(&self, index: usize) -> Result<Arc<CudaModule>> {
        let mut slot = self.modules[index].lock();
        if let Some(loaded) = &*slot {
            return Ok(loaded.clone());
        }
        let (name, embedded) = MODULES[index];
        let text = match std::env::var_os(PTX_FOLDER_VARIABLE) {
            Some(folder) => std::fs::read_to_string(std::path::Path::new(&folder).join(format!("{name}.ptx")))?,
            None => embedded.into(),
        };
        // cudarc would panic.
        ensure!(!text.contains('\0'), "{name}.ptx is not PTX");
        let module = self.context.load_module(Ptx::from_src(text))?;
        *slot = Some(module.clone());
        Ok(module)
    }

    fn function(&self, info: &KernelInfo) -> Result<&CudaFunction> {
        if let Some(known) = self.functions[info.index].get() {
            return Ok(known);
        }
        let function = self.module(info.module)?.load_function(&info.name.to_string_lossy())?;
        Ok(self.functions[info.index].get_or_init(|| function))
    }
}

impl Drop for Library {
    /// No kernel may still run when its module is unloaded.
    fn drop(&mut self) {
        let _ = self.context.synchronize();
    }
}

#[derive(Clone)]
pub struct Stream {
    stream: Arc<CudaStream>,
    library: Arc<Library>,
    /// See `follower`. Its event is kept, since none can be made while any thread copies pageable memory.
    follower: Arc<Mutex<Option<(Stream, CudaEvent)>>>,
}

impl Stream {
    pub fn open(ordinal: usize) -> Result<Self> {
        start_driver()?;
        let count = result::device::get_count()? as usize;
        ensure!(ordinal < count, "there is no CUDA device {ordinal}: this machine has {count}");
        let context = CudaContext::new(ordinal)?;
        ensure!(context.has_async_alloc(), "this CUDA device has no memory pools");
        let stream = context.new_stream()?;
        let multiprocessors = context.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let library = Arc::new(Library {
            pool: MemoryPool::new(&context)?,
            context,
            multiprocessors: multiprocessors as u32,
            modules: [const { Mutex::new(None) }; MODULES.len()],
            functions: [const { OnceLock::new() }; KERNEL_COUNT],
        });
        library.module(0).map_err(|error| error.context("the kernels need driver 525 and compute capability 7.0"))?;
        Ok(Self { stream, library, follower: Arc::default() })
    }

    /// Loads the modules whose names start in one of these ways, each on a thread of its own.
    pub fn compile(&self, starts: &[&str]) -> Result<()> {
        std::thread::scope(|scope| {
            let mut loads = Vec::new();
            for (index, (name, _)) in MODULES.iter().enumerate() {
                if starts.iter().any(|start| name.starts_with(start)) {
                    loads.push(std::thread::Builder::new().spawn_scoped(scope, move || self.library.module(index))?);
                }
            }
            for load in loads {
                load.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok(())
        })
    }

    fn sibling(&self, stream: Arc<CudaStream>) -> Self {
        Self { stream, library: self.library.clone(), follower: Arc::default() }
    }

    pub fn new_stream(&self) -> Result<Self> {
        Ok(self.sibling(self.context().new_stream()?))
    }

    /// A stream that waits for this one's work so far, and not for what is queued later.
    pub fn follower(&self) -> Result<Self> {
        let mut kept = self.follower.lock();
        let (stream, event) = match kept.take() {
            Some(known) => known,
            None => (self.new_urgent_stream()?, self.context().new_event(None)?),
        };
        event.record(&self.stream)?;
        stream.stream.wait(&event)?;
        *kept = Some((stream.clone(), event));
        Ok(stream)
    }

    /// Another stream on the same GPU, whose work goes ahead of this one's.
    pub fn new_urgent_stream(&self) -> Result<Self> {
        self.context().bind_to_thread()?;
        let (_, highest) = result::stream::get_priority_range()?;
        Ok(self.sibling(self.context().new_stream_with_priority(highest)?))
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        &self.library.context
    }

    pub fn multiprocessors(&self) -> u32 {
        self.library.multiprocessors
    }

    /// Makes the context current on this thread, and returns the stream's handle.
    pub fn bind(&self) -> Result<sys::CUstream> {
        self.context().bind_to_thread()?;
        Ok(self.stream.cu_stream())
    }

    pub fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Records the present moment in `spare`, or in a new event.
    pub fn mark(&self, spare: Option<CudaEvent>) -> Result<CudaEvent> {
        let event = spare.map_or_else(|| self.context().new_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT)), Ok)?;
        event.record(&self.stream)?;
        Ok(event)
    }

    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        // SAFETY: the memory is handed out only as `Pod` values, for which any bytes are valid.
        match unsafe { result::mem_pool::alloc_async(self.library.pool.handle(), bytes.max(1), self.bind()?) } {
            Ok(address) => Ok(Allocation { address, stream: self.clone() }),
            Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Err(Error::out_of_memory(true, bytes)),
            Err(other) => Err(other.into()),
        }
    }

    /// Gives the pool's unused memory back to the system.
    pub fn trim(&self) -> Result<()> {
        self.synchronize()?;
        // SAFETY: the pool lives as long as its library.
        unsafe { Ok(result::mem_pool::trim_to(self.library.pool.handle(), 0)?) }
    }

    /// Memory that the GPU has free, counting what the pool holds unused.
    pub fn free_bytes(&self) -> Result<usize> {
        use sys::CUmemPool_attribute::{CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, CU_MEMPOOL_ATTR_USED_MEM_CURRENT};
        let (free, _) = self.context().mem_get_info()?;
        let mut reserved = 0u64;
        let mut used = 0u64;
        // SAFETY: both attributes are 64-bit byte counts.
        unsafe {
            let pool = self.library.pool.handle();
            result::mem_pool::get_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, (&raw mut reserved).cast())?;
            result::mem_pool::get_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, (&raw mut used).cast())?;
        }
        Ok(free + reserved.saturating_sub(used) as usize)
    }

    /// The range must start on a multiple of the kernel's block size, so that warps hold the same indices as in one launch.
    pub fn launch<K: Kernel>(&self, mut indices: Range<u32>, kernel: &K) -> Result<()> {
        let stream = self.bind()?;
        let count = indices.end - indices.start;
        let blocks = if K::INFO.per_block { count } else { count.div_ceil(K::INFO.threads) };
        let arguments = std::ptr::from_ref(kernel).cast_mut();
        let mut parameters = [arguments.cast(), (&raw mut indices.start).cast(), (&raw mut indices.end).cast()];
        let function = self.library.function(&K::INFO)?.cu_function();
        // SAFETY: the parameters are those of `prelude.h`. Buffers are freed in stream order, so after the kernel.
        unsafe {
            result::launch_kernel(function, (blocks, 1, 1), (K::INFO.threads, 1, 1), 0, stream, &mut parameters)
        }?;
        Ok(())
    }
}

pub struct Allocation {
    pub address: u64,
    stream: Stream,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Ok(stream) = self.stream.bind() {
            // SAFETY: the address came from this pool. Other streams synchronise before they let go of a buffer.
            let _ = unsafe { result::free_async(self.address, stream) };
        }
    }
}
