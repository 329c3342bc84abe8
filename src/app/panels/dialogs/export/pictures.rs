//! Exporting an image or a video.

use super::Plan;
use crate::background::Latest;
use crate::document::chooser::Purpose;
use crate::document::outputs::{Product, Shot, draw_image};
use crate::panels::inspector::figure::background;
use crate::runner::Runner;
use crate::widgets::form::Form;
use crate::widgets::{fields, theme};
use crate::workers::Workers;
use crate::workspace::Workspace;
use egui::{ColorImage, TextureHandle, Ui};
use glam::UVec2;
use std::sync::Arc;
use tetrascope_core::data::{Camera, Warnings};
use tetrascope_formats::video;
use tetrascope_render::Video;
use tetrascope_scene::controls::{Controls, menu, segments};
use tetrascope_scene::numbers::{count, duration};
use tetrascope_scene::operations::need;
use tetrascope_scene::{Background, Document, Figure, Item, Scene, ViewState};

const SIZES: [(UVec2, &str); 7] = [
    (UVec2::new(1280, 720), "HD, 1280 × 720"),
    (UVec2::new(1920, 1080), "Full HD, 1920 × 1080"),
    (UVec2::new(3840, 2160), "4K, 3840 × 2160"),
    (UVec2::new(1080, 1920), "Portrait, 1080 × 1920"),
    (UVec2::new(2048, 2048), "Square, 2048 × 2048"),
    (UVec2::new(4200, 3150), "Print, 4200 × 3150"),
    (Figure::PANORAMA_SIZE, "Panorama, 4096 × 2048"),
];
const MM_AN_INCH: f64 = 25.4;
const USUAL_DPI: u32 = 300;

/// The image as it will be, drawn as large as there is room.
#[derive(Default)]
pub struct Preview(Latest<(Vec<Item>, Figure, ViewState), TextureHandle>);

impl Preview {
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, view_state: ViewState, workers: &mut Workers) {
        let (room, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::hover());
        let mut scene = workspace.scene.clone();
        let size = egui::vec2(scene.figure.size.x as f32, scene.figure.size.y as f32);
        let zoom = (room.shrink(2.0 * theme::GAP).size() / size).min_elem();
        let fraction = (zoom * ui.pixels_per_point()).min(1.0);
        scene.figure.supersampling = 2;
        let question = (scene.shown(), scene.figure.clone(), view_state);
        let gpu = workers.gpu.clone();
        let context = ui.ctx().clone();
        let answer = self.0.ask(&mut workers.runner, question, move |device| {
            let image = draw_image(device, gpu, &Document { scene, view_state }, fraction)?;
            let image = ColorImage::from_rgba_unmultiplied(image.size.as_usizevec2().into(), &image.rgba);
            Ok(context.load_texture("preview", image, egui::TextureOptions::LINEAR))
        });
        ui.painter().rect_filled(room, theme::RADIUS, theme::palette(ui.style()).raised);
        if let Some((_, Ok(texture))) = answer {
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Preview"));
            egui::Image::new(texture).paint_at(ui, egui::Rect::from_center_size(room.center(), zoom * size));
        }
    }
}

fn size_in_pixels(form: &mut Form, size: &mut UVec2) {
    let custom = SIZES.iter().all(|(own, _)| own != size).then_some((*size, "Custom"));
    menu(form, "Size", size, &SIZES.into_iter().chain(custom).collect::<Vec<_>>());
    form.count("Width", &mut size.x, 1..=Camera::MAX_SIDE, "px");
    form.count("Height", &mut size.y, 1..=Camera::MAX_SIDE, "px");
}

/// Another resolution keeps the size on paper.
fn size_on_paper(form: &mut Form, size: &mut UVec2, dpi: &mut u32) {
    let mut millimetres = size.as_dvec2() * MM_AN_INCH / f64::from(*dpi);
    let mut is_changed = false;
    for (side, label) in [(0, "Width"), (1, "Height")] {
        let field = fields::draggable(&mut millimetres[side], 0.5).suffix(" mm");
        is_changed |= form.filled_row(label, "", |ui| ui.add(field)).changed();
    }
    is_changed |= form.count("Resolution", dpi, 1..=Figure::MAX_DPI, "dpi");
    if is_changed {
        *size = (millimetres * f64::from(*dpi) / MM_AN_INCH)
            .round()
            .as_uvec2()
            .clamp(UVec2::ONE, UVec2::splat(Camera::MAX_SIDE));
    }
    form.fact("Pixels", &format!("{} × {}", size.x, size.y));
}

