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
    veil: OnceCell<Painter>,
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
    pub fn slice(&self, context: &Context, pass: &mut wgpu::RenderPass, item: &Item, grid: &Grid) -> Result<()> {
        let Some((draw, values)) = prepare(context, item, grid)? else { return Ok(()) };
        let (gpu, counts, style) = (context.gpu, grid.lattice.counts, &item.1);
        let painter =
            self.slices.get_or_init(|| Painter::new(gpu, pipeline::SLICE, Layering::Opaque, STRIP, Vertex, &[]));
        let axis = if counts.min_element() == 1 { counts.min_position() } else { style.slice_axis };
        let draw = Draw { mode: axis as u32, width: style.slice_position, ..draw };
        painter.select(gpu, pass, &draw, &values.each_ref().map(Binding::Buffer), &[]);
        pass.draw(0..4, 0..1);
        Ok(())
    }

    /// Marches rays up to the opaque depth, the furthest volume first. The clouds are drawn by now, so the result goes
    /// into their buffer.
    pub fn march(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        mut volumes: Vec<(&Item, &Grid)>,
    ) -> Result<()> {
        let (Context { gpu, targets, .. }, eye) = (context, context.view.camera.position);
        let kernel = self.volumes.get_or_init(|| Kernel::new(gpu, pipeline::VOLUME, "main"));
        let distance = |grid: &Grid| grid.lattice.bounds.centre().distance(eye);
        volumes.sort_by(|a, b| distance(b.1).total_cmp(&distance(a.1)));
        encoder.clear_buffer(&targets.points, 0, None);
        for (item, grid) in volumes {
            let Some((draw, [first, second])) = prepare(context, item, grid)? else { continue };
            let width = (UNIT_THICKNESS * grid.lattice.bounds.size().length()) as f32;
            let draw = Draw { camera_from_local: draw.camera_from_local.as_dmat4().inverse().as_mat4(), width, ..draw };
            let depths = Binding::Texture(&targets.multisampled(gpu)[1]);
            let bindings =
                [Binding::Buffer(&first), Binding::Buffer(&second), depths, Binding::Buffer(&targets.points)];
            kernel.run(gpu, encoder, &draw, &bindings, (targets.size + 7) / 8);
        }
        Ok(())
    }

    pub fn lay_over(&self, context: &Context, pass: &mut wgpu::RenderPass) {
        let painter = self
            .veil
            .get_or_init(|| Painter::new(context.gpu, pipeline::VEIL, Layering::Translucent, STRIP, Vertex, &[]));
        painter.select(context.gpu, pass, &Draw::screen(context), &[Binding::Buffer(&context.targets.points)], &[]);
        pass.draw(0..4, 0..1);
    }
}
