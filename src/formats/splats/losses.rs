//! What each format of splats cannot hold, and the warnings that count it.

use super::{sog, spz};
use crate::WriteOptions;
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use std::ops::RangeInclusive;
use tetrascope_core::data::{Data, Splat, Splats, Warnings};
use tetrascope_core::error::Result;

const ANY: RangeInclusive<f32> = f32::NEG_INFINITY..=f32::INFINITY;

#[derive(Clone)]
struct Limits {
    /// Whether opacities above 1 are kept in a property that other programs pass over.
    keeps_dense: bool,
    /// The step to which coordinates are rounded.
    grain: f64,
    log_scales: RangeInclusive<f32>,
    /// From 0 to 1 is black to white.
    base_colors: RangeInclusive<f32>,
    /// None where it has no higher bands.
    higher_bands: Option<RangeInclusive<f32>>,
    keeps_antialiasing: bool,
    /// The way that readers will take to be up, where the format cannot record another.
    fixed_up: Option<DVec3>,
}

/// The step between single-precision numbers where the splats are.
pub fn float_grain(splats: &Splats) -> f64 {
    splats.origin.abs().max_element() * f64::from(f32::EPSILON)
}

impl Limits {
    fn of(splats: &Splats, extension: &str, options: WriteOptions) -> Result<Option<Self>> {
        let wide = Self {
            keeps_dense: false,
            grain: 0.0,
            log_scales: ANY,
            base_colors: ANY,
            higher_bands: Some(ANY),
            keeps_antialiasing: true,
            fixed_up: None,
        };
        let grain = float_grain(splats);
        let bare = Self { grain, keeps_antialiasing: false, fixed_up: Some(Splats::USUAL_UP), ..wide.clone() };
        Ok(Some(match extension {
            "ply" if options.classic_ply => bare,
            "ply" => Self { keeps_dense: true, ..wide },
            "compressed.ply" => Self { grain, higher_bands: Some(-4.0..=4.0), ..wide },
            "splat" => Self { base_colors: -0.002..=1.002, higher_bands: None, ..bare },
            "glb" => Self { keeps_antialiasing: false, ..wide },
            "sog" => Self { grain: sog::grain(splats)?, ..wide },
            "spz" => Self {
                grain: 0.5f64.powi(spz::fraction_bits(splats)?.into()),
                log_scales: spz::LOG_SCALES,
                base_colors: spz::BASE_COLORS,
                higher_bands: Some(-1.004..=1.004),
                fixed_up: (options.spz_version == 4).then_some(spz::UP),
                ..wide
            },
            _ => return Ok(None),
        }))
    }
}

/// Whether rounding to `grain` would show: in the splats' own width, or in a scene that is far from the origin.
pub fn is_coarse(splats: &Splats, grain: f64) -> Result<bool> {
    let gaussians = splats.gaussians.host()?;
    let narrower = gaussians.par_iter().filter(|splat| f64::from(splat.width()) < grain).count();
    let size = Data::Splats(splats.clone()).bounds()?.size().max_element();
    Ok(2 * narrower > gaussians.len() || (splats.origin != DVec3::ZERO && grain > 1e-4 * size))
}

/// The splats must be flat.
pub fn warn(splats: &Splats, extension: &str, options: WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let Some(limits) = Limits::of(splats, extension, options)? else { return Ok(()) };
    let unpack = splats.unpacker()?;
    let count = |is_lost: &(dyn Fn(Splat) -> bool + Sync)| {
        (0..splats.leaves).into_par_iter().filter(|&index| is_lost(unpack(index))).count()
    };
    let fits = |range: &RangeInclusive<f32>, values: &Vec3| values.to_array().iter().all(|value| range.contains(value));

    let dense = splats.gaussians.host()?.iter().filter(|splat| splat.opacity > 1.0).count();
    if dense > 0 && limits.keeps_dense {
        warnings.push(format!(
            "The opacity of {dense} splats is above 1. It is clamped, and kept whole in opacity_linear."
        ));
    } else if dense > 0 {
        warnings.push(format!("The opacity of {dense} splats was clamped to 1; .ply can hold more."));
    }
    if limits.grain > 0.0 && is_coarse(splats, limits.grain)? {
        let decimals = (1.0 - limits.grain.log10().floor()).max(0.0) as usize;
        warnings.push(format!("This format rounds these coordinates to {:.decimals$}; .ply keeps them.", limits.grain));
    }
    if limits.log_scales != ANY {
        // A flat splat's thinnest side may grow unseen, so that alone does not count.
        let clamped = count(&|Splat { log_scale, .. }| {
            let middle = log_scale.element_sum() - log_scale.min_element() - log_scale.max_element();
            !fits(&limits.log_scales, &log_scale.max(Vec3::splat(middle)))
        });
        if clamped > 0 {
            let [least, most] = [limits.log_scales.start(), limits.log_scales.end()].map(|end| end.exp());
            let advice = "Scale the scene first, or use .ply.";
            warnings.push(format!(
                "Sizes go from {least:.6} to {most:.0} here, so {clamped} splats were clamped. {advice}"
            ));
        }
    }
    let higher = limits.higher_bands.clone().unwrap_or(ANY);
    if limits.base_colors != ANY || higher != ANY {
        let clamped = count(&|splat| {
            // Without higher bands, a colour is cut off at black when it is drawn anyway.
            let base = if splats.degree == 0 { splat.base_color().max(Vec3::ZERO) } else { splat.base_color() };
            !fits(&limits.base_colors, &base) || !splat.harmonics[1..].iter().all(|values| fits(&higher, values))
        });
        if clamped > 0 {
            warnings.push(format!(
                "The colours of {clamped} splats were clamped to what the format holds; .ply keeps them."
            ));
        }
    }
    if splats.degree > 0 && limits.higher_bands.is_none() {
        warnings.push("This format holds no view-dependent colour.".into());
    }
    if splats.antialiased && !limits.keeps_antialiasing {
        warnings.push("This format has no antialiasing flag, so small splats will look denser.".into());
    }
    if limits.fixed_up.is_some_and(|up| !up.abs_diff_eq(splats.up, 1e-6)) {
        let DVec3 { x, y, z } = splats.up + 0.0;
        warnings.push(format!("This format cannot say which way is up. Open it with --up {x:.3},{y:.3},{z:.3}."));
    }
    Ok(())
}
