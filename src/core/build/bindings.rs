//! Writes the Rust side of the kernels' declarations, and the C++ tables that let a test compare the two layouts.

use crate::declarations::{Field, Record, Role, Source};

pub fn rust(sources: &[Source], has_avx2_build: bool) -> String {
    let avx2_prefix = if has_avx2_build { "tetrascope_avx2" } else { "tetrascope" };
    let records: Vec<&Record> = sources.iter().flat_map(|source| &source.records).collect();
    let mut code = String::new();
    let mut modules = Vec::new();
    let mut layouts = String::new();
    let mut kernels = 0;
    for source in sources {
        for (name, value) in &source.constants {
            code += &format!("pub const {name}: u32 = {value};\n");
        }
        for record in &source.records {
            let name = &record.name;
            let life = lifetime(&record.name, &records);
            code += &match &record.role {
                Role::Struct { alignment } if life.is_empty() => {
                    format!("#[repr(C, align({alignment}))] #[derive(Debug, Default, PartialEq, Pod, Zeroable)]")
                }
                Role::Struct { alignment } => format!("#[repr(C, align({alignment}))]"),
                Role::Kernel { .. } => "#[repr(C)]".into(),
            };
            let fields: String = record.fields.iter().map(|field| rust_field(field, &records)).collect();
            code += &format!(" #[derive(Clone, Copy)]\npub struct {name}{life} {{ {fields}}}\n");
            if let Role::Kernel { threads, per_block } = &record.role {
                let module = modules.len();
                let signature = "(args: *const c_void, first: u32, end: u32)";
                code += &format!("unsafe extern \"C\" {{ fn tetrascope_{name}{signature}; }}\n");
                if has_avx2_build {
                    code += &format!("unsafe extern \"C\" {{ fn {avx2_prefix}_{name}{signature}; }}\n");
                }
                code += &format!(
                    "impl{life} Kernel for {name}{life} {{ const INFO: KernelInfo = KernelInfo {{ name: c\"{name}\", \
                     index: {kernels}, module: {module}, threads: {threads}, per_block: {per_block}, host: tetrascope_{name}, \
                     host_avx2: {avx2_prefix}_{name} }}; }}\n"
                );
                kernels += 1;
            }
            let offsets: String = record.fields.iter().map(|f| format!("offset_of!({name}, {}), ", f.name)).collect();
            layouts += &format!(
                "{{ unsafe extern \"C\" {{ safe static tetrascope_layout_{name}: [usize; {}]; }} \
                 (\"{name}\", &const {{ [size_of::<{name}>(), align_of::<{name}>(), {offsets}] }}, \
                 &tetrascope_layout_{name}) }},\n",
                record.fields.len() + 2
            );
        }
        modules.extend(source.module().map(|module| {
            let file = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../kernels/ptx/{module}.ptx\")");
            format!("(\"{module}\", include_str!({file})),\n")
        }));
    }
    code += &format!("pub const KERNEL_COUNT: usize = {kernels};\n");
    code += &format!("pub static MODULES: [(&str, &str); {}] = [\n{}];\n", modules.len(), modules.concat());
    code + &format!(
        "#[cfg(test)] pub fn layouts() -> Vec<(&'static str, &'static [usize], &'static [usize])> {{\n\
         use std::mem::offset_of; vec![\n{layouts}] }}\n"
    )
}

/// A record borrows if it holds a pointer, directly or in a field.
fn lifetime(name: &str, records: &[&Record]) -> &'static str {
    let borrows = |field: &Field| field.pointer || !lifetime(&field.element, records).is_empty();
    if records.iter().any(|record| record.name == name && record.fields.iter().any(borrows)) { "<'a>" } else { "" }
}

fn rust_field(field: &Field, records: &[&Record]) -> String {
    let mut kind = match field.element.as_str() {
        "float" => "f32".into(),
        "double" => "f64".into(),
        other => format!("{other}{}", lifetime(other, records)),
    };
    if field.pointer {
        kind = format!("Ptr<'a, {kind}>");
    }
    if let Some(len) = &field.array_len {
        kind = format!("[{kind}; {len}]");
    }
    format!("pub {}: {kind}, ", field.name)
}

/// A C++ file that compiles one source for any processor.
pub fn baseline_unit(source: &Source) -> String {
    format!("#define HOST_ENTRY(name) tetrascope_##name\n{}", with_layouts(source))
}

/// A C++ file that compiles one source again, under other names. The namespace keeps the linker from taking a function
/// of this build for the same one of the baseline's.
pub fn avx2_unit(source: &Source) -> String {
    let system_headers = "#include <math.h>\n#include <stdint.h>\n#include <string.h>\n\
        #ifdef _MSC_VER\n#include <intrin.h>\n#endif\n";
    let entry = "#define HOST_ENTRY(name) tetrascope_avx2_##name\n";
    format!("{system_headers}{entry}namespace avx2 {{\n#include \"{}\"\n}}\n", source.path)
}

/// Includes a source, and exports the layouts of what it declares.
fn with_layouts(source: &Source) -> String {
    let mut code = format!("#include <stddef.h>\n#include \"{}\"\n", source.path);
    for record in &source.records {
        let name = &record.name;
        let kind = if matches!(record.role, Role::Struct { .. }) { name.clone() } else { format!("{name}_args") };
        let offsets: String = record.fields.iter().map(|field| format!("offsetof({kind}, {}), ", field.name)).collect();
        code += &format!("extern \"C\" const size_t tetrascope_layout_{name}[] = ");
        code += &format!("{{sizeof({kind}), alignof({kind}), {offsets}}};\n");
    }
    code
}

pub fn header_layouts(sources: &[Source]) -> String {
    let headers = sources.iter().filter(|source| source.module().is_none());
    format!("#include \"prelude.h\"\n{}", headers.map(with_layouts).collect::<String>())
}
