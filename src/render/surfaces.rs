//! The multisampled pass of what is opaque: clouds' pixels, meshes, slices and lines.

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
pub enum Faces<'a> {
    Opaque,
    Edges,
    /// The next translucent layer; the texture has the depths of the previous one, unless this is the first.
    Peeled {
        previous: &'a wgpu::Texture,
        is_first: bool,
    },
}

/// Pipelines are compiled on first use.
#[derive(Default)]
pub struct Surfaces {
    meshes: [OnceCell<Painter>; 3],
    pub lattices: Lattices,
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
        let pass = &mut pipeline::begin(encoder, color, Some(&context.targets.surfaces), Some(depth));
        if let Some(width) = clouds {
            let painter = self
                .eye_dome
                .get_or_init(|| Painter::new(gpu, pipeline::EYE_DOME, Layering::Opaque, STRIP, Vertex, &[]));
            let draw = Draw { width: (width / 2.0).ceil(), ..Draw::screen(context) };
            painter.select(gpu, pass, &draw, &[Binding::Buffer(&context.targets.points)], &[]);
            pass.draw(0..4, 0..1);
        }

        // Where two layers coincide, the later one shows.
        for item @ (content, style) in items.iter().rev() {
            match (&content.data, &content.surface) {
                (_, Some(mesh)) if style.shading == Shading::Wireframe => {
                    self.mesh(context, pass, item, mesh, Faces::Edges)?
                }
                (_, Some(mesh)) if style.opacity == 1.0 => self.mesh(context, pass, item, mesh, Faces::Opaque)?,
                (Data::Points(cloud), _) if style.normals => self.normals(context, pass, item, cloud)?,
                (Data::Grid(grid), _) => style
                    .slice_across(&grid.lattice)
                    .map_or(Ok(()), |axis| self.lattices.slice(context, pass, item, grid, axis))?,
                (Data::Lines(lines), _) => self.lines.draw(context, pass, item, lines)?,
                _ => {}
            }
        }
        Ok(true)
    }

    pub fn mesh(
        &self,
        context: &Context,
        pass: &mut wgpu::RenderPass,
        (content, style): &Item,
        mesh: &Mesh,
        faces: Faces,
    ) -> Result<()> {
        let Context { gpu, bridge, mirrors, .. } = context;
        let has_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
        let (place, source, layering, polygon_mode) = match faces {
            Faces::Edges if has_lines => (0, pipeline::MESH, Layering::Opaque, wgpu::PolygonMode::Line),
            Faces::Opaque | Faces::Edges => (1, pipeline::MESH, Layering::Opaque, wgpu::PolygonMode::Fill),
            Faces::Peeled { .. } => (2, pipeline::PEEL, Layering::Peel, wgpu::PolygonMode::Fill),
        };
        let painter = self.meshes[place].get_or_init(|| {
            let primitive = wgpu::PrimitiveState { polygon_mode, ..Default::default() };
            Painter::new(
                gpu,
                source,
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
        let mut depths = Vec::new();
        if let Faces::Peeled { previous, is_first } = faces {
            draw.mode |= u32::from(!is_first) << 1;
            depths.extend([&context.targets.multisampled(gpu)[1], previous].map(Binding::Texture));
        }
        painter.select(
            gpu,
            pass,
            &draw,
            &depths,
            &[&positions, &normals, &paints, &paints].map(|buffer| buffer.slice(..)),
        );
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
