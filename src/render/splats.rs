//! The two ways from splats to the targets' `splats` buffer: tiles on CUDA, and blended quads elsewhere.

use super::draw::Draw;
use super::pipeline::{self, Binding, Kernel, Layering, Painter, STRIP};
use super::{Context, Item, targets};
use crate::compute::kernels::Quad;
use crate::data::Data;
use crate::error::Result;
use crate::splats::{Footprints, Placed, Target, rasterize};
use std::cell::OnceCell;
use wgpu::VertexFormat::{Float32x2, Float32x3, Float32x4, Uint32x3};
use wgpu::util::DeviceExt;

/// 96 MB, well under any adapter's largest buffer.
const QUADS_A_PAGE: usize = if cfg!(test) { 1 << 8 } else { 1 << 21 };

#[derive(Default)]
pub struct SplatPass {
    occluders: OnceCell<Kernel>,
    quads: OnceCell<Painter>,
}

impl SplatPass {
    /// Returns the number of splats in the cuts, if there are splat layers. May submit the encoder's work so far.
    pub fn draw(
        &self,
        context: &Context,
        items: &[Item],
        occluded: bool,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Option<usize>> {
        let Context { gpu, bridge, targets, .. } = context;
        let placed = items.iter().filter_map(|(content, style)| match &content.data {
            Data::Splats(splats) => Some(Placed { splats, tau: style.tau }),
            _ => None,
        });
        let placed: Vec<Placed> = placed.collect();
        if placed.is_empty() {
            return Ok(None);
        }
        if occluded {
            let kernel = self.occluders.get_or_init(|| Kernel::new(gpu, pipeline::OCCLUDERS, "main"));
            let bindings =
                [Binding::Texture(&targets.multisampled(gpu)[1]), Binding::Buffer(&targets.occluders.graphics)];
            kernel.run(gpu, encoder, &Draw::screen(context), &bindings, (targets.size + 15) / 16);
            gpu.queue.submit([std::mem::replace(encoder, gpu.encoder()).finish()]);
        }
        let footprints = Footprints::project(&bridge.device, &placed, &context.view.camera, context.near)?;
        if bridge.device.is_cuda() {
            if occluded {
                bridge.to_compute(&targets.occluders)?;
            }
            let (picture, occluders) = (&targets.splats.compute.cast(), targets.occluders.compute.cast());
            let target =
                Target { picture, occluders: occluded.then_some(&occluders), size: targets.size, pitch: targets.pitch };
            rasterize(&bridge.device, &footprints, &target)?;
            bridge.device.stage("composite")?;
            bridge.to_graphics(&targets.splats)?;
        } else {
            let quads = footprints.quads(&bridge.device)?;
            bridge.device.stage("composite")?;
            self.blend_quads(context, quads.as_host().unwrap_or_default(), occluded, encoder);
        }
        Ok(Some(footprints.in_cut))
    }

    fn blend_quads(&self, context: &Context, quads: &[Quad], occluded: bool, encoder: &mut wgpu::CommandEncoder) {
        let Context { gpu, targets, .. } = context;
        let painter = self.quads.get_or_init(|| {
            let step = wgpu::VertexStepMode::Instance;
            Painter::new(
                gpu,
                pipeline::QUADS,
                Layering::Splats,
                STRIP,
                step,
                &[&[Float32x2, Float32x3, Uint32x3, Float32x4]],
            )
        });
        let draw = Draw { mode: occluded.into(), ..Draw::screen(context) };
        let mut pass = pipeline::begin(encoder, targets.quads(gpu), None, None, true);
        for page in quads.chunks(QUADS_A_PAGE) {
            let (contents, usage) = (bytemuck::cast_slice(page), wgpu::BufferUsages::VERTEX);
            let buffer =
                gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
            painter.select(gpu, &mut pass, &draw, &[Binding::Buffer(&targets.occluders.graphics)], &[buffer.slice(..)]);
            pass.draw(0..4, 0..page.len() as u32);
        }
        drop(pass);
        targets::copy_to_buffer(encoder, targets.quads(gpu), &targets.splats.graphics, 8 * targets.pitch);
    }
}
