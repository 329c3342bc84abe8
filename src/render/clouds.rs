//! Rasterises clouds by compute, a page at a time so that no binding passes the adapter's limit.

use super::draw::{Draw, Paint};
use super::pipeline::{Binding, Kernel, POINTS};
use super::{Context, Item};
use crate::data::Data;
use crate::error::Result;
use glam::{DVec3, UVec2, UVec3};
use std::cell::OnceCell;

/// 96 MB of positions, under the 128 MB that every adapter can bind.
const POINTS_A_PAGE: u64 = if cfg!(test) { 1 << 12 } else { 1 << 23 };

#[derive(Default)]
pub struct Clouds(OnceCell<[Kernel; 2]>);

impl Clouds {
    /// Fills the targets' `points`. Returns the widest point's width, if there are clouds.
    pub fn rasterize(
        &self,
        context: &Context,
        items: &[Item],
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Option<f32>> {
        let (gpu, pixels, mut pages) = (context.gpu, &context.targets.points, Vec::new());
        for (content, style) in items {
            let Data::Points(cloud) = &content.data else { continue };
            let positions = context.mirrors.get(context.bridge, &cloud.positions)?;
            let normals =
                cloud.normals.as_ref().map(|normals| context.mirrors.get(context.bridge, normals)).transpose()?;
            let draw = Draw {
                mode: normals.is_some().into(),
                second_color: glam::Vec4::splat(0.9 * style.width * content.spacing as f32),
                ..Draw::layer(context, content, style, cloud.origin, DVec3::ONE)
            };
            // The positions stand in for arrays that the shader will not read.
            let paints = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
            let buffers = [positions.clone(), normals.unwrap_or(positions), paints];
            for first in (0..cloud.len() as u64).step_by(POINTS_A_PAGE as usize) {
                let count = POINTS_A_PAGE.min(cloud.len() as u64 - first) as u32;
                pages.push((Draw { counts: UVec3::new(0, count, 0), ..draw }, buffers.clone(), first));
            }
        }
        if pages.is_empty() {
            return Ok(None);
        }
        encoder.clear_buffer(pixels, 0, None);
        let kernels =
            self.0.get_or_init(|| ["find_depths", "write_colors"].map(|entry| Kernel::new(gpu, POINTS, entry)));
        for (kernel, used) in kernels.iter().zip([2, 4]) {
            for (draw, [positions, normals, paints], first) in &pages {
                let part =
                    |buffer, size: u64| Binding::Part(buffer, first * size..(first + u64::from(draw.counts.y)) * size);
                let bindings = [Binding::Buffer(pixels), part(positions, 12), part(normals, 12), part(paints, 4)];
                kernel.run(gpu, encoder, draw, &bindings[..used], UVec2::new(draw.counts.y.div_ceil(256), 1));
            }
        }
        Ok(pages.iter().map(|(draw, ..)| draw.width).reduce(f32::max))
    }
}
