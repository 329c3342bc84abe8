//! Paints annotations onto a finished image. That may be larger than any texture, so it is done on the host.

use super::annotations::{self, Annotations};
use epaint::text::{Fonts, TextOptions};
use epaint::{Color32, Mesh, Rect, Tessellator, Vertex};
use glam::{U8Vec4, Vec2, Vec4};
use tetrascope_formats::png::Image;

fn fractions(color: Color32) -> Vec4 {
    U8Vec4::from(color.to_array()).as_vec4() / 255.0
}

/// `scale` is in pixels to one of the annotations' points.
pub fn annotate(image: &mut Image, canvas: &Annotations, scale: f32) {
    if canvas.is_empty() {
        return;
    }
    let size = image.size.as_vec2();
    let mut fonts = Fonts::new(TextOptions { max_texture_side: 8192, ..TextOptions::default() }, annotations::fonts());
    let area = Rect::from_min_size(epaint::Pos2::ZERO, epaint::vec2(size.x, size.y) / scale);
    let shapes = annotations::shapes(&mut fonts.with_pixels_per_point(scale), area, canvas).shapes;
    let atlas = fonts.image();
    let mut mesh = Mesh::default();
    let mut tessellator = Tessellator::new(scale, Default::default(), atlas.resolution(), Vec::new());
    for shape in shapes {
        tessellator.tessellate_shape(shape, &mut mesh);
    }

    let pixels = image.rgba.as_chunks_mut::<4>().0;
    let texels = Vec2::from(atlas.resolution().map(|side| side as f32));
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let corners: [Vertex; 3] = triangle.map(|index| mesh.vertices[index as usize]);
        let [a, b, c] = corners.map(|corner| (Vec2::new(corner.pos.x, corner.pos.y) * scale).as_dvec2());
        let [first, end] =
            [a.min(b).min(c).floor(), a.max(b).max(c).ceil()].map(|corner| corner.as_uvec2().min(image.size));
        for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
            // Slightly off the centre, so that no pixel lies on an edge that two triangles share.
            let at = glam::DVec2::new(f64::from(x) + 0.500_137, f64::from(y) + 0.500_071);
            let weights = [(b, c), (c, a), (a, b)]
                .map(|(from, to)| ((to - from).perp_dot(at - from) / (b - a).perp_dot(c - a)) as f32);
            if !weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                continue;
            }
            let mixed = |part: &dyn Fn(&Vertex) -> Vec4| {
                corners.iter().zip(weights).map(|(corner, weight)| part(corner) * weight).sum::<Vec4>()
            };
            let uv = mixed(&|corner| Vec4::new(corner.uv.x, corner.uv.y, 0.0, 0.0));
            let texel = (Vec2::new(uv.x, uv.y) * texels).min(texels - 1.0).as_usizevec2();
            let paint =
                mixed(&|corner| fractions(corner.color)) * fractions(atlas.pixels()[texel.y * atlas.width() + texel.x]);
            let pixel = &mut pixels[y as usize * image.size.x as usize + x as usize];
            let under = U8Vec4::from(*pixel).as_vec4() / 255.0;
            let sum = paint + (under.truncate() * under.w).extend(under.w) * (1.0 - paint.w);
            *pixel = ((sum.truncate() / sum.w.max(1e-6)).extend(sum.w) * 255.0).round().as_u8vec4().into();
        }
    }
}
