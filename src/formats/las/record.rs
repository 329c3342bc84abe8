//! Where each attribute lies in a point record, after LAS 1.4 R15.

use tetrascope_core::data::Scalar::{self, F32, F64, I8, I16, U8, U16};

pub const WAVE_PACKET_BYTES: usize = 29;
pub const WAVE_PACKET: &str = "wave_packet";
/// In degrees.
const ANGLE_STEP: f64 = 0.006;

/// From 0 to 10.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PointFormat(pub u8);

/// A value of a record.
#[derive(Clone, Copy)]
pub struct Attribute {
    pub name: &'static str,
    start: usize,
    scalar: Scalar,
    /// The lowest bit and the number of bits, for a part of a byte.
    bits: Option<[u8; 2]>,
    /// What 1 stands for.
    step: f64,
}

const fn whole(name: &'static str, start: usize, scalar: Scalar) -> Attribute {
    Attribute { name, start, scalar, bits: None, step: 1.0 }
}

const fn bits(name: &'static str, start: usize, lowest: u8, count: u8) -> Attribute {
    Attribute { bits: Some([lowest, count]), ..whole(name, start, U8) }
}

const LEGACY: [Attribute; 12] = [
    bits("classification", 15, 0, 5),
    whole("intensity", 12, U16),
    bits("return_number", 14, 0, 3),
    bits("number_of_returns", 14, 3, 3),
    whole("point_source_id", 18, U16),
    whole("user_data", 17, U8),
    whole("scan_angle", 16, I8),
    bits("scan_direction", 14, 6, 1),
    bits("edge_of_flight_line", 14, 7, 1),
    bits("synthetic", 15, 5, 1),
    bits("key_point", 15, 6, 1),
    bits("withheld", 15, 7, 1),
];

const EXTENDED: [Attribute; 14] = [
    whole("classification", 16, U8),
    whole("intensity", 12, U16),
    bits("return_number", 14, 0, 4),
    bits("number_of_returns", 14, 4, 4),
    whole("point_source_id", 20, U16),
    whole("user_data", 17, U8),
    Attribute { step: ANGLE_STEP, ..whole("scan_angle", 18, I16) },
    bits("scan_direction", 15, 6, 1),
    bits("edge_of_flight_line", 15, 7, 1),
    bits("synthetic", 15, 0, 1),
    bits("key_point", 15, 1, 1),
    bits("withheld", 15, 2, 1),
    bits("overlap", 15, 3, 1),
    bits("scanner_channel", 15, 4, 2),
];

impl Attribute {
    /// Of the field that it becomes.
    pub fn field_type(&self) -> Scalar {
        if self.name == "scan_angle" { F32 } else { self.scalar }
    }

    #[inline]
    pub fn read(&self, record: &[u8]) -> f64 {
        match self.bits {
            Some([lowest, count]) => f64::from(record[self.start] >> lowest & ((1 << count) - 1)),
            None => self.scalar.read(&record[self.start..], false) * self.step,
        }
    }

    /// The number nearest to a value that it can store.
    #[inline]
    fn nearest(&self, value: f64) -> f64 {
        match self.bits {
            Some([_, count]) => f64::from((value.round() as u8).min((1 << count) - 1)),
            None if self.scalar.is_float() => value,
            None => self.scalar.stored((value / self.step).round()),
        }
    }

    /// Its place in the record must be zero.
    #[inline]
    pub fn write(&self, value: f64, record: &mut [u8]) {
        match self.bits {
            Some([lowest, _]) => record[self.start] |= (self.nearest(value) as u8) << lowest,
            None => self.scalar.write(self.nearest(value), &mut record[self.start..][..self.scalar.size()]),
        }
    }

    /// NaN, which a merge leaves where a part had no value, counts as held.
    pub fn holds(&self, value: f64) -> bool {
        let leeway = if self.step == 1.0 { 0.0 } else { self.step };
        value.is_nan() || (self.nearest(value) * self.step - value).abs() <= leeway
    }
}

impl PointFormat {
    pub const ALL: [Self; 11] =
        [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7), Self(8), Self(9), Self(10)];
    pub const FULLEST: Self = Self(10);

    pub fn is_extended(self) -> bool {
        self.0 >= 6
    }

    fn has_time(self) -> bool {
        !matches!(self.0, 0 | 2)
    }

    fn time_start(self) -> usize {
        if self.is_extended() { 22 } else { 20 }
    }

    fn after_time(self) -> usize {
        self.time_start() + if self.has_time() { 8 } else { 0 }
    }

    pub fn color_start(self) -> Option<usize> {
        matches!(self.0, 2 | 3 | 5 | 7 | 8 | 10).then(|| self.after_time())
    }

    fn after_color(self) -> usize {
        self.after_time() + self.color_start().map_or(0, |_| 6)
    }

    fn nir_start(self) -> Option<usize> {
        matches!(self.0, 8 | 10).then(|| self.after_color())
    }

    fn after_nir(self) -> usize {
        self.after_color() + self.nir_start().map_or(0, |_| 2)
    }

    pub fn wave_packet_start(self) -> Option<usize> {
        matches!(self.0, 4 | 5 | 9 | 10).then(|| self.after_nir())
    }

    /// Without the extra bytes.
    pub fn record_length(self) -> usize {
        self.after_nir() + self.wave_packet_start().map_or(0, |_| WAVE_PACKET_BYTES)
    }

    /// All but the position, the colour and the wave packet.
    pub fn attributes(self) -> Vec<Attribute> {
        let mut attributes = if self.is_extended() { EXTENDED.to_vec() } else { LEGACY.to_vec() };
        if self.has_time() {
            attributes.push(whole("gps_time", self.time_start(), F64));
        }
        attributes.extend(self.nir_start().map(|start| whole("nir", start, U16)));
        attributes
    }

    pub fn attribute(self, name: &str) -> Option<Attribute> {
        self.attributes().into_iter().find(|attribute| attribute.name == name)
    }

    /// Whether it has a place for all that another has.
    pub fn includes(self, other: Self) -> bool {
        let parts = |format: Self| {
            let starts = [format.color_start(), format.nir_start(), format.wave_packet_start()];
            [format.is_extended(), format.has_time()].into_iter().chain(starts.map(|start| start.is_some()))
        };
        parts(self).zip(parts(other)).all(|(own, others)| own || !others)
    }

    pub fn least_minor_version(self) -> u8 {
        match self.0 {
            0..=3 => 2,
            4 | 5 => 3,
            _ => 4,
        }
    }
}

/// The attribute that a field stands for. Case and punctuation do not count, nor the prefix that CloudCompare adds.
pub fn standard_name(field_name: &str) -> Option<&'static str> {
    const OTHER_SPELLINGS: [(&str, &str); 7] = [
        ("scananglerank", "scan_angle"),
        ("scandirectionflag", "scan_direction"),
        ("nearinfrared", "nir"),
        ("syntheticflag", "synthetic"),
        ("keypointflag", "key_point"),
        ("withheldflag", "withheld"),
        ("overlapflag", "overlap"),
    ];
    let spelling = |name: &str| name.to_lowercase().replace(['_', ' ', '-'], "");
    let own = spelling(field_name);
    let own = own.strip_prefix("scalar").unwrap_or(&own);
    let other = OTHER_SPELLINGS.iter().find(|(other, _)| *other == own).map(|(_, name)| *name);
    other.or(PointFormat::FULLEST
        .attributes()
        .iter()
        .map(|attribute| attribute.name)
        .find(|name| spelling(name) == own))
}
