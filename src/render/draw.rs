//! The uniform that every shader takes: the camera and a layer's style. See `shaders/prelude.wgsl`.

use super::Context;
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec3, Mat4, Vec2, Vec3, Vec4};
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Association, HalfSpace};
use tetrascope_scene::{Content, ShownField, Style};

const OWN_COLORS: u32 = 1;
const BY_FIELD: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Draw {
    pub camera_from_local: Mat4,
    pub focal: Vec2,
    pub center: Vec2,
    pub size: Vec2,
    pub range: Vec2,
    pub color: Vec4,
    pub no_data: Vec4,
    pub coloring: u32,
    pub near: f32,
    pub width: f32,
    pub pitch: u32,

    pub parallel: f32,
    pub far: f32,
    pub padding: Vec2,

    pub planes: [Vec4; 6],
    pub colormap: [Vec4; 64],
}

/// The array that colours a layer.
pub enum Paint<'a> {
    Solid,
    Colors(&'a Array<u32>),
    Field(&'a ShownField),
}

impl<'a> Paint<'a> {
    pub fn of(content: &'a Content, style: &Style) -> Self {
        let field = style.field.as_ref().and_then(|name| content.field(name));
        match (field, content.data().points().and_then(|points| points.colors())) {
            (Some(field), _) => Self::Field(field),
            (None, Some(colors)) if style.own_colors => Self::Colors(colors),
            _ => Self::Solid,
        }
    }

    pub fn is_on_faces(&self) -> bool {
        matches!(self, Self::Field(shown) if shown.on == Association::Cell)
    }

    /// One word an element, if there is an array.
    pub fn buffer(&self, context: &Context) -> tetrascope_core::error::Result<Option<wgpu::Buffer>> {
        match self {
            Self::Solid => Ok(None),
            Self::Colors(colors) => context.buffer_cache.get(context.interop, colors).map(Some),
            Self::Field(shown) => context.buffer_cache.get(context.interop, shown.field.floats()?).map(Some),
        }
    }
}

pub fn from_bytes(color: [u8; 3], alpha: f32) -> Vec4 {
    (Vec3::from_array(color.map(f32::from)) / 255.0).extend(alpha)
}

impl Draw {
    pub fn screen(context: &Context) -> Self {
        let camera = &context.view.camera;
        let focal = camera.focal.as_vec2();
        let center = camera.principal_point.as_vec2();
        let size = camera.size.as_vec2();
        let parallel = camera.parallel.unwrap_or(0.0) as f32;
        let far = 2.0 * tetrascope_core::data::Camera::STANDOFF as f32 * parallel;
        Self {
            focal,
            center,
            size,
            parallel,
            far,
            near: context.near as f32,
            pitch: context.targets.pitch,
            ..Self::zeroed()
        }
    }

    /// For a layer whose local point p lies at `origin + scale * p`. The camera is subtracted in double precision.
    pub fn layer(context: &Context, content: &Content, style: &Style, origin: DVec3, scale: DVec3) -> Self {
        let camera = &context.view.camera;
        let placed = DMat4::from_translation(origin - camera.position) * DMat4::from_scale(scale);
        let [low, high] = style.coloring(content).map_or([0.0, 1.0], |(_, range)| range);
        let colormap = style.first_colormap(content);
        let sides = style.half_spaces();
        let plane = |side: &HalfSpace| {
            (camera.rotation.inverse() * side.normal).extend(side.height_of(camera.position)).as_vec4()
        };
        let pad = if low == high { low.abs().max(1.0) } else { 0.0 };
        Self {
            camera_from_local: (DMat4::from_quat(camera.rotation.inverse()) * placed).as_mat4(),
            range: Vec2::new(low - pad, high + pad),
            color: from_bytes(style.color, style.opacity),
            no_data: style.no_data.map_or(Vec4::ZERO, |color| from_bytes(color, 1.0)),
            planes: std::array::from_fn(|n| sides.get(n).map_or(Vec4::ZERO, plane)),
            coloring: match Paint::of(content, style) {
                Paint::Solid => 0,
                Paint::Colors(_) => OWN_COLORS,
                Paint::Field(_) => BY_FIELD,
            },
            width: (style.width * context.view.scale).max(1.0),
            colormap: std::array::from_fn(|n| n as f32 / 63.0)
                .map(|fraction| from_bytes(colormap.at(fraction), style.opacity_at(fraction))),
            ..Self::screen(context)
        }
    }
}
