//! From splat layers to the targets' `splats` buffer: by kernels on CUDA and beside a software adapter, and by compute
//! shaders on any other card.

use crate::draw::Draw;
use crate::pipeline::{Arguments, Binding, shader};
use crate::splat_shaders::{ShaderFrame, SplatShaders};
use crate::{Context, Item, View};
use bytemuck::{Pod, Zeroable};
use tetrascope_algorithms::splats::{self, LodSelector, LodStats, Pixels, Placed, ProjectedSplats, SplatView, Target};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, Unit, open_slider};
use tetrascope_scene::{Content, Style};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct OccludersParams {
    pub has_layer: u32,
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

/// Whether splats are all that there is to draw.
pub fn are_alone(items: &[Item], view: &View) -> bool {
    let is_plain = |(content, style): &Item| matches!(content.data(), Data::Splats(_)) && style.selection.is_empty();
    items.iter().all(is_plain) && view.grid.is_none()
}

pub fn placed(items: &[Item]) -> Vec<Placed<'_>> {
    let mut scenes = Vec::new();
    for (content, style) in items {
        if let Data::Splats(splats) = content.data() {
            let clip = style.half_spaces();
            scenes.push(Placed { splats, focus: content.focus, tau: style.tau, by_height: style.by_height, clip });
        }
    }
    scenes
}

pub fn splat_view(items: &[Item], view: &View) -> SplatView {
    SplatView {
        camera: view.camera,
        whole: view.whole,
        near: view.near_for(items),
        detail: view.detail,
        wait: !view.live,
        looks_all_round: view.is_panorama_face,
        needs_depths: !are_alone(items, view),
    }
}

/// What lasts from frame to frame.
#[derive(Default)]
pub struct SplatRenderer {
    pub selector: LodSelector,
    /// Where the adapter draws them.
    pub shaders: Option<SplatShaders>,
}

pub enum Projected {
    ByKernels(ProjectedSplats),
    ByShaders(ShaderFrame),
}

impl SplatRenderer {
    pub fn uses_shaders(&self, scenes: &[Placed]) -> bool {
        self.shaders.as_ref().is_some_and(|shaders| shaders.can_draw(scenes))
    }

    /// Frees all that was kept.
    pub fn forget(&mut self) {
        self.selector = LodSelector::default();
        if let Some(shaders) = &mut self.shaders {
            shaders.forget();
        }
    }

    /// None if there are no splat layers.
    pub fn project(&mut self, context: &Context, items: &[Item]) -> Result<Option<(Projected, LodStats)>> {
        let scenes = placed(items);
        if scenes.is_empty() {
            self.forget();
            return Ok(None);
        }
        let view = splat_view(items, context.view);
        if let Some(shaders) = self.shaders.as_mut().filter(|shaders| shaders.can_draw(&scenes)) {
            let (frame, lod_stats) = shaders.project(context, &scenes, &view)?;
            return Ok(Some((Projected::ByShaders(frame), lod_stats)));
        }
        let (projected, lod_stats) = splats::project(&context.interop.device, &mut self.selector, &scenes, &view)?;
        Ok(Some((Projected::ByKernels(projected), lod_stats)))
    }

    /// With `occluded`, each pixel stops at the targets' `occluders`. May submit the encoder's work so far.
    pub fn draw(
        &self,
        context: &Context,
        projected: &Projected,
        occluded: bool,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let Context { gpu, interop, targets, .. } = context;
        if occluded {
            gpu.flush(encoder);
        }
        match (projected, &self.shaders) {
            (Projected::ByShaders(frame), Some(shaders)) => shaders.blend(context, frame, occluded),
            (Projected::ByShaders(_), None) => Ok(()),
            (Projected::ByKernels(projected), _) => {
                if occluded {
                    interop.to_compute(&targets.occluders)?;
                }
                let image = &targets.splats.compute.cast();
                let occluders = targets.occluders.compute.cast();
                let occluders = occluded.then_some(&occluders);
                projected.blend(
                    &interop.device,
                    &Target { pixels: Pixels::Layer(image), occluders, pitch: targets.pitch },
                )?;
                interop.device.stage("composite")?;

                interop.to_graphics(&targets.splats)
            }
        }
    }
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
