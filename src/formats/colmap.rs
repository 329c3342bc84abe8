//! The cameras of a COLMAP model, binary or text. Lens distortion is ignored, as splats are trained without it.

use super::bytes::{item, next, take};
use super::files::{Contents, decode};
use crate::data::{Camera, NamedCamera};
use crate::error::{InFile, Result, failure};
use glam::{DQuat, DVec2, DVec3, UVec2};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// By their numbers: the name, the number of parameters, and how many of those are focal lengths.
const MODELS: [(&str, usize, usize); 12] = [
    ("SIMPLE_PINHOLE", 3, 1),
    ("PINHOLE", 4, 2),
    ("SIMPLE_RADIAL", 4, 1),
    ("RADIAL", 5, 1),
    ("OPENCV", 8, 2),
    ("OPENCV_FISHEYE", 8, 2),
    ("FULL_OPENCV", 12, 2),
    ("FOV", 5, 2),
    ("SIMPLE_RADIAL_FISHEYE", 4, 1),
    ("RADIAL_FISHEYE", 5, 1),
    ("THIN_PRISM_FISHEYE", 12, 2),
    ("RAD_TAN_THIN_PRISM_FISHEYE", 16, 2),
];

/// Cameras at the origin, by their numbers.
type Lenses = HashMap<u32, Camera>;

fn lens(size: [u64; 2], focal_count: usize, parameters: &[f64]) -> Option<Camera> {
    let (focal, centre) = (parameters.get(..focal_count)?, parameters.get(focal_count..focal_count + 2)?);
    let size = UVec2::new(size[0].try_into().ok()?, size[1].try_into().ok()?);
    let camera = Camera::centred(DVec3::ZERO, DQuat::IDENTITY, DVec2::new(focal[0], focal[focal_count - 1]), size);
    Some(Camera { centre: DVec2::from_slice(centre), ..camera })
}

/// The pose leads from the world to the camera.
fn posed(lenses: &Lenses, lens: u32, [w, x, y, z, a, b, c]: [f64; 7], name: String) -> Result<NamedCamera> {
    let lens =
        lenses.get(&lens).ok_or_else(|| failure!("image `{name}` has camera {lens}, which is not in the model"))?;
    let (length, shift) = (DQuat::from_xyzw(x, y, z, w).length(), DVec3::new(a, b, c));
    let rotation = DQuat::from_xyzw(-x, -y, -z, w) / length;
    Ok(NamedCamera { name, camera: Camera { position: -(rotation * shift), rotation, ..*lens } })
}

fn read_binary(cameras: &mut &[u8], images: &mut &[u8]) -> Result<Vec<NamedCamera>> {
    let (mut lenses, mut found) = (Lenses::new(), Vec::new());
    for _ in 0..next::<u64>(cameras)? {
        let ([id, model], size) = (next::<[u32; 2]>(cameras)?, next(cameras)?);
        let &(_, count, focal_count) =
            MODELS.get(model as usize).ok_or_else(|| failure!("camera model {model} is unknown"))?;
        let parameters = take(cameras, count, 8)?;
        let parameters: Vec<f64> = (0..count).map(|n| item(parameters, n)).collect();
        lenses.insert(id, lens(size, focal_count, &parameters).ok_or_else(|| failure!("camera {id} is too large"))?);
    }
    for _ in 0..next::<u64>(images)? {
        let (_, pose, lens) = (next::<u32>(images)?, next(images)?, next(images)?);
        let length = memchr::memchr(0, images).unwrap_or(images.len());
        let name = String::from_utf8_lossy(&take(images, length + 1, 1)?[..length]).into_owned();
        let features = next::<u64>(images)? as usize;
        take(images, features, 24)?;
        found.push(posed(&lenses, lens, pose, name)?);
    }
    Ok(found)
}

fn read_text(cameras: &str, images: &str) -> Result<Vec<NamedCamera>> {
    fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
        let rows = text.split(['\n', '\r']).map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.filter(|words| words.first().is_some_and(|first| !first.starts_with('#')))
    }
    let numbers = |words: &[&str]| words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>();
    let unclear = |words: &[&str]| failure!("the line `{:.80}` makes no sense", words.join(" "));
    let lenses = rows(cameras).map(|words| {
        let parse = || {
            let [id, model, width, height, parameters @ ..] = &words[..] else { return None };
            let &(.., focal_count) = MODELS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(model))?;
            Some((
                id.parse().ok()?,
                lens([width.parse().ok()?, height.parse().ok()?], focal_count, &numbers(parameters)?)?,
            ))
        };
        parse().ok_or_else(|| unclear(&words))
    });
    let lenses = lenses.collect::<Result<Lenses>>()?;
    // Each image has a second line, which may be empty, with three numbers for each of its features.
    let images = rows(images).filter(|words| !words.len().is_multiple_of(3) || numbers(words).is_none()).map(|words| {
        let parse = || Some((numbers(words.get(1..8)?)?.try_into().ok()?, words.get(8)?.parse().ok()?));
        let (pose, lens) = parse().ok_or_else(|| unclear(&words))?;
        posed(&lenses, lens, pose, words[9..].join(" "))
    });
    images.collect()
}

/// The model's list of cameras, if the folder has one in any of the usual places.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let places = ["", "0", "sparse/0", "sparse"]
        .map(|inner| ["cameras.bin", "cameras.txt"].map(|name| folder.join(inner).join(name)));
    places.into_iter().flatten().find(|path| path.is_file())
}

/// In the order of their names, which is usually the order in which they were taken. `file` is any file of the model.
pub fn read(file: &Path) -> Result<Vec<NamedCamera>> {
    let extension = file.extension().unwrap_or_default();
    let [cameras, images] = ["cameras", "images"].map(|name| file.with_file_name(name).with_extension(extension));
    let (cameras, images) = (Contents::open(&cameras).in_file(&cameras)?, Contents::open(&images).in_file(&images)?);
    let mut found = match super::files::extension(file).as_str() {
        "bin" => read_binary(&mut &cameras[..], &mut &images[..]),
        _ => read_text(&decode(&cameras), &decode(&images)),
    }?;
    found.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(found)
}
