//! The panels, bars and dialogs around the view.

pub mod appearance;
pub mod clock;
pub mod coloring;
pub mod dialogs;
pub mod figure_form;
pub mod layers;
pub mod properties;
pub mod reading_form;
pub mod splat_detail;
pub mod status;
pub mod timeline;
pub mod toolbar;
