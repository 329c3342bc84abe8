//! Lines, and the particles that move along path lines.
use super::draw::{Draw, Paint};
use super::pipeline::{self, Binding, Layering, Painter, STRIP};
use super::{Context, Item};
use crate::data::Lines;
use crate::error::Result;
use crate::scene::Paths;
use glam::{DVec3, UVec3, Vec4};
use std::cell::OnceCell;
use wgpu::VertexFormat::{Float32, Float32x3};

/// The modes of `shaders/lines.wgsl`.
const WHOLE: u32 = 0;
const TRAILS: u32 = 1;
const HEADS: u32 = 2;
/// A trail covers this share of the duration.
const TRAIL_SHARE: f64 = 0.06;

#[derive(Default)]
pub struct LinePass(OnceCell<Painter>);

impl LinePass {
    pub fn draw(
        &self,
        context: &Context,
        pass: &mut wgpu::RenderPass,
        (content, style): &Item,
        lines: &Lines,
    ) -> Result<()> {
        let Context { gpu, bridge, mirrors, .. } = context;
        let painter = self.0.get_or_init(|| {
            let buffers: [&[_]; 6] = [&[Float32x3], &[Float32x3], &[Float32], &[Float32], &[Float32], &[Float32]];
            Painter::new(gpu, pipeline::LINES, Layering::Opaque, STRIP, wgpu::VertexStepMode::Instance, &buffers)
        });
        let (positions, starts) =
            (mirrors.get(bridge, &lines.vertices.positions)?, mirrors.get(bridge, &lines.starts)?);
        let values = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
        let ages = content.data.field("age").map_or(Ok(positions.clone()), |ages| mirrors.get(bridge, &ages.values))?;
        let ends = [
            positions.slice(..),
            positions.slice(12..),
            values.slice(..),
            values.slice(4..),
            ages.slice(..),
            ages.slice(4..),
        ];
        let mut draw = Draw {
            counts: UVec3::new(0, lines.starts.len() as u32, 0),
            ..Draw::layer(context, content, style, lines.vertices.origin, DVec3::ONE)
        };
        let mut modes = &[WHOLE][..];
        if let (Some(run), Some(time), Paths::Particles | Paths::Both) =
            (&lines.particles, context.view.time, style.paths)
        {
            let age = (time - run.start) * run.duration.signum();
            draw.second_color = Vec4::new(age as f32, (TRAIL_SHARE * run.duration.abs()) as f32, 0.0, 0.0);
            modes = if style.paths == Paths::Both { &[WHOLE, HEADS] } else { &[TRAILS, HEADS] };
        }
        for &mode in modes {
            painter.select(gpu, pass, &Draw { mode, ..draw }, &[Binding::Buffer(&starts)], &ends);
            pass.draw(0..4, 0..lines.vertices.len() as u32 - 1);
        }
        Ok(())
    }
}
