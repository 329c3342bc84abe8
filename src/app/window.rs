//! Opens the system's window on our own graphics device, and runs its events.

use crate::App;
use crate::Start;
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use eframe::{EframeWinitApplication, UserEvent};
use std::sync::{Arc, OnceLock};
use tetrascope_core::compute::Device;
use tetrascope_core::error::{Error, Result, failure};
use tetrascope_render::Gpu;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};

const USUAL_SIZE: [f32; 2] = [1440.0, 900.0];

pub fn existing(Gpu { instance, adapter, device, queue, .. }: &Gpu) -> WgpuSetup {
    WgpuSetup::Existing(WgpuSetupExisting {
        instance: instance.clone(),
        adapter: adapter.clone(),
        device: device.clone(),
        queue: queue.clone(),
    })
}

/// eframe's handler, with the drawing threads held back during a resize.
struct Handler<'a>(EframeWinitApplication<'a>, Arc<Gpu>);

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $kind:ty),*);)+) => {$(
        fn $name(&mut self, events: &ActiveEventLoop, $($argument: $kind),*) {
            self.0.$name(events, $($argument),*);
        }
    )+};
}

impl ApplicationHandler<UserEvent> for Handler<'_> {
    fn window_event(&mut self, events: &ActiveEventLoop, window: winit::window::WindowId, event: WindowEvent) {
        let _held = matches!(event, WindowEvent::Resized(_)).then(|| self.1.hold_submissions());
        self.0.window_event(events, window, event);
    }

    pass_on! {
        resumed();
        suspended();
        about_to_wait();
        exiting();
        new_events(cause: StartCause);
        user_event(event: UserEvent);
        device_event(device: DeviceId, event: DeviceEvent);
    }
}

/// The adapter that shows the window. A card without outputs of its own may be unable to, as under Xvfb or VNC and in
/// many laptops; it still draws the view then, and each frame is copied across.
#[cfg(target_os = "linux")]
fn presenter(gpu: &Arc<Gpu>, events: &EventLoop<UserEvent>) -> Result<Arc<Gpu>> {
    let attributes = winit::window::Window::default_attributes().with_visible(false);
    #[expect(deprecated, reason = "eframe takes its device before the event loop runs")]
    let probe = events.create_window(attributes.with_inner_size(winit::dpi::PhysicalSize::new(64, 64)));
    let probe = probe.map_err(|error| failure!("the window cannot open: {error}"))?;
    gpu.presenter(|| gpu.instance.create_surface(&probe).map_err(Error::from_display))
}

#[cfg(not(target_os = "linux"))]
fn presenter(gpu: &Arc<Gpu>, _: &EventLoop<UserEvent>) -> Result<Arc<Gpu>> {
    Ok(gpu.clone())
}

/// winit cannot take dropped files on Wayland, so XWayland is used where there is one.
pub fn takes_dropped_files() -> bool {
    !cfg!(target_os = "linux") || std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
}

/// eframe fits the window to the screen, but leaves no room for its title bar or the desktop's panels.
fn maximize_on_small_screen(window: &winit::window::Window) {
    const ROOM: f64 = 80.0;
    let is_small = |screen: winit::monitor::MonitorHandle| {
        screen.size().to_logical::<f64>(screen.scale_factor()).height < f64::from(USUAL_SIZE[1]) + ROOM
    };
    if window.available_monitors().all(is_small) {
        window.set_maximized(true);
    }
}

pub fn run(device: Device, mut start: Start) -> Result<()> {
    let gpu = Gpu::open(&device)?;
    let cannot_open = |error| failure!("the window cannot open: {error}");
    let mut builder = EventLoop::with_user_event();
    #[cfg(target_os = "linux")]
    if takes_dropped_files() {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    let events = builder.build().map_err(cannot_open)?;

    let presenter = presenter(&gpu, &events)?;
    if !Arc::ptr_eq(&presenter, &gpu) {
        start.presenter = Some(presenter.name());
    }

    let icon =
        eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).map_err(Error::from_display)?;
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("tetrascope")
        .with_icon(icon)
        .with_inner_size(USUAL_SIZE)
        .with_min_inner_size([820.0, 460.0]);
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = existing(&presenter);
    let outcome = Arc::new(OnceLock::new());
    let mut opened = false;
    let create = |context: &eframe::CreationContext| {
        if let Some(window) = context.winit_window() {
            maximize_on_small_screen(window);
        }
        let mut app = App::new(&context.egui_ctx, gpu.clone(), device, start)
            .inspect_err(|error| _ = outcome.set(Err(error.clone())))?;
        app.outcome = outcome.clone();
        opened = true;
        Ok(Box::new(app) as _)
    };
    let mut handler = Handler(eframe::create_native("Tetrascope", options, Box::new(create), &events), gpu.clone());
    events.run_app(&mut handler).map_err(|error| failure!("the window has lost its display: {error}"))?;
    drop(handler);
    let unopened =
        || failure!("the window cannot open on {}; WGPU_ADAPTER_NAME chooses another adapter", presenter.name());
    outcome.get().cloned().unwrap_or_else(|| opened.then_some(()).ok_or_else(unopened))
}

/// Shows why the program ends, if it was started with nowhere to print.
#[cfg(windows)]
pub fn tell_without_console(error: &Error) {
    use std::os::windows::io::AsRawHandle;
    if std::io::stderr().as_raw_handle().is_null() {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("Tetrascope");
        dialog.set_description(error.to_string()).show();
    }
}
