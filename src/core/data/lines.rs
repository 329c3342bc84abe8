//! Polylines. Each is a run of the vertices, and shares none with another.

use super::field::check_rows;
use super::{Field, Particles, Points};
use crate::compute::{Array, Buffer, Device};
use crate::error::{Result, ensure};

#[derive(Clone)]
pub struct Lines {
    vertices: Points,
    starts: Array<u32>,
    line_fields: Vec<Field>,
    particles: Option<Particles>,
}

impl Lines {
    /// `line_fields` have a row for each line.
    pub fn new(vertices: Points, starts: Vec<u32>, line_fields: Vec<Field>) -> Result<Self> {
        let covers = starts.first() == Some(&0) && starts.last() == Some(&(vertices.len() as u32));
        ensure!(covers && starts.is_sorted(), "the lines do not run through their {} vertices", vertices.len());
        check_rows(&line_fields, starts.len() - 1, "lines")?;
        Ok(Self { vertices, starts: starts.into(), line_fields, particles: None })
    }

    /// For the paths that our kernels traced. Their starts are trusted.
    pub fn of_particles(vertices: Points, starts: Buffer<u32>, particles: Particles) -> Self {
        Self { vertices, starts: starts.into(), line_fields: Vec::new(), particles: Some(particles) }
    }

    pub fn vertices(&self) -> &Points {
        &self.vertices
    }

    /// Each line's first vertex, and then the number of vertices.
    pub fn starts(&self) -> &Array<u32> {
        &self.starts
    }

    pub fn line_fields(&self) -> &[Field] {
        &self.line_fields
    }

    /// The ends of path lines.
    pub fn particles(&self) -> Option<&Particles> {
        self.particles.as_ref()
    }

    pub fn particles_mut(&mut self) -> Option<&mut Particles> {
        self.particles.as_mut()
    }

    /// One of `line_fields`, with each line's row at all of its vertices.
    pub fn spread_to_vertices(&self, field: &Field) -> Result<Field> {
        let mut owners = Vec::new();
        for (line, &end) in self.starts.host()?[1..].iter().enumerate() {
            owners.resize(end as usize, line as u32);
        }
        field.select(&Device::cpu(), &owners.into())
    }
}
