//! The table of the commands that take data and give data or numbers. Python has a function for each.

use super::session::Session;
use super::{files, flow, inspection, quantities, splats, surface};
use tetrascope_core::error::Result;

#[derive(clap::Subcommand)]
pub enum DataCommand {
    /// Describe a data set
    Info(files::Info),
    /// Write a file in another format
    Convert(files::Convert),
    /// List each point's nearest neighbours, or each vertex's shortest edges
    Neighbors(surface::Neighbors),
    /// Smooth a mesh or a cloud without shrinking it
    Smooth(surface::Smooth),
    /// Estimate and orient the normals of a cloud
    Normals(surface::Normals),
    /// Crop, downsample and clean a cloud
    Filter(surface::Filter),
    /// Decimate a mesh, or merge splats into fewer
    Simplify(surface::Simplify),
    /// Weld a mesh's cracks, turn its faces outwards, and fill its holes
    Repair(surface::Repair),
    /// Move a scan onto another or onto a mesh, or place it by control points
    Align(inspection::Align),
    /// Give the source a field: its distance to the target's triangles or points
    Distance(inspection::Distance),
    /// Cut a mesh into lines, by one plane or many
    Section(inspection::Section),
    /// Measure what lies above and below a height or an earlier survey
    Volume(inspection::Volume),
    /// Join clouds, meshes or splats into one
    Merge(surface::InOut),
    /// Turn points or splats into a mesh, by screened Poisson
    Reconstruct(surface::Reconstruct),
    /// Follow particles through a flow
    Trace(flow::Trace),
    /// Compute finite-time Lyapunov exponents of a flow
    Ftle(flow::Ftle),
    /// Give a flow's fields, vorticity and its kin, on a lattice or at points
    Sample(quantities::Sample),
    /// Give a flow's walls, with the shear stress on them
    Wall(quantities::Wall),
    /// Give the flow rate through each opening, or through a slice, over time
    Flux(quantities::Flux),
    /// Find an iso-surface of a field on a lattice
    Contour(quantities::Contour),
    /// Find the ridges of a field on a lattice, such as FTLE
    Ridges(quantities::Ridges),
    /// Build and cut the hierarchy of a splat scene
    #[command(subcommand)]
    Lod(splats::Lod),
    /// Remove floaters from a splat scene
    Prune(splats::Prune),
    /// Rotate, scale and move a cloud, a mesh or splats
    Transform(splats::Transform),
    /// Carry out any operation of the window
    Apply(files::Apply),
}

impl DataCommand {
    /// The starts of the names of the kernels' modules that it runs. Any other is compiled when it is first needed.
    pub fn modules(&self) -> &'static [&'static str] {
        match self {
            Self::Reconstruct(_) => &["compute_", "geometry_", "poisson_"],
            Self::Simplify(_) => &["compute_", "geometry_", "decimate_"],
            Self::Neighbors(_) | Self::Smooth(_) | Self::Normals(_) | Self::Filter(_) => &["compute_", "geometry_"],
            Self::Align(_) | Self::Distance(_) | Self::Volume(_) => &["compute_", "geometry_"],
            Self::Trace(_) | Self::Ftle(_) => &[
                "compute_",
                "geometry_kd_tree",
                "geometry_morton",
                "flow_cells",
                "flow_faces",
                "flow_trace",
                "flow_ends",
            ],
            Self::Lod(_) => &["compute_", "splats_hierarchy", "splats_pairing", "splats_cut"],
            _ => &[],
        }
    }

    pub fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Info(arguments) => arguments.run(session),
            Self::Convert(arguments) => arguments.run(session),
            Self::Neighbors(arguments) => arguments.run(session),
            Self::Smooth(arguments) => arguments.run(session),
            Self::Normals(arguments) => arguments.run(session),
            Self::Filter(arguments) => arguments.run(session),
            Self::Simplify(arguments) => arguments.run(session),
            Self::Repair(arguments) => arguments.run(session),
            Self::Align(arguments) => arguments.run(session),
            Self::Distance(arguments) => arguments.run(session),
            Self::Section(arguments) => arguments.run(session),
            Self::Volume(arguments) => arguments.run(session),
            Self::Merge(arguments) => arguments.merge(session),
            Self::Reconstruct(arguments) => arguments.run(session),
            Self::Trace(arguments) => arguments.run(session),
            Self::Ftle(arguments) => arguments.run(session),
            Self::Sample(arguments) => arguments.run(session),
            Self::Wall(arguments) => arguments.run(session),
            Self::Flux(arguments) => arguments.run(session),
            Self::Contour(arguments) => arguments.run(session),
            Self::Ridges(arguments) => arguments.run(session),
            Self::Lod(splats::Lod::Build(arguments)) => arguments.run(session),
            Self::Lod(splats::Lod::Cut(arguments)) => arguments.run(session),
            Self::Prune(arguments) => arguments.run(session),
            Self::Transform(arguments) => arguments.run(session),
            Self::Apply(arguments) => arguments.run(session),
        }
    }
}
