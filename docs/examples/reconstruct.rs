//! Turns a scan into a mesh: `cargo run --release --example reconstruct [SCAN]`.

use tetrascope::{Backend, Dataset, Demo, Engine, Error};

fn main() -> Result<(), Error> {
    let scan = std::env::args_os().nth(1).map_or_else(|| Dataset::demo(Demo::Surface), Dataset::open)?;
    let mesh = Engine::new(Backend::Auto)?.reconstruct(&scan, 8)?;
    for warning in mesh.warnings().iter() {
        eprintln!("{warning}");
    }
    mesh.save("mesh.ply")?;
    println!("mesh.ply has {} vertices, from {} points", mesh.point_count(), scan.point_count());
    Ok(())
}
