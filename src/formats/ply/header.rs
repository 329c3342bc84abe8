//! The header of a PLY file, with line ends of any kind.

use crate::columns::scalar_named;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, bail, ensure, failure};

const MAX_HEADER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ascii,
    Binary { big_endian: bool },
}

#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// The type of a list's length.
    pub list: Option<Scalar>,
}

pub struct Declared {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub comments: Vec<String>,
    pub elements: Vec<Declared>,
}

impl Header {
    /// Returns the bytes after the header too.
    pub fn parse(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        ensure!(bytes.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"ply")), "this is not a PLY file");
        let start = &bytes[..bytes.len().min(MAX_HEADER_BYTES)];
        let end = memchr::memmem::find_iter(start, b"end_header").find(|&at| matches!(start[at - 1], b'\n' | b'\r'));
        let end = end.ok_or_else(|| failure!("the header is cut short: there is no end_header"))?;
        // A binary body may itself start with a line feed, which a header with bare carriage returns must not take.
        let rest = &bytes[end + b"end_header".len()..];
        let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let body = match &rest[blanks..] {
            [b'\r', b'\n', body @ ..] if bytes[end - 1] == b'\n' => body,
            [b'\r' | b'\n', body @ ..] | body => body,
        };

        let mut encoding = None;
        let mut comments = Vec::new();
        let mut elements = Vec::<Declared>::new();
        for line in String::from_utf8_lossy(&bytes[3..end]).split(['\n', '\r']) {
            let words: Vec<&str> = line.split_whitespace().collect();
            match (&words[..], elements.last_mut()) {
                (["format", "ascii", ..], _) => encoding = Some(Encoding::Ascii),
                (["format", "binary_little_endian", ..], _) => encoding = Some(Encoding::Binary { big_endian: false }),
                (["format", "binary_big_endian", ..], _) => encoding = Some(Encoding::Binary { big_endian: true }),
                (&["element", name, count], _) => {
                    let count = count.parse().map_err(|_| failure!("`{count}` is not a count of {name} elements"))?;
                    elements.push(Declared { name: name.into(), count, properties: Vec::new() });
                }
                (&["property", "list", length, scalar, name], Some(element)) => {
                    let list = Some(scalar_named(length)?);
                    element.properties.push(Property { name: name.into(), scalar: scalar_named(scalar)?, list });
                }
                (["property", scalar, name @ ..], Some(element)) if !name.is_empty() => {
                    element.properties.push(Property {
                        name: name.join("_"),
                        scalar: scalar_named(scalar)?,
                        list: None,
                    });
                }
                (["format" | "element" | "property", ..], _) => bail!("the header's line `{line}` makes no sense"),
                _ => comments.push(line.to_owned()),
            }
        }
        let encoding = encoding.ok_or_else(|| failure!("the header names no format"))?;
        Ok((Self { encoding, comments, elements }, body))
    }
}
