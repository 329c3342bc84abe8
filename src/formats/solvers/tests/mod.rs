//! Each format's test writes the same flow in that format's way: two unit cubes in a row along x, at the times 0 and 2.

mod containers;
mod in_containers;
mod in_text;

use crate::ReadOptions;
use glam::DVec3;
use tetrascope_core::data::{Data, PatchKind, TetFlow, Warnings};
use tetrascope_core::error::Result;

type Files = Vec<(String, Vec<u8>)>;

const TIMES: [f64; 2] = [0.0, 2.0];
/// Among `points`, in VTK's order.
const HEXAHEDRA: [[usize; 8]; 2] = [[0, 1, 4, 3, 6, 7, 10, 9], [1, 2, 5, 4, 7, 8, 11, 10]];
const INLET: [usize; 4] = [0, 3, 9, 6];

/// Three by two by two, with x running fastest.
fn points() -> Vec<DVec3> {
    (0..12).map(|n| DVec3::new(f64::from(n % 3), f64::from(n / 3 % 2), f64::from(n / 6))).collect()
}

fn velocity(point: DVec3, time: f64) -> DVec3 {
    DVec3::new(1.0 + point.y, point.z * time, point.x / 4.0)
}

fn velocities(time: f64) -> Vec<DVec3> {
    points().into_iter().map(|point| velocity(point, time)).collect()
}

fn along(vectors: &[DVec3], axis: usize) -> Vec<f64> {
    vectors.iter().map(|vector| vector[axis]).collect()
}

fn by_axis(vectors: &[DVec3]) -> Vec<f64> {
    [0, 1, 2].map(|axis| along(vectors, axis)).concat()
}

fn by_point(vectors: &[DVec3]) -> Vec<f64> {
    bytemuck::cast_slice(vectors).to_vec()
}

fn counted_from(first: usize, indices: &[usize]) -> Vec<f64> {
    indices.iter().map(|index| (first + index) as f64).collect()
}

fn words(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
}

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (name.into(), bytes.into())
}

/// Opens the first file.
fn open(files: &Files, options: &ReadOptions) -> Result<(TetFlow, Warnings)> {
    let folder = tempfile::tempdir()?;
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())?;
        std::fs::write(path, bytes)?;
    }
    let mut warnings = Warnings::new();
    match crate::read(&[folder.path().join(&files[0].0)], options, &Default::default(), &mut warnings)? {
        Data::Flow(flow) => Ok((flow, warnings)),
        other => Err(tetrascope_core::error::failure!("expected a flow, but found {}", other.kind())),
    }
}

/// Also checks that damage to any of the files gives a message or a flow, and never a panic.
fn flow(files: &Files) -> TetFlow {
    let random = &mut fastrand::Rng::with_seed(7);
    for _ in 0..60 {
        let mut damaged = files.clone();
        let (name, bytes) = &mut damaged[random.usize(..files.len())];
        let name = name.clone();
        if let Some(place) = random.choice(0..bytes.len()) {
            bytes[place] = *random.choice(b"0179-( \n\xFF").unwrap();
            bytes.truncate(if random.bool() { bytes.len() } else { place + 1 });
        }
        let error = open(&damaged, &ReadOptions::default()).err();
        assert!(!matches!(error, Some(tetrascope_core::error::Error::Internal(_))), "{name}");
    }
    for (name, bytes) in files {
        tetrascope_core::testing::keep_sample(name, bytes);
    }
    open(files, &ReadOptions::default()).unwrap().0
}

fn assert_is_the_flow(flow: &TetFlow) {
    assert_eq!(flow.frames.times(), TIMES);
    assert!((flow.volume().unwrap() - 2.0).abs() < 1e-9);
    for (frame, time) in flow.frames.held().iter().zip(TIMES) {
        for (point, found) in flow.points.host().unwrap().iter().zip(frame.velocities.host().unwrap()) {
            assert!(
                found.as_dvec3().distance(velocity(flow.origin + point, time)) < 1e-6,
                "{point} at {time}: {found}"
            );
        }
    }
}

fn patches(flow: &TetFlow) -> Vec<(&str, PatchKind, f64)> {
    flow.patches.iter().map(|patch| (patch.name.as_str(), patch.kind, (patch.area * 1e6).round() / 1e6)).collect()
}

/// With the file of that name cut to two thirds.
fn refusal_when_cut(files: &Files, name: &str) -> String {
    let mut cut = files.clone();
    let (_, bytes) = cut.iter_mut().find(|(own, _)| own == name).unwrap();
    bytes.truncate(bytes.len() * 2 / 3);
    let message = open(&cut, &ReadOptions::default()).err().unwrap().to_string();
    assert!(message.contains(name), "{message}");
    message
}
