//! The built program through its command line, and the library through its public API.

mod flow;
mod images;
mod library;
mod outputs;
mod splats;
mod surface;
mod survival;
mod workbench;

use serde_json::Value;
use std::process::{Command, Output};

/// A folder in which the program is run.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn call(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tetrascope"));
        command.args(line.split(' ')).arg("--json").current_dir(self.0.path()).output().unwrap()
    }

    /// Runs a POSIX shell, which finds the program by its name.
    fn shell(&self, script: &str) -> Output {
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_tetrascope")).with_file_name("");
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        Command::new("sh").args(["-ec", script]).env("PATH", path).current_dir(self.0.path()).output().unwrap()
    }

    /// With the files of version 1 of our formats.
    fn with_fixtures() -> Self {
        let desk = Self::new();
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/1")).unwrap().flatten() {
            std::fs::copy(entry.path(), desk.0.path().join(entry.file_name())).unwrap();
        }
        desk
    }

    fn run(&self, line: &str) -> Value {
        let output = self.call(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The message of a command that must fail.
    fn refused(&self, line: &str) -> String {
        let output = self.call(line);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{line}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// Writes points and normals on the unit sphere.
    fn ball(&self, name: &str, count: u32) {
        let row = |n: u32| {
            let z = f64::from(2 * n + 1) / f64::from(count) - 1.0;
            let angle = f64::from(n) * 2.399_963_229_728_653;
            let point = format!("{} {} {z}", (1.0 - z * z).sqrt() * angle.cos(), (1.0 - z * z).sqrt() * angle.sin());
            format!("{point} {point}\n")
        };
        self.write(name, (0..count).map(row).collect::<String>());
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
