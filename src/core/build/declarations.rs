//! Finds the declarations that `kernels/prelude.h` describes.

use std::{fs, io, path::Path};

pub struct Source {
    /// Relative to `kernels/`, with forward slashes.
    pub path: String,
    pub constants: Vec<(String, String)>,
    pub records: Vec<Record>,
}

/// A shared struct, or the arguments of a kernel.
pub struct Record {
    pub name: String,
    pub role: Role,
    pub fields: Vec<Field>,
}

pub enum Role {
    Struct { alignment: String },
    Kernel { threads: String, per_block: bool },
}

pub struct Field {
    pub name: String,
    pub element: String,
    pub pointer: bool,
    pub array_len: Option<String>,
}

impl Source {
    /// The name of the PTX file that a `.cu` file becomes.
    pub fn module(&self) -> Option<String> {
        Some(self.path.strip_suffix(".cu")?.replace('/', "_"))
    }
}

pub fn read_sources(root: &Path) -> io::Result<Vec<Source>> {
    let mut pending = vec![root.to_owned()];
    let mut sources = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                pending.push(entry?.path());
            }
        } else if path.extension().is_some_and(|extension| extension == "cu" || extension == "h") {
            let relative = path.strip_prefix(root).map_err(io::Error::other)?.to_string_lossy().replace('\\', "/");
            sources.push(parse(relative, &fs::read_to_string(&path)?));
        }
    }
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(sources)
}

fn parse(path: String, text: &str) -> Source {
    let code: String = text.lines().flat_map(|line| ["\n", line.split("//").next().unwrap_or("")]).collect();
    let calls = |name: &str| -> Vec<Vec<String>> {
        let arguments = |rest: &str| rest.split(')').next().unwrap_or("").split(',').map(|a| a.trim().into()).collect();
        code.split(&format!("\n{name}(")).skip(1).map(arguments).collect()
    };
    let mut records = Vec::new();
    for form in ["SHARED_STRUCT", "KERNEL", "TUNED_KERNEL", "BLOCK_KERNEL"] {
        for arguments in calls(form) {
            let role = match form {
                "SHARED_STRUCT" => Role::Struct { alignment: arguments[1].clone() },
                "KERNEL" => Role::Kernel { threads: "256".into(), per_block: false },
                _ => Role::Kernel { threads: arguments[1].clone(), per_block: form == "BLOCK_KERNEL" },
            };
            let first_field = match form {
                "KERNEL" => 1,
                "TUNED_KERNEL" => 3,
                _ => 2,
            };
            let fields = arguments[first_field..].iter().map(|text| parse_field(text)).collect();
            records.push(Record { name: arguments[0].clone(), role, fields });
        }
    }
    let constants = calls("CONSTANT").into_iter().map(|call| (call[0].clone(), call[1].clone())).collect();
    Source { path, constants, records }
}

fn parse_field(text: &str) -> Field {
    let words: Vec<_> = text.split([' ', '\n', '*', '[', ']']).filter(|word| !["", "const"].contains(word)).collect();
    assert!(words.len() >= 2, "`{text}` is not a field");
    Field {
        element: words[0].into(),
        name: words[1].into(),
        pointer: text.contains('*'),
        array_len: words.get(2).map(|len| len.to_string()),
    }
}
