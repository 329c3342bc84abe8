//! Full disks, interruptions, little memory and absurd options.
#![cfg(unix)]

use crate::Desk;

impl Desk {
    fn file_count(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_older_file() {
    let desk = Desk::new();
    desk.ball("ball.xyz", 20_000);
    desk.write("out.ply", "older");
    let done = desk.shell("ulimit -f 8; tetrascope convert ball.xyz -o out.ply");
    assert!(done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains("out.ply"));
    assert_eq!((desk.read("out.ply"), desk.file_count()), (b"older".into(), 2));
}

#[test]
fn an_interrupted_write_leaves_the_older_file() {
    let desk = Desk::new();
    desk.write("out.ply", "older");
    let mut command = std::process::Command::new("sh");
    let script = format!("exec '{}' demo city -o out.ply", env!("CARGO_BIN_EXE_tetrascope"));
    let mut writer =
        command.args(["-c", &script]).current_dir(desk.0.path()).stdout(std::process::Stdio::null()).spawn().unwrap();
    while desk.file_count() == 1 && writer.try_wait().unwrap().is_none() {}
    desk.shell(&format!("kill -INT {}", writer.id()));
    // If the signal came too late, the new file is whole.
    let interrupted = writer.wait().unwrap().code() == Some(130);
    assert!(
        desk.file_count() == 1
            && ((interrupted && desk.read("out.ply") == b"older") || desk.run("info out.ply")["kind"] == "splats")
    );
}

#[test]
fn input_past_a_limit_is_refused_within_2_gb() {
    let desk = Desk::with_fixtures();
    desk.write(
        "huge.ply",
        "ply\nformat binary_little_endian 1.0\nelement vertex 900000000\nproperty float x\nend_header\n",
    );
    let mut path: serde_json::Value = serde_json::from_slice(&desk.read("path.tpath")).unwrap();
    path["keys"][0]["second"] = (-10_000).into();
    desk.write("slow.tpath", path.to_string());
    for (line, cause) in [
        ("info huge.ply", "cut short"),
        ("ftle flow.vtu --grid 2000,2000,2000", "limit"),
        ("ftle flow.vtu --grid 900,900,900", "memory"),
        ("trace flow.vtu --sphere 0,0,0,1 --count 700000000", "memory"),
        (r#"fly ball.csv --path slow.tpath --rate 240"#, "frames"),
        ("trace flow.vtu --grid 2,2,2 --step 1e-30", "too small"),
    ] {
        let done = desk.shell(&format!("ulimit -d 2000000; tetrascope {line} --backend cpu --threads 2"));
        assert!(
            done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains(cause),
            "{line}: {done:?}"
        );
    }
}

#[test]
fn memory_that_runs_out_anywhere_ends_in_a_message() {
    let desk = Desk::new();
    desk.write("many.obj", "v 1 2 3\n".repeat(4_000_000));
    let done = desk.shell("ulimit -d 150000; tetrascope convert many.obj -o out.ply --backend cpu --threads 1");
    assert!(done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains("memory"), "{done:?}");
    assert_eq!(desk.file_count(), 1);
}

#[test]
fn absurd_options_get_a_message() {
    let desk = Desk::with_fixtures();
    let lines = [
        "reconstruct ball.csv --depth 99",
        "reconstruct ball.csv --cell-size 0",
        "neighbors ball.csv -k 0",
        "smooth ball.csv --lambda nan",
        "smooth ball.csv --lambda 1e30",
        "filter ball.csv --voxel 1e-300",
        "transform ball.csv --scale 1e300",
        "ftle flow.vtu --grid 0,1,1",
        "ftle flow.vtu --grid 3,3,3 --duration 1e300",
        "lod cut tree.hier --tau -1",
        r#"apply flow.vtu --operation {"trace":{"lines":true,"tracing":{"seeding":{"points":[]},"timing":{"integrator":"rk4"},"precision":"f32","boundaries":{"walls":[],"openings":[]},"grouping":{"regroup":"auto","margin":0}}}}"#,
        r#"apply ball.csv --operation {"normals":{"k":999,"flip":false}}"#,
    ];
    for line in lines {
        let done = desk.call(line);
        assert!(matches!(done.status.code(), Some(1 | 2)) && !done.stderr.is_empty(), "{line}: {done:?}");
    }
}

#[test]
fn paths_may_have_spaces_accents_and_a_leading_dash() {
    let desk = Desk::with_fixtures();
    let done = desk.shell("mkdir 'é x'; cp ball.csv './-a ü.CSV'; tetrascope convert --output='é x/-b.ply' -- '-a ü.CSV'; tetrascope info 'é x/-b.ply'");
    assert!(String::from_utf8_lossy(&done.stdout).ends_with("colors: false\n"), "{done:?}");
}
