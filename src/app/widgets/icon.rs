//! Characters of the Phosphor font. The font file holds only these.

use tetrascope_core::data::Kind;

pub const ADD: &str = "\u{e3d4}";
pub const BACK: &str = "\u{e5a4}";
pub const CHECK: &str = "\u{e182}";
pub const CLEAN: &str = "\u{ec54}";
pub const CLIP: &str = "\u{eae0}";
pub const CLOSE: &str = "\u{e4f6}";
pub const COMPARE: &str = "\u{e2d2}";
pub const COPY: &str = "\u{e1ca}";
pub const CPU: &str = "\u{e610}";
pub const ERROR: &str = "\u{e4e2}";
pub const EXPORT: &str = "\u{eaf0}";
pub const FILE: &str = "\u{e230}";
pub const FLOW: &str = "\u{e5d2}";
pub const FORWARD: &str = "\u{e5a6}";
pub const FRAME: &str = "\u{e1d0}";
pub const GPU: &str = "\u{e612}";
pub const GRID: &str = "\u{e296}";
pub const HIDDEN: &str = "\u{e224}";
pub const IMAGE: &str = "\u{e2ca}";
pub const KEY: &str = "\u{e1ec}";
pub const LINES: &str = "\u{eb00}";
pub const LOG: &str = "\u{e2f2}";
pub const MESH: &str = "\u{e6d0}";
pub const MORE: &str = "\u{e1fe}";
pub const MOVE: &str = "\u{e0a4}";
pub const NOTE: &str = "\u{e2ce}";
pub const OPEN: &str = "\u{e256}";
pub const PAUSE: &str = "\u{e39e}";
pub const PERSPECTIVE: &str = "\u{ebe6}";
pub const PLAY: &str = "\u{e3d0}";
pub const PLOT: &str = "\u{e154}";
pub const POINTER: &str = "\u{e1dc}";
pub const POINTS: &str = "\u{e1fc}";
pub const PROBE: &str = "\u{e1d6}";
pub const REDO: &str = "\u{e036}";
pub const REMOVE: &str = "\u{e4a6}";
pub const RULER: &str = "\u{e6b8}";
pub const SAVE: &str = "\u{e248}";
pub const SEARCH: &str = "\u{e30c}";
pub const SELECT: &str = "\u{e69a}";
pub const SHOWN: &str = "\u{e220}";
pub const SPLATS: &str = "\u{e6a2}";
pub const UNDO: &str = "\u{e038}";
pub const VIDEO: &str = "\u{e792}";
pub const WARNING: &str = "\u{e4e0}";

pub fn of_kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Points | Kind::Particles => POINTS,
        Kind::Mesh => MESH,
        Kind::Flow => FLOW,
        Kind::Splats => SPLATS,
        Kind::Grid => GRID,
        Kind::Lines => LINES,
    }
}
