//! PoissonRecon's binary points: no header, and six little-endian floats a point.

use super::Source;
use super::columns::{self, Column};
use tetrascope_core::data::{Data, Scalar};
use tetrascope_core::error::{Result, ensure};

pub fn read(source: &mut Source) -> Result<Data> {
    let bytes = source.bytes;
    let names = ["x", "y", "z", "nx", "ny", "nz"];
    let stride = 24;
    ensure!(
        !bytes.is_empty() && bytes.len().is_multiple_of(stride),
        "the file is cut short: a point takes {stride} bytes"
    );
    let column = |n: usize| Column::little_endian(names[n], &bytes[4 * n..], stride, Scalar::F32);
    columns::cloud(columns::points(bytes.len() / stride, &[0, 1, 2, 3, 4, 5].map(column))?, source.warnings)
}
