//! The XML container of VTK files, and its arrays in every encoding.

use crate::columns::scalar_named;
use crate::files::{expansion_limit, unpack};
use crate::pieces::fingerprint;
use rayon::prelude::*;
use roxmltree::{Document, Node};
use std::borrow::Cow;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Error, Result, bail, ensure, failure};

/// The numbers in some bytes.
pub fn decode<T: Send>(bytes: &[u8], scalar: Scalar, big_endian: bool, convert: impl Fn(f64) -> T + Sync) -> Vec<T> {
    bytes
        .par_chunks_exact(scalar.size())
        .with_min_len(1 << 14)
        .map(|bytes| convert(scalar.read(bytes, big_endian)))
        .collect()
}

pub fn parse(word: &[u8]) -> Result<f64> {
    fast_float2::parse(word)
        .map_err(|_| failure!("expected a number, but found `{}`", word[..word.len().min(40)].escape_ascii()))
}

/// A file cut into its XML and the data appended to it, which is not XML.
pub struct Container<'a> {
    xml: String,
    appended: &'a [u8],
    /// Where the appended arrays start, in order.
    offsets: std::sync::OnceLock<Vec<usize>>,
}

pub fn cut_short() -> Error {
    failure!("the data is cut short")
}

pub fn child<'a, 'input>(node: Node<'a, 'input>, tag: &str) -> Result<Node<'a, 'input>> {
    node.children().find(|child| child.has_tag_name(tag)).ok_or_else(|| failure!("the {tag} element is missing"))
}

pub fn number<T: std::str::FromStr>(node: Node, attribute: &str) -> Result<T> {
    let text = node.attribute(attribute).ok_or_else(|| failure!("the attribute {attribute} is missing"))?;
    text.trim().parse().map_err(|_| failure!("{attribute} has the impossible value `{text}`"))
}

impl<'a> Container<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let Some(tag) = memchr::memmem::find(bytes, b"<AppendedData") else {
            return Ok(Self {
                xml: crate::files::decode(bytes).into_owned(),
                appended: &[],
                offsets: Default::default(),
            });
        };
        let opened = tag + memchr::memchr(b'>', &bytes[tag..]).ok_or_else(cut_short)? + 1;
        let start = opened + memchr::memchr(b'_', &bytes[opened..]).ok_or_else(cut_short)? + 1;
        let end = memchr::memmem::rfind(&bytes[start..], b"</AppendedData>").ok_or_else(cut_short)?;
        let xml = format!("{}</AppendedData></VTKFile>", crate::files::decode(&bytes[..opened]));
        Ok(Self { xml, appended: &bytes[start..start + end], offsets: Default::default() })
    }

    pub fn document(&self) -> Result<Document<'_>> {
        let document =
            Document::parse(&self.xml).map_err(|error| failure!("this is not VTK XML, or it is cut short: {error}"))?;
        ensure!(document.root_element().has_tag_name("VTKFile"), "this is not a VTK file");
        Ok(document)
    }

    /// From an appended array's start to the next one's.
    fn appended_part(&self, array: Node) -> Result<&'a [u8]> {
        let offsets = self.offsets.get_or_init(|| {
            let all = array.document().descendants().filter_map(|other| other.attribute("offset")?.trim().parse().ok());
            let mut offsets: Vec<usize> = all.collect();
            offsets.sort_unstable();
            offsets
        });
        let start: usize = number(array, "offset")?;
        let end = offsets.get(offsets.partition_point(|&other| other <= start)).copied();
        self.appended.get(start..end.unwrap_or(self.appended.len())).ok_or_else(cut_short)
    }

    /// Arrays with the same one have the same values.
    pub fn fingerprint(&self, array: Node) -> Result<(Vec<u32>, Option<String>)> {
        let mut sums = Vec::new();
        if array.attribute("format") == Some("appended") {
            sums = fingerprint(self.appended_part(array)?);
        }
        for text in array.children().filter(Node::is_text).filter_map(|node| node.text()) {
            sums.extend(fingerprint(text.as_bytes()));
        }
        Ok((sums, array.attribute("type").map(String::from)))
    }

    /// Decodes a `DataArray` element.
    pub fn values<T: Send>(&self, array: Node, convert: impl Fn(f64) -> T + Sync) -> Result<Vec<T>> {
        let root = array.document().root_element();
        let texts = || array.children().filter(Node::is_text).filter_map(|node| node.text());
        if array.attribute("format").is_none_or(|format| format == "ascii") {
            return texts()
                .flat_map(str::split_ascii_whitespace)
                .map(|word| parse(word.as_bytes()).map(&convert))
                .collect();
        }
        let big_endian = root.attribute("byte_order") == Some("BigEndian");
        let word = scalar_named(root.attribute("header_type").unwrap_or("UInt32"))?;
        let blocks =
            Blocks { word, big_endian, compressor: root.attribute("compressor").filter(|name| !name.is_empty()) };
        let bytes = if array.attribute("format") == Some("appended") {
            let offset: usize = number(array, "offset")?;
            if child(root, "AppendedData")?.attribute("encoding") == Some("raw") {
                blocks.read(self.appended.get(offset..).ok_or_else(cut_short)?)?
            } else {
                blocks.read(&from_base64(self.appended_part(array)?)?)?.into_owned().into()
            }
        } else {
            blocks.read(&from_base64(texts().collect::<String>().as_bytes())?)?.into_owned().into()
        };
        Ok(decode(&bytes, scalar_named(array.attribute("type").unwrap_or(""))?, big_endian, convert))
    }
}

