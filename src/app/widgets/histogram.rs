//! How common each value of a field is.

use crate::widgets::theme::{self, RADIUS};
use egui::{Rect, Response, Sense, Ui, pos2, vec2};

const BINS: usize = 64;
/// Beyond the usual values, as a fraction of their span.
const MARGIN: f64 = 0.1;

pub struct Histogram {
    pub response: Response,
    /// Of the bars.
    pub area: Rect,
    /// The values at its ends, or their logarithms.
    ends: [f64; 2],
    is_logarithmic: bool,
}

impl Histogram {
    /// The outermost bars also count what lies beyond them. There is room for a colour bar underneath.
    pub fn show(ui: &mut Ui, label: &str, values: &[f64], usual: [f64; 2], is_logarithmic: bool) -> Self {
        let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), 64.0), Sense::drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, label));
        let [low, high] = usual.map(|end| if is_logarithmic { end.ln() } else { end });
        let margin = MARGIN * (high - low).max(1e-9 * low.abs()).max(1e-30);
        let area = outer.shrink(5.0).with_max_y(outer.bottom() - 15.0);
        let histogram = Self { response, area, ends: [low - margin, high + margin], is_logarithmic };

        let mut counts = [0.0f32; BINS];
        for &value in values.iter().filter(|value| value.is_finite()) {
            counts[((histogram.fraction_of(value) * BINS as f32) as usize).min(BINS - 1)] += 1.0;
        }
        let palette = theme::palette(ui.style());
        let most = counts.into_iter().fold(1.0, f32::max);
        ui.painter().rect_filled(outer, RADIUS, palette.raised);
        for (bin, count) in counts.into_iter().enumerate() {
            let [left, right] = [bin, bin + 1].map(|edge| egui::lerp(area.x_range(), edge as f32 / BINS as f32));
            let top = area.bottom() - (count / most).sqrt() * area.height();
            let bar = Rect::from_min_max(pos2(left, top), pos2(right - 0.6, area.bottom()));
            ui.painter().rect_filled(bar, 0.0, palette.outline);
        }
        histogram
    }

    fn fraction_of(&self, value: f64) -> f32 {
        let value = if self.is_logarithmic { value.max(f64::MIN_POSITIVE).ln() } else { value };
        ((value - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0) as f32
    }

    pub fn x_of(&self, value: f64) -> f32 {
        egui::lerp(self.area.x_range(), self.fraction_of(value))
    }

    pub fn value_at(&self, x: f32) -> f64 {
        let fraction = f64::from(((x - self.area.left()) / self.area.width()).clamp(0.0, 1.0));
        let value = egui::lerp(self.ends[0]..=self.ends[1], fraction);
        if self.is_logarithmic { value.exp() } else { value }
    }
}
