#![cfg(feature = "render")]

use crate::Desk;

impl Desk {
    pub fn pixels(&self, name: &str) -> Vec<[u8; 4]> {
        let mut reader = png::Decoder::new(std::io::Cursor::new(self.read(name))).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes.as_chunks().0.to_vec()
    }
}

#[test]
fn render_frames_the_data_on_the_background_asked_for() {
    let desk = Desk::new();
    desk.ball("ball.xyz", 20_000);
    desk.run("render ball.xyz --size 97x61 --background #3366cc -o out.png");
    let pixels = desk.pixels("out.png");
    assert!(pixels.len() == 97 * 61 && pixels[0] == [0x33, 0x66, 0xCC, 255] && pixels[30 * 97 + 48] != pixels[0]);
}

#[test]
fn fly_saves_a_frame_for_each_camera() {
    let desk = Desk::new();
    desk.ball("ball.xyz", 20_000);
    let camera = |z| {
        format!(
            r#"{{"img_name":"at{z}","width":40,"height":30,"position":[0,0,-{z}],"rotation":[[1,0,0],[0,1,0],[0,0,1]],"fx":40,"fy":40}}"#
        )
    };
    desk.write("cameras.json", format!("[{},{}]", camera(4), camera(9)));
    let report = desk.run("fly ball.xyz --cameras cameras.json --background transparent -o film");
    let covered = ["film/frame_0000.png", "film/frame_0001.png"]
        .map(|name| desk.pixels(name).iter().filter(|pixel| pixel[3] > 0).count());
    assert!(report["frames"].as_array().unwrap().len() == 2 && covered[0] > 2 * covered[1] && covered[1] > 0);
    assert!(desk.refused("render ball.xyz --cameras cameras.json --camera nowhere").contains("nowhere"));
}

#[test]
fn doctor_finds_an_adapter() {
    assert!(Desk::new().run("doctor")["adapter"].is_string());
}
