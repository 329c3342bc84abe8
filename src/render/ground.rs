//! A grid on the ground under the scene, with cells of a round size.

use crate::draw::Draw;
use crate::pipeline::{Arguments, Layering, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec3, Vec3};
use tetrascope_scene::numbers::round_below;
use tetrascope_scene::{Up, focus};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct GroundParams {
    pub cells: u32,
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, items: &[Item], up: Up) {
    let bounds = focus(items);
    let diagonal = bounds.size().length();
    if !diagonal.is_normal() {
        return;
    }
    let cell = round_below(diagonal / 8.0);
    let cells = (1.1 * diagonal / cell).ceil() as u32;
    let lowest = bounds.corners().map(|corner| corner.dot(up.vector())).into_iter().fold(f64::MAX, f64::min);
    let middle =
        ((bounds.center() / cell).round() * cell).reject_from(up.vector()) + up.vector() * (lowest - 2e-3 * diagonal);
    let camera = &context.view.camera;
    let camera_from_local = DMat4::from_quat(camera.rotation.inverse())
        * DMat4::from_translation(middle - camera.position)
        * DMat4::from_mat3(up.frame())
        * DMat4::from_scale(DVec3::splat(cell));
    let [_, [red, green, blue]] = context.view.background.colors();
    let is_light = u32::from(red) + u32::from(green) + u32::from(blue) > 400;
    let draw = &Draw {
        camera_from_local: camera_from_local.as_mat4(),
        color: Vec3::splat(if is_light { 0.0 } else { 1.0 }).extend(0.22),
        width: context.view.scale,
        ..Draw::screen(context)
    };
    let pipeline = context.draw_pipeline(
        shader!("ground"),
        Layering::Opaque,
        Default::default(),
        wgpu::VertexStepMode::Vertex,
        &[],
    );
    pipeline.select(context.gpu, pass, Arguments { draw, params: GroundParams { cells }, bindings: &[] }, &[]);
    pass.draw(0..12 * (2 * cells + 1).pow(2), 0..1);
}
