//! Collects many small dispatches into one submission, with one upload for all their parameters.
//!
//! A shader's binding 0 is its parameters, and its buffers follow. Scratch buffers are kept by name from frame to frame.

use crate::Gpu;
use crate::interop::USAGE;
use crate::pipeline::{DispatchPipeline, Shader};
use bytemuck::Pod;
use glam::UVec2;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use tetrascope_core::error::Result;

/// Threads in a workgroup.
pub const GROUP_SIZE: u32 = 256;
/// Longer dispatches are folded into rows of this many workgroups; see `shaders/splats/groups.wgsl`.
const GROUPS_PER_ROW: u32 = 1 << 10;
/// Holds any parameters, and is a multiple of every adapter's alignment.
const PARAMS_BYTES: usize = 512;
const MOST_DISPATCHES: usize = 128;

enum Command {
    Clear(wgpu::Buffer),
    Dispatch(wgpu::ComputePipeline, wgpu::BindGroup, UVec2),
}

pub struct Recorder {
    pub gpu: Arc<Gpu>,
    pipelines: RefCell<HashMap<(&'static str, &'static str), DispatchPipeline>>,
    scratch: RefCell<HashMap<&'static str, wgpu::Buffer>>,
    commands: RefCell<Vec<Command>>,
    params: RefCell<Vec<u8>>,
    params_buffer: wgpu::Buffer,
}

impl Recorder {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            params_buffer: gpu.buffer("splat parameters", (MOST_DISPATCHES * PARAMS_BYTES) as u64, USAGE)?,
            gpu,
            pipelines: RefCell::default(),
            scratch: RefCell::default(),
            commands: RefCell::default(),
            params: RefCell::default(),
        })
    }

    pub fn forget(&mut self) {
        self.scratch.get_mut().clear();
        self.commands.get_mut().clear();
        self.params.get_mut().clear();
    }

    pub fn largest_binding(&self) -> usize {
        let limits = self.gpu.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize & !255
    }

    /// At least this large, with whatever it held before.
    pub fn scratch(&self, name: &'static str, bytes: usize) -> Result<wgpu::Buffer> {
        let mut scratch = self.scratch.borrow_mut();
        if let Some(known) = scratch.get(name).filter(|known| known.size() >= bytes as u64) {
            return Ok(known.clone());
        }
        self.gpu.check_binding_size(bytes as u64)?;
        scratch.remove(name);
        let roomy = (bytes + bytes / 8 + 1).next_multiple_of(256).min(self.largest_binding());
        let buffer = self.gpu.buffer(name, roomy as u64, USAGE)?;
        scratch.insert(name, buffer.clone());
        Ok(buffer)
    }

    pub fn clear(&self, buffer: &wgpu::Buffer) {
        self.commands.borrow_mut().push(Command::Clear(buffer.clone()));
    }

    /// A binding that this entry point does not use is `None`.
    pub fn run(
        &self,
        shader: Shader,
        entry: &'static str,
        params: impl Pod,
        buffers: &[Option<&wgpu::Buffer>],
        groups: UVec2,
    ) {
        if self.params.borrow().len() == MOST_DISPATCHES * PARAMS_BYTES {
            self.submit();
        }
        let mut all_params = self.params.borrow_mut();
        let offset = all_params.len();
        all_params.extend_from_slice(bytemuck::bytes_of(&params));
        all_params.resize(offset + PARAMS_BYTES, 0);

        let size = (PARAMS_BYTES as u64).try_into().ok();
        let own = wgpu::BufferBinding { buffer: &self.params_buffer, offset: offset as u64, size };
        let mut entries = vec![wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(own) }];
        for (binding, buffer) in (1..).zip(buffers) {
            entries.extend(buffer.map(|buffer| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }));
        }
        let mut pipelines = self.pipelines.borrow_mut();
        let compile = || DispatchPipeline::new(&self.gpu, shader, entry);
        let pipeline = pipelines.entry((shader.name, entry)).or_insert_with(compile).raw();
        let layout = &pipeline.get_bind_group_layout(0);
        let descriptor = wgpu::BindGroupDescriptor { label: Some(entry), layout, entries: &entries };
        let bind_group = self.gpu.device.create_bind_group(&descriptor);
        self.commands.borrow_mut().push(Command::Dispatch(pipeline.clone(), bind_group, groups));
    }

    /// With at least `count` threads.
    pub fn run_per_item(
        &self,
        shader: Shader,
        entry: &'static str,
        params: impl Pod,
        buffers: &[Option<&wgpu::Buffer>],
        count: u32,
    ) {
        let groups = count.div_ceil(GROUP_SIZE);
        self.run(
            shader,
            entry,
            params,
            buffers,
            UVec2::new(groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW)),
        );
    }

    fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        self.gpu.queue.write_buffer(&self.params_buffer, 0, &self.params.take());
        let commands = self.commands.take();
        let are_dispatches =
            |a: &Command, b: &Command| matches!((a, b), (Command::Dispatch(..), Command::Dispatch(..)));
        for run in commands.chunk_by(are_dispatches) {
            if let [Command::Clear(buffer)] = run {
                encoder.clear_buffer(buffer, 0, None);
                continue;
            }
            let descriptor = wgpu::ComputePassDescriptor { label: Some("splats"), ..Default::default() };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            for command in run {
                if let Command::Dispatch(pipeline, bind_group, groups) = command {
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, bind_group, &[]);
                    pass.dispatch_workgroups(groups.x, groups.y, 1);
                }
            }
        }
    }

    pub fn submit(&self) {
        let mut encoder = self.gpu.encoder();
        self.encode(&mut encoder);
        self.gpu.submit(encoder);
    }

    /// Submits, and waits for these words of a buffer.
    pub fn read(&self, buffer: &wgpu::Buffer, words: Range<usize>) -> Result<Vec<u32>> {
        let size = 4 * words.len() as u64;
        let bytes = self.gpu.read_back(size, |encoder, staging| {
            self.encode(encoder);
            encoder.copy_buffer_to_buffer(buffer, 4 * words.start as u64, staging, 0, size);
        })?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}
