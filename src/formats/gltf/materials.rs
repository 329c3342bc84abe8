//! The base-colour images of a file's materials.

use super::CLAMP_TO_EDGE;
use super::arrays::{Arrays, load_uri};
use crate::{Source, images};
use glam::{Affine2, Vec2};
use serde_json::Value;
use std::collections::HashMap;
use tetrascope_core::data::TextureImage;
use tetrascope_core::error::{Result, failure};

/// How a primitive is textured.
pub struct Mapping {
    pub image: u32,
    /// Which of its sets of coordinates.
    pub set: u32,
    pub image_from_stored: Affine2,
}

#[derive(Default)]
pub struct Materials {
    /// Each image's place in `images`, or none if it cannot be read.
    numbers: HashMap<(Option<u64>, bool), Option<u32>>,
    pub images: Vec<TextureImage>,
}

/// The element of a list at the top of the file that a number names; null if there is none.
fn named<'a>(json: &'a Value, list: &str, number: &Value) -> &'a Value {
    number.as_u64().map_or(&Value::Null, |number| &json[list][number as usize])
}

fn load_image(image: &Value, repeats: bool, arrays: &Arrays, source: &Source) -> Result<TextureImage> {
    let bytes = match image["uri"].as_str() {
        Some(uri) => Some(load_uri(uri, source)?.to_vec()),
        None => image["bufferView"].as_u64().and_then(|view| arrays.view(view as usize)).map(<[u8]>::to_vec),
    };
    images::texture_image(bytes.ok_or_else(|| failure!("it has no PNG or JPEG"))?, repeats)
}

impl Materials {
    /// Reads the image of a primitive's material when it is first used.
    pub fn mapping(
        &mut self,
        json: &Value,
        primitive: &Value,
        arrays: &Arrays,
        source: &mut Source,
    ) -> Option<Mapping> {
        let material = named(json, "materials", &primitive["material"]);
        let older = material["extensions"]["KHR_materials_pbrSpecularGlossiness"].get("diffuseTexture");
        let usage = material["pbrMetallicRoughness"].get("baseColorTexture").or(older)?;
        let texture = named(json, "textures", &usage["index"]);
        let repeats = named(json, "samplers", &texture["sampler"])["wrapS"] != CLAMP_TO_EDGE;
        let image = self.numbers.entry((texture["source"].as_u64(), repeats)).or_insert_with(|| {
            match load_image(named(json, "images", &texture["source"]), repeats, arrays, source) {
                Ok(image) => {
                    self.images.push(image);
                    Some(self.images.len() as u32 - 1)
                }
                Err(error) => {
                    source.warnings.push(format!("A texture was left out: {error}."));
                    None
                }
            }
        });
        let transform = &usage["extensions"]["KHR_texture_transform"];
        let pair = |name: &str, usual: f64| {
            Vec2::from_array([0, 1].map(|axis| transform[name][axis].as_f64().unwrap_or(usual) as f32))
        };
        // It turns anticlockwise in an image whose v runs down.
        let angle = -transform["rotation"].as_f64().unwrap_or(0.0) as f32;
        Some(Mapping {
            image: (*image)?,
            set: transform["texCoord"].as_u64().or(usage["texCoord"].as_u64()).unwrap_or(0) as u32,
            image_from_stored: Affine2::from_scale_angle_translation(pair("scale", 1.0), angle, pair("offset", 0.0)),
        })
    }
}
