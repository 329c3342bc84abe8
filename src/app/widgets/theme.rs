//! Fonts, colours, spacing and icons.

use egui::{
    Color32, CornerRadius, FontData, FontFamily, FontId, Frame, Margin, RichText, Stroke, Style, TextStyle, Theme, vec2,
};
use tetrascope_scene::State;

pub const ACCENT: Color32 = Color32::from_rgb(44, 176, 178);
pub const CAUTION: Color32 = Color32::from_rgb(222, 164, 52);
pub const DANGER: Color32 = Color32::from_rgb(232, 92, 84);

/// The colours of the dark and the light theme.
struct Palette {
    text: u32,
    quiet: u32,
    bar: u32,
    panel: u32,
    raised: u32,
    hovered: u32,
    selected: u32,
}

const DARK: Palette = Palette {
    text: 0xDEE2E8,
    quiet: 0x929AA8,
    bar: 0x15171C,
    panel: 0x1C1F25,
    raised: 0x2C313A,
    hovered: 0x3C434F,
    selected: 0x1E686E,
};
const LIGHT: Palette = Palette {
    text: 0x1D2129,
    quiet: 0x5B6472,
    bar: 0xE9ECF0,
    panel: 0xF7F8FA,
    raised: 0xDDE1E7,
    hovered: 0xCBD1DA,
    selected: 0x8FD6D6,
};

/// Characters of the Phosphor font.
pub mod icon {
    pub const BACK: &str = "\u{e5a4}";
    pub const CAMERA: &str = "\u{e10e}";
    pub const CLOSE: &str = "\u{e4f6}";
    pub const COPY: &str = "\u{e1ca}";
    pub const CPU: &str = "\u{e610}";
    pub const ERROR: &str = "\u{e4e2}";
    pub const EXPORT: &str = "\u{eaf0}";
    pub const VIDEO: &str = "\u{e792}";
    pub const FLOW: &str = "\u{e5d2}";
    pub const FORWARD: &str = "\u{e5a6}";
    pub const FRAME: &str = "\u{e1d0}";
    pub const GPU: &str = "\u{e612}";
    pub const GRID: &str = "\u{e296}";
    pub const HELP: &str = "\u{e3e8}";
    pub const HIDDEN: &str = "\u{e224}";
    pub const KEY: &str = "\u{e1ec}";
    pub const LASSO: &str = "\u{edc6}";
    pub const LINES: &str = "\u{eb00}";
    pub const MESH: &str = "\u{e6d0}";
    pub const MORE: &str = "\u{e1fe}";
    pub const NOTE: &str = "\u{e2ce}";
    pub const OPEN: &str = "\u{e256}";
    pub const PAUSE: &str = "\u{e39e}";
    pub const PERSPECTIVE: &str = "\u{ebe6}";
    pub const IMAGE: &str = "\u{e2ca}";
    pub const PLAY: &str = "\u{e3d0}";
    pub const POINTS: &str = "\u{e1fc}";
    pub const PROBE: &str = "\u{e1d6}";
    pub const REDO: &str = "\u{e036}";
    pub const REMOVE: &str = "\u{e4a6}";
    pub const RULER: &str = "\u{e6b8}";
    pub const SAVE: &str = "\u{e248}";
    pub const SEARCH: &str = "\u{e30c}";
    pub const SHOWN: &str = "\u{e220}";
    pub const SPLATS: &str = "\u{e6a2}";
    pub const UNDO: &str = "\u{e038}";
    pub const WARNING: &str = "\u{e4e0}";
}

fn bold() -> FontFamily {
    FontFamily::Name("bold".into())
}

pub fn strong(text: impl Into<String>, size: f32) -> RichText {
    RichText::new(text).font(FontId::new(size, bold()))
}

pub fn quiet(text: impl Into<String>) -> RichText {
    RichText::new(text).weak()
}

/// A layer's state, in a colour that is legible on either theme.
pub fn state_label(state: State, style: &Style) -> RichText {
    let color = match (state, style.visuals.dark_mode) {
        (State::Failed, true) => DANGER,
        (State::Failed, false) => Color32::from_rgb(176, 36, 30),
        (State::OutOfDate | State::Preview, true) => CAUTION,
        (State::OutOfDate | State::Preview, false) => Color32::from_rgb(138, 88, 0),
        (State::Current | State::Working, _) => style.visuals.weak_text_color(),
    };
    RichText::new(state.name()).small().color(color)
}

pub fn raised(style: &Style) -> Color32 {
    style.visuals.widgets.inactive.bg_fill
}

pub fn bar(style: &Style) -> Frame {
    Frame::new().fill(style.visuals.extreme_bg_color).inner_margin(Margin::symmetric(10, 5))
}

pub fn side(style: &Style) -> Frame {
    Frame::new().fill(style.visuals.panel_fill).inner_margin(12)
}

/// For what floats over the view.
pub fn card(style: &Style, edge: Color32) -> Frame {
    side(style).stroke((1.0, edge.gamma_multiply(0.6))).corner_radius(7).inner_margin(9)
}

pub fn modal(context: &egui::Context, name: &str) -> egui::Modal {
    egui::Modal::new(egui::Id::unique(name)).frame(side(&context.global_style()).corner_radius(8).inner_margin(18))
}

fn dress(style: &mut Style, palette: &Palette) {
    let Palette { text, quiet, bar, panel, raised, hovered, selected } = *palette;
    let [text, quiet, bar, panel, raised, hovered, selected] = [text, quiet, bar, panel, raised, hovered, selected]
        .map(|hex| {
            let [_, red, green, blue] = hex.to_be_bytes();
            Color32::from_rgb(red, green, blue)
        });
    style.text_styles.extend([TextStyle::Body, TextStyle::Button].map(|kind| (kind, FontId::proportional(13.0))));
    style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(8.0, 4.0);
    spacing.interact_size.y = 24.0;
    spacing.slider_width = 116.0;
    spacing.slider_rail_height = 4.0;
    spacing.combo_width = 186.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = panel;
    visuals.window_fill = panel;
    visuals.extreme_bg_color = bar;
    visuals.selection.bg_fill = selected;
    visuals.selection.stroke.color = text;
    visuals.weak_text_color = Some(quiet);
    visuals.slider_trailing_fill = true;
    visuals.text_edit_bg_color = Some(raised);
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.inactive, raised),
        (&mut widgets.hovered, hovered),
        (&mut widgets.active, hovered),
        (&mut widgets.open, raised),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::NONE;
        widget.corner_radius = CornerRadius::same(5);
        widget.fg_stroke.color = text;
    }
    widgets.noninteractive.fg_stroke.color = text;
    widgets.noninteractive.bg_stroke.color = raised;
}

pub fn apply(context: &egui::Context) {
    let mut fonts = tetrascope_render::annotations::fonts();
    let files: [(&str, &[u8]); 2] = [
        ("bold", include_bytes!("../../../assets/fonts/Inter-SemiBold.otf")),
        ("icons", include_bytes!("../../../assets/fonts/Phosphor.ttf")),
    ];
    fonts.font_data.extend(files.map(|(name, bytes)| (name.into(), FontData::from_static(bytes).into())));
    let usual = fonts.families.entry(FontFamily::Proportional).or_default();
    usual.insert(1, "icons".into());
    let heavy = [vec!["bold".into()], usual.clone()].concat();
    fonts.families.insert(bold(), heavy);
    context.set_fonts(fonts);
    context.style_mut_of(Theme::Dark, |style| dress(style, &DARK));
    context.style_mut_of(Theme::Light, |style| dress(style, &LIGHT));
}
