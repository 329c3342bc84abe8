use crate::{Desk, number};

#[test]
fn reconstruction_gives_the_same_closed_mesh_on_any_number_of_threads() {
    let desk = Desk::new();
    desk.ball("ball.xyz", 4000);
    let report = desk.run("reconstruct ball.xyz --depth 6 -o one.ply --threads 1");
    desk.run("reconstruct ball.xyz --depth 6 -o three.ply --threads 3 --repeat 2");
    assert!(desk.read("one.ply") == desk.read("three.ply"));
    assert!(
        ["read", "upload", "compute", "download", "write", "solve"]
            .iter()
            .all(|stage| report["timings_ms"][stage].is_number())
    );
    let info = desk.run("info one.ply");
    assert!(
        info["triangles"] == report["triangles"]
            && info["boundary_edges"] == 0
            && (number(&info["volume"]) - 4.189).abs() < 0.02
    );
}

#[test]
fn failures_name_the_file_and_keep_the_older_output() {
    let desk = Desk::new();
    desk.write("speck.xyz", "1 1 1 0 0 1\n1 1 1 0 0 1\n");
    desk.write("out.ply", "older");
    assert!(desk.refused("reconstruct speck.xyz -o out.ply").contains("speck.xyz"));
    assert!(desk.refused("reconstruct speck.xyz -o out.vti").contains(".ply"));
    assert_eq!(desk.read("out.ply"), b"older");
    assert_eq!(desk.call("reconstruct speck.xyz --depth 40").status.code(), Some(2));
}

#[test]
fn a_missing_gpu_is_an_error_and_never_a_silent_switch() {
    assert!(Desk::new().refused("bench sort --scale 1e-6 --backend cuda --devices 99").contains("CUDA"));
    assert_eq!(Desk::new().run("bench sort --scale 1e-3 --devices 99")["backend"], "cpu");
}
