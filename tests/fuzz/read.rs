//! Writes whatever the fuzzer gives to the file that `FUZZ_FILE` names, and opens `FUZZ_OPENED`, which is that file or its case.
#![no_main]

use std::path::{Path, PathBuf};
use tetrascope_core::error::Result;
use tetrascope_formats as formats;
use tetrascope_scene::{CameraPath, Document};

fn follow(path: &CameraPath) {
    if let Some(spline) = path.spline() {
        spline.at(0.5);
    }
}

fn read_any(path: &Path) -> Result<()> {
    let opener = &Default::default();
    let warnings = &mut Vec::new();
    match formats::files::extension(path).as_str() {
        "tscope" => Document::open(path).map(|document| follow(&document.scene.camera_path)),
        "tpath" => CameraPath::open(path).map(|camera_path| follow(&camera_path)),
        _ if formats::cameras::are_at(path) => formats::cameras::read(path, opener, warnings).map(drop),
        _ => formats::read(&[path.into()], &Default::default(), opener, warnings)?.bounds().map(drop),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [path, opened] = ["FUZZ_FILE", "FUZZ_OPENED"].map(|name| PathBuf::from(std::env::var_os(name).expect("scripts/fuzz sets it")));
    std::fs::write(&path, bytes).unwrap();
    let _ = read_any(&opened);
});
