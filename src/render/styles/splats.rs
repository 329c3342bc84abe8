//! The two ways from splats to the targets' `splats` buffer: tiles on CUDA, and blended quads elsewhere.

use crate::draw::Draw;
use crate::pipeline::{self, Arguments, Binding, Layering, STRIP, shader};
use crate::{Context, Item, targets};
use bytemuck::{Pod, Zeroable};
use tetrascope_algorithms::splats::{LodSelector, Placed, ProjectedSplats, SplatView, Target, rasterize};
use tetrascope_core::compute::kernels::Quad;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, Unit, open_slider};
use tetrascope_scene::{Content, Style};
use wgpu::VertexFormat::{Float32x2, Float32x3, Float32x4, Uint32x3};
use wgpu::util::DeviceExt;

/// 96 MB, well under any adapter's largest buffer.
const QUADS_PER_PAGE: usize = 1 << 21;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct OccludersParams {
    pub has_layer: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct QuadsParams {
    pub is_occluded: u32,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if let Data::Splats(_) = content.data() {
        let tip = "Tau: groups of splats smaller than this many pixels are drawn as one. 0 draws every splat.";
        open_slider(ui.in_unit(Unit::Named("px")), "LOD threshold", tip, &mut style.tau, 0.0..=30.0);
        ui.switch(
            "Show levels",
            "Colour splats by their depth in the hierarchy; leaves are blue",
            &mut style.by_height,
        );
    }
}

/// None if there are no splat layers.
pub fn project(context: &Context, items: &[Item], selector: &mut LodSelector) -> Result<Option<ProjectedSplats>> {
    let placed = items.iter().filter_map(|(content, style)| {
        let Data::Splats(splats) = content.data() else { return None };
        Some(Placed {
            splats,
            focus: content.focus,
            tau: style.tau,
            by_height: style.by_height,
            clip: style.half_spaces(),
        })
    });
    let placed: Vec<Placed> = placed.collect();
    let view = context.view;
    if placed.is_empty() {
        *selector = LodSelector::default();
        return Ok(None);
    }
    let splat_view = SplatView {
        camera: &view.camera,
        whole: view.whole,
        near: context.near,
        detail: &view.detail,
        wait: !view.live,
        looks_all_round: false,
    };
    ProjectedSplats::project(&context.interop.device, selector, &placed, &splat_view).map(Some)
}

/// Fills the targets' `occluders` from the opaque depth, and from a peeled layer's.
pub fn find_occluders(context: &Context, encoder: &mut wgpu::CommandEncoder, layer: Option<&wgpu::Texture>) {
    let Context { gpu, targets, .. } = context;
    let dispatch_pipeline = context.dispatch_pipeline(shader!("occluders"), "main");
    let [opaque, peeled] =
        [&targets.multisampled(gpu)[1], layer.unwrap_or(&targets.peeled(gpu)[0])].map(Binding::Texture);
    let arguments = Arguments {
        draw: &Draw::screen(context),
        params: OccludersParams { has_layer: layer.is_some().into() },
        bindings: &[opaque, peeled, Binding::Buffer(&targets.occluders.graphics)],
    };
    dispatch_pipeline.run(gpu, encoder, arguments, (targets.size + 15) / 16);
}

/// With `occluded`, each pixel stops at the targets' `occluders`. May submit the encoder's work so far.
pub fn draw(
    context: &Context,
    projected_splats: &ProjectedSplats,
    occluded: bool,
    encoder: &mut wgpu::CommandEncoder,
) -> Result<()> {
    let Context { gpu, interop, targets, .. } = context;
    if !interop.device.is_cuda() {
        let quads = projected_splats.quads(&interop.device)?;
        blend_quads(context, quads.as_host().unwrap_or_default(), occluded, encoder);
        return interop.device.stage("composite");
    }
    if occluded {
        gpu.flush(encoder);
        interop.to_compute(&targets.occluders)?;
    }
    let image = &targets.splats.compute.cast();
    let occluders = targets.occluders.compute.cast();
    let target = Target { image, occluders: occluded.then_some(&occluders), size: targets.size, pitch: targets.pitch };
    rasterize(&interop.device, projected_splats, &target)?;
    interop.device.stage("composite")?;
    interop.to_graphics(&targets.splats)
}

fn blend_quads(context: &Context, quads: &[Quad], occluded: bool, encoder: &mut wgpu::CommandEncoder) {
    let Context { gpu, targets, .. } = context;
    let attributes: &[&[_]] = &[&[Float32x2, Float32x3, Uint32x3, Float32x4]];
    let draw_pipeline =
        context.draw_pipeline(shader!("quads"), Layering::Splats, STRIP, wgpu::VertexStepMode::Instance, attributes);
    let draw = &Draw::screen(context);
    let params = QuadsParams { is_occluded: occluded.into() };
    let bindings = &[Binding::Buffer(&targets.occluders.graphics)];
    let mut pass = pipeline::begin(encoder, "quads", targets.halves(gpu), None, None);
    for page in quads.chunks(context.interop.device.page_size(QUADS_PER_PAGE, 1 << 8)) {
        let contents = bytemuck::cast_slice(page);
        let usage = wgpu::BufferUsages::VERTEX;
        let buffer =
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some("quads"), contents, usage });
        draw_pipeline.select(gpu, &mut pass, Arguments { draw, params, bindings }, &[buffer.slice(..)]);
        pass.draw(0..4, 0..page.len() as u32);
    }
    drop(pass);
    targets::copy_to_buffer(encoder, targets.halves(gpu), &targets.splats.graphics, 8 * targets.pitch);
}
