//! Finds a place in the point record for all that a cloud carries.

use super::NORMAL_NAMES;
use super::extra_bytes::{Descriptor, NAME_BYTES};
use super::quantization::Quantization;
use super::read::UNDESCRIBED;
use super::record::{Attribute, PointFormat, WAVE_PACKET, WAVE_PACKET_BYTES, standard_name};
use crate::columns::normals_to_write;
use rayon::prelude::*;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Coordinates, CrsRecord, Field, Numbers, Points, Scalar, UniqueNames, Warnings};
use tetrascope_core::error::{Result, ensure};

/// A field that fills an attribute, once it is multiplied by `factor` and `shift` is added.
struct Standard<'a> {
    name: &'static str,
    numbers: Numbers<'a>,
    factor: f64,
    shift: f64,
}

/// Some components of a field, from `first` on.
struct Extra<'a> {
    descriptor: Descriptor,
    numbers: Numbers<'a>,
    first: usize,
}

enum Colors<'a> {
    Bytes(&'a [u32]),
    /// With what each value is multiplied by.
    Exact(Numbers<'a>, f64),
}

pub struct Layout<'a> {
    pub format: PointFormat,
    pub quantization: Quantization,
    pub record_length: usize,
    coordinates: Coordinates<'a>,
    standard: Vec<(Attribute, Standard<'a>)>,
    /// Those that have no field, and are not zero by default.
    single_returns: Vec<Attribute>,
    colors: Option<Colors<'a>>,
    wave_packets: Option<Numbers<'a>>,
    extra: Vec<Extra<'a>>,
    undescribed: Option<Numbers<'a>>,
}

impl<'a> Standard<'a> {
    fn new(name: &'static str, field: &'a Field, warnings: &mut Warnings) -> Result<Self> {
        let mut own = Self { name, numbers: field.numbers()?, factor: 1.0, shift: 0.0 };
        if name != "intensity" || field.scalar() == Scalar::U16 {
            return Ok(own);
        }
        let values = || (0..field.len()).into_par_iter().map(|row| own.numbers.get(row, 0));
        let least = values().reduce(|| 0.0, f64::min);
        let greatest = values().reduce(|| 0.0, f64::max);
        // Other formats give it from 0 to 1.
        let are_fractions = field.scalar().is_float() && greatest - least <= 1.0 && greatest > least;
        if are_fractions || greatest - least > 65535.0 {
            own.factor = 65535.0 / (greatest - least).max(1.0);
            warnings.push(format!("LAS holds intensity from 0 to 65535, so it was multiplied by {:.5}.", own.factor));
        }
        if least < 0.0 {
            own.shift = -least * own.factor;
            warnings.push(format!("LAS holds no negative intensity, so {} was added to it.", own.shift));
        }
        Ok(own)
    }

    #[inline]
    fn value(&self, row: usize) -> f64 {
        self.numbers.get(row, 0) * self.factor + self.shift
    }

    fn fits(&self, attribute: Attribute, count: usize) -> bool {
        (0..count).into_par_iter().all(|row| attribute.holds(self.value(row)))
    }

    /// The older formats serve if they hold its values, or if it is all zero and they lack it.
    fn needs_extended(&self, count: usize) -> bool {
        match (PointFormat(5).attribute(self.name), PointFormat::FULLEST.attribute(self.name)) {
            (Some(old), Some(new)) => !self.fits(old, count) && (self.name != "intensity" || self.fits(new, count)),
            _ => (0..count).into_par_iter().any(|row| self.value(row).abs() > 0.0),
        }
    }
}

fn colors_of(points: &Points) -> Result<Option<Colors<'_>>> {
    let Some(exact) = points.exact_colors() else {
        return Ok(points.colors().map(Array::host).transpose()?.map(Colors::Bytes));
    };
    // Many LAS files use only the low 8 bits, and stay that way.
    let is_own = points.las_header().is_some() && exact.channels.scalar() == Scalar::U16;
    Ok(Some(Colors::Exact(exact.channels.numbers()?, if is_own { 1.0 } else { 65535.0 / exact.full_scale })))
}

