//! Fonts, colours, spacing and icons.

use egui::{
    Color32, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, RichText, Stroke, TextStyle,
    vec2,
};

pub const ACCENT: Color32 = Color32::from_rgb(64, 190, 190);
pub const TEXT: Color32 = Color32::from_rgb(222, 226, 232);
pub const QUIET: Color32 = Color32::from_rgb(146, 154, 168);
pub const RAISED: Color32 = Color32::from_rgb(44, 49, 58);
const PANEL: Color32 = Color32::from_rgb(28, 31, 37);
const BAR: Color32 = Color32::from_rgb(21, 23, 28);

/// Characters of the Phosphor font.
pub mod icon {
    pub const CAMERA: &str = "\u{e10e}";
    pub const CLOSE: &str = "\u{e4f6}";
    pub const CPU: &str = "\u{e610}";
    pub const DEMO: &str = "\u{e79e}";
    pub const ERROR: &str = "\u{e4e2}";
    pub const EXPORT: &str = "\u{eaf0}";
    pub const FLOW: &str = "\u{e5d2}";
    pub const FRAME: &str = "\u{e1d0}";
    pub const GPU: &str = "\u{e612}";
    pub const GRID: &str = "\u{e296}";
    pub const HELP: &str = "\u{e3e8}";
    pub const HIDDEN: &str = "\u{e224}";
    pub const LINES: &str = "\u{eb00}";
    pub const MESH: &str = "\u{e6d0}";
    pub const NOTE: &str = "\u{e2ce}";
    pub const OPEN: &str = "\u{e256}";
    pub const PAUSE: &str = "\u{e39e}";
    pub const PLAY: &str = "\u{e3d0}";
    pub const BACK: &str = "\u{e5a4}";
    pub const FORWARD: &str = "\u{e5a6}";
    pub const POINTS: &str = "\u{e1fc}";
    pub const REDO: &str = "\u{e036}";
    pub const REMOVE: &str = "\u{e4a6}";
    pub const SHOWN: &str = "\u{e220}";
    pub const SPLATS: &str = "\u{e6a2}";
    pub const UNDO: &str = "\u{e038}";
    pub const WARNING: &str = "\u{e4e0}";
}

fn bold() -> FontFamily {
    FontFamily::Name("bold".into())
}

pub fn strong(text: impl Into<String>, size: f32) -> RichText {
    RichText::new(text).font(FontId::new(size, bold())).color(TEXT)
}

pub fn quiet(text: impl Into<String>) -> RichText {
    RichText::new(text).color(QUIET)
}

pub fn bar() -> Frame {
    Frame::new().fill(BAR).inner_margin(Margin::symmetric(10, 5))
}

pub fn side() -> Frame {
    Frame::new().fill(PANEL).inner_margin(12)
}

pub fn apply(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    let files: [(&str, &[u8]); 3] = [
        ("regular", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        ("bold", include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        ("icons", include_bytes!("../../assets/fonts/Phosphor.ttf")),
    ];
    fonts.font_data.extend(files.map(|(name, bytes)| (name.into(), FontData::from_static(bytes).into())));
    for (family, first) in [(FontFamily::Proportional, "regular"), (bold(), "bold")] {
        fonts.families.insert(family, [vec![first.into(), "icons".into()], fallbacks.clone()].concat());
    }
    context.set_fonts(fonts);

    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.text_styles.extend([TextStyle::Body, TextStyle::Button].map(|kind| (kind, FontId::proportional(13.0))));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding, spacing.interact_size.y) =
            (vec2(6.0, 6.0), vec2(8.0, 4.0), 24.0);
        (spacing.slider_width, spacing.slider_rail_height, spacing.combo_width) = (122.0, 4.0, 186.0);

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, BAR);
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (Color32::from_rgb(30, 104, 110), Color32::WHITE);
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        let hovered = Color32::from_rgb(60, 67, 79);
        for (widget, fill) in [
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, hovered),
            (&mut widgets.active, hovered),
            (&mut widgets.open, RAISED),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, Stroke::NONE);
            (widget.corner_radius, widget.fg_stroke.color) = (CornerRadius::same(5), TEXT);
        }
        (widgets.noninteractive.fg_stroke.color, widgets.noninteractive.bg_stroke.color) = (TEXT, RAISED);
    });
}
