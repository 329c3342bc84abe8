//! The views from which a flat scene is weighed, refined or meshed: a capture's cameras, or else views from all round,
//! and from inside if it is a room.

use super::{LodSelector, Pixels, Placed, ProjectedSplats, SplatView, Target, framing, project};
use glam::{DQuat, DVec2, DVec3, UVec2};
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::{Bounds, Camera, Splats};
use tetrascope_core::error::Result;

/// A view from all round is this many of the subject's radii from its middle, and has the subject fill it.
const DISTANCE: f64 = 2.0;
/// Of the subject's radius.
const NEAR: f64 = 0.01;
const GOLDEN_TURN: f64 = 2.399_963_229_728_653;

pub struct Views<'a> {
    pub splats: &'a Splats,
    cameras: &'a [Camera],
    pub focus: Bounds,
    radius: f64,
    /// Places on the subject.
    targets: Vec<DVec3>,
    /// Places inside it where there is room to stand.
    rooms: Vec<DVec3>,
}

/// Whether nothing is near a place, and there is something on all sides of it, or on all but one.
fn is_in_room(place: DVec3, targets: &[DVec3], radius: f64) -> bool {
    let mut near = 0;
    let mut on_side = [0; 6];
    for offset in targets.iter().map(|target| target - place) {
        let axis = offset.abs().max_position();
        near += usize::from(offset.length() < 0.12 * radius);
        on_side[2 * axis + usize::from(offset[axis] > 0.0)] += 1;
    }
    near <= targets.len() / 1000 && on_side.iter().filter(|&&count| count > targets.len() / 50).count() >= 5
}

impl<'a> Views<'a> {
    /// `cameras` may be empty.
    pub fn new(device: &Device, splats: &'a Splats, cameras: &'a [Camera]) -> Result<Self> {
        let subject = framing::subject(device, splats)?;
        let targets: Vec<DVec3> = subject.iter().map(|splat| splats.origin + splat.position.as_dvec3()).collect();
        let width = crate::geometry::median(subject.iter().map(|splat| splat.width()).collect());
        let focus = Bounds::of(targets.iter().copied()).padded(3.0 * f64::from(width));
        let radius = targets.iter().map(|target| target.distance(focus.center())).fold(0.0, f64::max);
        let radius = radius + 3.0 * f64::from(width);
        let mut random = fastrand::Rng::with_seed(1);
        let mut rooms = Vec::new();
        for _ in 0..64 {
            let place = focus.center() + focus.size() * DVec3::from_array([(); 3].map(|()| 0.6 * (random.f64() - 0.5)));
            if is_in_room(place, &targets, radius) {
                rooms.push(place);
            }
        }
        Ok(Self { splats, cameras, focus, radius, targets, rooms })
    }

    /// From the direction that has this sine above the horizon, and this heading.
    fn looking_at(&self, target: DVec3, distance: f64, sine: f64, heading: f64, side: u32) -> SplatView {
        let level = DVec2::from_angle(heading) * (1.0 - sine * sine).sqrt();
        let outward = DQuat::from_rotation_arc(DVec3::Z, self.splats.up) * level.extend(sine);
        let rotation = DQuat::from_rotation_arc(DVec3::Z, -outward.normalize());
        let position = target + distance * outward;
        let camera = Camera::centered(position, rotation, DVec2::splat(0.87 * f64::from(side)), UVec2::splat(side));
        SplatView::plain(camera, NEAR * distance / DISTANCE)
    }

    /// One of `count` views that are spread evenly all round, each of the whole subject.
    pub fn all_round(&self, number: u32, count: u32, side: u32) -> SplatView {
        let sine = 1.0 - f64::from(2 * number + 1) / f64::from(count);
        self.looking_at(self.focus.center(), DISTANCE * self.radius, sine, f64::from(number) * GOLDEN_TURN, side)
    }

    /// One of an endless series, with about `side` pixels each way. Without cameras, most are from above, and a
    /// `zoom` above 1 comes up to that many times closer. In a room, every other view is from inside.
    pub fn any(&self, number: u32, side: u32, zoom: f64) -> SplatView {
        let mut random = fastrand::Rng::with_seed(number.into());
        let spread = (f64::from(number) * 0.754_877_666_246_693).fract();
        if let Some(camera) = self.cameras.get((spread * self.cameras.len() as f64) as usize) {
            let size = camera.size.as_dvec2() * f64::from(side) / camera.size.as_dvec2().element_product().sqrt();
            let camera = Camera { parallel: None, ..camera.resized(size.as_uvec2().max(UVec2::ONE)) };
            return SplatView::plain(camera, NEAR * self.radius);
        }
        let heading = std::f64::consts::TAU * f64::from(number) * 0.569_840_290_998_053;
        if number % 2 == 1 && !self.rooms.is_empty() {
            let place = self.rooms[random.usize(..self.rooms.len())];
            let camera = self.looking_at(place, 0.0, 2.0 * spread - 1.0, heading, side).camera;
            return SplatView::plain(Camera { focal: camera.focal / 2.0, ..camera }, NEAR * self.radius);
        }
        let closeness = zoom.powf(random.f64());
        let target = self.targets[random.usize(..self.targets.len())].lerp(self.focus.center(), 1.0 / closeness);
        let distance = DISTANCE * self.radius * (0.75 + 0.35 * random.f64()) / closeness;
        self.looking_at(target, distance, 2.0 * spread.sqrt() - 1.0, heading, side)
    }

    pub fn nearest(&self, view: &SplatView) -> f32 {
        view.nearest(&[Placed::whole(self.splats, self.focus)])
    }

    pub fn project(&self, device: &Device, view: &SplatView) -> Result<ProjectedSplats> {
        Ok(project(device, &mut LodSelector::default(), &[Placed::whole(self.splats, self.focus)], view)?.0)
    }
}

impl ProjectedSplats {
    /// Premultiplied RGBA as halves.
    pub(super) fn image(&self, device: &Device) -> Result<Buffer<u64>> {
        let image = device.buffer(self.size().element_product())?;
        self.blend(device, &Target { pixels: Pixels::Layer(&image), occluders: None, pitch: self.size().x })?;
        Ok(image)
    }
}
