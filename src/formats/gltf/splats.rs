//! `KHR_gaussian_splatting`: points with linear scales and opacities, rotations as x, y, z, w, and +Y up.

use super::arrays::Arrays;
use super::write::{FLOAT, Glb, UNSIGNED_SHORT};
use super::{linear_from_srgb, upright_from};
use crate::Sink;
use crate::splats::losses::{float_grain, is_coarse};
use crate::splats::placement::Placement;
use crate::splats::prepare;
use glam::{DAffine3, DMat4, DVec3, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use serde_json::{Value, json};
use tetrascope_core::data::{Data, Splat, Splats, Warnings};
use tetrascope_core::error::{Result, ensure, failure};

pub const EXTENSION: &str = "KHR_gaussian_splatting";
const COLOR_SPACE: &str = "srgb_rec709_display";

/// The attribute of a coefficient, counted through all the bands.
fn coefficient_name(index: usize) -> String {
    let band = index.isqrt();
    format!("{EXTENSION}:SH_DEGREE_{band}_COEF_{}", index - band * band)
}

/// Those of one primitive.
pub struct Attributes<'a> {
    pub arrays: &'a Arrays<'a>,
    pub primitive: &'a Value,
}

impl Attributes<'_> {
    fn floats<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>> {
        let number = self.primitive["attributes"][name].as_u64();
        let accessor = number.and_then(|number| self.arrays.document.accessors().nth(number as usize));
        self.arrays.floats(accessor.ok_or_else(|| failure!("the splats lack the attribute {name}"))?)
    }

    pub fn read(&self, transform: DMat4, warnings: &mut Warnings) -> Result<Splats> {
        let positions = self.floats::<3>("POSITION")?;
        let scales = self.floats::<3>(&format!("{EXTENSION}:SCALE"))?;
        let rotations = self.floats::<4>(&format!("{EXTENSION}:ROTATION"))?;
        let opacities = self.floats::<1>(&format!("{EXTENSION}:OPACITY"))?;
        let has_band = |band: &usize| self.primitive["attributes"][coefficient_name(band * band)].is_u64();
        let degree = (1..=3).take_while(has_band).count();
        let names = (0..(degree + 1).pow(2)).map(coefficient_name);
        let coefficients = names.map(|name| self.floats::<3>(&name)).collect::<Result<Vec<_>>>()?;
        let mut lengths = coefficients.iter().map(Vec::len).chain([scales.len(), rotations.len(), opacities.len()]);
        ensure!(lengths.all(|length| length == positions.len()), "the splats' attributes differ in length");
        if let Some(space) =
            self.primitive["extensions"][EXTENSION]["colorSpace"].as_str().filter(|own| *own != COLOR_SPACE)
        {
            warnings.push(format!("The colours are in {space:.40}, but are drawn as sRGB."));
        }

        let placement = Placement::new(DAffine3::from_mat4(transform), degree as u32)?;
        let splat = |index: usize| {
            placement.apply(Splat {
                position: Vec3::from(positions[index]).as_dvec3(),
                log_scale: Vec3::from(scales[index]).abs().map(f32::ln),
                rotation: Vec4::from(rotations[index]).wxyz(),
                opacity: opacities[index][0],
                harmonics: std::array::from_fn(|n| coefficients.get(n).map_or(Vec3::ZERO, |all| all[index].into())),
            })
        };
        Ok(Splats { up: DVec3::Y, ..Splats::from_fn(positions.len(), degree as u32, splat, warnings)? })
    }
}

/// The same scene with +Y up.
fn upright(splats: &Splats) -> Result<Splats> {
    let placement = Placement::new(DAffine3::from_mat3(upright_from(splats.up)), splats.degree)?;
    let unpack = splats.unpacker()?;
    Splats::from_fn(splats.leaves, splats.degree, |index| placement.apply(unpack(index)), &mut Warnings::new())
}

fn column<T: Send>(splats: &Splats, of: impl Fn(Splat) -> T + Sync) -> Result<Vec<T>> {
    let unpack = splats.unpacker()?;
    Ok((0..splats.leaves).into_par_iter().map(|index| of(unpack(index))).collect())
}

/// The node has no transform, unless the scene is so far from zero that single precision would spoil it.
pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = &upright(&prepare(data, "glb", sink)?)?;
    let translation = if is_coarse(splats, float_grain(splats))? { splats.origin } else { DVec3::ZERO };
    // For programs that show the splats as points.
    let plain_color = |splat: Splat| {
        let linear = splat.base_color().clamp(Vec3::ZERO, Vec3::ONE).map(linear_from_srgb);
        (linear.extend(splat.opacity) * 65535.0).round().as_u16vec4()
    };
    let mut glb = Glb::default();
    let mut attributes = json!({
        "POSITION": glb.store_positions(&column(splats, |splat| (splat.position - translation).as_vec3())?),
        "COLOR_0": glb.store(&column(splats, plain_color)?, UNSIGNED_SHORT, "VEC4"),
        format!("{EXTENSION}:ROTATION"): glb.store(&column(splats, |splat| splat.rotation.yzwx())?, FLOAT, "VEC4"),
        format!("{EXTENSION}:SCALE"): glb.store(&column(splats, |splat| splat.log_scale.exp())?, FLOAT, "VEC3"),
        format!("{EXTENSION}:OPACITY"): glb.store(&column(splats, |splat| splat.opacity.min(1.0))?, FLOAT, "SCALAR"),
    });
    for index in 0..(splats.degree as usize + 1).pow(2) {
        attributes[coefficient_name(index)] =
            glb.store(&column(splats, |splat| splat.harmonics[index])?, FLOAT, "VEC3");
    }
    let extensions = json!({ EXTENSION: { "kernel": "ellipse", "colorSpace": COLOR_SPACE } });
    glb.write(vec![json!({ "attributes": attributes, "mode": 0, "extensions": extensions })], translation, sink.out)
}
