//! A file's buffers, and its accessors as floats, whatever type they are stored in.

use super::compression;
use crate::{Source, files};
use bytemuck::Pod;
use gltf::accessor::{DataType, Dimensions, Item, Iter};
use serde_json::Value;
use tetrascope_core::error::{InFile, Result, ensure, failure};

/// Not copied, since any number of buffers may name the same bytes.
pub type Bytes<'a> = Box<dyn std::ops::Deref<Target = [u8]> + 'a>;

/// The bytes that a URI holds, or those of the file that it names.
pub fn load_uri<'a>(uri: &str, source: &Source) -> Result<Bytes<'a>> {
    if let Some((_, text)) = uri.strip_prefix("data:").and_then(|data| data.split_once(";base64,")) {
        let decoded = base64_simd::forgiving_decode_to_vec(text.as_bytes());
        return Ok(Box::new(decoded.map_err(|_| failure!("an embedded buffer is corrupt"))?));
    }
    let path = files::beside(source.path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
    Ok(Box::new(source.opener.read(&path).in_file(&path)?))
}

/// An accessor's element, of any type and width.
struct Row<T, const N: usize>([T; N]);

impl<T: Pod, const N: usize> Item for Row<T, N> {
    fn from_slice(bytes: &[u8]) -> Self {
        Self(bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()]))
    }

    fn zero() -> Self {
        Self([T::zeroed(); N])
    }
}

pub struct Arrays<'a> {
    pub document: &'a gltf::Document,
    buffers: Vec<Bytes<'a>>,
    /// The most bytes that an array, or all that is made of them, may stand for.
    pub room: usize,
}

impl<'a> Arrays<'a> {
    pub fn load(document: &'a gltf::Document, json: &Value, blob: Option<&'a [u8]>, source: &Source) -> Result<Self> {
        let mut buffers: Vec<Bytes> = Vec::new();
        for buffer in document.buffers() {
            buffers.push(match buffer.source() {
                _ if compression::is_fallback(&json["buffers"][buffer.index()]) => Box::new(Vec::new()),
                gltf::buffer::Source::Uri(uri) => load_uri(uri, source)?,
                gltf::buffer::Source::Bin => Box::new(blob.unwrap_or_default()),
            });
        }
        let room = files::expansion_limit(source.bytes.len() + buffers.iter().map(|own| own.len()).max().unwrap_or(0));
        compression::decode_views(json, &mut buffers, room)?;
        Ok(Self { document, buffers, room })
    }

    pub fn buffer(&self, buffer: gltf::Buffer) -> Option<&[u8]> {
        Some(&self.buffers[buffer.index()][..])
    }

    /// The crate reads an accessor as whatever it is asked for and trusts its sizes, so those are checked first.
    pub fn check(&self, accessor: &gltf::Accessor, types: &[DataType], shapes: &[Dimensions]) -> Result<()> {
        let name = accessor.index();
        let room = self.room;
        let is_expected = types.contains(&accessor.data_type()) && shapes.contains(&accessor.dimensions());
        ensure!(is_expected, "array {name} is of a type that does not suit its use");
        let has_room = (1..=room / accessor.size()).contains(&accessor.count());
        ensure!(has_room, "array {name} is empty, or too long for the file");
        let fits = |view: gltf::buffer::View, offset: usize, size: usize| {
            offset.max(view.offset()).max(view.length()) <= room && view.stride().is_none_or(|stride| stride >= size)
        };
        let mut is_sound = accessor.view().is_none_or(|view| fits(view, accessor.offset(), accessor.size()));
        if let Some(sparse) = accessor.sparse() {
            is_sound &= (1..=accessor.count()).contains(&sparse.count());
            is_sound &= fits(sparse.indices().view(), sparse.indices().offset(), sparse.indices().index_type().size());
            is_sound &= fits(sparse.values().view(), sparse.values().offset(), accessor.size());
        }
        ensure!(is_sound, "array {name} does not fit its buffer");
        Ok(())
    }

    /// `largest` is the whole number that stands for 1.
    fn typed<T: Pod + Into<f32>, const N: usize>(
        &self,
        accessor: gltf::Accessor,
        largest: f32,
    ) -> Option<Vec<[f32; N]>> {
        let is_fraction = accessor.normalized() && largest > 1.0;
        let value = |stored: T| if is_fraction { (stored.into() / largest).max(-1.0) } else { stored.into() };
        let rows = Iter::<Row<T, N>>::new(accessor, |buffer| self.buffer(buffer))?;
        Some(rows.map(|row| row.0.map(value)).collect())
    }

    pub fn floats<const N: usize>(&self, accessor: gltf::Accessor) -> Result<Vec<[f32; N]>> {
        use DataType::{F32, I8, I16, U8, U16};
        let shape = [Dimensions::Scalar, Dimensions::Vec2, Dimensions::Vec3, Dimensions::Vec4][N - 1];
        self.check(&accessor, &[F32, I8, U8, I16, U16], &[shape])?;
        let rows = match accessor.data_type() {
            I8 => self.typed::<i8, N>(accessor, 127.0),
            U8 => self.typed::<u8, N>(accessor, 255.0),
            I16 => self.typed::<i16, N>(accessor, 32767.0),
            U16 => self.typed::<u16, N>(accessor, 65535.0),
            _ => self.typed::<f32, N>(accessor, 1.0),
        };
        rows.ok_or_else(|| failure!("a buffer is cut short"))
    }

    /// The bytes of a buffer view.
    pub fn view(&self, number: usize) -> Option<&[u8]> {
        let view = self.document.views().nth(number)?;
        self.buffer(view.buffer())?.get(view.offset()..)?.get(..view.length())
    }
}
