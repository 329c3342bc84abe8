//! ASPRS LAS and its compressed form, LAZ. Every attribute of a record becomes a field, and the header travels with the
//! points, so a file that is written again has the same records, bit for bit.

mod extra_bytes;
mod layout;
mod lengths;
mod quantization;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod write;

pub use read::read;
pub use write::{warn_of_changes, write_compressed, write_plain};

use tetrascope_core::data::LasRecord;

const CRS_USER: &str = "LASF_Projection";

const SPECIFICATION_USER: &str = "LASF_Spec";
const EXTRA_BYTES_RECORD: u16 = 4;
const WAVEFORM_RECORD: u16 = 65535;
/// The extra bytes that hold normals, as CloudCompare names them.
const NORMAL_NAMES: [&str; 3] = ["NormalX", "NormalY", "NormalZ"];

/// The text in a field of fixed length.
fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}

/// The text must fit.
fn padded<const N: usize>(text: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    bytes
}

fn is_record(record: &LasRecord, user: &str, id: u16) -> bool {
    text_of(&record.user) == user && record.id == id
}
