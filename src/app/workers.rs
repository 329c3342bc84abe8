//! What computes and what draws.

use crate::Wake;
use crate::runner::Runner;
use crate::viewport::worker::Viewport;
use std::sync::Arc;
use tetrascope_core::compute::Device;
use tetrascope_core::error::Result;
use tetrascope_render::{Gpu, InteropKind, Renderer};
use tetrascope_scene::facts::Rows;

pub struct Workers {
    pub runner: Runner,
    pub viewport: Viewport,
    pub gpu: Arc<Gpu>,
    /// In words, and why it is not the fastest way where it is not.
    pub description: Rows,
    /// The name of the adapter that shows the window, if that is not the one that draws.
    presenter: Option<String>,
    wake: Wake,
}

fn describe(device: &Device, renderer: &Renderer, gpu: &Gpu, presenter: Option<&str>) -> Rows {
    let mut rows = Rows::new();
    let mut add = |name: &str, value: String| rows.push((name.into(), value));
    add("Computing", format!("{}, {}", if device.is_cuda() { "CUDA" } else { "CPU" }, device.description()));
    if let Some(cause) = device.fallback_cause() {
        add("Why no GPU", cause.into());
    }
    add("Drawing", gpu.name());
    match renderer.interop() {
        InteropKind::Shared => add("Results", "stay in shared memory".into()),
        InteropKind::Copy => add("Results", "are copied through the host".into()),
        InteropKind::None => {}
    }
    if let Some(cause) = renderer.copy_cause() {
        add("Why copied", cause);
    }
    if let Some(presenter) = presenter {
        add("Window shown by", presenter.into());
    }
    rows
}

impl Workers {
    pub fn new(gpu: Arc<Gpu>, device: Device, presenter: Option<String>, wake: Wake) -> Result<Self> {
        let renderer = Renderer::new(gpu.clone(), &device)?;
        Ok(Self {
            description: describe(&device, &renderer, &gpu, presenter.as_deref()),
            viewport: Viewport::new(renderer, device.threads(), presenter.is_some(), wake.clone()),
            runner: Runner::new(device, wake.clone()),
            gpu,
            presenter,
            wake,
        })
    }

    pub fn switch_to(&mut self, device: Device) -> Result<()> {
        let renderer = Renderer::new(self.gpu.clone(), &device)?;
        self.description = describe(&device, &renderer, &self.gpu, self.presenter.as_deref());
        let viewport = Viewport::new(renderer, device.threads(), self.presenter.is_some(), self.wake.clone());
        self.runner.switch_to(device);
        self.runner.discard(std::mem::replace(&mut self.viewport, viewport));
        Ok(())
    }
}
