//! The graphics adapter and its queue. Errors are kept as values instead of panicking.

use parking_lot::{Mutex, MutexGuard};
use std::sync::{Arc, OnceLock};
use tetrascope_core::compute::Device;
use tetrascope_core::error::{Error, Result, ensure, failure};

pub struct Gpu {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Whether this is the compute device's GPU, opened so that the two can share memory; or else why not.
    pub(super) sharing: Result<()>,
    /// Lavapipe builds a shader anew for every draw whose uniforms steer its loops, and keeps each build until the
    /// pipeline goes. It leaves storage buffers alone.
    pub(super) inlines_uniforms: bool,

    loss: Arc<OnceLock<String>>,
    submitting: Mutex<()>,
}

/// The adapter's own limits, since the defaults are too small for real data.
fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let required_features = adapter.features() & wgpu::Features::POLYGON_MODE_LINE;
    wgpu::DeviceDescriptor {
        label: Some("Tetrascope"),
        required_features,
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

/// The adapters that may be used, the fastest kind first. `WGPU_ADAPTER_NAME` narrows them down.
fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
        adapters.retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
    }
    let preferred = [wgpu::DeviceType::DiscreteGpu, wgpu::DeviceType::IntegratedGpu, wgpu::DeviceType::VirtualGpu];
    adapters
        .sort_by_key(|adapter| preferred.iter().position(|&kind| kind == adapter.get_info().device_type).unwrap_or(3));
    adapters
}