fn quality(form: &mut Form, figure: &mut Figure) {
    let tip = "Draw this many times as wide and high, and reduce, for smoother edges";
    segments(form, "Supersampling", tip, &mut figure.supersampling, &[(1, "Off"), (2, "2×"), (3, "3×"), (4, "4×")]);
    background(form, &mut figure.background);
    if form.switch("Panorama", "All directions from where the camera stands", &mut figure.panorama) {
        figure.size = if figure.panorama { Figure::PANORAMA_SIZE } else { Figure::default().size };
    }
}

pub(super) fn edit_image(form: &mut Form, figure: &mut Figure, is_depth_map: &mut bool) -> Plan {
    let tip = "A depth map is a NumPy array of distances along the camera's axis";
    segments(form, "Contents", tip, is_depth_map, &[(false, "Colour"), (true, "Depth map")]);
    if *is_depth_map {
        figure.panorama = false;
        size_in_pixels(form, &mut figure.size);
        let purpose = Purpose::Data { product: Product::DepthMap, extensions: vec!["npy"] };
        return Plan { purpose: Ok(purpose), warnings: Warnings::new() };
    }
    let mut is_on_paper = figure.dpi.is_some();
    if segments(form, "Measured in", "", &mut is_on_paper, &[(false, "Pixels"), (true, "Millimetres")]) {
        figure.dpi = is_on_paper.then_some(USUAL_DPI);
    }
    match &mut figure.dpi {
        Some(dpi) => size_on_paper(form, &mut figure.size, dpi),
        None => size_in_pixels(form, &mut figure.size),
    }
    quality(form, figure);
    Plan { purpose: Ok(Purpose::Image), warnings: Warnings::new() }
}

pub struct VideoOptions {
    /// None until the user chooses: the path is then followed if there is one.
    follows_path: Option<bool>,
    /// From a still camera.
    seconds: u32,
    is_mp4: bool,
    encoder: Latest<(), ()>,
}

impl Default for VideoOptions {
    fn default() -> Self {
        Self { follows_path: None, seconds: Video::STILL_SECONDS, is_mp4: true, encoder: Latest::default() }
    }
}

impl VideoOptions {
    pub(super) fn edit(&mut self, form: &mut Form, scene: &mut Scene, runner: &mut Runner) -> Plan {
        let has_path = scene.camera_path.keys.len() > 1;
        let has_time = scene.time_span().is_some();
        let mut follows_path = self.follows_path.unwrap_or(has_path || !has_time);
        if segments(form, "Camera", "", &mut follows_path, &[(false, "Still"), (true, "Along the path")]) {
            self.follows_path = Some(follows_path);
        }
        if follows_path {
            form.fact("Length", &duration(scene.camera_path.seconds()));
        } else {
            form.count("Length", &mut self.seconds, 1..=3600, "s");
        }
        let mut rate = scene.camera_path.rate;
        if form.count("Rate", &mut rate, 1..=240, "fps") {
            Arc::make_mut(&mut scene.camera_path).rate = rate;
        }
        let frames = if follows_path { scene.camera_path.frame_count() } else { (self.seconds * rate) as usize };
        form.fact("Frames", &count(frames));
        segments(form, "Format", "", &mut self.is_mp4, &[(true, "MP4"), (false, "PNG frames")]);
        size_in_pixels(form, &mut scene.figure.size);
        quality(form, &mut scene.figure);

        let mut warnings = Warnings::new();
        if self.is_mp4 && scene.figure.background == Background::Transparent {
            warnings.push("An MP4 cannot be transparent, so its background will be black.".into());
        }
        let lacks_encoder = matches!(self.encoder.ask(runner, (), |_| video::check_encoder()), Some((_, Err(_))));
        let (shot, has_motion) = if follows_path {
            (Shot::AlongPath, need(has_path, "A path needs two keyframes: press K at each view"))
        } else {
            (Shot::Still(frames), need(has_time, "A still camera needs data that changes over time"))
        };
        let is_possible =
            has_motion.and(need(!(self.is_mp4 && lacks_encoder), "An MP4 needs ffmpeg, which is not installed"));
        Plan {
            purpose: is_possible.map(|()| if self.is_mp4 { Purpose::Video(shot) } else { Purpose::Frames(shot) }),
            warnings,
        }
    }
}
