//! Gives each input to the reader of the file that `FUZZ_FILE` names. `scripts/fuzz` runs this.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = std::env::var_os("FUZZ_FILE").expect("FUZZ_FILE is set");
    std::fs::write(&path, bytes).expect("FUZZ_FILE can be written");
    let _ = tetrascope::read_any(path.as_ref());
});
