//! The uniform that every shader takes: the camera and a layer's style. See `shaders/prelude.wgsl`.

use super::Context;
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DMat4, DVec2, DVec3, Mat4, Vec2, Vec3, Vec4};
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Association, HalfSpace, Lattice};
use tetrascope_core::error::Result;
use tetrascope_scene::{Coloring, Content, FieldSource, Highlight, ShownField, Style};

const SOLID: u32 = 0;
const OWN_COLORS: u32 = 1;
const BY_FIELD: u32 = 2;
const BY_COORDINATE: u32 = 3;

const LINEAR: u32 = 0;
const LOGARITHMIC: u32 = 1;
const BY_CLASS: u32 = 2;

/// Of what is selected.
const HIGHLIGHT: [u8; 3] = [255, 196, 32];
/// That is drawn nearer by this fraction of its distance, so that it covers the layer itself.
const HIGHLIGHT_LIFT: f32 = 2e-4;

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
    pub mapping: u32,
    pub axis: u32,

    pub planes: [Vec4; 6],
    pub colormap: [Vec4; 64],
    pub classes: [u32; 256],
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
    pub fn buffer(&self, context: &Context, content: &Content) -> Result<Option<wgpu::Buffer>> {
        let Context { interop, buffer_cache, view, .. } = context;
        match self {
            Self::Solid => Ok(None),
            Self::Colors(colors) => buffer_cache.get(interop, colors).map(Some),
            Self::Field(shown) => {
                let values = content.values(shown, view.time, interop.device.progress())?;
                values.map(|field| buffer_cache.get(interop, field.floats()?)).transpose()
            }
        }
    }
}

impl Context<'_> {
    pub(super) fn highlight(&self, content: &Content, style: &Style) -> Result<Option<Highlight>> {
        if style.selection.is_empty() {
            return Ok(None);
        }
        content.highlight(&self.interop.device, &style.selection).map(Some)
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

    /// For a layer whose local point p lies at `origin + p`. The camera is subtracted in double precision.
    pub fn layer(context: &Context, content: &Content, style: &Style, origin: DVec3) -> Self {
        let camera = &context.view.camera;
        let placed = DMat4::from_translation(origin - camera.position);
        let sides = style.half_spaces();
        let plane = |side: &HalfSpace| {
            (camera.rotation.inverse() * side.normal).extend(side.height_of(camera.position)).as_vec4()
        };
        let draw = Self {
            camera_from_local: (DMat4::from_quat(camera.rotation.inverse()) * placed).as_mat4(),

            color: from_bytes(style.color, style.opacity),
            no_data: style.no_data.map_or(Vec4::ZERO, |color| from_bytes(color, 1.0)),
            planes: std::array::from_fn(|n| sides.get(n).map_or(Vec4::ZERO, plane)),
            coloring: match Paint::of(content, style) {
                Paint::Solid => SOLID,
                Paint::Colors(_) => OWN_COLORS,
                Paint::Field(_) => BY_FIELD,
            },
            width: (style.width * context.view.scale).max(1.0),
            ..Self::screen(context)
        };
        match style.coloring(content) {
            Some(coloring) => draw.with_mapping(&coloring, style, origin),
            None => draw,
        }
    }

    /// For a lattice, whose local points count its nodes.
    pub fn lattice(context: &Context, content: &Content, style: &Style, lattice: &Lattice) -> Self {
        let draw = Self::layer(context, content, style, lattice.bounds.low);
        let steps = DMat4::from_mat3(lattice.axes * DMat3::from_diagonal(lattice.spacing()));
        Self { camera_from_local: (draw.camera_from_local.as_dmat4() * steps).as_mat4(), ..draw }
    }

    fn with_mapping(mut self, coloring: &Coloring, style: &Style, origin: DVec3) -> Self {
        let mut range = DVec2::from_array(coloring.range);
        if let FieldSource::Axis(axis) = coloring.field.source {
            self.coloring = BY_COORDINATE;
            self.axis = axis as u32;
            range -= origin[axis];
        }
        if coloring.by_class {
            self.mapping = BY_CLASS;
            for class in (0..=u8::MAX).filter(|class| !style.hidden_classes.contains(class)) {
                let [red, green, blue] = coloring.field.class_color(class);
                self.classes[usize::from(class)] = u32::from_le_bytes([red, green, blue, 255]);
            }
        } else if coloring.is_logarithmic {
            self.mapping = LOGARITHMIC;
            range = range.map(f64::ln);
        }
        self.range = range.as_vec2();
        for (index, entry) in self.colormap.iter_mut().enumerate() {
            let fraction = index as f32 / 63.0;
            *entry = from_bytes(coloring.color_at(fraction), style.opacity_at(fraction));
        }
        self
    }

    pub fn in_color(self, color: Vec4) -> Self {
        Self { color, coloring: SOLID, mapping: LINEAR, ..self }
    }

    pub fn by_field(self) -> Self {
        Self { coloring: BY_FIELD, ..self }
    }

    /// Nearer by a fraction of its distance, at the same place in the image.
    pub fn lifted(self, fraction: f32) -> Self {
        let nearer = if self.parallel > 0.0 {
            Mat4::from_translation(Vec3::NEG_Z * 10.0 * fraction * self.parallel)
        } else {
            Mat4::from_scale(Vec3::splat(1.0 - fraction))
        };
        Self { camera_from_local: nearer * self.camera_from_local, ..self }
    }

    /// For the selected part of the layer.
    pub fn highlighted(self) -> Self {
        self.lifted(HIGHLIGHT_LIFT).in_color(from_bytes(HIGHLIGHT, 1.0))
    }
}
