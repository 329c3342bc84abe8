//! Shaders, and the pipelines made from them. Each binds a `Draw` first, then its own resources in order.

use super::draw::Draw;
use super::{Context, Gpu, targets};
use glam::UVec2;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use wgpu::util::DeviceExt;

/// These files of `shaders/`, as one text. The prelude is put before it when it is compiled.
macro_rules! shader {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders/", $file, ".wgsl"))),+)
    };
}
pub(super) use shader;

/// The vertex buffers of a pipeline, each as the formats of its attributes, which are numbered straight through.
type Attributes = &'static [&'static [wgpu::VertexFormat]];
type DrawPipelineKey = (&'static str, Layering, wgpu::PrimitiveState, wgpu::VertexStepMode, Attributes);

/// Each is compiled on first use.
#[derive(Default)]
pub struct Pipelines {
    dispatch_pipelines: RefCell<HashMap<[&'static str; 2], DispatchPipeline>>,
    draw_pipelines: RefCell<HashMap<DrawPipelineKey, DrawPipeline>>,
}

impl Context<'_> {
    pub(super) fn dispatch_pipeline(&self, source: &'static str, entry: &'static str) -> DispatchPipeline {
        let mut known = self.pipelines.dispatch_pipelines.borrow_mut();
        known.entry([source, entry]).or_insert_with(|| DispatchPipeline::new(self.gpu, source, entry)).clone()
    }

    pub(super) fn draw_pipeline(
        &self,
        source: &'static str,
        layering: Layering,
        primitive: wgpu::PrimitiveState,
        step_mode: wgpu::VertexStepMode,
        buffers: Attributes,
    ) -> DrawPipeline {
        let mut known = self.pipelines.draw_pipelines.borrow_mut();
        known
            .entry((source, layering, primitive, step_mode, buffers))
            .or_insert_with_key(|&key| DrawPipeline::new(self.gpu, key))
            .clone()
    }
}

pub enum Binding<'a> {
    Buffer(&'a wgpu::Buffer),
    /// A range of bytes.
    Part(&'a wgpu::Buffer, Range<u64>),
    Texture(&'a wgpu::Texture),
}

fn module(gpu: &Gpu, source: &str) -> wgpu::ShaderModule {
    let space = if gpu.inlines_uniforms { "var<storage>" } else { "var<uniform>" };
    let source = shader!("prelude").replace("var<uniform>", space) + source;
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

fn bind(gpu: &Gpu, layout: &wgpu::BindGroupLayout, draw: &Draw, bindings: &[Binding]) -> wgpu::BindGroup {
    let usage = if gpu.inlines_uniforms { wgpu::BufferUsages::STORAGE } else { wgpu::BufferUsages::UNIFORM };
    let contents = bytemuck::bytes_of(draw);
    let uniform = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    let views: Vec<_> = bindings
        .iter()
        .map(|binding| if let Binding::Texture(texture) = binding { Some(targets::view(texture)) } else { None })
        .collect();
    let resources = bindings.iter().zip(&views).filter_map(|(binding, view)| match binding {
        Binding::Buffer(buffer) => Some(buffer.as_entire_binding()),
        Binding::Part(buffer, bytes) => Some(wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: bytes.start,
            size: (bytes.end - bytes.start).try_into().ok(),
        })),
        Binding::Texture(_) => view.as_ref().map(wgpu::BindingResource::TextureView),
    });
    let resources = std::iter::once(uniform.as_entire_binding()).chain(resources);
    let entries: Vec<_> =
        resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// A compute shader.
#[derive(Clone)]
pub struct DispatchPipeline(wgpu::ComputePipeline);

impl DispatchPipeline {
    fn new(gpu: &Gpu, source: &str, entry: &str) -> Self {
        Self(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &module(gpu, source),
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    pub fn run(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, draw: &Draw, bindings: &[Binding], groups: UVec2) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &bind(gpu, &self.0.get_bind_group_layout(0), draw, bindings), &[]);
        pass.dispatch_workgroups(groups.x, groups.y, 1);
    }
}

/// What a render pipeline draws onto, and how it treats depth.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layering {
    Opaque,
    /// One layer of translucent meshes, without multisampling.
    Peel,
    /// The splats' own target, which has no depth.
    Splats,
}

/// A vertex and a fragment shader. Colours are premultiplied.
#[derive(Clone)]
pub struct DrawPipeline(wgpu::RenderPipeline);

pub const STRIP: wgpu::PrimitiveState = wgpu::PrimitiveState {
    topology: wgpu::PrimitiveTopology::TriangleStrip,
    strip_index_format: None,
    front_face: wgpu::FrontFace::Ccw,
    cull_mode: None,
    unclipped_depth: false,
    polygon_mode: wgpu::PolygonMode::Fill,
    conservative: false,
};

impl DrawPipeline {
    fn new(gpu: &Gpu, (source, layering, primitive, step_mode, buffers): DrawPipelineKey) -> Self {
        let mut locations = 0..;
        let attributes = buffers.iter().map(|formats| {
            let mut end = 0;
            let placed = formats.iter().zip(&mut locations).map(|(&format, shader_location)| {
                end += format.size();
                wgpu::VertexAttribute { format, offset: end - format.size(), shader_location }
            });
            (placed.collect::<Vec<_>>(), end)
        });
        let attributes: Vec<_> = attributes.collect();
        let layouts = attributes.iter().map(|&(ref attributes, array_stride)| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        });
        let module = &module(gpu, source);
        let for_splats = layering == Layering::Splats;
        let target = wgpu::ColorTargetState {
            format: if layering == Layering::Opaque { targets::COLOR } else { targets::SPLAT_COLOR },
            blend: for_splats.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            write_mask: wgpu::ColorWrites::ALL,
        };
        let depth = wgpu::DepthStencilState {
            format: targets::DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        };
        let compilation_options = wgpu::PipelineCompilationOptions::default;
        Self(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options(),
                buffers: &layouts.collect::<Vec<_>>(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: compilation_options(),
                targets: &[Some(target)],
            }),
            primitive,
            depth_stencil: (!for_splats).then_some(depth),
            multisample: wgpu::MultisampleState {
                count: if layering == Layering::Opaque { targets::SAMPLES } else { 1 },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        }))
    }

    pub fn select(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        draw: &Draw,
        bindings: &[Binding],
        vertices: &[wgpu::BufferSlice],
    ) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &bind(gpu, &self.0.get_bind_group_layout(0), draw, bindings), &[]);
        for (&slice, slot) in vertices.iter().zip(0..) {
            pass.set_vertex_buffer(slot, slice);
        }
    }
}

fn operations<T: Default>() -> wgpu::Operations<T> {
    wgpu::Operations { load: wgpu::LoadOp::Clear(T::default()), store: wgpu::StoreOp::Store }
}

/// Starts a pass, which first clears its targets to nothing.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: &wgpu::Texture,
    resolve: Option<&wgpu::Texture>,
    depth: Option<&wgpu::Texture>,
) -> wgpu::RenderPass<'a> {
    let resolve = resolve.map(targets::view);
    let depth = depth.map(targets::view);
    let view = &targets::view(color);
    let color = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: resolve.as_ref(),
        ops: operations(),
    };
    let depth_stencil_attachment = depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(operations()),
        stencil_ops: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        depth_stencil_attachment,
        ..Default::default()
    })
}
