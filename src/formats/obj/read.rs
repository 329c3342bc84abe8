//! Chunks of lines are parsed side by side, and then told what came before them.

use super::materials::{Mapping, Materials, split_word};
use crate::columns::{self, Column};
use crate::files::decode;
use crate::{Source, chunks, polygons, text};
use glam::{DVec3, UVec3, Vec2, Vec3};
use rayon::prelude::*;
use std::borrow::Cow;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{Data, Mesh, Points, Texture, Warnings};
use tetrascope_core::error::{Result, failure};

/// One of the numbers of every corner of every face, counted from 0.
#[derive(Default)]
struct Indices {
    values: Vec<u32>,
    /// The places of those that count from the start of their chunk, and not of the file.
    relative: Vec<usize>,
}

impl Indices {
    /// Negative numbers count back from the latest of the `count` elements so far.
    #[inline]
    fn push(&mut self, word: &str, count: usize) -> Option<()> {
        let number: i64 = word.parse().ok()?;
        if number < 0 {
            self.relative.push(self.values.len());
            self.values.push((count as u32).wrapping_add_signed(i32::try_from(number).ok()?));
        } else {
            self.values.push(u32::try_from(number - 1).unwrap_or(NONE));
        }
        Some(())
    }

    fn follow(&mut self, earlier_elements: usize) {
        for &place in &self.relative {
            self.values[place] = self.values[place].wrapping_add(earlier_elements as u32);
        }
    }
}

/// What a chunk of lines says.
#[derive(Default)]
struct Statements {
    positions: Vec<DVec3>,
    colors: Vec<DVec3>,
    normals: Vec<Vec3>,
    texture_points: Vec<Vec2>,
    /// Each face's number of corners.
    face_sizes: Vec<u32>,
    corners: Indices,
    /// It ends with the last corner that has one, and has `NONE` for those before that do not.
    texture_corners: Indices,
    /// The first face of each, and its name.
    materials: Vec<(usize, String)>,
    libraries: Vec<String>,
    /// Lines, curves and free-form surfaces.
    skipped: usize,
}

impl Statements {
    fn parse(contents: &str, chunk: &str) -> Result<Self> {
        let mut all = Self::default();
        let mut lines = text::lines(chunk);
        while let Some(line) = lines.next() {
            let (keyword, rest) = split_word(line);
            // Names may hold a hash.
            if keyword == "usemtl" {
                all.materials.push((all.face_sizes.len(), rest.into()));
                continue;
            } else if keyword == "mtllib" {
                all.libraries.push(rest.into());
                continue;
            }
            let mut statement = Cow::from(without_comment(line));
            // A backslash continues a statement, but not a comment.
            while statement.ends_with('\\') {
                let joined = statement.to_mut();
                joined.pop();
                joined.push(' ');
                joined.push_str(lines.next().map_or("", without_comment));
            }
            let broken = || failure!("line {} is broken: `{statement:.60}`", text::line_number(contents, line));
            all.add(&statement).ok_or_else(broken)?;
        }
        Ok(all)
    }

    /// None if the statement is broken.
    fn add(&mut self, statement: &str) -> Option<()> {
        let mut words = statement.split_ascii_whitespace();
        let kind = words.next().unwrap_or("");
        if kind == "f" {
            return self.add_face(words);
        }
        if !matches!(kind, "v" | "vn" | "vt") {
            self.skipped += usize::from(matches!(kind, "l" | "curv" | "surf"));
            return Some(());
        }
        let mut row = [0.0; 6];
        let mut count = 0;
        for (value, word) in row.iter_mut().zip(words) {
            *value = text::number(word)?;
            count += 1;
        }
        let first = DVec3::from_slice(&row);
        match (kind, count) {
            ("vt", 1..) => self.texture_points.push(first.truncate().as_vec2()),
            ("vn", 3..) => self.normals.push(first.as_vec3()),
            ("v", 3..) => {
                self.positions.push(first);
                self.colors.extend((count == 6).then(|| DVec3::from_slice(&row[3..])));
            }
            _ => return None,
        }
        Some(())
    }

    fn add_face<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Option<()> {
        let start = self.corners.values.len();
        for word in words {
            let mut numbers = word.as_bytes().split(|&byte| byte == b'/').map(<[u8]>::len);
            let length = numbers.next()?;
            if let Some(texture_length @ 1..) = numbers.next() {
                self.texture_corners.values.resize(self.corners.values.len(), NONE);
                self.texture_corners.push(&word[length + 1..][..texture_length], self.texture_points.len())?;
            }
            self.corners.push(&word[..length], self.positions.len())?;
        }
        let size = self.corners.values.len() - start;
        self.face_sizes.push(size as u32);
        (size >= 3).then_some(())
    }

