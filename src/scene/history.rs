//! Undo and redo over whole scenes.

use super::Scene;

/// Older steps are forgotten, and with them the results that only they kept alive.
const MAX_STEPS: usize = 50;

#[derive(Default)]
pub struct History {
    past: Vec<Scene>,
    future: Vec<Scene>,
    /// Whether the last step may still take in more edits.
    open: bool,
}

impl History {
    /// Notes an edit, given the scene before it. Edits until `close` form one step, as those of a drag should.
    pub fn record(&mut self, before: Scene) {
        if !std::mem::replace(&mut self.open, true) {
            self.past.drain(..(self.past.len() + 1).saturating_sub(MAX_STEPS));
            self.past.push(before);
        }
        self.future.clear();
    }

    pub fn close(&mut self) {
        self.open = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, scene: &mut Scene) {
        self.close();
        self.future.extend(self.past.pop().map(|earlier| std::mem::replace(scene, earlier)));
    }

    pub fn redo(&mut self, scene: &mut Scene) {
        self.close();
        self.past.extend(self.future.pop().map(|later| std::mem::replace(scene, later)));
    }
}
