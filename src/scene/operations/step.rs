//! An operation as the window lists it.

use super::Operation;
use crate::Content;
use tetrascope_core::data::{Camera, Data, NamedCamera, TetFlow};

/// The selected layer, and what the window shows of it.
pub struct Subject<'a> {
    pub content: &'a Content,
    /// With `tau`, what the present cut of splats was made for.
    pub camera: Camera,
    pub tau: f32,
    /// The cameras that were opened with the scene.
    pub captures: &'a [NamedCamera],
    pub time: Option<f64>,
    pub on_gpu: bool,
}

/// A value, or what the layer lacks for it.
pub type OrNeed<T> = Result<T, &'static str>;

pub fn need(holds: bool, lack: &'static str) -> OrNeed<()> {
    if holds { Ok(()) } else { Err(lack) }
}

impl Subject<'_> {
    pub(super) fn need_cloud(&self) -> OrNeed<()> {
        need(matches!(self.content.data(), Data::Points(_)), "Needs a point cloud")
    }

    pub(super) fn need_cloud_or_mesh(&self) -> OrNeed<()> {
        need(self.content.is_cloud_or_mesh(), "Needs a cloud or a mesh")
    }

    pub(super) fn need_mesh(&self) -> OrNeed<()> {
        need(matches!(self.content.data(), Data::Mesh(_)), "Needs a mesh")
    }

    pub(super) fn need_splats(&self) -> OrNeed<()> {
        need(matches!(self.content.data(), Data::Splats(_)), "Needs splats")
    }

    /// The clock's time, or else the first frame's.
    pub(super) fn now(&self, flow: &TetFlow) -> f64 {
        self.time.or(flow.time_span().map(|[first, _]| first)).unwrap_or(0.0)
    }

    pub(super) fn flow(&self) -> OrNeed<&TetFlow> {
        crate::flow_of(self.content.data()).or(Err("Needs a flow"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Group {
    Surfaces,
    Editing,
    Comparing,
    Flow,
    Splats,
}

impl Group {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Surfaces, "Surfaces"),
        (Self::Editing, "Editing"),
        (Self::Comparing, "Comparing"),
        (Self::Flow, "Flow"),
        (Self::Splats, "Splats"),
    ];
}

#[derive(Clone, Copy)]
pub struct Step {
    pub group: Group,
    pub label: &'static str,
    /// One line.
    pub tip: &'static str,
    /// What other programs call it, for the search.
    pub synonyms: &'static str,
    /// The new layer's name.
    pub result: &'static str,
    /// The operation, with the values that suit the layer.
    pub start: fn(&Subject) -> OrNeed<Operation>,
}
