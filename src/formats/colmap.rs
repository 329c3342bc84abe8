//! The cameras of a COLMAP model, binary or text. Each becomes a pinhole, as splats are trained without distortion.

use super::bytes::{item, next, take};
use super::files::{self, Opener, decode};
use super::numbering::natural_order;
use glam::{DQuat, DVec2, DVec3, UVec2};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use tetrascope_core::data::{Camera, NamedCamera, Warnings};
use tetrascope_core::error::{InFile, Result, ensure, failure};

#[derive(Clone, Copy, PartialEq)]
enum Projection {
    /// A pinhole, bent by the parameters after the principal point.
    Perspective,
    Fisheye,
    Panorama,
}

struct Model {
    name: &'static str,
    parameters: usize,
    /// These come first, and then the principal point.
    focal_lengths: usize,
    projection: Projection,
}

const fn model(name: &'static str, parameters: usize, focal_lengths: usize, projection: Projection) -> Model {
    Model { name, parameters, focal_lengths, projection }
}

/// In the order of their numbers.
const MODELS: [Model; 18] = [
    model("SIMPLE_PINHOLE", 3, 1, Projection::Perspective),
    model("PINHOLE", 4, 2, Projection::Perspective),
    model("SIMPLE_RADIAL", 4, 1, Projection::Perspective),
    model("RADIAL", 5, 1, Projection::Perspective),
    model("OPENCV", 8, 2, Projection::Perspective),
    model("OPENCV_FISHEYE", 8, 2, Projection::Fisheye),
    model("FULL_OPENCV", 12, 2, Projection::Perspective),
    model("FOV", 5, 2, Projection::Fisheye),
    model("SIMPLE_RADIAL_FISHEYE", 4, 1, Projection::Fisheye),
    model("RADIAL_FISHEYE", 5, 1, Projection::Fisheye),
    model("THIN_PRISM_FISHEYE", 12, 2, Projection::Fisheye),
    model("RAD_TAN_THIN_PRISM_FISHEYE", 16, 2, Projection::Fisheye),
    model("SIMPLE_DIVISION", 4, 1, Projection::Perspective),
    model("DIVISION", 5, 2, Projection::Perspective),
    model("SIMPLE_FISHEYE", 3, 1, Projection::Fisheye),
    model("FISHEYE", 4, 2, Projection::Fisheye),
    model("EUCM", 6, 2, Projection::Fisheye),
    model("EQUIRECTANGULAR", 2, 0, Projection::Panorama),
];

/// What COLMAP calls cameras.
#[derive(Default)]
struct Lenses {
    /// At the origin, by their numbers.
    pinholes: HashMap<u32, Camera>,
    /// What those lack.
    losses: BTreeSet<String>,
}

impl Lenses {
    /// None if the size or the parameters do not fit.
    fn add(&mut self, id: u32, model: &Model, size: [u64; 2], parameters: &[f64]) -> Option<()> {
        let Model { name, focal_lengths, projection, .. } = *model;
        let size = UVec2::new(size[0].try_into().ok()?, size[1].try_into().ok()?);
        let mut camera = Camera::centered(DVec3::ZERO, DQuat::IDENTITY, DVec2::splat(f64::from(size.x) / 2.0), size);
        if projection == Projection::Panorama {
            self.losses.insert(format!("The {name} panoramas are seen through a pinhole 90 degrees wide."));
        } else {
            camera.principal_point = DVec2::from_slice(parameters.get(focal_lengths..focal_lengths + 2)?);
            camera.focal = DVec2::new(parameters[0], parameters[focal_lengths - 1]);
            if projection == Projection::Fisheye {
                self.losses
                    .insert(format!("The {name} fisheye is drawn as a pinhole, which sees less than its photos."));
            } else if parameters[focal_lengths + 2..].iter().any(|&term| term != 0.0) {
                self.losses.insert(format!("The distortion of the {name} lens is not drawn."));
            }
        }
        self.pinholes.insert(id, camera);
        Some(())
    }

