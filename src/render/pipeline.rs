//! Shaders, and the pipelines made from them.
//!
//! Group 0 binds a `Draw` first, then the shader's resources in order. Group 1 is the shader's own `params`, if it has any.

use super::draw::Draw;
use super::{Context, Gpu, targets};
use bytemuck::Pod;
use glam::UVec2;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use wgpu::util::DeviceExt;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shader {
    /// Labels the objects that are made for it.
    pub name: &'static str,
    /// The prelude is put before it when it is compiled.
    pub source: &'static str,
}

/// These files of `shaders/`, as one shader.
macro_rules! shader {
    ($($file:literal),+) => {
        $crate::pipeline::Shader {
            name: concat!($($file, ".wgsl "),+),
            source: concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders/", $file, ".wgsl"))),+),
        }
    };
}
pub(super) use shader;

/// The vertex buffers of a pipeline, each as the formats of its attributes, which are numbered straight through.
type Attributes = &'static [&'static [wgpu::VertexFormat]];
type DrawPipelineKey = (Shader, Layering, wgpu::PrimitiveState, wgpu::VertexStepMode, Attributes);

/// Each is compiled on first use.
#[derive(Default)]
pub struct Pipelines {
    dispatch_pipelines: RefCell<HashMap<(Shader, &'static str), DispatchPipeline>>,
    draw_pipelines: RefCell<HashMap<DrawPipelineKey, DrawPipeline>>,
}

impl Context<'_> {
    pub(super) fn dispatch_pipeline(&self, shader: Shader, entry: &'static str) -> DispatchPipeline {
        let mut known = self.pipelines.dispatch_pipelines.borrow_mut();
        known.entry((shader, entry)).or_insert_with(|| DispatchPipeline::new(self.gpu, shader, entry)).clone()
    }

    pub(super) fn draw_pipeline(
        &self,
        shader: Shader,
        layering: Layering,
        primitive: wgpu::PrimitiveState,
        step_mode: wgpu::VertexStepMode,
        buffers: Attributes,
    ) -> DrawPipeline {
        let mut known = self.pipelines.draw_pipelines.borrow_mut();
        known
            .entry((shader, layering, primitive, step_mode, buffers))
            .or_insert_with_key(|&key| DrawPipeline::new(self.gpu, key))
            .clone()
    }
}

#[derive(Clone)]
pub enum Binding<'a> {
    Buffer(&'a wgpu::Buffer),
    /// A range of bytes.
    Part(&'a wgpu::Buffer, Range<u64>),
    Texture(&'a wgpu::Texture),
    Sampler(&'a wgpu::Sampler),
    /// A number that this shader passes over.
    Unused,
}

fn module(gpu: &Gpu, shader: Shader) -> wgpu::ShaderModule {
    let mut source = [shader!("prelude").source, shader.source].concat();
    if gpu.inlines_uniforms {
        source = source.replace("var<uniform>", "var<storage>");
    }
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(shader.name),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

/// A uniform at binding 0, and the resources after it.
fn bind_group(
    gpu: &Gpu,
    name: &str,
    layout: &wgpu::BindGroupLayout,
    contents: &[u8],
    bindings: &[Binding],
) -> wgpu::BindGroup {
    let label = Some(name);
    let usage = if gpu.inlines_uniforms { wgpu::BufferUsages::STORAGE } else { wgpu::BufferUsages::UNIFORM };
    let uniform = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label, contents, usage });
    let views = vec![OnceCell::new(); bindings.len()];
    let mut entries = vec![wgpu::BindGroupEntry { binding: 0, resource: uniform.as_entire_binding() }];
    for (number, (binding, view)) in (1..).zip(bindings.iter().zip(&views)) {
        let resource = match binding {
            Binding::Unused => continue,
            Binding::Buffer(buffer) => buffer.as_entire_binding(),
            Binding::Part(buffer, bytes) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: bytes.start,
                size: (bytes.end - bytes.start).try_into().ok(),
            }),
            Binding::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            Binding::Texture(texture) => {
                wgpu::BindingResource::TextureView(view.get_or_init(|| targets::view(texture)))
            }
        };
        entries.push(wgpu::BindGroupEntry { binding: number, resource });
    }
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries: &entries })
}

/// What a shader is given, besides its vertices. One without `params` takes `()`.
pub struct Arguments<'a, P> {
    pub draw: &'a Draw,
    pub params: P,
    pub bindings: &'a [Binding<'a>],
}

