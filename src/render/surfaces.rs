//! The multisampled pass: clouds' pixels, meshes, slices and lines, and then translucent meshes and volumes.

use super::draw::{Draw, Paint};
use super::lattices::Lattices;
use super::lines::LinePass;
use super::pipeline::{self, Binding, Layering, Painter, STRIP};
use super::{Context, Item};
use crate::data::{Data, Mesh, Points};
use crate::error::Result;
use crate::scene::Shading;
use glam::{DVec3, UVec3};
use std::cell::OnceCell;
use wgpu::VertexFormat::{Float32, Float32x3, Unorm8x4};
use wgpu::VertexStepMode::{Instance, Vertex};

const NORMALS_SHOWN: usize = 6000;

#[derive(Clone, Copy)]
enum Faces {
    Opaque,
    Edges,
    Back,
    Front,
}

/// Pipelines are compiled on first use.
#[derive(Default)]
pub struct Surfaces {
    meshes: [OnceCell<Painter>; 4],
    lattices: Lattices,
    lines: LinePass,
    normals: OnceCell<Painter>,
    eye_dome: OnceCell<Painter>,
}

impl Surfaces {
    /// Returns whether there was anything to draw. `clouds` is the width of their points, if there are any.
    pub fn draw(
        &self,
        context: &Context,
        items: &[Item],
        clouds: Option<f32>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<bool> {
        if items.iter().all(|(content, _)| matches!(content.data, Data::Splats(_))) {
            return Ok(false);
        }
        let (gpu, [color, depth]) = (context.gpu, context.targets.multisampled(context.gpu));
        let mut opened = pipeline::begin(encoder, color, Some(&context.targets.surfaces), Some(depth), true);
        let pass = &mut opened;
        if let Some(width) = clouds {
            let painter = self
                .eye_dome
                .get_or_init(|| Painter::new(gpu, pipeline::EYE_DOME, Layering::Opaque, STRIP, Vertex, &[]));
            let draw = Draw { width: (width / 2.0).ceil(), ..Draw::screen(context) };
            painter.select(gpu, pass, &draw, &[Binding::Buffer(&context.targets.points)], &[]);
            pass.draw(0..4, 0..1);
        }

        let (mut translucent, mut volumes) = (Vec::new(), Vec::new());
        for item @ (content, style) in items {
            match (&content.data, &content.surface) {
                (_, Some(mesh)) if style.shading == Shading::Wireframe => {
                    self.mesh(context, pass, item, mesh, Faces::Edges)?
                }
                (_, Some(mesh)) if style.opacity < 1.0 => translucent.push((item, mesh)),
                (_, Some(mesh)) => self.mesh(context, pass, item, mesh, Faces::Opaque)?,
                (Data::Points(cloud), _) if style.normals => self.normals(context, pass, item, cloud)?,
                (Data::Grid(grid), _) if style.volume && grid.lattice.counts.min_element() > 1 => {
                    volumes.push((item, grid))
                }
                (Data::Grid(grid), _) => self.lattices.slice(context, pass, item, grid)?,
                (Data::Lines(lines), _) => self.lines.draw(context, pass, item, lines)?,
                _ => {}
            }
        }
        translucent.iter().try_for_each(|(item, mesh)| self.mesh(context, pass, item, mesh, Faces::Back))?;
        if !volumes.is_empty() {
            drop(opened);
            self.lattices.march(context, encoder, volumes)?;
            opened = pipeline::begin(encoder, color, Some(&context.targets.surfaces), Some(depth), false);
            self.lattices.lay_over(context, &mut opened);
        }
        translucent.iter().try_for_each(|(item, mesh)| self.mesh(context, &mut opened, item, mesh, Faces::Front))?;
        Ok(true)
    }

    fn mesh(
        &self,
        context: &Context,
        pass: &mut wgpu::RenderPass,
        (content, style): &Item,
        mesh: &Mesh,
        faces: Faces,
    ) -> Result<()> {
        let Context { gpu, bridge, mirrors, .. } = context;
        let painter = self.meshes[faces as usize].get_or_init(|| {
            let has_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
            let (layering, cull_mode, polygon_mode) = match faces {
                Faces::Edges if has_lines => (Layering::Opaque, None, wgpu::PolygonMode::Line),
                Faces::Opaque | Faces::Edges => (Layering::Opaque, None, wgpu::PolygonMode::Fill),
                Faces::Back => (Layering::Translucent, Some(wgpu::Face::Front), wgpu::PolygonMode::Fill),
                Faces::Front => (Layering::Translucent, Some(wgpu::Face::Back), wgpu::PolygonMode::Fill),
            };
            let primitive = wgpu::PrimitiveState { cull_mode, polygon_mode, ..Default::default() };
            Painter::new(
                gpu,
                pipeline::MESH,
                layering,
                primitive,
                Vertex,
                &[&[Float32x3], &[Float32x3], &[Unorm8x4], &[Float32]],
            )
        });
        let positions = mirrors.get(bridge, &mesh.vertices.positions)?;
        let normals = mirrors.get(bridge, mesh.vertices.normals.as_ref().unwrap_or(&mesh.vertices.positions))?;
        let paints = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
        let mut draw = Draw::layer(context, content, style, mesh.vertices.origin, DVec3::ONE);
        draw.mode = u32::from(style.shading == Shading::Flat);
        if let Faces::Edges = faces {
            draw.color.w = 1.0;
        }
        painter.select(gpu, pass, &draw, &[], &[&positions, &normals, &paints, &paints].map(|buffer| buffer.slice(..)));
        pass.set_index_buffer(mirrors.get(bridge, &mesh.triangles)?.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..3 * mesh.triangles.len() as u32, 0, 0..1);
        Ok(())
    }

    fn normals(
        &self,
        context: &Context,
        pass: &mut wgpu::RenderPass,
        (content, style): &Item,
        cloud: &Points,
    ) -> Result<()> {
        let (Context { gpu, bridge, mirrors, .. }, Some(normals)) = (context, &cloud.normals) else { return Ok(()) };
        let painter = self.normals.get_or_init(|| {
            let primitive = wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::LineList, ..Default::default() };
            Painter::new(gpu, pipeline::NORMALS, Layering::Opaque, primitive, Instance, &[&[Float32x3], &[Float32x3]])
        });
        let every = cloud.len().div_ceil(NORMALS_SHOWN) as u32;
        let (counts, width) = (UVec3::new(0, every, 0), 1.5 * content.spacing as f32 * (every as f32).sqrt());
        let draw = Draw { counts, width, ..Draw::layer(context, content, style, cloud.origin, DVec3::ONE) };
        painter.select(
            gpu,
            pass,
            &draw,
            &[],
            &[mirrors.get(bridge, &cloud.positions)?.slice(..), mirrors.get(bridge, normals)?.slice(..)],
        );
        pass.draw(0..2, 0..cloud.len() as u32);
        Ok(())
    }
}
