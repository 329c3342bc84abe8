//! The one table of colours and sizes, and egui's style made from it.

use egui::{
    Color32, CornerRadius, FontData, FontFamily, FontId, Frame, Margin, RichText, Stroke, Style, TextStyle, Theme, Ui,
    vec2,
};
use tetrascope_scene::{Background, State};

/// Everything stands on a grid of this many points.
pub const GAP: f32 = 4.0;
pub const ROW: f32 = 6.0 * GAP;
pub const INDENT: f32 = 3.0 * GAP;
pub const LABEL_WIDTH: f32 = 24.0 * GAP;
pub const NUMBER_WIDTH: f32 = 18.0 * GAP;
pub const RADIUS: f32 = 5.0;

pub const SMALL_TEXT: f32 = 11.0;
pub const TEXT: f32 = 13.0;
pub const TITLE_TEXT: f32 = 15.0;

/// For what is drawn over the view, whatever the theme.
pub const HANDLE: Color32 = hex(0x2CC8CA);
pub const CAMERA_PATH: Color32 = hex(0xF4B448);

pub struct Palette {
    pub text: Color32,
    pub quiet: Color32,
    pub caution: Color32,
    pub danger: Color32,
    /// Behind the bars, the panels, their controls, and a control under the pointer.
    pub bar: Color32,
    pub panel: Color32,
    pub raised: Color32,
    pub hovered: Color32,
    /// Behind the chosen one of some options.
    pub chosen: Color32,
    /// Round checkboxes, and along sliders.
    pub outline: Color32,
    /// Teal is kept for what is selected, and for the primary action.
    pub selected: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
}

const fn hex(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

const DARK: Palette = Palette {
    text: hex(0xE2E6EC),
    quiet: hex(0xABB3C0),
    caution: hex(0xF0BE5A),
    danger: hex(0xFF9A91),
    bar: hex(0x15171C),
    panel: hex(0x1C1F25),
    raised: hex(0x2C313A),
    hovered: hex(0x3A414C),
    chosen: hex(0x505968),
    outline: hex(0x7F8896),
    selected: hex(0x18454B),
    accent: hex(0x2CB0B2),
    on_accent: hex(0x0B1416),
};

const LIGHT: Palette = Palette {
    text: hex(0x1D2129),
    quiet: hex(0x4F5866),
    caution: hex(0x754A00),
    danger: hex(0xA3201A),
    bar: hex(0xECEEF2),
    panel: hex(0xF8F9FB),
    raised: hex(0xE0E4EA),
    hovered: hex(0xD0D6DE),
    chosen: hex(0xFFFFFF),
    outline: hex(0x737C8A),
    selected: hex(0xB5E4E4),
    accent: hex(0x0B7A7E),
    on_accent: hex(0xFFFFFF),
};

pub fn palette(style: &Style) -> &'static Palette {
    if style.visuals.dark_mode { &DARK } else { &LIGHT }
}

/// The background of the view that goes with a theme.
pub fn backdrop(is_light: bool) -> Background {
    if is_light { Background::LightStudio } else { Background::Studio }
}

pub fn rgb([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn strong(text: impl Into<String>, size: f32) -> RichText {
    RichText::new(text).font(bold(size))
}

pub fn quiet(text: impl Into<String>) -> RichText {
    RichText::new(text).weak()
}

/// Of a section of a panel.
pub fn heading_text(title: &str) -> RichText {
    strong(title.to_uppercase(), 10.5).weak().extra_letter_spacing(0.8)
}

pub fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(3.0 * GAP);
    ui.label(heading_text(title));
}

/// A sentence or two of help.
pub fn hint(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(quiet(text).size(12.0)).wrap());
}

pub fn state_color(state: State, style: &Style) -> Color32 {
    let palette = palette(style);
    match state {
        State::Failed => palette.danger,
        State::OutOfDate | State::Preview => palette.caution,
        State::Current | State::Working => palette.quiet,
    }
}

pub fn bar(style: &Style) -> Frame {
    Frame::new().fill(palette(style).bar).inner_margin(Margin::symmetric(8, 4))
}

pub fn side(style: &Style) -> Frame {
    Frame::new().fill(palette(style).panel).inner_margin(Margin::symmetric(10, 8))
}

/// For what floats over the view.
pub fn card(style: &Style) -> Frame {
    side(style).stroke((1.0, palette(style).hovered)).corner_radius(8)
}

pub fn modal(context: &egui::Context, name: &str) -> egui::Modal {
    egui::Modal::new(egui::Id::unique(name)).frame(card(&context.global_style()).inner_margin(16))
}

