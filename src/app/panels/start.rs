//! What the window shows while there are no layers.

use crate::commands::{Action, Command, Commands};
use crate::settings::Settings;
use crate::widgets::form::within;
use crate::widgets::theme::{self, GAP, RADIUS, ROW};
use crate::widgets::{buttons, icon};
use egui::{Align, Layout, Rect, Sense, TextureHandle, Ui, vec2};
use std::path::PathBuf;
use std::time::Duration;
use tetrascope_algorithms::demo::Demo;

const WIDTH: f32 = 720.0;
const CARD_GAP: f32 = 4.0 * GAP;
/// Each with a line about it, and its picture from `scripts/pictures`.
const DEMOS: [(Demo, &str, &[u8]); 3] = [
    (Demo::Surface, "A surface from 300,000 points", include_bytes!("../../../assets/demos/surface.png")),
    (Demo::Flow, "FTLE of a pulsing flow", include_bytes!("../../../assets/demos/flow.png")),
    (Demo::City, "Detail that follows the camera", include_bytes!("../../../assets/demos/city.png")),
];

#[derive(Default)]
pub struct StartPage {
    /// Of the demos, once they have been needed.
    pictures: Vec<TextureHandle>,
}

/// Of files that were opened together.
pub fn name_of(paths: &[PathBuf]) -> String {
    let first = paths[0].file_name().unwrap_or_default().display();
    if paths.len() > 1 { format!("{first} and {} more", paths.len() - 1) } else { first.to_string() }
}

fn ago(age: Duration) -> String {
    const UNITS: [(u64, &str); 5] =
        [(365 * 86_400, "year"), (30 * 86_400, "month"), (86_400, "day"), (3600, "hour"), (60, "minute")];
    for (seconds, unit) in UNITS {
        match age.as_secs() / seconds {
            0 => {}
            1 => return format!("1 {unit} ago"),
            count => return format!("{count} {unit}s ago"),
        }
    }
    "just now".into()
}

fn picture(context: &egui::Context, png: &[u8]) -> TextureHandle {
    let decoded = eframe::icon_data::from_png_bytes(png).expect("the pictures are part of the program");
    let image =
        egui::ColorImage::from_rgba_unmultiplied([decoded.width as usize, decoded.height as usize], &decoded.rgba);
    context.load_texture("demo", image, egui::TextureOptions::LINEAR)
}

fn recent_row(ui: &mut Ui, paths: &[PathBuf], age: Option<Duration>) -> bool {
    let name = name_of(paths);
    let (id, row) = ui.allocate_space(vec2(ui.available_width(), ROW + GAP));
    let response = buttons::painted(ui, row, id, &name, Sense::click());
    if response.contains_pointer() {
        ui.painter().rect_filled(row, RADIUS, theme::palette(ui.style()).raised);
    }
    let inner = row.shrink2(vec2(2.0 * GAP, 0.0));
    let (names, rest) = inner.split_left_right_at_fraction(0.36);
    let (folders, dates) = rest.split_left_right_at_fraction(0.75);
    let folder = paths[0].parent().map(|folder| folder.display().to_string()).unwrap_or_default();
    within(ui, names, Layout::left_to_right(Align::Center)).label(format!("{}  {name}", icon::FILE));
    within(ui, folders, Layout::left_to_right(Align::Center)).label(theme::quiet(folder));
    within(ui, dates, Layout::right_to_left(Align::Center)).label(theme::quiet(age.map(ago).unwrap_or_default()));
    response.clicked()
}

impl StartPage {
    pub fn show(&mut self, ui: &mut Ui, settings: &Settings, commands: &mut Commands) {
        let area = ui.available_rect_before_wrap();
        ui.painter().rect_filled(area, 0.0, theme::palette(ui.style()).panel);
        let height =
            380.0 + if settings.recent.is_empty() { 0.0 } else { 40.0 + (ROW + GAP) * settings.recent.len() as f32 };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let width = WIDTH.min(area.width() - 2.0 * CARD_GAP);
            let corner =
                ui.cursor().min + vec2((area.width() - width) / 2.0, (0.4 * (area.height() - height)).max(CARD_GAP));
            let column = egui::UiBuilder::new().max_rect(Rect::from_min_size(corner, vec2(width, height)));
            ui.scope_builder(column, |ui| {
                Self::welcome(ui, commands);
                self.demos(ui, commands);
                if !settings.recent.is_empty() {
                    theme::heading(ui, "Recent");
                }
                ui.spacing_mut().item_spacing.y = 0.0;
                for paths in settings.recent.iter().filter(|paths| !paths.is_empty()) {
                    if recent_row(ui, paths, settings.age_of(&paths[0])) {
                        commands.push(Action::Open(paths.clone()));
                    }
                }
            });
        });
    }

    fn welcome(ui: &mut Ui, commands: &mut Commands) {
        ui.horizontal(|ui| {
            theme::logo(ui, 36.0);
            ui.add_space(GAP);
            ui.label(theme::strong("Tetrascope", 28.0));
        });
        ui.label(theme::quiet("Scans, meshes, flow simulations and Gaussian splats"));
        ui.add_space(3.0 * GAP);
        ui.horizontal(|ui| {
            let open = buttons::primary(ui, format!("{}  Open a file…", icon::OPEN)).min_size(vec2(168.0, 34.0));
            commands.button(ui, Command::Open, open);
            ui.add_space(2.0 * GAP);
            if crate::window::takes_dropped_files() {
                ui.label(theme::quiet("or drop files or a folder here"));
            }
        });
        ui.add_space(3.0 * GAP);
    }

    fn demos(&mut self, ui: &mut Ui, commands: &mut Commands) {
        if self.pictures.is_empty() {
            self.pictures = DEMOS.iter().map(|(_, _, png)| picture(ui.ctx(), png)).collect();
        }
        theme::heading(ui, "Demos");
        let palette = theme::palette(ui.style());
        let width = (ui.available_width() - 2.0 * CARD_GAP) / 3.0;
        let picture_height = width / self.pictures[0].aspect_ratio();
        let (id, row) = ui.allocate_space(vec2(ui.available_width(), picture_height + 2.0 * ROW + GAP));
        for (index, (demo, about, _)) in DEMOS.into_iter().enumerate() {
            let card =
                Rect::from_min_size(row.min + vec2(index as f32 * (width + CARD_GAP), 0.0), vec2(width, row.height()));
            let response = buttons::painted(ui, card, id.with(index), demo.title(), Sense::click());
            ui.painter().rect_filled(
                card,
                8.0,
                if response.contains_pointer() { palette.hovered } else { palette.raised },
            );
            let (top, bottom) = card.split_top_bottom_at_y(card.top() + picture_height);
            let upper_corners = egui::CornerRadius { nw: 8, ne: 8, sw: 0, se: 0 };
            egui::Image::new(&self.pictures[index]).corner_radius(upper_corners).paint_at(ui, top);
            let mut caption = within(ui, bottom.shrink2(vec2(10.0, 2.0 * GAP)), Layout::top_down(Align::LEFT));
            caption.label(theme::strong(demo.title(), theme::TEXT));
            caption.label(theme::quiet(about).size(12.0));
            if response.clicked() {
                commands.push(Action::OpenDemo(demo));
            }
        }
    }
}
