//! Esri's ASCII raster of heights, as a point in the middle of each cell that has one.

use super::columns::{self, Column};
use super::{Source, text};
use std::collections::HashMap;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure, failure};

pub fn is_raster(contents: &str) -> bool {
    let first = contents.split_whitespace().next().unwrap_or("");
    first.eq_ignore_ascii_case("ncols") || first.eq_ignore_ascii_case("nrows")
}

pub fn read(contents: &str, source: &mut Source) -> Result<Data> {
    let number = |word: &str| text::number(word).ok_or_else(|| failure!("`{word:.40}` is not a number"));
    let mut words = contents.split_whitespace().peekable();
    let mut header = HashMap::new();
    while let Some(key) = words.next_if(|word| text::number(word).is_none()) {
        header.insert(key.to_lowercase(), number(words.next().unwrap_or(""))?);
    }
    let needed = |key: &str| header.get(key).copied().ok_or_else(|| failure!("the raster has no {key}"));
    let columns = columns::index(needed("ncols")?) as usize;
    let rows = columns::index(needed("nrows")?) as usize;
    ensure!(columns > 0 && rows > 0, "the raster has no cells");
    let width = needed("dx").or_else(|_| needed("cellsize"))?;
    let height = needed("dy").or_else(|_| needed("cellsize"))?;
    let west = needed("xllcenter").or_else(|_| needed("xllcorner").map(|edge| edge + width / 2.0))?;
    let south = needed("yllcenter").or_else(|_| needed("yllcorner").map(|edge| edge + height / 2.0))?;
    let no_data = needed("nodata_value").unwrap_or(-9999.0);

    let mut points = Vec::new();
    let mut count = 0;
    for word in words {
        source.opener.progress.check()?;
        let z = number(word)?;
        if z != no_data && !z.is_nan() {
            // The first row is the northernmost.
            let rows_below = rows as f64 - 1.0 - (count / columns) as f64;
            points.push([west + width * (count % columns) as f64, south + height * rows_below, z]);
        }
        count += 1;
    }
    ensure!(count == columns * rows, "the raster declares {columns} by {rows} cells, but holds {count}");
    let table = Column::of_table(["x", "y", "z"], points.as_flattened());
    columns::cloud(columns::points(points.len(), &table)?, source.warnings)
}
