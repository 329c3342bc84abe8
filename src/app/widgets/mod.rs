//! The look of the window, and the parts that its panels are made of.

pub mod buttons;
pub mod fields;
pub mod form;
pub mod histogram;
pub mod icon;
pub mod messages;
pub mod table;
pub mod theme;
pub mod transfer;
