//! `.ksplat`, from Mark Kellogg's GaussianSplats3D, at compression levels 0 to 2.

use super::constant_band;
use crate::Source;
use crate::bytes::{item, take};
use glam::{U8Vec4, U16Vec3, Vec3, Vec4};
use half::f16;
use tetrascope_core::data::{Data, Splat, Splats};
use tetrascope_core::error::{Result, ensure};

struct Section<'a> {
    /// Among the file's splats.
    first: usize,
    degree: usize,
    /// The first splat and the centre of each bucket.
    buckets: Vec<(usize, Vec3)>,
    /// A stored position of `range` is the bucket's centre, and one more is `step` further.
    range: f32,
    step: f32,
    record_bytes: usize,
    records: &'a [u8],
}

impl<'a> Section<'a> {
    /// Takes the section's data off the front of `rest`.
    fn read(header: &[u8], level: u16, first: usize, rest: &mut &'a [u8]) -> Result<Self> {
        let word = |offset: usize| item::<u32>(header, offset / 4) as usize;
        let count = word(0);
        let capacity = word(4);
        let bucket_size = word(8);
        let bucket_count = word(12);
        let block_side = item::<f32>(header, 4);
        let stated_range = word(24);
        let full = word(32);
        let partial = word(36);
        let degree = usize::from(item::<u16>(header, 20));
        ensure!(count <= capacity && degree <= 3, "a section's header is corrupt");
        let sizes = take(rest, partial, 4)?;
        let centers = take(rest, bucket_count, 12)?;
        let record_bytes = if level == 0 { 44 } else { 24 } + 3 * ((degree + 1).pow(2) - 1) * (4 >> level);
        let records = &take(rest, capacity, record_bytes)?[..count * record_bytes];
        let mut buckets = Vec::new();
        let mut end = 0;
        for bucket in 0..bucket_count.min(full + partial) {
            buckets.push((end, item(centers, bucket)));
            end += bucket.checked_sub(full).map_or(bucket_size, |index| item::<u32>(sizes, index) as usize);
        }
        ensure!(level == 0 || end >= count, "a section has too few buckets for its splats");
        let range = if stated_range == 0 { 32767.0 } else { stated_range as f32 };
        Ok(Self { first, degree, buckets, range, step: block_side / 2.0 / range, record_bytes, records })
    }

    /// `span` is what the bytes of level 2's harmonics cover.
    fn splat(&self, index: usize, level: u16, span: [f32; 2]) -> Splat {
        let record = &self.records[index * self.record_bytes..][..self.record_bytes];
        let real = |bytes, n| if level == 0 { item::<f32>(bytes, n) } else { item::<f16>(bytes, n).to_f32() };
        let position = if level == 0 {
            item(record, 0)
        } else {
            let (_, center) = self.buckets[self.buckets.partition_point(|&(first, _)| first <= index) - 1];
            center + (item::<U16Vec3>(record, 0).as_vec3() - self.range) * self.step
        };
        let (color, higher) = record[if level == 0 { 40 } else { 20 }..].split_at(4);
        let color = item::<U8Vec4>(color, 0).as_vec4() / 255.0;
        let value = |n: usize| {
            if level == 2 { span[0] + f32::from(higher[n]) / 255.0 * (span[1] - span[0]) } else { real(higher, n) }
        };
        let mut harmonics = [Vec3::ZERO; 16];
        harmonics[0] = constant_band(color.truncate());
        // Each band has all its reds, then its greens, then its blues.
        for (band, n) in (1..=self.degree).flat_map(|band| (0..2 * band + 1).map(move |n| (band, n))) {
            harmonics[band * band + n] =
                [0, 1, 2].map(|channel| value(3 * (band * band - 1) + channel * (2 * band + 1) + n)).into();
        }
        Splat {
            position: position.as_dvec3(),
            log_scale: [3, 4, 5].map(|n| real(record, n).abs().ln()).into(),
            rotation: Vec4::from_array([6, 7, 8, 9].map(|n| real(record, n))),
            opacity: color.w,
            harmonics,
        }
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let rest = &mut &source.bytes[..];
    let header = take(rest, 1, 4096)?;
    let level: u16 = item(header, 10);
    ensure!(header[0] == 0 && header[1] >= 1, "ksplat version {}.{} is unknown", header[0], header[1]);
    ensure!(level <= 2, "compression level {level} is unknown");
    let span = Some([9, 10].map(|n| item::<f32>(header, n))).filter(|span| *span != [0.0; 2]).unwrap_or([-1.5, 1.5]);
    let mut sections = Vec::new();
    let mut count = 0;
    for header in take(rest, item::<u32>(header, 1) as usize, 1024)?.chunks(1024) {
        let section = Section::read(header, level, count, rest)?;
        count += section.records.len() / section.record_bytes;
        sections.push(section);
    }
    let splat = |index: usize| {
        let section = &sections[sections.partition_point(|section| section.first <= index) - 1];
        section.splat(index - section.first, level, span)
    };
    let degree = sections.iter().map(|section| section.degree as u32).max().unwrap_or(0);
    Splats::from_fn(count, degree, splat, source.warnings).map(Data::Splats)
}
