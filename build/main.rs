//! Compiles the kernels for the host, and writes the Rust twins of their declarations.

mod bindings;
mod declarations;

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sources = declarations::read_sources("kernels".as_ref())?;
    fs::write(out.join("kernels.rs"), bindings::rust(&sources))?;

    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(3).debug(false).include("kernels");
    build.flags(["-fno-exceptions", "-fno-rtti", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"]);
    // Windows keeps M_PI and its like behind this.
    build.define("_USE_MATH_DEFINES", None);
    // Results then do not depend on whether the processor fuses, or on what the compiler inlined.
    build.flag("-ffp-contract=off");
    build.flags(["-Wno-unused-function", "-Wno-maybe-uninitialized", "-Wno-missing-field-initializers"]);
    for source in sources.iter().filter(|source| source.module().is_some()) {
        let unit = out.join(source.path.replace(['/', '.'], "_") + ".cpp");
        fs::write(&unit, bindings::host_unit(source))?;
        build.file(unit);
    }
    let structs = out.join("shared_structs.cpp");
    fs::write(&structs, bindings::header_layouts(&sources))?;
    build.file(structs).try_compile("kernels")?;
    Ok(())
}
