//! The last pass, which lays the background, the surfaces, the splats and what is translucent together.

use super::draw::{Draw, from_bytes};
use super::pipeline::{Arguments, Binding, shader};
use super::{Context, View};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};
use tetrascope_scene::Background;

/// How far ambient occlusion looks, in the styles' units of width.
pub const OCCLUSION_RADIUS: f32 = 24.0;

bitflags::bitflags! {
    /// What a frame has drawn.
    #[derive(Clone, Copy)]
    pub struct Parts: u32 {
        const SURFACES = 1;
        const SPLATS = 2;
        const TRANSPARENCY = 4;
        /// A second image, of only the splats that are in front of what is translucent.
        const FRONT_SPLATS = 8;
        const AMBIENT_OCCLUSION = 16;
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CompositeParams {
    pub top_color: Vec4,
    pub bottom_color: Vec4,
    pub parts: u32,
    pub radius: f32,
    pub padding: UVec2,
}

/// The premultiplied colours at the top and at the bottom of what the camera sees.
pub fn background(view: &View) -> [Vec4; 2] {
    let [above, below] = match view.background {
        Background::Transparent => [Vec4::ZERO; 2],
        other => other.colors().map(|color| from_bytes(color, 1.0)),
    };
    [0, view.camera.size.y].map(|row| above.lerp(below, (view.top as f32 + row as f32) / view.whole.y as f32))
}

/// Fills the targets' `image`.
pub fn draw(context: &Context, encoder: &mut wgpu::CommandEncoder, parts: Parts, front_splats: &wgpu::Buffer) {
    let Context { gpu, targets, view, .. } = context;
    let [top_color, bottom_color] = background(view);
    let params = CompositeParams {
        top_color,
        bottom_color,
        parts: parts.bits(),
        radius: OCCLUSION_RADIUS * view.scale,
        padding: UVec2::ZERO,
    };
    let bindings = &[
        Binding::Texture(&targets.surfaces),
        Binding::Buffer(&targets.splats.graphics),
        Binding::Buffer(&targets.points),
        Binding::Buffer(front_splats),
        Binding::Texture(&targets.image),
        Binding::Texture(if parts.contains(Parts::SURFACES) {
            &targets.multisampled(gpu)[1]
        } else {
            &targets.no_depths
        }),
    ];
    let arguments = Arguments { draw: &Draw::screen(context), params, bindings };
    let pipeline = context.dispatch_pipeline(shader!("composite"), "main");
    pipeline.run(gpu, encoder, arguments, (targets.size + 15) / 16);
}
