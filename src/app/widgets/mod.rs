//! The look of the window, and the parts that its panels are made of.

pub mod controls;
pub mod forms;
pub mod messages;
pub mod theme;
pub mod transfer;
