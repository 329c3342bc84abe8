//! The buttons that start an operation on the selected layer.

use crate::App;
use crate::widgets::forms;
use tetrascope_scene::{Layer, LayerId, Operation, Preset, Selection};

impl App {
    pub(crate) fn presets(&self) -> Vec<Preset> {
        let Some((content, style)) = self.selected_layer().and_then(|layer| layer.content().zip(layer.style.as_ref()))
        else {
            return Vec::new();
        };
        Operation::presets(&Selection {
            content,
            camera: self.scene.figure.detail.frozen.unwrap_or(self.view.camera()),
            tau: self.view.frames.back().map_or(style.tau, |(_, lod_stats)| lod_stats.tau),
            time: self.clock.time,
            on_gpu: self.runner.device().is_cuda(),
        })
    }

    pub(crate) fn preset_buttons(&mut self, ui: &mut egui::Ui) {
        let presets = self.presets();
        if !presets.is_empty() {
            forms::heading(ui, "Operations");
        }
        let is_peer = |layer: &&Layer| {
            Some(layer.id) != self.selected && layer.content().is_some_and(|content| content.is_cloud_or_mesh())
        };
        let others: Vec<(LayerId, String)> =
            self.scene.listed().filter(is_peer).map(|layer| (layer.id, layer.name.clone())).collect();
        for preset in presets.iter().filter(|preset| !preset.takes_second || !others.is_empty()) {
            let text = format!("{}{}", preset.label, if preset.takes_second { "…" } else { "" });
            let response = forms::wide_button(ui, preset.label, text).on_hover_text(preset.tip);
            if preset.takes_second {
                egui::Popup::menu(&response).show(|ui| {
                    for (other, name) in &others {
                        if ui.button(name).clicked() {
                            self.accept(Some(*other), preset);
                        }
                    }
                });
            } else if response.clicked() {
                self.accept(None, preset);
            }
        }
    }

    pub(crate) fn accept(&mut self, second: Option<LayerId>, preset: &Preset) {
        let inputs = |first| std::iter::once(first).chain(second).collect();
        self.selected = self
            .selected
            .map(|first| self.scene.derive(inputs(first), preset.operation.clone(), preset.result, preset.replaces));
        self.showing_figure = false;
    }
}