    /// The pose leads from the world to the camera.
    fn posed(&self, id: u32, [w, x, y, z, a, b, c]: [f64; 7], name: String) -> Result<NamedCamera> {
        let lens = self.pinholes.get(&id);
        let lens = lens.ok_or_else(|| failure!("image `{name}` has camera {id}, which is not in the model"))?;
        let rotation = DQuat::from_xyzw(-x, -y, -z, w) / DQuat::from_xyzw(x, y, z, w).length();
        let position = -(rotation * DVec3::new(a, b, c));
        Ok(NamedCamera { name, camera: Camera { position, rotation, ..*lens } })
    }
}

fn read_binary(cameras: &mut &[u8], images: &mut &[u8], lenses: &mut Lenses) -> Result<Vec<NamedCamera>> {
    for _ in 0..next::<u64>(cameras)? {
        let [id, number] = next::<[u32; 2]>(cameras)?;
        let size = next(cameras)?;
        let model = MODELS.get(number as usize).ok_or_else(|| failure!("camera model {number} is unknown"))?;
        let bytes = take(cameras, model.parameters, 8)?;
        let parameters: Vec<f64> = (0..model.parameters).map(|n| item(bytes, n)).collect();
        lenses.add(id, model, size, &parameters).ok_or_else(|| failure!("camera {id} is too large"))?;
    }
    let mut found = Vec::new();
    for _ in 0..next::<u64>(images)? {
        let _image_id: u32 = next(images)?;
        let pose = next(images)?;
        let lens = next(images)?;
        let length = memchr::memchr(0, images).unwrap_or(images.len());
        let name = String::from_utf8_lossy(&take(images, length + 1, 1)?[..length]).into_owned();
        let features = next::<u64>(images)? as usize;
        take(images, features, 24)?;
        found.push(lenses.posed(lens, pose, name)?);
    }
    ensure!(cameras.is_empty() && images.is_empty(), "the model holds more cameras or images than it declares");
    Ok(found)
}

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = text.split(['\n', '\r']).map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|words| words.first().is_some_and(|first| !first.starts_with('#')))
}

fn numbers(words: &[&str]) -> Option<Vec<f64>> {
    words.iter().map(|word| word.parse().ok()).collect()
}

fn read_text(cameras: &str, images: &str, lenses: &mut Lenses) -> Result<Vec<NamedCamera>> {
    let unclear = |words: &[&str]| failure!("the line `{:.80}` makes no sense", words.join(" "));
    for words in rows(cameras) {
        let mut add = || {
            let [id, name, width, height, parameters @ ..] = &words[..] else { return None };
            let model = MODELS.iter().find(|model| model.name.eq_ignore_ascii_case(name))?;
            lenses.add(id.parse().ok()?, model, [width.parse().ok()?, height.parse().ok()?], &numbers(parameters)?)
        };
        add().ok_or_else(|| unclear(&words))?;
    }
    let mut found = Vec::new();
    // Each image has a second line, which may be empty, with three numbers for each of its features.
    for words in rows(images).filter(|words| !words.len().is_multiple_of(3) || numbers(words).is_none()) {
        let parse = || Some((numbers(words.get(1..8)?)?.try_into().ok()?, words.get(8)?.parse().ok()?));
        let (pose, lens) = parse().ok_or_else(|| unclear(&words))?;
        found.push(lenses.posed(lens, pose, words[9..].join(" "))?);
    }
    Ok(found)
}

/// The model's list of cameras, if the folder has one in any of the usual places.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let folders = ["", "0", "sparse/0", "sparse"]
        .map(|inner| ["cameras.bin", "cameras.txt"].map(|name| folder.join(inner).join(name)));
    folders.into_iter().flatten().find(|path| path.is_file())
}

/// In the order of their names, which is usually the order in which they were taken. `file` is any file of the model.
pub fn read(file: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Vec<NamedCamera>> {
    let read_part = |name: &str| {
        let path = file.with_file_name(name).with_extension(file.extension().unwrap_or_default());
        opener.read(&path).in_file(&path)
    };
    let cameras = read_part("cameras")?;
    let images = read_part("images")?;
    let mut lenses = Lenses::default();
    let mut found = match files::extension(file).as_str() {
        "bin" => read_binary(&mut &cameras[..], &mut &images[..], &mut lenses),
        _ => read_text(&decode(&cameras), &decode(&images), &mut lenses),
    }?;
    warnings.extend(lenses.losses);
    found.sort_by_cached_key(|named| natural_order(&named.name));
    Ok(found)
}
