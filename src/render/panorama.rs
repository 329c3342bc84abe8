//! Equirectangular images of all directions, from the six faces of a cube.
//!
//! Each face projects, sorts and lights things its own way. So the faces overlap, and fade into each other.

use super::{Renderer, Still, View, composite};
use glam::{DQuat, DVec2, U8Vec4, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use std::f64::consts::{FRAC_PI_2, PI};
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::compute::zeroed_vec;
use tetrascope_core::data::Camera;
use tetrascope_core::error::{Result, ensure};
use tetrascope_formats::png::Image;
use tetrascope_scene::{Background, Item};

/// A face reaches this many times as far as the cube's edge, and starts to fade as far before it.
const REACH: f32 = 1.2;

/// From each face's axes to the camera's.
fn turns() -> [DQuat; 6] {
    let [front, right, back, left] = [0.0, 1.0, 2.0, 3.0].map(|quarters| DQuat::from_rotation_y(quarters * FRAC_PI_2));
    [front, right, back, left, DQuat::from_rotation_x(FRAC_PI_2), DQuat::from_rotation_x(-FRAC_PI_2)]
}

/// Premultiplied, and interpolated between pixels. The face spans `slope` from `-REACH` to `REACH`.
fn color_at(face: &Image, slope: Vec2) -> Vec4 {
    let last = face.size - 1;
    let place = ((slope / REACH + 1.0) / 2.0 * face.size.as_vec2() - 0.5).clamp(Vec2::ZERO, last.as_vec2());
    let pixel = |right: u32, down: u32| {
        let at = (place.as_uvec2() + UVec2::new(right, down)).min(last).as_usizevec2();
        let straight = U8Vec4::from(face.rgba.as_chunks::<4>().0[at.y * face.size.x as usize + at.x]).as_vec4() / 255.0;
        (straight.truncate() * straight.w).extend(straight.w)
    };
    let part = place.fract();
    pixel(0, 0).lerp(pixel(1, 0), part.x).lerp(pixel(0, 1).lerp(pixel(1, 1), part.x), part.y)
}

/// Each face comes with the turn from the camera's axes to its own.
fn color_towards(faces: &[(glam::Mat3, Image)], direction: Vec3) -> Vec4 {
    let mut sum = Vec4::ZERO;
    let mut weights = 0.0;
    for (turn, face) in faces {
        let own = *turn * direction;
        let slope = own.truncate() / own.z;
        let fades = ((REACH - slope.abs()) / (REACH - 1.0 / REACH)).clamp(Vec2::ZERO, Vec2::ONE);
        let weight = fades.element_product();
        if own.z > 0.0 && weight > 0.0 {
            sum += weight * color_at(face, slope);
            weights += weight;
        }
    }
    sum / weights
}

fn unwrap(faces: &[(glam::Mat3, Image)], view: &View) -> Result<Image> {
    let size = view.camera.size;
    let [top, bottom] = composite::background(view);
    let mut rgba: Vec<u8> = zeroed_vec(4 * size.as_usizevec2().element_product())?;
    let rows = rgba.as_chunks_mut::<4>().0.par_chunks_mut(size.x as usize);
    rows.enumerate().for_each(|(y, row)| {
        let down = (y as f32 + 0.5) / size.y as f32;
        let (sin_down, cos_down) = ((down - 0.5) * PI as f32).sin_cos();
        for (x, pixel) in row.iter_mut().enumerate() {
            let (sin_right, cos_right) = ((2.0 * (x as f32 + 0.5) / size.x as f32 - 1.0) * PI as f32).sin_cos();
            let own = color_towards(faces, Vec3::new(cos_down * sin_right, sin_down, cos_down * cos_right));
            let color = own + (1.0 - own.w) * top.lerp(bottom, down);
            let straight = (color.truncate() / color.w.max(1e-6)).extend(color.w);
            *pixel = (255.0 * straight).round().as_u8vec4().into();
        }
    });
    Ok(Image { size, rgba })
}

impl Renderer {
    /// It has the size of the view's camera, whose forward is in its middle.
    pub(super) fn panorama(&mut self, items: &[Item], view: &View, samples: u32, reads: bool) -> Result<Still> {
        let Camera { position, rotation, size, parallel, .. } = view.camera;
        ensure!(parallel.is_none(), "a panorama cannot be orthographic");
        // In its middle, a face is as fine as the panorama.
        let pixels_per_radian = (size.as_dvec2() / DVec2::new(2.0 * PI, PI)).max_element();
        let side = (2.0 * f64::from(REACH) * pixels_per_radian).ceil();
        let focal = DVec2::splat(side / 2.0 / f64::from(REACH));
        let front = Camera::centered(position, rotation, focal, UVec2::splat(side as u32));
        let detail = LodSettings { frozen: view.detail.frozen.or(Some(front)), ..view.detail };
        // A plain background goes under the faces, which keeps colours that are brighter than their alpha allows.
        let background =
            if let Background::Solid(_) = view.background { view.background } else { Background::Transparent };

        let mut still = Still::default();
        let mut faces = Vec::new();
        for turn in turns() {
            let camera = Camera { rotation: rotation * turn, ..front };
            let face_view = View { camera, whole: camera.size, detail, background, is_panorama_face: true, ..*view };
            let face = self.draw_tiles(items, &face_view, samples, reads)?;
            still.count(&face);
            faces.extend(face.image.map(|image| (glam::Mat3::from_quat(turn.inverse().as_quat()), image)));
        }
        if reads {
            still.image = Some(unwrap(&faces, view)?);
        }
        Ok(still)
    }
}