impl<P: Pod> Arguments<'_, P> {
    fn bind_groups(
        &self,
        gpu: &Gpu,
        name: &str,
        layout: impl Fn(u32) -> wgpu::BindGroupLayout,
    ) -> Vec<wgpu::BindGroup> {
        let mut groups = vec![bind_group(gpu, name, &layout(0), bytemuck::bytes_of(self.draw), self.bindings)];
        if size_of::<P>() > 0 {
            groups.push(bind_group(gpu, name, &layout(1), bytemuck::bytes_of(&self.params), &[]));
        }
        groups
    }
}

/// A compute shader.
#[derive(Clone)]
pub struct DispatchPipeline {
    name: &'static str,
    pipeline: wgpu::ComputePipeline,
}

impl DispatchPipeline {
    pub fn raw(&self) -> &wgpu::ComputePipeline {
        &self.pipeline
    }

    pub fn new(gpu: &Gpu, shader: Shader, entry: &str) -> Self {
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&[shader.name, entry].concat()),
            layout: None,
            module: &module(gpu, shader),
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        });
        Self { name: shader.name, pipeline }
    }

    pub fn run(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        arguments: Arguments<impl Pod>,
        workgroups: UVec2,
    ) {
        let descriptor = wgpu::ComputePassDescriptor { label: Some(self.name), ..Default::default() };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        pass.set_pipeline(&self.pipeline);
        let groups = arguments.bind_groups(gpu, self.name, |index| self.pipeline.get_bind_group_layout(index));
        for (index, group) in (0..).zip(&groups) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.dispatch_workgroups(workgroups.x, workgroups.y, 1);
    }
}

/// What a render pipeline draws onto, and how it treats depth.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layering {
    Opaque,
    /// One layer of translucent meshes, without multisampling.
    Peel,
}

/// A vertex and a fragment shader. Colours are premultiplied.
#[derive(Clone)]
pub struct DrawPipeline {
    name: &'static str,
    pipeline: wgpu::RenderPipeline,
}

pub const STRIP: wgpu::PrimitiveState = wgpu::PrimitiveState {
    topology: wgpu::PrimitiveTopology::TriangleStrip,
    strip_index_format: None,
    front_face: wgpu::FrontFace::Ccw,
    cull_mode: None,
    unclipped_depth: false,
    polygon_mode: wgpu::PolygonMode::Fill,
    conservative: false,
};

/// Packs each buffer's attributes, and numbers them through all the buffers.
fn number_attributes(buffers: Attributes) -> Vec<Vec<wgpu::VertexAttribute>> {
    let mut all = Vec::new();
    let mut shader_location = 0;
    for &formats in buffers {
        let mut attributes = Vec::new();
        let mut offset = 0;
        for &format in formats {
            attributes.push(wgpu::VertexAttribute { format, offset, shader_location });
            offset += format.size();
            shader_location += 1;
        }
        all.push(attributes);
    }
    all
}

impl DrawPipeline {
    fn new(gpu: &Gpu, (shader, layering, primitive, step_mode, buffers): DrawPipelineKey) -> Self {
        let attributes = number_attributes(buffers);
        let mut layouts = Vec::new();
        for attributes in &attributes {
            let array_stride = attributes.iter().map(|attribute| attribute.format.size()).sum();
            layouts.push(Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes }));
        }
        let module = &module(gpu, shader);

        let target = wgpu::ColorTargetState {
            format: if layering == Layering::Opaque { targets::COLOR } else { targets::HALVES },
            blend: None,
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
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(shader.name),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options(),
                buffers: &layouts,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: compilation_options(),
                targets: &[Some(target)],
            }),
            primitive,
            depth_stencil: Some(depth),
            multisample: wgpu::MultisampleState {
                count: if layering == Layering::Opaque { targets::SAMPLES } else { 1 },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        });
        Self { name: shader.name, pipeline }
    }

    pub fn select(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        arguments: Arguments<impl Pod>,
        vertices: &[wgpu::BufferSlice],
    ) {
        pass.set_pipeline(&self.pipeline);
        let groups = arguments.bind_groups(gpu, self.name, |index| self.pipeline.get_bind_group_layout(index));
        for (index, group) in (0..).zip(&groups) {
            pass.set_bind_group(index, group, &[]);
        }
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
    name: &str,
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
        label: Some(name),
        color_attachments: &[Some(color)],
        depth_stencil_attachment,
        ..Default::default()
    })
}
