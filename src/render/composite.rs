//! The last pass, which lays the background, the surfaces, the splats and what is translucent together.

use super::Context;
use super::draw::{Draw, from_bytes};
use super::pipeline::{Arguments, Binding, shader};
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec4};
use tetrascope_scene::Background;

bitflags::bitflags! {
    /// What a frame has drawn.
    #[derive(Clone, Copy)]
    pub struct Parts: u32 {
        const SURFACES = 1;
        const SPLATS = 2;
        const TRANSPARENCY = 4;
        /// A second image, of only the splats that are in front of what is translucent.
        const FRONT_SPLATS = 8;
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CompositeParams {
    pub top_color: Vec4,
    pub bottom_color: Vec4,
    pub parts: u32,
    pub padding: UVec3,
}

/// Fills the targets' `image`.
pub fn draw(context: &Context, encoder: &mut wgpu::CommandEncoder, parts: Parts, front_splats: &wgpu::Buffer) {
    let Context { gpu, targets, view, .. } = context;
    let [above, below] = match view.background {
        Background::Studio => [[44, 49, 60], [17, 19, 24]].map(|color| from_bytes(color, 1.0)),
        Background::Solid(color) => [from_bytes(color, 1.0); 2],
        Background::Transparent => [Vec4::ZERO; 2],
    };
    let color_at = |row: u32| above.lerp(below, (view.top as f32 + row as f32) / view.whole.y as f32);
    let params = CompositeParams {
        top_color: color_at(0),
        bottom_color: color_at(targets.size.y),
        parts: parts.bits(),
        padding: UVec3::ZERO,
    };
    let bindings = &[
        Binding::Texture(&targets.surfaces),
        Binding::Buffer(&targets.splats.graphics),
        Binding::Buffer(&targets.points),
        Binding::Buffer(front_splats),
        Binding::Texture(&targets.image),
    ];
    let arguments = Arguments { draw: &Draw::screen(context), params, bindings };
    let pipeline = context.dispatch_pipeline(shader!("composite"), "main");
    pipeline.run(gpu, encoder, arguments, (targets.size + 15) / 16);
}
