//! Fields on a lattice, as a slice or as a volume.
use super::draw::{Draw, from_bytes};
use super::pipeline::{self, Binding, Kernel, Layering, Painter, STRIP};
use super::{Context, Item};
use crate::data::Grid;
use crate::error::Result;
use glam::Vec4;
use std::cell::OnceCell;
use wgpu::VertexStepMode::Vertex;

/// The transfer function gives the opacity of a layer this share of the lattice's diagonal thick.
const UNIT_THICKNESS: f64 = 0.03;

#[derive(Default)]
pub struct Lattices {
    slices: OnceCell<Painter>,
    volumes: OnceCell<Kernel>,
}

/// What `shaders/lattice.wgsl` takes; none if no field is shown.
fn prepare(context: &Context, (content, style): &Item, grid: &Grid) -> Result<Option<(Draw, [wgpu::Buffer; 2])>> {
    let fields = style.shown_fields(content);
    let (Some((first, _)), Some((second, colormap))) = (fields.first(), fields.last()) else { return Ok(None) };
    let second_color = if fields.len() > 1 { from_bytes(colormap.at(1.0), 1.0) } else { Vec4::ZERO };
    let placed = Draw::layer(context, content, style, grid.lattice.bounds.low, grid.lattice.spacing());
    let [first, second] = [first, second].map(|field| context.mirrors.get(context.bridge, &field.values));
    Ok(Some((Draw { counts: grid.lattice.counts, second_color, ..placed }, [first?, second?])))
}

impl Lattices {
    pub fn slice(
        &self,
        context: &Context,
        pass: &mut wgpu::RenderPass,
        item: &Item,
        grid: &Grid,
        axis: usize,
    ) -> Result<()> {
        let Some((draw, values)) = prepare(context, item, grid)? else { return Ok(()) };
        let (gpu, style) = (context.gpu, &item.1);
        let painter =
            self.slices.get_or_init(|| Painter::new(gpu, pipeline::SLICE, Layering::Opaque, STRIP, Vertex, &[]));

        let draw = Draw { mode: axis as u32, width: style.slice_position, ..draw };
        painter.select(gpu, pass, &draw, &values.each_ref().map(Binding::Buffer), &[]);
        pass.draw(0..4, 0..1);
        Ok(())
    }

    /// Adds a stretch of a volume to the veil; see `shaders/volume.wgsl` for the mode.
    pub fn march(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        (item, grid): (&Item, &Grid),
        [previous, present]: [&wgpu::Texture; 2],
        mode: u32,
    ) -> Result<()> {
        let (Context { gpu, targets, .. }, Some((draw, [first, second]))) = (context, prepare(context, item, grid)?)
        else {
            return Ok(());
        };
        let kernel = self.volumes.get_or_init(|| Kernel::new(gpu, pipeline::VOLUME, "main"));
        let width = (UNIT_THICKNESS * grid.lattice.bounds.size().length()) as f32;
        let draw =
            Draw { camera_from_local: draw.camera_from_local.as_dmat4().inverse().as_mat4(), width, mode, ..draw };
        let [opaque, previous, present] = [&targets.multisampled(gpu)[1], previous, present].map(Binding::Texture);
        let [first, second, veil, fronts] =
            [&first, &second, &targets.points, &targets.occluders.graphics].map(Binding::Buffer);
        kernel.run(
            gpu,
            encoder,
            &draw,
            &[first, second, opaque, previous, present, veil, fronts],
            (targets.size + 7) / 8,
        );
        Ok(())
    }
}
