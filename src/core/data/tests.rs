use super::*;
use crate::compute::{Device, Progress};
use crate::testing::{on_both_backends, random_field};
use glam::{DVec3, UVec3, Vec3};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn rows(field: &Field) -> Vec<&[u8]> {
    let numbers = field.numbers().unwrap();
    numbers.bytes.chunks(numbers.components * numbers.scalar.size()).collect()
}

fn coordinates(points: &Points) -> Vec<DVec3> {
    let coordinates = points.coordinates().unwrap();
    (0..points.len()).map(|index| coordinates.get(index)).collect()
}

/// A strip in map coordinates, with fields of every type on its vertices and faces.
fn survey(random: &mut fastrand::Rng, count: u32) -> Mesh {
    let mut positions = Vec::new();
    for _ in 0..count {
        positions.push(DVec3::new(5e5 + 9e4 * random.f64(), 5.4e6 + random.f64(), random.f64()));
    }
    let vertex_fields = Scalar::ALL.map(|scalar| random_field(random, scalar, count as usize)).to_vec();
    let face_fields = Scalar::ALL.map(|scalar| random_field(random, scalar, count as usize - 2)).to_vec();
    let vertices = Points::from_fn(positions.len(), |index| positions[index]).with_fields(vertex_fields).unwrap();
    assert_eq!(coordinates(&vertices), positions);
    let triangles = (0..count - 2).map(|n| UVec3::new(n, n + 1, n + 2)).collect();
    Mesh::new(vertices, triangles).unwrap().with_face_fields(face_fields).unwrap()
}

fn a_selection_keeps_every_digit_and_byte(device: &Device) -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(1);
    for count in [10, 300, 5000] {
        let mesh = survey(random, count);
        let mut vertices: Vec<u32> = (count / 2..count).collect();
        random.shuffle(&mut vertices);
        let faces: Vec<u32> = (count / 2..count - 2).rev().step_by(2).collect();
        let some = mesh.select(device, &device.upload(&vertices)?, &device.upload(&faces)?)?;
        let pairs = [
            (mesh.vertices().fields(), some.vertices().fields(), &vertices),
            (mesh.face_fields(), some.face_fields(), &faces),
        ];
        for (all, kept, indices) in pairs {
            assert_eq!(all.len(), kept.len());
            for (all, kept) in all.iter().zip(kept) {
                let all_rows = rows(all);
                assert!(
                    all.scalar() == kept.scalar() && indices.iter().map(|&row| all_rows[row as usize]).eq(rows(kept))
                );
            }
        }
        let before = coordinates(mesh.vertices());
        let after = coordinates(some.vertices());
        for (triangle, &face) in some.triangles().host()?.iter().zip(&faces) {
            assert_eq!(triangle.to_array().map(|corner| after[corner as usize]), before[face as usize..][..3]);
        }
    }
    Ok(())
}

on_both_backends!(a_selection_keeps_every_digit_and_byte);

#[test]
fn joined_meshes_keep_every_digit_and_byte() -> Result<()> {
    let mesh = survey(&mut fastrand::Rng::with_seed(2), 50);
    let part = Data::Mesh(mesh.clone());
    let mut warnings = Warnings::new();
    let joined = concat(&[&part, &part], &mut warnings)?;
    assert_eq!(coordinates(joined.points().unwrap()), coordinates(mesh.vertices()).repeat(2));
    assert!(warnings.is_empty() && joined.all_fields().count() == 20);
    for (once, twice) in part.all_fields().zip(joined.all_fields()) {
        assert_eq!(rows(once).repeat(2), rows(twice));
    }
    Ok(())
}

#[test]
fn fields_of_different_types_join_as_doubles_and_missing_ones_are_filled() -> Result<()> {
    let point = |fields| Points::new(DVec3::ZERO, vec![Vec3::ONE]).with_fields(fields).map(Data::Points);
    let field = |name, scalar, value| Field::from_fn(name, scalar, 1, 1, |_, _| value).unwrap();
    let first = point(vec![field("id", Scalar::U32, 16_777_217.0), field("class", Scalar::U8, 2.0)])?;
    let second = point(vec![field("id", Scalar::F32, 0.5), field("time", Scalar::F64, 1.0)])?;
    let mut warnings = Warnings::new();
    let joined = concat(&[&first, &second], &mut warnings)?;
    let values = |name| [0, 1].map(|row| joined.field(name).unwrap().numbers().unwrap().value(row));
    assert_eq!([values("id"), values("class")], [[16_777_217.0, 0.5], [2.0, 0.0]]);
    assert!(values("time")[0].is_nan() && warnings[0].contains("class, time"));
    Ok(())
}

#[test]
fn moved_points_forget_their_old_coordinates() -> Result<()> {
    let points = Points::from_fn(2, |index| DVec3::splat(0.1 * index as f64));
    assert_eq!(coordinates(&points.moved_to(DVec3::X, vec![Vec3::Y; 2])?), [DVec3::X + DVec3::Y; 2]);
    Ok(())
}

#[test]
fn parts_that_do_not_fit_together_are_refused() {
    let three = || Points::new(DVec3::ZERO, vec![Vec3::ZERO; 3]);
    let two_rows = || Field::new("f", vec![0.0; 2]);
    assert!(three().with_field(two_rows()).is_err() && three().with_colors(vec![0; 4]).is_err());
    assert!(three().with_normals(vec![Vec3::X]).is_err() && three().moved_to(DVec3::ZERO, vec![Vec3::X]).is_err());
    assert!(Mesh::new(three(), vec![UVec3::new(0, 1, 3)]).is_err());
    assert!(Mesh::new(three(), vec![UVec3::new(0, 1, 2)]).unwrap().with_face_fields(vec![two_rows()]).is_err());
    assert!(
        Lines::new(three(), vec![0, 2], Vec::new()).is_err()
            && Lines::new(three(), vec![0, 3], vec![two_rows()]).is_err()
    );
    assert!(TetFlow::new(vec![DVec3::ZERO; 3], vec![[0, 1, 2, 3]]).is_err());
    assert!(Field::from_bytes("f", Scalar::U16, 3, vec![0; 8]).is_err());
}

/// Frame `n` has the speed `n` at each of 100 points, which takes 1,200 bytes.
struct Counted {
    times: Vec<f64>,
    loads: Arc<AtomicUsize>,
}

impl FrameSource for Counted {
    fn times(&self) -> &[f64] {
        &self.times
    }

    fn load(&self, index: usize, _: &Arc<Progress>) -> Result<Frame> {
        self.loads.fetch_add(1, Relaxed);
        Frame::new(&[DVec3::X * index as f64; 100])
    }
}

#[test]
fn frames_stay_within_their_budget_and_the_latest_are_held() -> Result<()> {
    let loads = Arc::new(AtomicUsize::new(0));
    let progress = &Arc::default();
    let source = Counted { times: (0..10).map(f64::from).collect(), loads: loads.clone() };
    let frames = Frames::scan(source, 100, 4000, progress)?;
    assert!(loads.load(Relaxed) == 10 && frames.top_speed_by_point().host()? == [9.0; 100]);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let pair = [random.usize(..10), random.usize(..10)];
        for index in pair {
            assert_eq!(frames.get(index, progress)?.top_speed, index as f64);
        }
        let before = loads.load(Relaxed);
        frames.get(pair[0], progress)?;
        assert!(loads.load(Relaxed) == before && frames.held().len() == 3);
    }
    Ok(())
}
