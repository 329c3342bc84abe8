//! Compiles the kernels for the host, and writes the Rust twins of their declarations.

mod bindings;
mod declarations;

use declarations::Source;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What `host::has_avx2` looks for at run time.
const AVX2_FLAGS: [&str; 7] = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt", "-mf16c"];

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(3).debug(false).include("kernels");
    build.flags(["-fno-exceptions", "-fno-rtti", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"]);
    // Windows keeps M_PI and its like behind this.
    build.define("_USE_MATH_DEFINES", None);
    // Results then do not depend on whether the processor fuses, or on what the compiler inlined.
    build.flag("-ffp-contract=off");
    build.flags(["-Wno-unused-function", "-Wno-maybe-uninitialized", "-Wno-missing-field-initializers"]);
    build
}

/// Writes a C++ file for each module of kernels.
fn write_units(out: &Path, sources: &[Source], suffix: &str, text: fn(&Source) -> String) -> io::Result<Vec<PathBuf>> {
    let mut units = Vec::new();
    for source in sources {
        if let Some(module) = source.module() {
            let unit = out.join(format!("{module}{suffix}.cpp"));
            fs::write(&unit, text(source))?;
            units.push(unit);
        }
    }
    Ok(units)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sources = declarations::read_sources("kernels".as_ref())?;
    let has_avx2_build = env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64";
    fs::write(out.join("kernels.rs"), bindings::rust(&sources, has_avx2_build))?;

    let structs = out.join("shared_structs.cpp");
    fs::write(&structs, bindings::header_layouts(&sources))?;
    let units = write_units(&out, &sources, "", bindings::baseline_unit)?;
    compiler().files(units).file(structs).try_compile("kernels")?;
    if has_avx2_build {
        let units = write_units(&out, &sources, "_avx2", bindings::avx2_unit)?;
        compiler().flags(AVX2_FLAGS).files(units).try_compile("kernels_avx2")?;
    }
    Ok(())
}