/// The extra bytes, with those of the points' own file first and described as they were there.
fn extra_of<'a>(points: &'a Points, fields: &[&'a Field], warnings: &mut Warnings) -> Result<Vec<Extra<'a>>> {
    // Each is a name, the numbers, and the components that are meant.
    let mut wanted = Vec::new();
    for field in fields {
        wanted.push((field.name.as_str(), field.numbers()?, 0..field.components()));
    }
    if let Some(normals) = normals_to_write(points)? {
        wanted.extend((0..3).map(|axis| (NORMAL_NAMES[axis], normals, axis..axis + 1)));
    }
    let mut extra = Vec::new();
    let mut names = UniqueNames::default();
    for (name, bytes) in points.las_header().iter().flat_map(|header| &header.extra_bytes) {
        let descriptor = Descriptor::parse(*bytes)?.without_range();
        let found = wanted.iter().position(|(own, numbers, components)| {
            own == name
                && components.len() == descriptor.components()
                && descriptor.holds(numbers, components.start, points.len())
        });
        if let Some((_, numbers, components)) = found.map(|index| wanted.remove(index)) {
            names.claim(&descriptor.name());
            extra.push(Extra { descriptor, numbers, first: components.start });
        }
    }
    for (name, numbers, components) in wanted {
        for first in components.clone() {
            let whole = if components.len() > 1 { format!("{name}_{first}") } else { name.into() };
            let mut written = names.claim(&whole);
            if written.len() > NAME_BYTES {
                written = names.claim(&whole[..whole.floor_char_boundary(NAME_BYTES - 6)]);
                warnings
                    .push(format!("LAS has room for names of {NAME_BYTES} bytes, so `{whole}` became `{written}`."));
            }
            extra.push(Extra { descriptor: Descriptor::new(&written, numbers.scalar), numbers, first });
        }
    }
    Ok(extra)
}

impl<'a> Layout<'a> {
    pub fn new(points: &'a Points, warnings: &mut Warnings) -> Result<Self> {
        let count = points.len();
        let header = points.las_header();
        let mut standard: Vec<Standard> = Vec::new();
        let mut others = Vec::new();
        let mut wave_packets = None;
        let mut undescribed = None;
        for field in points.fields() {
            let is_extra = header.is_some_and(|header| header.extra_bytes.iter().any(|(own, _)| *own == field.name));
            let is_bytes = header.is_some() && !is_extra && field.scalar() == Scalar::U8;
            let name = standard_name(&field.name).filter(|_| field.components() == 1 && !is_extra);
            if let Some(name) = name.filter(|&name| standard.iter().all(|own| own.name != name)) {
                standard.push(Standard::new(name, field, warnings)?);
            } else if is_bytes && field.name == WAVE_PACKET && field.components() == WAVE_PACKET_BYTES {
                wave_packets = Some(field.numbers()?);
            } else if is_bytes && field.name == UNDESCRIBED {
                undescribed = Some(field.numbers()?);
            } else {
                others.push(field);
            }
        }

        let colors = colors_of(points)?;
        // The newer formats require the coordinate system as text, so GeoTIFF keys stay with the older ones.
        let has_only_wkt = points.crs().is_some_and(|records| records.iter().all(|own| own.id == CrsRecord::WKT));
        let least = header.map_or(PointFormat(if has_only_wkt { 6 } else { 0 }), |own| PointFormat(own.point_format));
        let is_extended = least.is_extended() || standard.iter().any(|own| own.needs_extended(count));
        let has = |name: &str| standard.iter().any(|own| own.name == name);
        let suits = |format: &PointFormat| {
            format.includes(least)
                && (format.is_extended() || !is_extended)
                && (format.color_start().is_some() || colors.is_none())
                && (format.wave_packet_start().is_some() || wave_packets.is_none())
                && ["gps_time", "nir"].iter().all(|name| format.attribute(name).is_some() || !has(name))
        };
        let format = PointFormat::ALL.into_iter().find(suits).unwrap_or(PointFormat::FULLEST);
        let missing_returns = ["return_number", "number_of_returns"].into_iter().filter(|name| !has(name));
        let single_returns = missing_returns.filter_map(|name| format.attribute(name)).collect();
        let standard: Vec<_> =
            standard.into_iter().filter_map(|own| Some((format.attribute(own.name)?, own))).collect();
        for (attribute, own) in &standard {
            if own.factor == 1.0 && own.numbers.scalar != attribute.field_type() && !own.fits(*attribute, count) {
                warnings
                    .push(format!("LAS holds {} as small whole numbers, so some were rounded or capped.", own.name));
            }
        }

        let quantization = Quantization::choose(points)?;
        if let Some(error) = quantization.notable_error {
            warnings
                .push(format!("Far strays leave LAS too few digits: points moved by up to {error:.1e}. Crop first."));
        }
        let extra = extra_of(points, &others, warnings)?;
        let extra_length: usize = extra.iter().map(|own| own.descriptor.length()).sum();
        let record_length = format.record_length() + extra_length + undescribed.map_or(0, |bytes| bytes.components);
        ensure!(record_length <= u16::MAX.into(), "a LAS record has no room for {record_length} bytes");
        let coordinates = points.coordinates()?;
        Ok(Self {
            format,
            quantization,
            record_length,
            coordinates,
            standard,
            single_returns,
            colors,
            wave_packets,
            extra,
            undescribed,
        })
    }

    /// The contents of the record that describes the extra bytes.
    pub fn descriptors(&self) -> Vec<u8> {
        self.extra.iter().flat_map(|own| own.descriptor.bytes).collect()
    }

    /// `record` must be all zero.
    pub fn fill(&self, row: usize, record: &mut [u8]) {
        record[..12].copy_from_slice(bytemuck::bytes_of(&self.quantization.steps(self.coordinates.get(row))));
        for (attribute, own) in &self.standard {
            attribute.write(own.value(row), record);
        }
        for attribute in &self.single_returns {
            attribute.write(1.0, record);
        }
        if let (Some(colors), Some(start)) = (&self.colors, self.format.color_start()) {
            let channels = [0, 1, 2].map(|channel| match colors {
                Colors::Bytes(colors) => 257 * u16::from(colors[row].to_le_bytes()[channel]),
                Colors::Exact(numbers, factor) => (numbers.get(row, channel) * factor).round() as u16,
            });
            record[start..][..6].copy_from_slice(bytemuck::bytes_of(&channels));
        }

        if let (Some(packets), Some(start)) = (self.wave_packets, self.format.wave_packet_start()) {
            record[start..][..WAVE_PACKET_BYTES].copy_from_slice(packets.row(row));
        }
        let mut start = self.format.record_length();
        for Extra { descriptor, numbers, first } in &self.extra {
            descriptor.write(numbers, *first, row, &mut record[start..][..descriptor.length()]);
            start += descriptor.length();
        }
        if let Some(bytes) = self.undescribed {
            record[start..].copy_from_slice(bytes.row(row));
        }
    }
}
