//! Builds the hierarchy of a splat scene, and saves a light version: `cargo run --release --example splats [SCENE]`.

use tetrascope::{Backend, Dataset, Demo, Engine, Error};

fn main() -> Result<(), Error> {
    let scene = std::env::args_os().nth(1).map_or_else(|| Dataset::demo(Demo::City), Dataset::open)?;
    let engine = Engine::new(Backend::Auto)?;
    let light = engine.cut(&engine.build_hierarchy(&scene)?, 3)?;
    light.save("light.spz")?;
    println!("light.spz has {} of {} splats", light.point_count(), scene.point_count());
    Ok(())
}