fn dress(style: &mut Style, palette: &Palette) {
    for (kind, size) in [(TextStyle::Body, TEXT), (TextStyle::Button, TEXT), (TextStyle::Small, SMALL_TEXT)] {
        style.text_styles.insert(kind, FontId::proportional(size));
    }
    style.interaction.selectable_labels = false;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP);
    spacing.button_padding = vec2(2.0 * GAP, GAP);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.slider_rail_height = GAP;
    spacing.icon_width = 4.0 * GAP;
    spacing.combo_height = 16.0 * ROW;
    spacing.scroll = egui::style::ScrollStyle::solid();

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.panel;
    visuals.window_stroke = Stroke::new(1.0, palette.hovered);
    visuals.extreme_bg_color = palette.bar;
    visuals.selection.bg_fill = palette.selected;
    visuals.selection.stroke.color = palette.text;
    visuals.weak_text_color = Some(palette.quiet);
    visuals.slider_trailing_fill = true;
    visuals.text_edit_bg_color = Some(palette.raised);
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.inactive, palette.raised),
        (&mut widgets.hovered, palette.hovered),
        (&mut widgets.active, palette.hovered),
        (&mut widgets.open, palette.raised),
    ] {
        widget.bg_fill = palette.hovered;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::NONE;
        widget.corner_radius = CornerRadius::from(RADIUS);
        widget.fg_stroke.color = palette.text;
        widget.expansion = 0.0;
    }
    widgets.noninteractive.fg_stroke.color = palette.text;
    widgets.noninteractive.bg_stroke.color = palette.raised;
}

pub fn apply(context: &egui::Context) {
    let mut fonts = tetrascope_render::annotations::fonts();
    let semibold = FontData::from_static(include_bytes!("../../../assets/fonts/Inter-SemiBold.otf"));
    let icons = FontData::from_static(include_bytes!("../../../assets/fonts/Phosphor.ttf"));
    // This puts an icon's middle level with that of the letters.
    let icons = icons.tweak(egui::FontTweak { y_offset_factor: 0.1, ..Default::default() });
    fonts.font_data.extend([("bold".into(), semibold.into()), ("icons".into(), icons.into())]);
    let usual = fonts.families.entry(FontFamily::Proportional).or_default();
    usual.insert(1, "icons".into());
    let heavy = [vec!["bold".into()], usual.clone()].concat();
    fonts.families.insert(bold(TEXT).family, heavy);
    context.set_fonts(fonts);
    context.style_mut_of(Theme::Dark, |style| dress(style, &DARK));
    context.style_mut_of(Theme::Light, |style| dress(style, &LIGHT));
}

/// The program's mark: a tetrahedron.
pub fn logo(ui: &mut Ui, side: f32) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(side), egui::Sense::hover());
    let [top, left, front, right] =
        [(0.5, 0.02), (0.02, 0.78), (0.62, 0.98), (0.98, 0.64)].map(|at| rect.lerp_inside(egui::Vec2::from(at)));
    for (corner, color) in [(left, DARK.accent), (right, LIGHT.accent)] {
        ui.painter().add(egui::Shape::convex_polygon(vec![top, corner, front], color, Stroke::NONE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As WCAG 2 defines it.
    fn contrast(a: Color32, b: Color32) -> f32 {
        let [a, b] = [a, b].map(|color| {
            let linear = egui::Rgba::from(color);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        });
        a.max(b) / a.min(b)
    }

    #[test]
    fn text_and_outlines_stand_out_in_both_themes() {
        for palette in [DARK, LIGHT] {
            for ground in [palette.bar, palette.panel, palette.raised, palette.hovered, palette.selected] {
                for ink in [palette.text, palette.quiet, palette.caution, palette.danger] {
                    assert!(contrast(ink, ground) >= 4.5, "{ink:?} on {ground:?}");
                }
            }
            for ground in [palette.bar, palette.panel, palette.raised] {
                assert!(contrast(palette.outline, ground) >= 3.0 && contrast(palette.accent, ground) >= 3.0);
            }
            assert!(
                contrast(palette.text, palette.chosen) >= 4.5 && contrast(palette.on_accent, palette.accent) >= 4.5
            );
        }
        let low_end = rgb(tetrascope_scene::Colormap::Viridis.at(0.0));
        assert!(Background::Studio.colors().into_iter().all(|backdrop| contrast(low_end, rgb(backdrop)) >= 1.4));
    }
}
