//! Buffer views that were compressed by Arseny Kapoulkine's meshoptimizer, and are decoded by it.

use super::arrays::Bytes;
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use serde_json::Value;
use std::collections::BTreeMap;
use tetrascope_core::error::{Error, Result, bail, ensure, failure};

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

fn extension_of(object: &Value) -> Option<&Value> {
    EXTENSIONS.iter().find_map(|name| object["extensions"].get(name))
}

/// Whether a buffer is only the place that views are decoded to.
pub fn is_fallback(buffer: &Value) -> bool {
    extension_of(buffer).is_some_and(|extension| extension["fallback"] == true)
}

fn bytes_of<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>> {
    Ok(cast_slice(&decoded.map_err(|_| failure!("compressed data is corrupt"))?).to_vec())
}

fn decode_attributes(encoded: &[u8], count: usize, stride: usize) -> Result<Vec<u8>> {
    // The crate takes the stride from a type.
    macro_rules! with_words {
        ($($words:literal)+) => {
            match stride {
                $(_ if stride == 4 * $words => bytes_of(meshopt::decode_vertex_buffer::<[u32; $words]>(encoded, count)),)+
                _ => bail!("compressed attributes of {stride} bytes cannot be read"),
            }
        };
    }
    with_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
}

fn filtered<T: Pod>(bytes: &[u8], filter: fn(&mut [T])) -> Vec<u8> {
    let mut values = pod_collect_to_vec(bytes);
    filter(&mut values);
    cast_slice(&values).to_vec()
}

fn decode(extension: &Value, encoded: &[u8], count: usize, stride: usize) -> Result<Vec<u8>> {
    let bytes = match (extension["mode"].as_str(), stride) {
        (Some("ATTRIBUTES"), _) => decode_attributes(encoded, count, stride),
        (Some("TRIANGLES"), 2) if count.is_multiple_of(3) => {
            bytes_of(meshopt::decode_index_buffer::<u16>(encoded, count))
        }
        (Some("TRIANGLES"), 4) if count.is_multiple_of(3) => {
            bytes_of(meshopt::decode_index_buffer::<u32>(encoded, count))
        }
        (Some("INDICES"), 2) => bytes_of(meshopt::decode_index_sequence::<u16>(encoded, count)),
        (Some("INDICES"), 4) => bytes_of(meshopt::decode_index_sequence::<u32>(encoded, count)),
        _ => Err(Error::from_display("a view is compressed in an unknown way")),
    }?;
    Ok(match (extension["filter"].as_str().unwrap_or("NONE"), stride) {
        ("NONE", _) => bytes,
        ("OCTAHEDRAL", 4) => filtered(&bytes, meshopt::decode_filter_oct::<i8>),
        ("OCTAHEDRAL", 8) => filtered(&bytes, meshopt::decode_filter_oct::<i16>),
        ("QUATERNION", 8) => filtered(&bytes, meshopt::decode_filter_quat),
        ("COLOR", 4) => filtered(&bytes, meshopt::decode_filter_color::<u8>),
        ("COLOR", 8) => filtered(&bytes, meshopt::decode_filter_color::<u16>),
        ("EXPONENTIAL", _) if stride.is_multiple_of(4) => filtered(&bytes, meshopt::decode_filter_exp::<1>),
        (filter, _) => bail!("the filter {filter:.20} cannot be read"),
    })
}

/// Decodes each compressed view into its own place in its buffer.
pub fn decode_views(json: &Value, buffers: &mut [Bytes], room: usize) -> Result<()> {
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let mut decoded: BTreeMap<usize, Vec<u8>> = BTreeMap::new();
    let mut total = 0usize;
    for view in json["bufferViews"].as_array().into_iter().flatten() {
        let Some(extension) = extension_of(view) else { continue };
        let encoded = buffers
            .get(number(&extension["buffer"]))
            .and_then(|buffer| buffer.get(number(&extension["byteOffset"])..)?.get(..number(&extension["byteLength"])));
        let count = number(&extension["count"]);
        let stride = number(&extension["byteStride"]);
        let start = number(&view["byteOffset"]);
        let end = start.saturating_add(count.saturating_mul(stride));
        let target = decoded.entry(number(&view["buffer"])).or_insert_with_key(|&buffer| buffers[buffer].to_vec());
        total = total.saturating_add(end.saturating_sub(target.len()).max(end - start));
        ensure!(total <= room, "its compressed views claim too much for the file's size");
        let bytes = decode(extension, encoded.ok_or_else(|| failure!("a buffer is cut short"))?, count, stride)?;
        target.resize(target.len().max(end), 0);
        target[start..end].copy_from_slice(&bytes);
    }
    for (buffer, bytes) in decoded {
        buffers[buffer] = Box::new(bytes);
    }
    Ok(())
}
