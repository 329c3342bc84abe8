//! The view's camera, and what it keeps in frame.

use glam::UVec2;
use tetrascope_core::data::{Bounds, Camera};
use tetrascope_scene::{Item, LayerId, Orbit, Scene, Up, ViewState, focus};

/// New data is framed by itself if all the data together is this many times as large.
const FAR_APART: f64 = 8.0;

#[derive(Default)]
pub struct Viewpoint {
    /// Its time is the timeline's business.
    pub state: ViewState,
    /// What to frame, until the user navigates.
    framed: Option<Bounds>,
    size: UVec2,
    /// That of the first splats that were shown in the last frame.
    splats_up: Option<Up>,
}

impl Viewpoint {
    pub fn camera(&self) -> Camera {
        self.state.camera(self.size.max(UVec2::ONE))
    }

    pub fn resize(&mut self, size: UVec2) {
        self.size = size;
        if let Some(bounds) = self.framed {
            self.state.orbit = self.state.orbit.framing(bounds, size);
        }
    }

    pub fn frame(&mut self, bounds: Bounds) {
        self.framed = Some(bounds);
        self.state.camera = None;
    }

    /// What was framed stays so.
    pub fn turn_to(&mut self, orbit: Orbit) {
        self.state.orbit = orbit;
        self.state.camera = None;
    }

    pub fn look(&mut self, state: ViewState) {
        self.state = state;
        self.framed = None;
    }

    pub fn look_from(&mut self, camera: &Camera) {
        self.look(ViewState { orbit: self.state.orbit.through(camera), ..ViewState::default() });
    }

    /// Stands the view upright again when splats have been levelled, or told which way is up.
    pub fn follow_splats_up(&mut self, items: &[Item]) {
        let up = items.iter().find(|(content, _)| content.data().splats().is_some()).map(|(content, _)| content.up);
        if let (Some(before), Some(up)) = (std::mem::replace(&mut self.splats_up, up), up)
            && before != up
        {
            self.turn_to(Orbit { up, roll: 0.0, ..self.state.orbit });
            self.frame(focus(items));
        }
    }

    /// Opened data is brought into view. A result leaves the camera where it is.
    pub fn notice(&mut self, scene: &Scene, id: LayerId) {
        let opened = scene.layer(id).filter(|layer| layer.recipe.inputs().is_empty());
        let Some(content) = opened.and_then(|layer| layer.content()) else { return };
        let shown = scene.shown();
        let together = focus(&shown).size().length() < FAR_APART * content.focus.size().length();
        if shown.len() == 1 || !together {
            let up = if scene.captures.is_empty() { content.up } else { self.state.orbit.up };
            self.turn_to(Orbit::first_look(up, content.plane_normal()));
        }
        self.frame(if together { focus(&shown) } else { content.focus });
    }
}
