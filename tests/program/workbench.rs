#![cfg(all(feature = "render", unix))]

use crate::Desk;

#[test]
fn the_command_lines_of_every_operation_make_its_layer() {
    let desk = Desk::with_fixtures();
    for layer in desk.run("script scene.tscope")["layers"].as_array().unwrap() {
        let script = layer["script"].as_str().unwrap();
        let done = desk.shell(script);
        assert!(done.status.success(), "{script}\n{}", String::from_utf8_lossy(&done.stderr));
        if let Some((_, output)) = script.rsplit_once(" -o ") {
            assert_eq!(desk.run(&format!("info {output}"))["points"], layer["points"], "{script}");
        }
    }
}

#[test]
fn a_saved_scene_draws_the_same_image() {
    let desk = Desk::with_fixtures();
    desk.run("render ball.csv --color-by height --colormap turbo --range -1,1 --legend --axes --scale-bar --orthographic --supersample 2 --size 301x200 --save-scene a.tscope -o a.png");
    desk.run("render a.tscope -o b.png");
    assert!(
        desk.read("a.png") == desk.read("b.png") && desk.refused("render ball.csv --color-by depth").contains("height")
    );
}

#[test]
fn a_path_becomes_an_mp4_whatever_its_name() {
    let desk = Desk::with_fixtures();
    let video = "'./-é: a video; 1.mp4'";
    let done = desk.shell(&format!("tetrascope fly ball.csv --path path.tpath --size 65x49 -o {video} >/dev/null; ffprobe -v error -count_frames -show_entries stream=codec_name,width,pix_fmt,nb_read_frames -of csv=p=0 {video}"));
    assert_eq!(
        String::from_utf8_lossy(&done.stdout).trim(),
        "h264,66,yuv420p,12",
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
    let without = desk.shell("program=$(command -v tetrascope); PATH= $program fly ball.csv --orbit -o none.mp4");
    assert!(without.status.code() == Some(1) && String::from_utf8_lossy(&without.stderr).contains("needs ffmpeg"));
}

#[test]
fn a_scenes_own_camera_path_advances_its_flow() {
    let desk = Desk::with_fixtures();
    desk.run("fly scene.tscope --frames 2 --size 40x30 -o film");
    assert!(desk.pixels("film/frame_0000.png") != desk.pixels("film/frame_0001.png"));
}

#[test]
fn a_field_is_found_in_any_letter_case_and_a_missing_one_names_the_others() {
    let desk = Desk::with_fixtures();
    let [lower, upper] =
        ["height", "HEIGHT"].map(|name| desk.run(&format!("filter ball.csv --where {name}=0,1"))["points"].clone());
    assert_eq!(lower, upper);
    for line in ["filter ball.csv --where depth=0,1", "render ball.csv --color-by depth -o a.png"] {
        assert!(desk.refused(line).contains("there are: height"), "{line}");
    }
}

#[test]
fn shards_share_a_video_and_keep_what_is_finished() {
    let desk = Desk::with_fixtures();
    let fly = "fly ball.csv --orbit --frames 5 --size 48x32";
    let drawn = |options: &str| desk.run(&format!("{fly} {options}"))["frames"].as_array().unwrap().len();
    let pixels = |folder: &str, number: u32| {
        let file = std::fs::read(desk.0.path().join(format!("{folder}/frame_{number:04}.png"))).unwrap();
        let mut pixels = vec![0; 48 * 32 * 4];
        png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        pixels
    };
    assert_eq!([drawn("-o whole"), drawn("-o parts --shard 1/2"), drawn("-o parts --shard 0/2")], [5, 2, 3]);
    assert!((0..5).all(|number| pixels("whole", number) == pixels("parts", number)));
    std::fs::remove_file(desk.0.path().join("parts/frame_0002.png")).unwrap();
    assert_eq!([drawn("-o parts --shard 0/2"), drawn("-o parts --shard 1/2")], [1, 0]);
    assert!(desk.refused(&format!("{fly} --background white -o parts --shard 0/2")).contains("another job"));
    assert_eq!(drawn("--background white -o parts --shard 0/2 --overwrite"), 3);
    assert_eq!(std::fs::read_dir(desk.0.path().join("parts")).unwrap().count(), 3);
}
