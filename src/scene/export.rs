//! Saves data in any format, computing what the format needs beyond the data itself.

use std::path::Path;
use tetrascope_algorithms::splats::{Simplifier, Views, bytes_per_leaf};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Splats, Warnings};
use tetrascope_core::error::Result;
use tetrascope_formats::{self as formats, WriteOptions, streamed_sog};

/// The scene, and then ever lighter ones with half the splats of the last.
fn levels_of(device: &Device, splats: &Splats, options: WriteOptions) -> Result<Vec<Splats>> {
    let device = &device.with_room_for(splats.leaves * bytes_per_leaf(splats))?;
    let full = splats.flat(device)?.up_to_degree(options.sh_degree)?;
    let mut levels = vec![full.clone()];
    if options.levels > 1 {
        let simplifier = Simplifier::new(device, &Views::new(device, &full, &[])?)?;
        for level in 1..options.levels {
            levels.push(simplifier.cut(device, full.leaves.div_ceil(1 << level))?);
        }
    }
    Ok(levels)
}

pub fn export(device: &Device, path: &Path, data: &Data, options: WriteOptions, warnings: &mut Warnings) -> Result<()> {
    match data {
        Data::Splats(splats) if streamed_sog::is_at(path) => {
            streamed_sog::write(path, &levels_of(device, splats, options)?, device.progress(), warnings)
        }
        _ => formats::write(path, data, options, device.progress(), warnings),
    }
}
