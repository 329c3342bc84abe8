//! The least of HDF5 and of classic NetCDF that holds a test's arrays. All numbers are doubles.

use hdf5_reader::checksum::jenkins_lookup3;

pub enum Node {
    /// With its attributes, which are text, and its members.
    Group(Vec<(&'static str, &'static str)>, Vec<(String, Node)>),
    /// With its shape.
    Numbers(Vec<usize>, Vec<f64>),
}

impl Node {
    pub fn list(values: Vec<f64>) -> Self {
        Self::Numbers(vec![values.len()], values)
    }

    pub fn group(attributes: &[(&'static str, &'static str)], members: Vec<(&str, Node)>) -> Self {
        Self::Group(attributes.to_vec(), members.into_iter().map(|(name, node)| (name.into(), node)).collect())
    }
}

const NOWHERE: [u8; 8] = [0xFF; 8];
const SUPERBLOCK_BYTES: usize = 48;

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(jenkins_lookup3(&bytes).to_le_bytes());
    bytes
}

/// Appends a node's members and then its header. Returns where that is.
fn append(node: &Node, file: &mut Vec<u8>) -> u64 {
    let mut messages: Vec<(u8, Vec<u8>)> = Vec::new();
    match node {
        Node::Numbers(shape, values) => {
            let sizes = shape.iter().flat_map(|&size| (size as u64).to_le_bytes());
            messages.push((1, [2, shape.len() as u8, 0, 1].into_iter().chain(sizes).collect()));
            messages.push((3, vec![0x11, 0x20, 0x3F, 0, 8, 0, 0, 0, 0, 0, 64, 0, 52, 11, 0, 52, 0xFF, 3, 0, 0]));
            let place = [file.len() as u64, 8 * values.len() as u64];
            messages.push((8, [&[3, 1], bytemuck::bytes_of(&place)].concat()));
            file.extend_from_slice(bytemuck::cast_slice(values));
        }
        Node::Group(attributes, members) => {
            messages.push((2, [&[0, 0][..], &NOWHERE, &NOWHERE].concat()));
            for (name, member) in members {
                messages.push((
                    6,
                    [&[1, 0, name.len() as u8], name.as_bytes(), &append(member, file).to_le_bytes()].concat(),
                ));
            }
            for (name, text) in attributes {
                let head = [3, 0, name.len() as u8 + 1, 0, 8, 0, 4, 0, 0];
                let type_and_shape = [0, 0x13, 1, 0, 0, text.len() as u8, 0, 0, 0, 2, 0, 0, 0];
                messages.push((12, [&head, name.as_bytes(), &type_and_shape, text.as_bytes()].concat()));
            }
        }
    }
    let mut body = Vec::new();
    for (kind, data) in messages {
        body.extend([&[kind][..], &(data.len() as u16).to_le_bytes(), &[0], &data].concat());
    }
    let address = file.len() as u64;
    file.extend(with_checksum([&b"OHDR\x02\x02"[..], &(body.len() as u32).to_le_bytes(), &body].concat()));
    address
}

pub fn hdf5(root: &Node) -> Vec<u8> {
    let mut file = vec![0; SUPERBLOCK_BYTES];
    let root = append(root, &mut file);
    let addresses = [0, u64::MAX, file.len() as u64, root];
    let superblock = with_checksum([b"\x89HDF\r\n\x1a\n\x02\x08\x08\x00", bytemuck::bytes_of(&addresses)].concat());
    file[..SUPERBLOCK_BYTES].copy_from_slice(&superblock);
    file
}

pub enum Values {
    Numbers(Vec<f64>),
    Letters(&'static str),
}

/// Its name, its dimensions, its attributes, and its values.
pub type Variable = (&'static str, &'static [&'static str], &'static [(&'static str, &'static str)], Values);

pub fn netcdf(dimensions: &[(&str, usize)], variables: &[Variable]) -> Vec<u8> {
    let number = |value: usize| (value as u32).to_be_bytes().to_vec();
    let padded = |bytes: &[u8]| [bytes, &vec![0; bytes.len().next_multiple_of(4) - bytes.len()]].concat();
    let text = |text: &str| [number(text.len()), padded(text.as_bytes())].concat();
    let list = |tag: usize, items: Vec<Vec<u8>>| {
        [number(if items.is_empty() { 0 } else { tag }), number(items.len()), items.concat()].concat()
    };
    let stored = |values: &Values| match values {
        Values::Numbers(values) => (6, values.iter().flat_map(|value| value.to_be_bytes()).collect()),
        Values::Letters(letters) => (2, padded(letters.as_bytes())),
    };
    let header = |mut start: usize| {
        let mut described = Vec::new();
        for (name, own, attributes, values) in variables {
            let ids =
                own.iter().flat_map(|name| number(dimensions.iter().position(|(known, _)| known == name).unwrap()));
            let attributes = attributes.iter().map(|(name, value)| [text(name), number(2), text(value)].concat());
            let (kind, bytes) = stored(values);
            let place = [number(kind), number(bytes.len()), number(start)].concat();
            described
                .push([text(name), number(own.len()), ids.collect(), list(12, attributes.collect()), place].concat());
            start += bytes.len();
        }
        let sizes = dimensions.iter().map(|(name, size)| [text(name), number(*size)].concat());
        [b"CDF\x01".to_vec(), number(0), list(10, sizes.collect()), list(12, Vec::new()), list(11, described)].concat()
    };
    let mut file = header(header(0).len());
    file.extend(variables.iter().flat_map(|(.., values)| stored(values).1));
    file
}
