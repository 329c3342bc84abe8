//! `.splat`, from Kevin Kwok's viewer: 32 bytes a splat, with no header and one colour.

use super::{byte, constant_band, prepare};
use crate::{Sink, Source, bytes};
use glam::{U8Vec4, Vec3};
use tetrascope_core::data::{Data, Splat, Splats};
use tetrascope_core::error::{Result, ensure};

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Record {
    position: Vec3,
    scale: Vec3,
    color: U8Vec4,
    rotation: U8Vec4,
}

pub fn read(source: &mut Source) -> Result<Data> {
    let all = source.bytes;
    ensure!(all.len().is_multiple_of(size_of::<Record>()), "the file is cut short: a splat takes 32 bytes");
    let splat = |index| {
        let record: Record = bytes::item(all, index);
        let color = record.color.as_vec4() / 255.0;
        Splat {
            position: record.position.as_dvec3(),
            log_scale: record.scale.abs().map(f32::ln),
            rotation: record.rotation.as_vec4() - 128.0,
            opacity: color.w,
            harmonics: [constant_band(color.truncate()); 16],
        }
    };
    Splats::from_fn(all.len() / size_of::<Record>(), 0, splat, source.warnings).map(Data::Splats)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = prepare(data, "splat", sink)?;
    let unpack = splats.unpacker()?;
    crate::chunks::write_rows(sink.out, splats.leaves, |index, row| {
        let splat = unpack(index);
        row.extend_from_slice(bytemuck::bytes_of(&Record {
            position: splat.position.as_vec3(),
            scale: splat.log_scale.exp(),
            color: splat.base_color().extend(splat.opacity).to_array().map(byte).into(),
            rotation: (splat.rotation * 128.0 + 128.0).round().as_u8vec4(),
        }));
        Ok(())
    })
}