/// A header and its data may be coded apart, each with its own padding.
fn from_base64(mut text: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while !text.is_empty() {
        let padding = memchr::memchr(b'=', text).unwrap_or(text.len());
        let (part, rest) = text.split_at(padding + text[padding..].iter().take_while(|&&byte| byte == b'=').count());
        bytes.extend(base64_simd::forgiving_decode_to_vec(part).map_err(|_| failure!("the base64 data is corrupt"))?);
        text = rest;
    }
    Ok(bytes)
}

/// How binary data is framed: by its length, or by a table of compressed blocks.
struct Blocks<'a> {
    word: Scalar,
    big_endian: bool,
    compressor: Option<&'a str>,
}

impl Blocks<'_> {
    fn read<'a>(&self, mut bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let mut word = || {
            bytes
                .split_off(..self.word.size())
                .map(|word| self.word.read(word, self.big_endian) as usize)
                .ok_or_else(cut_short)
        };
        let first = word()?;
        let Some(compressor) = self.compressor else {
            return bytes.get(..first).map(Cow::Borrowed).ok_or_else(cut_short);
        };
        let block_size = word()?;
        let _last_size = word()?;
        let sizes = (0..first).map(|_| word()).collect::<Result<Vec<_>>>()?;
        let blocks =
            sizes.iter().map(|&size| bytes.split_off(..size).ok_or_else(cut_short)).collect::<Result<Vec<_>>>()?;
        ensure!(
            block_size.saturating_mul(first) <= expansion_limit(sizes.iter().sum()),
            "the compressed blocks claim too large a size"
        );
        // Blocks are small, so nothing need stop within one.
        let unpack = |decoder: &mut dyn std::io::Read, packed| unpack(decoder, packed, &Default::default());
        let unpacked = blocks.par_iter().map(|&block| {
            let bytes = match compressor {
                "vtkZLibDataCompressor" => unpack(&mut flate2::bufread::ZlibDecoder::new(block), block.len())?,
                "vtkLZMADataCompressor" => unpack(&mut lzma_rust2::XzReader::new(block, false), block.len())?,
                "vtkLZ4DataCompressor" => {
                    lz4_flex::block::decompress(block, block_size).map_err(|_| failure!("an LZ4 block is corrupt"))?
                }
                other => bail!("the compressor {other} is unknown"),
            };
            ensure!(bytes.len() <= block_size, "a compressed block is corrupt");
            Ok(bytes)
        });
        Ok(unpacked.collect::<Result<Vec<_>>>()?.concat().into())
    }
}
