//! The comment that says which way is up, as Nerfstudio and Brush write it into a PLY.

use glam::DVec3;
use tetrascope_core::data::Warnings;

const KEY: &str = "vertical axis:";

/// None where it is the format's usual one.
pub fn comment(up: DVec3, usual: DVec3) -> Option<String> {
    let DVec3 { x, y, z } = up + 0.0;
    (up != usual)
        .then(|| if up == DVec3::Z { "Vertical axis: z".into() } else { format!("Vertical axis: {x} {y} {z}") })
}

/// None unless the comment says so.
pub fn from_comment(comment: &str, warnings: &mut Warnings) -> Option<DVec3> {
    let lower = comment.to_lowercase();
    let value = lower.split_once(KEY)?.1.trim();
    let words = value.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let numbers: Option<Vec<f64>> = words.map(|word| word.parse().ok()).collect();
    let up = match (value, numbers.as_deref()) {
        ("x", _) => Some(DVec3::X),
        // The y of the cameras that captures come from runs down.
        ("y", _) => Some(DVec3::NEG_Y),
        ("z", _) => Some(DVec3::Z),
        (_, Some(&[x, y, z])) => DVec3::new(x, y, z).try_normalize(),
        _ => None,
    };
    if up.is_none() {
        warnings.push(format!(
            "The vertical axis `{value:.40}` is neither x, y, z nor three numbers, and was passed over."
        ));
    }
    up
}
