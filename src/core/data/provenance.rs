//! How a file stored its points. It travels with them, so that a file of the same format can store them alike.

use super::{Field, Scalar};
use glam::DVec3;

#[derive(Debug, Clone, PartialEq)]
pub enum Provenance {
    Ply { position_type: Scalar },
    Las(LasHeader),
}

/// What a LAS header says, but for the counts and bounds, which follow from the points.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LasHeader {
    pub minor_version: u8,
    pub point_format: u8,
    pub scale: DVec3,
    pub offset: DVec3,
    pub global_encoding: u16,
    pub file_source_id: u16,
    pub guid: [u8; 16],
    pub system_identifier: [u8; 32],
    /// The day of the year, and the year.
    pub created: [u16; 2],
    pub records: Vec<LasRecord>,
    /// The descriptions of the extra bytes, each with the name of its field.
    pub extra_bytes: Vec<(String, [u8; 192])>,
}

/// A variable length record.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LasRecord {
    pub user: [u8; 16],
    pub id: u16,
    pub description: [u8; 32],
    pub bytes: Vec<u8>,
    /// Whether it follows the points.
    pub is_extended: bool,
}

/// Colours with every digit: red, green, blue and perhaps alpha.
#[derive(Clone)]
pub struct ExactColors {
    pub channels: Field,
    /// The value of white.
    pub full_scale: f64,
}

impl LasHeader {
    /// Whether GPS times count from the epoch of GPS, less 1e9 seconds, and not from the start of a week.
    pub fn has_standard_time(&self) -> bool {
        self.global_encoding & 1 != 0
    }

    /// Takes on what is needed to hold another file's points too.
    fn join(&mut self, other: &Self) {
        self.minor_version = self.minor_version.max(other.minor_version);
        self.point_format = self.point_format.max(other.point_format);
        for axis in 0..3 {
            if other.scale[axis] < self.scale[axis] {
                self.scale[axis] = other.scale[axis];
                self.offset[axis] = other.offset[axis];
            }
        }
        for described in &other.extra_bytes {
            if self.extra_bytes.iter().all(|(name, _)| *name != described.0) {
                self.extra_bytes.push(described.clone());
            }
        }
    }
}

impl Provenance {
    /// That of the points of two files together.
    pub(super) fn joined(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Las(mut header), Self::Las(other)) => {
                header.join(other);
                Self::Las(header)
            }
            (Self::Ply { .. }, Self::Las(_)) => other.clone(),
            (own @ Self::Ply { .. }, _) if own != *other => Self::Ply { position_type: Scalar::F64 },
            (own, _) => own,
        }
    }
}
