//! Computes a slice of FTLE through the demo's vessel, over one heartbeat: `cargo run --release --example ftle`.

use tetrascope::{Backend, Dataset, Demo, Engine, Error};

fn main() -> Result<(), Error> {
    let slice = Engine::new(Backend::Auto)?.ftle(&Dataset::demo(Demo::Flow)?, [220, 1, 96], 0.0, 1.0)?;
    slice.save("ftle.vti")?;
    println!("ftle.vti has values up to {}", slice.field("ftle")?.iter().copied().fold(f32::NAN, f32::max));
    Ok(())
}
