//! The last frame that was drawn, as a texture of the window.

use super::worker::Drawn;
use crate::widgets::theme;
use eframe::egui_wgpu::RenderState;
use egui::{Color32, Painter, Rect, TextureId};
use std::collections::VecDeque;
use tetrascope_algorithms::splats::LodStats;
use tetrascope_scene::Background;

pub const FRAMES_KEPT: usize = 120;

#[derive(Default)]
pub struct Picture {
    /// The latest frames' times in milliseconds, and their splats.
    pub frames: VecDeque<(f64, LodStats)>,
    /// Counts the frames.
    pub number: u64,
    texture: Option<TextureId>,
    is_shown: bool,
    /// Keeps `texture` alive, where frames are copied from another adapter.
    copy: Option<egui::TextureHandle>,
}

impl Picture {
    pub fn adopt(&mut self, Drawn { frame, copy }: Drawn, context: &egui::Context, graphics: Option<&RenderState>) {
        self.number += 1;
        self.is_shown = true;
        self.frames.drain(..(self.frames.len() + 1).saturating_sub(FRAMES_KEPT));
        self.frames.push_back((frame.ms, frame.lod_stats));
        if let Some(image) = copy {
            let image = egui::ColorImage::from_rgba_premultiplied(image.size.as_usizevec2().into(), &image.rgba);
            self.texture =
                Some(self.copy.insert(context.load_texture("view", image, egui::TextureOptions::NEAREST)).id());
        } else if let Some(graphics) = graphics {
            let mut renderer = graphics.renderer.write();
            let view = frame.texture.create_view(&Default::default());
            let id = renderer.register_native_texture(&graphics.device, &view, wgpu::FilterMode::Nearest);
            if let Some(old) = self.texture.replace(id) {
                renderer.free_texture(&old);
            }
        }
    }

    /// Until the next frame.
    pub fn hide(&mut self) {
        self.is_shown = false;
    }

    pub fn paint(&self, painter: &Painter, area: Rect, background: Background) {
        let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
        match self.texture.filter(|_| self.is_shown) {
            Some(texture) => painter.image(texture, area, whole, Color32::WHITE),
            None => painter.rect_filled(area, 0.0, theme::rgb(background.colors()[1])),
        };
    }
}
