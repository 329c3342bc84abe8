//! ASTM E57, with libE57's extension for normals. Other fields have a namespace of ours.

mod read;
mod write;

pub use read::read;
pub use write::{well_known_text, write};

const NORMAL_NAMES: [&str; 3] = ["normalX", "normalY", "normalZ"];
const TIME_STAMP: &str = "time_stamp";
