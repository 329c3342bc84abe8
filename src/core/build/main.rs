//! Compiles the kernels for the host, and writes the Rust twins of their declarations.

mod bindings;
mod declarations;

use declarations::Source;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

const KERNELS: &str = "../../kernels";
/// What `host::has_avx2` looks for at run time.
const GNU_AVX2_FLAGS: [&str; 7] = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt", "-mf16c"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A generated C++ file.
struct Unit {
    name: String,
    text: String,
}

/// No build fuses a product and a sum unasked. Results then depend neither on the processor nor on what was inlined.
fn compiler(uses_avx2: bool) -> Result<cc::Build> {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(3).debug(false).include(KERNELS);
    // Windows keeps M_PI and its like behind this.
    build.define("_USE_MATH_DEFINES", None);
    let tool = build.try_get_compiler()?;
    if tool.is_like_msvc() {
        // From Visual Studio 2022 on, /fp:precise does not fuse.
        build.flags(["/GR-", "/permissive-", "/fp:precise", "/W3"]);
        // Microsoft's older preprocessor passes a macro's many arguments on as one.
        build.flag(if tool.is_like_clang_cl() { "/clang:-ffp-contract=off" } else { "/Zc:preprocessor" });
        build.flags(uses_avx2.then_some("/arch:AVX2"));
    } else {
        build.flags(["-fno-exceptions", "-fno-rtti", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"]);
        build.flag("-ffp-contract=off");
        build.flags(["-Wno-unused-function", "-Wno-maybe-uninitialized", "-Wno-missing-field-initializers"]);
        build.flags(GNU_AVX2_FLAGS.iter().filter(|_| uses_avx2));
        // GCC aligns no stack frame past 16 bytes on Windows, yet spills vectors as if it did (its bug 54412).
        if tool.is_like_gnu() && env::var("CARGO_CFG_TARGET_OS")? == "windows" {
            build.flag("-Wa,-muse-unaligned-vector-move");
        }
    }
    Ok(build)
}

fn units(sources: &[Source], suffix: &str, text: fn(&Source) -> String) -> Vec<Unit> {
    let unit = |source: &Source| Some(Unit { name: source.module()? + suffix, text: text(source) });
    sources.iter().filter_map(unit).collect()
}

/// Hashes a text and every file that it includes by `#include "..."`, which count from `folder`.
fn hash_with_includes(text: &str, folder: &Path, hasher: &mut DefaultHasher) -> Result<()> {
    text.hash(hasher);
    for name in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"')) {
        let path = folder.join(name);
        hash_with_includes(&fs::read_to_string(&path)?, &path.with_file_name(""), hasher)?;
    }
    Ok(())
}

/// Returns the units' object files. Each is named after all that went into it, so only those that are missing are compiled.
fn compile(mut compiler: cc::Build, units: Vec<Unit>, out: &Path) -> Result<Vec<PathBuf>> {
    let command = format!("{:?}", compiler.try_get_compiler()?.to_command());
    let mut objects = Vec::new();
    let mut missing = Vec::new();
    for unit in units {
        let mut hasher = DefaultHasher::new();
        command.hash(&mut hasher);
        hash_with_includes(&unit.text, KERNELS.as_ref(), &mut hasher)?;
        let object = out.join(format!("{}-{:016x}.o", unit.name, hasher.finish()));
        if !object.exists() {
            let source = out.join(unit.name + ".cpp");
            fs::write(&source, unit.text)?;
            compiler.file(source);
            missing.push(object.clone());
        }
        objects.push(object);
    }
    for (compiled, object) in compiler.try_compile_intermediates()?.iter().zip(missing) {
        fs::rename(compiled, object)?;
    }
    Ok(objects)
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={KERNELS}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sources = declarations::read_sources(KERNELS.as_ref())?;
    let has_avx2_build = env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64";
    fs::write(out.join("kernels.rs"), bindings::rust(&sources, has_avx2_build))?;

    let mut baseline = units(&sources, "", bindings::baseline_unit);
    baseline.push(Unit { name: "shared_structs".into(), text: bindings::header_layouts(&sources) });
    let mut objects = compile(compiler(false)?, baseline, &out)?;
    if has_avx2_build {
        objects.extend(compile(compiler(true)?, units(&sources, "_avx2", bindings::avx2_unit), &out)?);
    }
    compiler(false)?.objects(objects).try_compile("kernels")?;
    Ok(())
}
