//! How far along the camera's axis each pixel sees: to where splats have taken half its light, or to an opaque surface.

use super::styles::splats::{are_alone, find_occluders, placed, splat_view};
use super::{Renderer, View, styles};
use std::path::Path;
use tetrascope_algorithms::splats::{SplatView, project};
use tetrascope_core::compute::zeroed_vec;
use tetrascope_core::error::{Result, ensure};
use tetrascope_formats::{files, npy};
use tetrascope_scene::{Document, Item};

/// What `shaders/occluders.wgsl` gives where there is nothing is beyond this.
const FURTHEST: f32 = 1e38;

impl Renderer {
    fn depths_of_tile(&mut self, items: &[Item], view: &View) -> Result<Vec<f32>> {
        let device = &self.interop.device;
        let splat_view = SplatView { needs_depths: true, ..splat_view(items, view) };
        let (projected, _) = project(device, &mut self.splats.selector, &placed(items), &splat_view)?;
        let mut depths = projected.depth_map(device)?.to_vec()?;
        if are_alone(items, view) {
            return Ok(depths);
        }

        let (context, _) = self.begin_frame(items, view)?;
        let mut encoder = context.gpu.encoder();
        styles::draw_opaque(&context, items, &mut encoder)?;
        find_occluders(&context, &mut encoder, None);
        context.gpu.submit(encoder);
        let surfaces: Vec<f32> = bytemuck::pod_collect_to_vec(&context.interop.read(&context.targets.occluders)?);
        let rows = depths.chunks_mut(view.camera.size.x as usize).zip(surfaces.chunks(context.targets.pitch as usize));
        for (depth, &surface) in rows.flat_map(|(row, surfaces)| row.iter_mut().zip(surfaces)) {
            if surface < FURTHEST {
                *depth = depth.min(surface);
            }
        }
        Ok(depths)
    }

    /// As NumPy's `.npy`, at the figure's size.
    pub fn save_depth_map(&mut self, Document { scene, view_state }: &Document, path: &Path) -> Result<()> {
        ensure!(!scene.figure.panorama, "a panorama has no depth map");
        let size = scene.figure.size;
        let depths = self.depth_map(&scene.shown(), &View::of(view_state, size, &scene.figure))?;
        let shape = [size.y as usize, size.x as usize];
        files::write_atomic(path, |out| npy::write_array(out, "<f4", &shape, bytemuck::cast_slice(&depths)))
    }

    /// By rows, with NaN where nothing is seen.
    pub fn depth_map(&mut self, items: &[Item], view: &View) -> Result<Vec<f32>> {
        let view = &View { grid: None, ..*view };
        let size = view.camera.size.as_usizevec2();
        let tiling = self.tiling(view, 1);
        let margin = tiling.margin as usize;
        let gpu = self.gpu.clone();
        let mut depths = zeroed_vec(size.element_product())?;
        for corner in tiling.corners() {
            let tile_view = tiling.view(view, corner);
            let tile = gpu.checked(|| self.depths_of_tile(items, &tile_view)).flatten()?;
            let corner = corner.as_usizevec2();
            let inside = tiling.tile.as_usizevec2().min(size.saturating_sub(corner));
            for (y, row) in tile.chunks(tile_view.camera.size.x as usize).skip(margin).take(inside.y).enumerate() {
                depths[(corner.y + y) * size.x + corner.x..][..inside.x].copy_from_slice(&row[margin..][..inside.x]);
            }
        }
        Ok(depths)
    }
}
