//! Finds what is under the pointer, one question at a time and off the UI thread.

use super::overlay::Overlay;
use crate::background::Pending;
use crate::runner::Runner;
use crate::workspace::Workspace;
use egui::{Pos2, Response};
use glam::{DVec2, DVec3};
use std::collections::VecDeque;
use tetrascope_core::data::{Camera, Data, HalfSpace};
use tetrascope_core::error::Result;
use tetrascope_scene::{Clip, Item, LayerId, Picked, pick};

/// How near a click must come to a point, in the window's points.
const REACH: f64 = 6.0;
/// The pointer must rest for this many seconds before what is under it is looked up.
const REST: f32 = 0.04;

/// What a pick is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Cursor,
    Pivot,
    /// With `adds`, the layers that are selected stay so.
    Layer {
        adds: bool,
    },
    Tool,
    /// As `Tool`, but on a flow it goes half way to the wall behind.
    Inside,
}

#[derive(Clone)]
pub struct Hit {
    pub layer: LayerId,
    pub point: DVec3,
    pub values: Vec<(String, f64)>,
}

struct Question {
    aim: Aim,
    ids: Vec<LayerId>,
    items: Vec<Item>,
    camera: Camera,
    pixel: DVec2,
    reach: f64,
    time: Option<f64>,
}

impl Question {
    fn answer(self) -> Result<Option<Hit>> {
        let pick_among = |items: &[Item]| pick(items, &self.camera, self.pixel, self.reach, self.time);
        let Some(Picked { item, mut point, values }) = pick_among(&self.items)? else { return Ok(None) };
        let (content, mut style) = self.items[item].clone();
        if self.aim == Aim::Inside && matches!(content.data(), Data::Flow(flow) if flow.planar_mesh.is_none()) {
            let ahead = (self.camera.unproject(self.pixel, 1.0) - self.camera.unproject(self.pixel, 0.0)).normalize();
            style.clip = Some(Clip::Plane(HalfSpace { point: point + 1e-5 * content.extent() * ahead, normal: ahead }));
            if let Some(behind) = pick_among(&[(content, style)])? {
                point = point.midpoint(behind.point);
            }
        }
        Ok(Some(Hit { layer: self.ids[item], point, values }))
    }
}

#[derive(Default)]
pub struct Picker {
    pub under_cursor: Option<Hit>,
    /// Where that was last asked for, and in which frame of the picture.
    cursor: Option<(Pos2, u64)>,
    waiting: VecDeque<Question>,
    running: Option<(Aim, Pending<Option<Hit>>)>,
}

impl Picker {
    /// Among the visible layers that `is_wanted` accepts.
    pub fn ask(
        &mut self,
        aim: Aim,
        overlay: &Overlay,
        at: Pos2,
        workspace: &Workspace,
        is_wanted: impl Fn(LayerId) -> bool,
    ) {
        let layers = workspace.scene.layers.iter().filter(|layer| is_wanted(layer.id));
        let (ids, items) = layers.filter_map(|layer| Some((layer.id, layer.item()?))).unzip();
        let reach = REACH * f64::from(overlay.ui.pixels_per_point());
        self.waiting.retain(|question| question.aim != Aim::Cursor);
        self.waiting.push_back(Question {
            aim,
            ids,
            items,
            camera: overlay.camera,
            pixel: overlay.pixel(at),
            reach,
            time: workspace.timeline.time,
        });
        overlay.ui.ctx().request_repaint();
    }

    pub fn follow_cursor(&mut self, overlay: &Overlay, view: &Response, workspace: &Workspace, picture: u64) {
        let is_idle = !workspace.timeline.playing && !overlay.ui.input(|input| input.pointer.any_down());
        let Some(at) = view.hover_pos().filter(|_| is_idle) else {
            self.cursor = None;
            self.under_cursor = None;
            return;
        };
        if self.cursor == Some((at, picture)) {
            return;
        }
        if overlay.ui.input(|input| input.pointer.time_since_last_movement()) < REST {
            overlay.ui.ctx().request_repaint_after_secs(REST);
        } else {
            self.cursor = Some((at, picture));
            self.ask(Aim::Cursor, overlay, at, workspace, |_| true);
        }
    }

    /// Returns the answer to a click, once there is one.
    pub fn update(&mut self, runner: &mut Runner) -> Option<(Aim, Result<Option<Hit>>)> {
        let mut answer = self.running.as_ref().and_then(|(aim, pending)| Some((*aim, pending.poll()?)));
        if answer.is_some() {
            self.running = None;
        }
        if self.running.is_none()
            && let Some(question) = self.waiting.pop_front()
        {
            self.running = Some((question.aim, Pending::start(runner, |_| question.answer())));
        }
        if let Some((_, found)) = answer.take_if(|(aim, _)| *aim == Aim::Cursor) {
            self.under_cursor = found.ok().flatten().filter(|_| self.cursor.is_some());
        }
        answer
    }
}
