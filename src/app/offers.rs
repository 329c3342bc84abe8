//! The buttons that start an operation on the selected layer.

use super::{App, forms};
use tetrascope_scene::{Layer, LayerId, Offer, Operation, Selection};

impl App {
    pub(super) fn offers(&self) -> Vec<Offer> {
        let Some((content, style)) = self.selected_layer().and_then(|layer| layer.content().zip(layer.style.as_ref()))
        else {
            return Vec::new();
        };
        Operation::offers(&Selection {
            content,
            camera: self.scene.figure.detail.frozen.unwrap_or(self.view.camera()),
            tau: self.view.frames.back().map_or(style.tau, |(_, coverage)| coverage.tau),
            time: self.clock.time,
            on_gpu: self.runner.device().is_cuda(),
        })
    }

    pub(super) fn offer_buttons(&mut self, ui: &mut egui::Ui) {
        let offers = self.offers();
        if !offers.is_empty() {
            forms::heading(ui, "Operations");
        }
        let is_partner = |layer: &&Layer| {
            Some(layer.id) != self.selected && layer.content().is_some_and(|content| content.is_cloud_or_mesh())
        };
        let others: Vec<(LayerId, String)> =
            self.scene.listed().filter(is_partner).map(|layer| (layer.id, layer.name.clone())).collect();
        for offer in offers.iter().filter(|offer| !offer.takes_second || !others.is_empty()) {
            let text = format!("{}{}", offer.label, if offer.takes_second { "…" } else { "" });
            let response = forms::wide_button(ui, offer.label, text).on_hover_text(offer.tip);
            if offer.takes_second {
                egui::Popup::menu(&response).show(|ui| {
                    for (other, name) in &others {
                        if ui.button(name).clicked() {
                            self.accept(Some(*other), offer);
                        }
                    }
                });
            } else if response.clicked() {
                self.accept(None, offer);
            }
        }
    }

    pub(super) fn accept(&mut self, second: Option<LayerId>, offer: &Offer) {
        let inputs = |first| std::iter::once(first).chain(second).collect();
        self.selected = self
            .selected
            .map(|first| self.scene.derive(inputs(first), offer.operation.clone(), offer.result, offer.replaces));
        self.showing_figure = false;
    }
}
