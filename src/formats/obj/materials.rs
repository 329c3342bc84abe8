//! The diffuse images of MTL files.

use crate::files::{beside, decode, folder_of};
use crate::{Source, images, text};
use glam::Vec2;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tetrascope_core::data::TextureImage;

/// A `map_Kd` statement.
struct DiffuseMap {
    path: PathBuf,
    repeats: bool,
    scale: Vec2,
    offset: Vec2,
}

/// How a material's faces are textured.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub image: u32,
    pub scale: Vec2,
    pub offset: Vec2,
}

#[derive(Default)]
pub struct Materials {
    maps: HashMap<String, DiffuseMap>,
    /// Each image's place in `images`, or none if it cannot be read.
    numbers: HashMap<(PathBuf, bool), Option<u32>>,
    pub images: Vec<TextureImage>,
}

/// Files from Windows name their parts in any letter case, and often by the folder where they once lay.
fn locate(file: &Path, name: &str) -> PathBuf {
    let named = beside(file, name.trim_matches('"'));
    let find_in = |folder: &Path| {
        let mut entries: Vec<PathBuf> = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
        entries.sort();
        let wanted = named.file_name()?;
        entries.into_iter().find(|path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(wanted)))
    };
    if named.is_file() { named } else { find_in(folder_of(&named)).or(find_in(folder_of(file))).unwrap_or(named) }
}

/// The first word, and the rest without the blanks round it.
pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// Options come first, and all the rest is the name, blanks included.
fn parse_map(library: &Path, mut rest: &str) -> DiffuseMap {
    let mut map = DiffuseMap { path: PathBuf::new(), repeats: true, scale: Vec2::ONE, offset: Vec2::ZERO };
    while rest.starts_with('-') && rest.contains(char::is_whitespace) {
        let (option, after) = split_word(rest);
        let (first, mut after) = split_word(after);
        let mut numbers = Vec::from_iter(text::number(first));
        while let (Some(number), more) = (text::number(split_word(after).0), split_word(after).1) {
            numbers.push(number);
            after = more;
        }
        let pair = |usual: f64| Vec2::from_array([0, 1].map(|axis| *numbers.get(axis).unwrap_or(&usual) as f32));
        match option {
            "-s" => map.scale = pair(1.0),
            "-o" => map.offset = pair(0.0),
            "-clamp" => map.repeats = first != "on",
            _ => {}
        }
        rest = after;
    }
    DiffuseMap { path: locate(library, rest), ..map }
}

impl Materials {
    /// What follows `mtllib` is one name that may hold blanks, or several names.
    pub fn read_libraries(&mut self, names: &str, source: &mut Source) {
        let mut paths = vec![locate(source.path, names)];
        let several: Vec<PathBuf> = names.split_whitespace().map(|name| locate(source.path, name)).collect();
        if !paths[0].is_file() && several.iter().any(|path| path.is_file()) {
            paths = several;
        }
        for path in paths {
            match source.opener.read(&path) {
                Ok(bytes) => self.add_library(&path, &decode(&bytes)),
                Err(error) => source.warnings.push(format!("Any texture of {} is missing: {error}.", path.display())),
            }
        }
    }

    fn add_library(&mut self, path: &Path, contents: &str) {
        let mut material = "";
        for (keyword, rest) in text::lines(contents).map(split_word) {
            if keyword.eq_ignore_ascii_case("newmtl") {
                material = rest;
            } else if keyword.eq_ignore_ascii_case("map_Kd") && !rest.is_empty() {
                self.maps.insert(material.into(), parse_map(path, rest));
            }
        }
    }

    /// Reads the material's image when it is first used.
    pub fn mapping(&mut self, material: &str, source: &mut Source) -> Option<Mapping> {
        let DiffuseMap { path, repeats, scale, offset } = self.maps.get(material)?;
        let image = self.numbers.entry((path.clone(), *repeats)).or_insert_with(|| {
            match source.opener.read(path).and_then(|bytes| images::texture_image(bytes.to_vec(), *repeats)) {
                Ok(image) => {
                    self.images.push(image);
                    Some(self.images.len() as u32 - 1)
                }
                Err(error) => {
                    source.warnings.push(format!("The texture {} was left out: {error}.", path.display()));
                    None
                }
            }
        });
        Some(Mapping { image: (*image)?, scale: *scale, offset: *offset })
    }
}