    /// The triangles, each as places in `corners`, and with the number of its face.
    fn for_triangles(&self, positions: &[DVec3], mut take: impl FnMut(UVec3, usize)) {
        let position = |place: u32| positions.get(self.corners.values[place as usize] as usize).copied();
        let mut start = 0;
        let mut triangles = Vec::new();
        for (face, &size) in self.face_sizes.iter().enumerate() {
            if size == 3 {
                take(UVec3::new(0, 1, 2) + start, face);
            } else {
                polygons::push_polygon(&mut triangles, &Vec::from_iter(start..start + size), position);
                for triangle in triangles.drain(..) {
                    take(triangle, face);
                }
            }
            start += size;
        }
    }
}

fn without_comment(line: &str) -> &str {
    memchr::memchr(b'#', line.as_bytes()).map_or(line, |start| &line[..start])
}

fn vertices_of(parts: &[Statements], positions: &[DVec3], warnings: &mut Warnings) -> Result<Points> {
    let mut table = Column::of_table(["x", "y", "z"], bytemuck::cast_slice(positions));
    let colors = chunks::join(parts.iter().map(|part| &part.colors[..]))?;
    if colors.len() == positions.len() {
        table.extend(Column::of_table(["red", "green", "blue"], bytemuck::cast_slice(&colors)));
    } else if !colors.is_empty() {
        warnings.push("Only some of the vertices have colours, so those were left out.".into());
    }
    columns::points(positions.len(), &table)
}

fn texture_of(parts: &[Statements], positions: &[DVec3], source: &mut Source) -> Result<Option<Texture>> {
    let points = chunks::join(parts.iter().map(|part| &part.texture_points[..]))?;
    let libraries: Vec<&String> = parts.iter().flat_map(|part| &part.libraries).collect();
    if points.is_empty() || libraries.is_empty() {
        return Ok(None);
    }
    let mut materials = Materials::default();
    for names in libraries {
        materials.read_libraries(names, source);
    }
    let mut coordinates = Vec::new();
    let mut face_images = Vec::new();
    let mut mapping: Option<Mapping> = None;
    for part in parts {
        let mut changes = part.materials.iter().peekable();
        part.for_triangles(positions, |places, face| {
            while let Some((_, name)) = changes.next_if(|(first, _)| *first <= face) {
                mapping = materials.mapping(name, source);
            }
            let point = |place: u32| points.get(*part.texture_corners.values.get(place as usize)? as usize);
            if let (Some(Mapping { image, scale, offset }), [Some(a), Some(b), Some(c)]) =
                (mapping, places.to_array().map(point))
            {
                // Here v runs up the image.
                coordinates.push([a, b, c].map(|point| (point * scale + offset) * Vec2::new(1.0, -1.0) + Vec2::Y));
                face_images.push(image);
            } else {
                coordinates.push([Vec2::ZERO; 3]);
                face_images.push(Texture::BARE);
            }
        });
        if let Some((_, name)) = changes.last() {
            mapping = materials.mapping(name, source);
        }
    }
    let is_used = face_images.iter().any(|&image| image != Texture::BARE);
    is_used.then(|| Texture::new(materials.images.into(), coordinates, face_images)).transpose()
}

pub fn read(source: &mut Source) -> Result<Data> {
    let contents = decode(source.bytes);
    let mut parts =
        chunks::parse_lines(&contents, &source.opener.progress, |chunk| Statements::parse(&contents, chunk))?;
    let mut vertex_count = 0;
    let mut texture_point_count = 0;
    for part in &mut parts {
        part.corners.follow(vertex_count);
        part.texture_corners.follow(texture_point_count);
        vertex_count += part.positions.len();
        texture_point_count += part.texture_points.len();
    }
    let skipped: usize = parts.iter().map(|part| part.skipped).sum();
    if skipped > 0 {
        source.warnings.push(format!("Skipped {skipped} lines, curves and free-form surfaces."));
    }

    let positions = chunks::join(parts.iter().map(|part| &part.positions[..]))?;
    let triangles_of = |part: &Statements| {
        let mut triangles = Vec::with_capacity(part.face_sizes.len());
        part.for_triangles(&positions, |places, _| {
            triangles.push(places.map(|place| part.corners.values[place as usize]))
        });
        triangles
    };
    let triangles = chunks::join(parts.par_iter().map(triangles_of).collect::<Vec<_>>().iter().map(Vec::as_slice))?;
    let mut vertices = vertices_of(&parts, &positions, source.warnings)?;
    // In a mesh, normals belong to corners and not to vertices.
    if triangles.is_empty() && parts.iter().map(|part| part.normals.len()).sum::<usize>() == vertex_count {
        vertices = vertices.with_normals(chunks::join(parts.iter().map(|part| &part.normals[..]))?)?;
    }
    let mesh = Mesh::new(vertices, triangles)?.with_texture(texture_of(&parts, &positions, source)?)?;
    columns::mesh(mesh, source.warnings)
}
