//! Fields on a lattice, as a slice or as a volume, a page at a time so that no binding passes the adapter's limit.

use crate::draw::{Draw, from_bytes};
use crate::pipeline::{Arguments, Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, UVec3, Vec4};
use tetrascope_core::data::{Data, Grid};
use tetrascope_core::error::{Result, ensure};
use tetrascope_scene::controls::{AXES, Controls, segments, slider};
use tetrascope_scene::{Content, Style};
use wgpu::VertexStepMode::Vertex;

/// The transfer function gives the opacity of a layer this fraction of the lattice's diagonal thick.
const UNIT_THICKNESS: f64 = 0.03;

/// Every adapter can bind from a multiple of this many values.
const ALIGNMENT: u32 = 64;
bitflags::bitflags! {
    /// See `shaders/volume.wgsl`.
    #[derive(Clone, Copy)]
    pub struct VolumeFlags: u32 {
        const STARTS_AT_PREVIOUS = 1;
        const FINDS_FRONTS = 2;
        const ONLY_RISING_RAYS = 4;
        const ONLY_FALLING_RAYS = 8;
    }
}

/// The part of a lattice that is bound: its nodes from `first_layer` to `last_layer` along an axis.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Page {
    pub axis: u32,
    pub first_layer: u32,
    pub last_layer: u32,
    /// The index of the first value that is bound.
    pub first_value: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LatticeParams {
    pub page: Page,
    pub second_color: Vec4,
    pub counts: UVec3,
    pub padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SliceParams {
    pub lattice: LatticeParams,
    pub axis: u32,
    pub position: f32,
    pub has_section: u32,
    pub padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct VolumeParams {
    pub lattice: LatticeParams,
    pub lattice_from_camera: Mat4,
    pub unit_thickness: f32,
    pub flags: u32,
    pub padding: UVec2,
}

/// The one or two fields that a layer shows, ready for `shaders/lattice.wgsl`.
struct ShownFields {
    draw: Draw,
    second_color: Vec4,
    counts: UVec3,
    values: [wgpu::Buffer; 2],
}

/// The nodes in one layer across an axis. Those of the first axis that has several layers lie together in memory.
fn layer_size(counts: UVec3, axis: u32) -> u32 {
    counts.to_array()[axis as usize + 1..].iter().product()
}

/// Each shares its last layer with the next, so that both can interpolate up to it.
fn pages(context: &Context, counts: UVec3) -> Result<Vec<Page>> {
    let axis = (0..2).find(|&axis| counts[axis as usize] > 1).unwrap_or(2);
    let layer_size = layer_size(counts, axis);
    let limit = context.gpu.device.limits().max_storage_buffer_binding_size;
    let layers_in =
        |bytes: u64| ((bytes / 4).saturating_sub(ALIGNMENT.into()) / u64::from(layer_size)).min(1 << 31) as u32;
    ensure!(layers_in(limit) >= 2, "this graphics adapter cannot bind two layers of a lattice of {counts}");
    let page_bytes = context.interop.device.page_size(limit, 1 << 12);
    let step = layers_in(page_bytes).max(2) - 1;
    let last = counts[axis as usize] - 1;
    let page = |first_layer: u32| Page {
        axis,
        first_layer,
        last_layer: last.min(first_layer + step),
        first_value: first_layer * layer_size / ALIGNMENT * ALIGNMENT,
    };
    Ok((0..last.max(1)).step_by(step as usize).map(page).collect())
}

impl ShownFields {
    /// None if no field is shown.
    fn of(context: &Context, (content, style): &Item, grid: &Grid) -> Result<Option<Self>> {
        let fields = style.colorings(content);
        let (Some(first), Some(last)) = (fields.first(), fields.last()) else { return Ok(None) };
        let colormap = last.colormap;
        let (Some(first), Some(second)) = (first.field.stored(), last.field.stored()) else { return Ok(None) };
        Ok(Some(Self {
            draw: Draw::lattice(context, content, style, grid.lattice()),
            second_color: if fields.len() > 1 { from_bytes(colormap.at(1.0), 1.0) } else { Vec4::ZERO },
            counts: grid.lattice().counts,
            values: [
                context.buffer_cache.get(context.interop, first.floats()?)?,
                context.buffer_cache.get(context.interop, second.floats()?)?,
            ],
        }))
    }

    fn params(&self, page: Page) -> LatticeParams {
        LatticeParams { page, second_color: self.second_color, counts: self.counts, padding: 0 }
    }

    fn bindings(&self, page: Page) -> [Binding<'_>; 2] {
        let end = (page.last_layer + 1) * layer_size(self.counts, page.axis);
        self.values.each_ref().map(|values| Binding::Part(values, 4 * u64::from(page.first_value)..4 * u64::from(end)))
    }
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    let Data::Grid(grid) = content.data() else { return };
    style.offer_extra(ui, "Outline", Style::OUTLINE);
    if grid.lattice().counts.min_element() == 1 {
        return;
    }
    segments(ui, "Show as", "", &mut style.volume, &[(false, "Slice"), (true, "Volume")]);
    if style.volume {
        if let Some(coloring) = style.coloring(content) {
            ui.transfer_function(style, &coloring);
        }
        return;
    }
    segments(ui, "Slice across", "", &mut style.slice_axis, &AXES);
    let tip = "From the low side of the lattice to the high side";
    slider(ui, "Slice position", tip, &mut style.slice_position, 0.0..=1.0);
}

/// Draws a slice. Volumes are left to the transparency buffer.
pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    let Data::Grid(grid) = content.data() else { return Ok(()) };
    let Some(axis) = style.slice_across(grid.lattice()) else { return Ok(()) };
    let Some(fields) = ShownFields::of(context, item, grid)? else { return Ok(()) };
    let draw_pipeline = context.draw_pipeline(shader!("lattice", "slice"), Layering::Opaque, STRIP, Vertex, &[]);
    let section = content.section(grid.lattice(), axis, style.slice_position)?;
    let has_section = section.is_some().into();
    let section =
        section.map_or(Ok(fields.values[0].clone()), |section| context.buffer_cache.get(context.interop, &section))?;
    for page in pages(context, grid.lattice().counts)? {
        let params = SliceParams {
            lattice: fields.params(page),
            axis: axis as u32,
            position: style.slice_position,
            has_section,
            padding: 0,
        };
        let [first, second] = fields.bindings(page);
        // Without a section, any bytes will do.
        let section = if has_section == 1 { Binding::Buffer(&section) } else { Binding::Part(&section, 0..4) };
        let arguments = Arguments { draw: &fields.draw, params, bindings: &[first, second, section] };
        draw_pipeline.select(context.gpu, pass, arguments, &[]);
        pass.draw(0..4, 0..1);
    }
    Ok(())
}

/// Adds a stretch of a volume to the transparency buffer.
pub fn march(
    context: &Context,
    encoder: &mut wgpu::CommandEncoder,
    (item, grid): (&Item, &Grid),
    [previous, present]: [&wgpu::Texture; 2],
    flags: VolumeFlags,
) -> Result<()> {
    let Context { gpu, targets, .. } = context;
    let Some(fields) = ShownFields::of(context, item, grid)? else { return Ok(()) };
    let dispatch_pipeline = context.dispatch_pipeline(shader!("lattice", "volume"), "main");
    let unit_thickness = (UNIT_THICKNESS * grid.lattice().bounds.size().length()) as f32;
    let lattice_from_camera = fields.draw.camera_from_local.as_dmat4().inverse().as_mat4();
    let pages = pages(context, grid.lattice().counts)?;
    let mut passes = Vec::new();
    if let [whole] = pages[..] {
        passes.push((whole, flags));
    } else {
        for &page in &pages {
            passes.push((page, flags | VolumeFlags::ONLY_RISING_RAYS));
        }
        for &page in pages.iter().rev() {
            passes.push((page, flags | VolumeFlags::ONLY_FALLING_RAYS));
        }
    }
    for (page, flags) in passes {
        let params = VolumeParams {
            lattice: fields.params(page),
            lattice_from_camera,
            unit_thickness,
            flags: flags.bits(),
            padding: UVec2::ZERO,
        };
        let [first, second] = fields.bindings(page);
        let bindings = &[
            first,
            second,
            Binding::Texture(&targets.multisampled(gpu)[1]),
            Binding::Texture(previous),
            Binding::Texture(present),
            Binding::Buffer(&targets.points),
            Binding::Buffer(&targets.occluders.graphics),
        ];
        dispatch_pipeline.run(gpu, encoder, Arguments { draw: &fields.draw, params, bindings }, (targets.size + 7) / 8);
    }
    Ok(())
}
