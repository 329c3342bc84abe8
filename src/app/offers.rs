//! The buttons that start an operation on the selected layer.

use super::{App, edit_forms, flow_forms, forms, surface_forms};
use crate::data::Data;
use crate::scene::{Layer, LayerId, Operation};

pub struct Offer {
    pub label: &'static str,
    pub tip: &'static str,
    /// Ends the new layer's name.
    pub result: &'static str,
    pub operation: Operation,
    /// Whether it needs another cloud or mesh too.
    pub takes_second: bool,
    /// Whether the result takes its input's place in the view.
    pub replaces: bool,
}

impl Offer {
    pub fn new(label: &'static str, tip: &'static str, result: &'static str, operation: Operation) -> Self {
        Self { label, tip, result, operation, takes_second: false, replaces: true }
    }
}

impl App {
    pub(super) fn offers(&self) -> Vec<Offer> {
        let Some((content, style)) = self.selected_layer().and_then(|layer| layer.content().zip(layer.style.as_ref()))
        else {
            return Vec::new();
        };
        let mut offers = match &content.data {
            Data::Flow(flow) => flow_forms::offers(flow, self.runner.device().is_cuda(), self.clock.time),
            Data::Splats(_) => {
                let tau = self.view.frames.back().map_or(style.tau, |(_, coverage)| coverage.tau);
                edit_forms::splat_offers(content, self.scene.figure.detail.frozen.unwrap_or(self.view.camera()), tau)
            }
            _ => surface_forms::offers(content),
        };
        offers.extend(edit_forms::transform_offer(content));
        offers
    }

    pub(super) fn offer_buttons(&mut self, ui: &mut egui::Ui) {
        let offers = self.offers();
        if !offers.is_empty() {
            forms::heading(ui, "Operations");
        }
        let is_partner = |layer: &&Layer| {
            Some(layer.id) != self.selected && layer.content().is_some_and(|content| content.spacing > 0.0)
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