impl Gpu {
    /// Takes the compute device's GPU if it can, and else the best adapter that opens.
    pub fn open(compute: &Device) -> Result<Arc<Self>> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapters = adapters(&instance);
        let cause = match Self::open_shared(&instance, &adapters, compute) {
            Ok(gpu) => return Ok(gpu),
            Err(cause) => cause,
        };
        let advice = "without a GPU, install Mesa's Vulkan drivers to draw in software";
        let mut first_failure = None;
        for adapter in &adapters {
            match Self::open_unshared(&instance, adapter, cause.clone()) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => _ = first_failure.get_or_insert(error.context(adapter.get_info().name)),
            }
        }
        Err(first_failure.unwrap_or_else(|| failure!("no graphics adapter was found; {advice}")))
    }

    #[cfg(not(target_os = "macos"))]
    fn open_shared(instance: &wgpu::Instance, adapters: &[wgpu::Adapter], compute: &Device) -> Result<Arc<Self>> {
        // The Windows handles have yet to run on a card.
        if cfg!(windows) && std::env::var_os("TETRASCOPE_SHARE_MEMORY").is_none() {
            return Err(failure!("on Windows, memory is shared only if TETRASCOPE_SHARE_MEMORY is set"));
        }
        let adapter = adapters.iter().find(|adapter| super::shared_memory::is_same_gpu(adapter, compute));
        let adapter = adapter.ok_or_else(|| failure!("the CUDA device is not among the Vulkan adapters"))?;
        let (device, queue) = super::shared_memory::open(adapter, &descriptor(adapter))?;
        Self::new(instance, adapter, device, queue, Ok(()))
    }

    #[cfg(target_os = "macos")]
    fn open_shared(_: &wgpu::Instance, _: &[wgpu::Adapter], _: &Device) -> Result<Arc<Self>> {
        Err(failure!("macOS has no CUDA"))
    }

    fn open_unshared(instance: &wgpu::Instance, adapter: &wgpu::Adapter, cause: Error) -> Result<Arc<Self>> {
        let opened = pollster::block_on(adapter.request_device(&descriptor(adapter)));
        let (device, queue) = opened.map_err(Error::from_display)?;
        Self::new(instance, adapter, device, queue, Err(cause))
    }

    /// This GPU if it can show a window, or else the best one that can. `surface` makes a new surface for that window.
    #[cfg(target_os = "linux")]
    pub fn presenter<'a>(self: &Arc<Self>, surface: impl Fn() -> Result<wgpu::Surface<'a>>) -> Result<Arc<Self>> {
        if self.can_present(&surface()?) {
            return Ok(self.clone());
        }
        for adapter in adapters(&self.instance) {
            let surface = surface()?;
            if adapter.get_info() != self.adapter.get_info()
                && adapter.is_surface_supported(&surface)
                && let Ok(other) = Self::open_unshared(&self.instance, &adapter, failure!("it only shows the window"))
                && other.can_present(&surface)
            {
                return Ok(other);
            }
        }
        let advice = "install Mesa's Vulkan drivers, which can show it in software";
        Err(failure!("neither {} nor any other adapter can show a window on this display; {advice}", self.name()))
    }

    /// A driver may claim a display on which it then cannot make a swap chain, so one is made.
    #[cfg(target_os = "linux")]
    fn can_present(&self, surface: &wgpu::Surface) -> bool {
        let Some(configuration) = surface.get_default_config(&self.adapter, 64, 64) else { return false };
        self.checked(|| surface.configure(&self.device, &configuration)).is_ok()
    }

    /// Fails if wgpu reports an error for what `make` does on this thread. It would otherwise hand out an object that fails
    /// every use.
    pub(super) fn checked<T>(&self, make: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, OutOfMemory, Validation].map(|filter| self.device.push_error_scope(filter));
        let made = make();
        let mut result = Ok(made);
        for scope in scopes.into_iter().rev() {
            match pollster::block_on(scope.pop()) {
                Some(wgpu::Error::OutOfMemory { .. }) => result = Err(failure!("not enough memory on {}", self.name())),
                Some(other) => result = Err(failure!("drawing failed: {other}")),
                None => {}
            }
        }
        result
    }

    fn new(
        instance: &wgpu::Instance,
        adapter: &wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
        sharing: Result<()>,
    ) -> Result<Arc<Self>> {
        let able = adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS);
        ensure!(able, "{} has no compute shaders; Vulkan, Metal or DirectX 12 is needed", adapter.get_info().name);
        let loss = Arc::new(OnceLock::new());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, cause| _ = noted.set(cause));
        // All of our own work is `checked`. What is left is egui's, whose next frame tries again.
        device.on_uncaptured_error(Arc::new(|error| log::warn!("{error}")));
        Ok(Arc::new(Self {
            adapter: adapter.clone(),
            instance: instance.clone(),
            device,
            queue,
            sharing,
            inlines_uniforms: adapter.get_info().driver == "llvmpipe",
            loss,
            submitting: Mutex::default(),
        }))
    }

    /// Whether it draws on the CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Fails for good once sleep, a driver's update or a fault has taken the adapter away.
    pub fn check_present(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |cause| Err(failure!("the graphics adapter was lost. {cause}")))
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("frame") })
    }

    /// Keeps other threads from submitting, as resizing a window's surface demands.
    pub fn hold_submissions(&self) -> MutexGuard<'_, ()> {
        self.submitting.lock()
    }

    pub(super) fn submit(&self, encoder: wgpu::CommandEncoder) -> wgpu::SubmissionIndex {
        let commands = encoder.finish();
        let _turn = self.hold_submissions();
        self.queue.submit([commands])
    }

    /// Submits what the encoder has so far, and leaves a fresh one in its place.
    pub(super) fn flush(&self, encoder: &mut wgpu::CommandEncoder) {
        self.submit(std::mem::replace(encoder, self.encoder()));
    }

    /// Submits, and waits for the work to end.
    pub(super) fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        let submission_index = Some(self.checked(|| self.submit(encoder))?);
        self.check_present()?;
        self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None }).map_err(Error::from_display)?;
        self.check_present()
    }

    pub(super) fn check_buffer_size(&self, size: u64) -> Result<()> {
        let limit = self.device.limits().max_buffer_size;
        ensure!(size <= limit, "this graphics adapter cannot hold an array of more than {} MB", limit >> 20);
        Ok(())
    }

    pub(super) fn check_binding_size(&self, size: u64) -> Result<()> {
        let limit = self.device.limits().max_storage_buffer_binding_size;
        ensure!(size <= limit, "this graphics adapter cannot look into an array of more than {} MB", limit >> 20);
        Ok(())
    }

    pub(super) fn buffer(&self, name: &str, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.check_buffer_size(size)?;
        let descriptor =
            wgpu::BufferDescriptor { label: Some(name), size: size.max(16), usage, mapped_at_creation: false };
        self.checked(|| self.device.create_buffer(&descriptor))
    }

    /// Goes a piece at a time, so that no staging buffer is as large as the data.
    pub(super) fn upload(&self, name: &str, bytes: &[u8], usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        const PIECE_BYTES: usize = 64 << 20;
        let buffer = self.buffer(name, bytes.len() as u64, usage)?;
        for (number, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            if number > 0 {
                self.finish(self.encoder())?;
            }
            self.queue.write_buffer(&buffer, (number * PIECE_BYTES) as u64, piece);
        }
        Ok(buffer)
    }

    /// The bytes that `copy` puts into a staging buffer.
    pub(super) fn read_back(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let staging = self.buffer("read back", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)?;
        let mut encoder = self.encoder();
        copy(&mut encoder, &staging);
        let (mapped, wait) = std::sync::mpsc::channel();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| drop(mapped.send(result)));
        self.finish(encoder)?;
        wait.recv().map_err(Error::from_display)?.map_err(Error::from_display)?;
        Ok(staging.get_mapped_range(..size).map_err(Error::from_display)?.to_vec())
    }
}
