use super::bounds::group_by_place;
use super::{Bounds, MAX_ELEMENTS, NodeFile, Warnings};
use crate::compute::kernels::{Gaussian, LOG_SCALE_STEPS, Node, ROTATION_STEPS};
use crate::compute::{Array, Buffer, Device, zeroed_vec};
use crate::error::{Result, ensure};
use glam::{DVec3, Vec3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use std::sync::Arc;

/// The `height` of a splat that is about to be dropped.
const INVALID: u16 = u16::MAX;

/// The constant spherical harmonic: a splat's base colour is 0.5 plus this times its first coefficient.
pub const SH_C0: f32 = 0.282_094_8;

/// One splat as files describe it.
#[derive(Clone, Copy, Default)]
pub struct Splat {
    pub position: DVec3,
    pub log_scale: Vec3,
    /// w, x, y, z, of any length.
    pub rotation: Vec4,
    pub opacity: f32,
    pub harmonics: [Vec3; 16],
}

#[derive(Clone)]
pub struct Splats {
    pub origin: DVec3,
    pub gaussians: Array<Gaussian>,
    /// `stride` halves a splat, four to a word.
    pub harmonics: Array<u64>,
    pub degree: u32,
    /// Whether the scene was trained with its opacities compensated for the screen's blur.
    pub antialiased: bool,
    /// A unit vector.
    pub up: DVec3,
    /// With a hierarchy there is one splat a node; without, every splat is a leaf.
    pub nodes: Option<Array<Node>>,
    pub leaves: usize,
    /// A hierarchy that stays in its file. The arrays then hold only a sample of the splats.
    pub file: Option<Arc<dyn NodeFile>>,
}

impl Splats {
    /// That of the cameras from which most captures are made, whose y runs down.
    pub const USUAL_UP: DVec3 = DVec3::NEG_Y;

    pub fn stride(degree: u32) -> usize {
        (3 * (degree as usize + 1).pow(2)).next_multiple_of(4)
    }

    /// Packs splats on all cores. Those with NaN are dropped, and counted in a warning.
    pub fn from_fn(
        count: usize,
        degree: u32,
        splat: impl Fn(usize) -> Splat + Sync,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        ensure!(count <= MAX_ELEMENTS, "{count} splats are past the limit of {MAX_ELEMENTS}");
        let some = (0..count).step_by(count / 4096 + 1).map(|index| splat(index).position);
        let origin = Bounds::of(some.filter(|position| position.is_finite())).origin();
        let words = Self::stride(degree) / 4;
        let mut gaussians = zeroed_vec::<Gaussian>(count)?;
        let mut harmonics = zeroed_vec::<u64>(count * words)?;
        gaussians.par_iter_mut().zip(harmonics.par_chunks_mut(words)).enumerate().for_each(
            |(index, (gaussian, color))| {
                *gaussian =
                    splat(index).pack(origin, degree, color).unwrap_or(Gaussian { height: INVALID, ..*gaussian });
            },
        );

        let first_invalid = gaussians.iter().take_while(|gaussian| gaussian.height != INVALID).count();
        let mut leaves = first_invalid;
        for index in first_invalid..count {
            if gaussians[index].height != INVALID {
                gaussians[leaves] = gaussians[index];
                harmonics.copy_within(index * words..(index + 1) * words, leaves * words);
                leaves += 1;
            }
        }
        ensure!(leaves > 0, "there are no valid splats");
        if leaves < count {
            warnings.push(format!("Dropped {} splats with NaN or infinite values.", count - leaves));
        }
        gaussians.truncate(leaves);
        harmonics.truncate(leaves * words);
        Ok(Self {
            origin,
            gaussians: gaussians.into(),
            harmonics: harmonics.into(),
            degree,
            antialiased: false,
            up: Self::USUAL_UP,
            nodes: None,
            leaves,
            file: None,
        })
    }

    /// Without the bands above `degree`. The splats must not be in a file.
    pub fn up_to_degree(&self, degree: u32) -> Result<Self> {
        if degree >= self.degree {
            return Ok(self.clone());
        }
        let kept = 3 * (degree as usize + 1).pow(2);
        let mut harmonics = zeroed_vec::<u64>(self.gaussians.len() * Self::stride(degree) / 4)?;
        let rows = bytemuck::cast_slice_mut::<u64, u16>(&mut harmonics).par_chunks_mut(Self::stride(degree));
        let given = bytemuck::cast_slice::<u64, u16>(self.harmonics.host()?).par_chunks(Self::stride(self.degree));
        rows.zip(given).for_each(|(row, given)| row[..kept].copy_from_slice(&given[..kept]));
        Ok(Self { harmonics: harmonics.into(), degree, ..self.clone() })
    }

    /// The leaves of at least one scene, end to end, with the first's `up` and antialiasing.
    pub fn concat(parts: &[&Self], warnings: &mut Warnings) -> Result<Self> {
        let flat = parts.iter().map(|part| part.flat(&Device::cpu())).collect::<Result<Vec<_>>>()?;
        let unpackers = flat.iter().map(Self::unpacker).collect::<Result<Vec<_>>>()?;
        let mut starts = vec![0];
        for part in &flat {
            starts.push(starts[starts.len() - 1] + part.leaves);
        }
        let splat = |index: usize| {
            let part = starts.partition_point(|&start| start <= index) - 1;
            unpackers[part](index - starts[part])
        };
        let degree = parts.iter().map(|part| part.degree).max().unwrap_or(0);
        let Self { up, antialiased, .. } = *parts[0];
        if parts.iter().any(|part| part.antialiased != antialiased) {
            warnings.push("Only some of the parts are antialiased, and all are now drawn as the first is.".into());
        }
        if parts.iter().any(|part| !part.up.abs_diff_eq(up, 1e-6)) {
            warnings.push("The parts differ in which way is up, and the first one's is kept. None was turned.".into());
        }
        Ok(Self { up, antialiased, ..Self::from_fn(starts[flat.len()], degree, splat, warnings)? })
    }

    /// The splats with these indices, as a flat scene.
    pub fn select(&self, device: &Device, indices: &Buffer<u32>) -> Result<Self> {
        let gaussians = device.gather(&self.gaussians.on(device)?, indices)?.into();
        let harmonics = device.gather_rows(&self.harmonics.on(device)?, Self::stride(self.degree) / 4, indices)?.into();
        Ok(Self { gaussians, harmonics, nodes: None, leaves: indices.len(), file: None, ..self.clone() })
    }

    /// The indices of the splats, in an order in which each run of `grain` is compact.
    pub fn grouped(&self, grain: usize) -> Result<Vec<u32>> {
        let mut centers: Vec<_> = self.gaussians.host()?.iter().map(|splat| splat.position).zip(0..).collect();
        group_by_place(&mut centers, grain);
        Ok(centers.iter().map(|&(_, index)| index).collect())
    }

    /// Gives each splat by its index, as files describe it.
    pub fn unpacker(&self) -> Result<impl Fn(usize) -> Splat + Sync> {
        let gaussians = self.gaussians.host()?;
        let halves = bytemuck::cast_slice::<u64, f16>(self.harmonics.host()?);
        Ok(move |index: usize| {
            let stored = gaussians[index];
            let mut harmonics = [Vec3::ZERO; 16];
            let values: &mut [f32] = bytemuck::cast_slice_mut(&mut harmonics[..(self.degree as usize + 1).pow(2)]);
            halves[index * Self::stride(self.degree)..][..values.len()].convert_to_f32_slice(values);
            Splat {
                position: self.origin + stored.position.as_dvec3(),
                log_scale: Vec3::from_array(stored.log_scale.map(f32::from)) / LOG_SCALE_STEPS as f32,
                rotation: Vec4::from_array(stored.rotation.map(f32::from)).normalize_or(Vec4::X),
                opacity: stored.opacity,
                harmonics,
            }
        })
    }
}

impl Gaussian {
    /// The standard deviation along its longest axis.
    pub fn width(&self) -> f32 {
        let [x, y, z] = self.log_scale;
        (f32::from(x.max(y).max(z)) / LOG_SCALE_STEPS as f32).exp()
    }
}

impl Splat {
    /// The colour that it has on average, from 0 to 1.
    pub fn base_color(&self) -> Vec3 {
        0.5 + SH_C0 * self.harmonics[0]
    }

    /// Stores its colours in `words`. Gives none if it has NaN or infinite values.
    pub fn pack(mut self, origin: DVec3, degree: u32, words: &mut [u64]) -> Option<Gaussian> {
        let halves: &mut [f16] = bytemuck::cast_slice_mut(words);
        let position = (self.position - origin).as_vec3();
        let coefficients = &mut self.harmonics[..(degree as usize + 1).pow(2)];
        let valid = position.is_finite()
            && self.log_scale.cmplt(Vec3::INFINITY).all()
            && self.rotation.is_finite()
            && self.opacity.is_finite()
            && coefficients.iter().all(|coefficient| coefficient.is_finite());
        let limit = Vec3::splat(f16::MAX.to_f32());
        for coefficient in coefficients.iter_mut() {
            *coefficient = coefficient.min(limit).max(-limit);
        }
        halves[..3 * coefficients.len()].convert_from_f32_slice(bytemuck::cast_slice(coefficients));
        // Adding a half away from zero rounds, since the cast then cuts towards zero.
        let quantize = |value: f32, steps: u32| (value * steps as f32 + 0.5f32.copysign(value)) as i16;
        valid.then(|| Gaussian {
            position,
            opacity: self.opacity.max(0.0),
            rotation: self.rotation.normalize_or(Vec4::X).to_array().map(|part| quantize(part, ROTATION_STEPS)),
            log_scale: self.log_scale.to_array().map(|scale| quantize(scale, LOG_SCALE_STEPS)),
            height: 0,
        })
    }
}
