//! The computations, as values. The window and the command line build the same ones.
//!
//! Each has a file in which it implements `Operate`, and a line in the table at the end of this one.

pub mod align;
mod centers;
mod check;
mod context;
pub mod contour;
pub mod control_points;
mod cut;
pub mod distance;
mod filter;
mod flip_normals;
pub mod ftle;
pub mod hierarchy;
mod lasso;
pub mod level;
pub mod lighten;
pub mod merge;
pub mod normals;
mod prune;
mod reconstruct;
pub mod repair;
pub mod ridges;
pub mod sample;
pub mod section;
pub mod select;
pub mod simplify;
mod smooth;
mod step;
pub mod trace;
mod tracing;
mod tracing_controls;
mod transform;
pub mod trim;
pub mod volume;
pub mod wall;

pub use context::OpContext;

pub use step::{Group, OrNeed, Step, Subject, need};
pub use tracing::{Tracing, flow_of};

use super::controls::Controls;
use super::{CliArgs, Content, OpOutput, Seeding, Style};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::data::{Bounds, Data, HalfSpace, Kind, TetFlow};
use tetrascope_core::error::{Result, ensure};

/// What can be dragged in the view.
pub enum Handles<'a> {
    Box(&'a mut Bounds),
    Plane(&'a mut HalfSpace),
    Pose(&'a mut Transform),
    Seeds(&'a mut Seeding),
}

/// All that the program knows about an operation. Only `compute` has no default.
pub trait Operate {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput>;

    /// How the window lists it. One that is started by a tool, or not by the user at all, has none.
    fn steps() -> Vec<Step>
    where
        Self: Sized,
    {
        Vec::new()
    }

    fn controls(&mut self, _ui: &mut dyn Controls, _first_input: &Content) {}

    /// The controls that change only its speed.
    fn tuning(&mut self, _ui: &mut dyn Controls, _first_input: &Content) {}

    fn handles(&mut self) -> Option<Handles<'_>> {
        None
    }

    /// The command that does the same, and its options. Without one, scripts use `apply`.
    fn command(&self) -> Option<(&'static str, CliArgs)> {
        None
    }

    /// False for the values that the window and the command line cannot give, but a file could.
    fn is_valid(&self) -> bool {
        true
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        1..=1
    }

    /// How many of the inputs are hidden when the result takes their place in the view.
    fn inputs_replaced(&self) -> usize {
        usize::MAX
    }

    /// The kind of data that it gives.
    fn result_kind(&self, inputs: &[&Data]) -> Kind {
        inputs[0].kind()
    }

    /// A much quicker operation with a similar result, if there is one.
    fn preview(&self) -> Option<Operation> {
        None
    }

    /// Changes the style that its layer starts with.
    fn first_style(&self, _style: &mut Style) {}

    /// Whether the result's fields are coloured over the ranges of the input's.
    fn keeps_ranges(&self) -> bool {
        false
    }

    fn seeding(&self) -> Option<&Seeding> {
        None
    }

    /// Whether its layer starts out following the clock.
    fn follows_time(&self) -> bool {
        false
    }

    /// Makes it start as near to `now` as the frames allow.
    fn move_to(&mut self, _now: f64, _flow: &TetFlow) {}
}

impl Operation {
    pub fn check(&self, inputs: usize) -> Result<()> {
        let count = self.input_count();
        ensure!(count.contains(&inputs), "this operation takes {} inputs, not {inputs}", count.start());
        ensure!(self.is_valid(), "a value of the operation is out of range");
        Ok(())
    }
}

macro_rules! operations {
    ($($(#[$attribute:meta])* $name:ident($values:ty),)+) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Operation {
            $($(#[$attribute])* $name($values),)+
        }

        impl Operation {
            pub fn steps() -> Vec<Step> {
                [$(<$values>::steps()),+].concat()
            }
        }

        $(impl From<$values> for Operation {
            fn from(values: $values) -> Self {
                Self::$name(values)
            }
        })+

        impl std::ops::Deref for Operation {
            type Target = dyn Operate;

            fn deref(&self) -> &Self::Target {
                match self { $(Self::$name(values) => values,)+ }
            }
        }

        impl std::ops::DerefMut for Operation {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Self::$name(values) => values,)+ }
            }
        }
    };
}

// In the order of their steps. Scene files hold these names, in snake case.
operations! {
    Reconstruct(tetrascope_algorithms::poisson::Options),
    Normals(normals::Normals),
    FlipNormals(flip_normals::FlipNormals),
    Trim(trim::Trim),
    Smooth(tetrascope_algorithms::geometry::Smoothing),
    Simplify(simplify::Simplify),
    Check(check::Check),
    Repair(repair::Repair),
    Filter(tetrascope_algorithms::geometry::filters::Filter),
    Align(align::Align),
    ControlPoints(control_points::ControlPoints),
    Merge(merge::Merge),
    Distance(distance::Distance),
    Section(section::Section),
    Volume(volume::Volume),
    Sample(sample::Sample),
    Ftle(ftle::Ftle),
    Trace(trace::Trace),
    Wall(wall::Wall),
    Ridges(ridges::Ridges),
    Contour(contour::Contour),
    Prune(tetrascope_algorithms::splats::edit::Pruning),
    Level(level::Level),
    Lighten(lighten::Lighten),
    Cut(tetrascope_algorithms::splats::Rule),
    #[serde(rename = "centres")]
    Centers(centers::Centers),
    Hierarchy(hierarchy::Hierarchy),
    Transform(Transform),
    Select(select::Select),
    Lasso(tetrascope_algorithms::geometry::lasso::Lasso),
}
