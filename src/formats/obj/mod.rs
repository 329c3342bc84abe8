//! Wavefront OBJ: positions, the common extension for their colours, faces, and the images of their materials.

mod materials;
mod read;
mod write;

pub use read::read;
pub use write::write;
