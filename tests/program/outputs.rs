//! No output destroys an input or the result of another job, and none is left half new.

use crate::Desk;

const SERIES: &str = "ftle flow.vtu --grid 3,3,3 --every 0.125";

impl Desk {
    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path().join(folder)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }
}

#[test]
fn an_input_is_replaced_only_by_an_edit_of_itself() {
    let desk = Desk::with_fixtures();
    desk.run("convert ball.csv -o ball.ply");
    desk.run("convert ball.csv -o other.ply");
    desk.write("flow.pvd", "<VTKFile><Collection><DataSet timestep='0' file='flow.vtu'/></Collection></VTKFile>");
    for (line, input) in [
        ("trace flow.vtu --seeds ball.csv --duration 0.1 -o ./ball.csv", "ball.csv"),
        ("reconstruct ball.ply --depth 4 -o ball.ply", "ball.ply"),
        ("distance ball.ply other.ply -o other.ply", "other.ply"),
        ("convert flow.pvd -o flow.vtu", "flow.vtu"),
        ("ftle flow.pvd --grid 3,3,3 --duration 0.1 --series 2 --every 0.1 --overwrite -o flow.pvd", "flow.pvd"),
    ] {
        let before = desk.read(input);
        assert!(desk.refused(line).contains("is an input"), "{line}");
        assert_eq!(desk.read(input), before);
    }
    desk.run("smooth ball.ply -o ball.ply");
}

#[test]
fn a_series_is_replaced_only_when_asked_and_then_whole() {
    let desk = Desk::with_fixtures();
    desk.run(&format!("{SERIES} --duration 0.25 --series 3 -o out.pvd"));
    let list = desk.read("out.pvd");
    let member = desk.read("out_0001.vti");
    assert!(desk.refused(&format!("{SERIES} --duration 0.26 --series 2 -o out.pvd")).contains("--overwrite"));
    desk.refused(&format!("{SERIES} --duration 0.25 --series 2 --step 1e-30 --overwrite -o out.pvd"));
    assert_eq!(desk.read("out.pvd"), list);

    desk.write("out_0001.vti", &member[..member.len() - 9]);
    assert_eq!(desk.run(&format!("{SERIES} --duration 0.25 --series 2 -o out.pvd"))["computed"], 1);
    assert_eq!((desk.read("out.pvd"), desk.read("out_0001.vti")), (list, member));

    desk.run(&format!("{SERIES} --duration 0.26 --series 2 --overwrite -o out.pvd"));
    assert!(!desk.names_in(".").contains(&"out_0002.vti".into()) && !desk.text("out.pvd").contains("out_0002"));
}

#[test]
fn a_series_beside_its_flow_is_not_taken_for_it_and_is_drawn_at_the_time_asked_for() {
    let desk = Desk::with_fixtures();
    desk.shell("mkdir run; cp flow.vtu run");
    let line = "ftle run --grid 5,5,5 --duration 0.25 --series 2 --every 0.5 -o run/ftle.pvd";
    assert_eq!([(); 2].map(|()| desk.run(line)["kept"].clone()), [0, 2]);
    desk.run("render run/ftle.pvd --time 0.4 --color-by residence --size 16x16 --save-scene a.tscope");
    assert!(desk.text("a.tscope").contains("\"residence at 0.5\""));
}

#[test]
fn a_video_replaces_all_older_frames_and_nothing_else() {
    let desk = Desk::with_fixtures();
    desk.run("fly ball.csv --orbit --size 16x16 --frames 3 -o film");
    desk.write("film/notes.txt", "mine");
    desk.run("fly ball.csv --orbit --size 16x16 --frames 2 -o film");
    assert_eq!(desk.names_in("film"), ["frame_0000.png", "frame_0001.png", "notes.txt"]);
    assert!(desk.refused("fly ball.csv --orbit --frames 2 -o film.mov").contains(".mp4"));
}

#[cfg(unix)]
#[test]
fn an_mp4_states_its_colors_and_one_that_does_not_fit_leaves_the_older() {
    let desk = Desk::with_fixtures();
    let line = "fly ball.csv --orbit --size 128x128 --frames 12 -o film.mp4";
    desk.run(line);
    let probe = desk.shell("ffprobe -v error -show_entries stream=color_transfer,color_primaries -of csv=p=0 film.mp4");
    assert_eq!(String::from_utf8_lossy(&probe.stdout).trim(), "iec61966-2-1,bt709");
    let before = desk.read("film.mp4");
    let limited = desk.shell(&format!("ulimit -f {}; tetrascope {line}", before.len() / 2048));
    assert_eq!((limited.status.code(), desk.read("film.mp4")), (Some(1), before));
}

#[test]
fn a_script_says_what_is_automatic_and_joins_tiles() {
    let desk = Desk::with_fixtures();
    desk.write("flow.0.vtu", desk.read("flow.vtu"));
    let job =
        "numOfFrames=1\ntimeInterval=1\ntimeStep=0.001\ndataFilePrefix=flow\ndataFileSuffix=vtu\ndataFileIndices=[0]";
    desk.write("job.conf", job);
    let line = "trace job.conf --grid 2,2,2 --box -0.1,-0.1,-0.1,0.1,0.1,0.1 --duration 0.25";
    assert_ne!(desk.run(line)["steps"], desk.run(&format!("{line} --no-job-settings"))["steps"]);

    let layer = |id: u32, recipe: &str| {
        let flags = r#""visible":true,"retired":false,"replaces_input":false,"follows_time":false,"style":null"#;
        format!(r#"{{"id":{id},"name":"a","recipe":{recipe},{flags}}}"#)
    };
    let layers =
        [layer(0, r#"{"files":[["ball.csv","ball.csv"],{}]}"#), layer(1, r#"{"derived":[[0,0],{"distance":{}}]}"#)];
    desk.write("a.tscope", format!(r#"{{"version":1,"scene":{{"layers":[{}]}}}}"#, layers.join(",")));
    let report = desk.run("script a.tscope");
    assert!(desk.shell(report["layers"][1]["script"].as_str().unwrap()).status.success());
    assert_eq!(desk.run("info 2_a.ply")["points"], report["layers"][1]["points"]);
}

#[test]
fn what_would_be_ignored_is_named() {
    let desk = Desk::with_fixtures();
    let misspelt = desk.call(r#"apply ball.csv --operation {"filter":{"voxl":0.5}}"#);
    assert!(String::from_utf8_lossy(&misspelt.stderr).contains("voxl"));
    desk.run("render ball.csv --color-by height --size 16x16 --save-scene a.tscope");
    desk.write("ball.csv", desk.text("ball.csv").replace("height", "depth"));
    assert!(desk.run("render a.tscope")["warnings"][0].as_str().unwrap().contains("`height`"));
}

/// A member's stamp hashes the JSON of its settings, so a renamed or reordered field would discard finished work.
#[test]
fn a_series_of_the_first_release_counts_as_finished() {
    let desk = Desk::with_fixtures();
    desk.shell(concat!("cp '", env!("CARGO_MANIFEST_DIR"), "'/tests/fixtures/series/* ."));
    let report = desk.run("ftle flow.vtu --grid 3,3,3 --duration 0.1 --series 2 --every 0.1 -o series.pvd");
    assert_eq!(report["kept"], 2);
}
