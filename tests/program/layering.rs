use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        _ if path.ends_with("tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|path| !path.ends_with("tests.rs"))),
    }
}

#[test]
fn each_module_uses_only_those_listed_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules: Vec<&str> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!(modules[0], "error");
    for (place, module) in modules.iter().enumerate() {
        let mut forbidden: Vec<String> = modules[place + 1..].iter().map(|later| format!("crate::{later}")).collect();
        let owned = [("app", "egui::"), ("cli", "clap::"), ("compute", "cudarc::")];
        forbidden.extend(owned.iter().filter(|(owner, _)| owner != module).map(|(_, name)| name.to_string()));
        for path in sources(&root.join(module)) {
            let text = std::fs::read_to_string(&path).unwrap();
            assert_eq!(forbidden.iter().find(|name| text.contains(*name)), None, "in {}", path.display());
        }
    }
}
