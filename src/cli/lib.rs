//! The command line.

mod bench;
mod files;
mod flow;
mod flow_options;
#[cfg(feature = "render")]
mod images;
mod inspection;
mod process;
mod quantities;
#[cfg(feature = "render")]
mod scene_options;
mod session;
mod splats;
mod surface;
mod values;

pub use process::ALLOCATOR;

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use session::Session;
use std::path::PathBuf;
use std::process::ExitCode;
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::compute::Backend;
use tetrascope_core::error::{InFile, Result};
use tetrascope_formats::ColumnNames;
use values::{choice, positive};

const ABOUT: &str =
    "A desktop explorer for scans, meshes, tetrahedral flow and Gaussian splats, computed on CUDA or the CPU";

#[derive(Parser)]
#[command(name = "tetrascope", version, about = ABOUT, subcommand_precedence_over_arg = false, allow_negative_numbers = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Data, cameras or a .tscope scene to open in the window
    files: Vec<PathBuf>,
    #[command(flatten)]
    window: WindowArguments,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct WindowArguments {
    /// Wait until no work is pending, save the whole window, and exit
    #[arg(long, value_name = "OUT.png")]
    screenshot: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// Where to compute; auto takes CUDA where it works
    #[arg(long, global = true, default_value = "auto", value_parser = choice(&[("auto", Backend::Auto), ("cuda", Backend::Cuda), ("cpu", Backend::Cpu)]))]
    backend: Backend,
    /// The GPUs that share neighbourhoods, smoothing and tracing, by index
    #[arg(long, global = true, value_name = "0,1", value_delimiter = ',', default_value = "0")]
    devices: Vec<usize>,
    /// CPU threads [default: all]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    threads: Option<u32>,
    /// The most memory to compute in. Work is done in parts that fit
    #[arg(long, global = true, value_name = "MB", value_parser = positive::<u32>)]
    memory_mb: Option<u32>,
    /// Which way is up in what is read [default: as the files say]. Clouds and meshes are turned between that and glTF's +Y
    #[arg(long, global = true, value_name = "z|X,Y,Z", allow_hyphen_values = true, value_parser = values::direction)]
    up: Option<glam::DVec3>,
    /// Names for the columns of text tables, such as skip,id,y,x,z [default: by their headers and contents]
    #[arg(long, global = true, value_name = "NAMES")]
    columns: Option<ColumnNames>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Compute N times, and report the median timings
    #[arg(long, global = true, value_name = "N", default_value = "1", value_parser = positive::<u32>)]
    repeat: u32,
}

#[derive(Subcommand)]
enum Command {
    /// Open the window on generated data, with its computation running
    Demo(DemoArguments),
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
    /// Print the command lines that make each layer of a scene file
    Script(files::Script),
    /// Draw one image
    #[cfg(feature = "render")]
    Render(images::Render),
    /// Draw a video: along a camera path, or of the passing time
    #[cfg(feature = "render")]
    Fly(images::Fly),
    /// Check this machine: a kernel writes a buffer, and wgpu reads it back
    #[cfg(feature = "render")]
    Doctor,
    /// Time a job on generated data
    Bench(bench::Bench),
    /// Write the manual pages and the shell completions into a folder
    #[command(hide = true)]
    Manuals { folder: PathBuf },
}

#[derive(Args)]
struct DemoArguments {
    /// [default: all three]
    #[arg(value_parser = choice(&[("surface", Demo::Surface), ("flow", Demo::Flow), ("city", Demo::City)]))]
    which: Option<Demo>,
    /// Draw each demo to an image in this folder, instead of opening the window
    #[arg(long, value_name = "DIR", conflicts_with = "screenshot")]
    pictures: Option<PathBuf>,
    /// Save the demo's data, instead of opening the window
    #[arg(short, long, value_name = "OUT", requires = "which", conflicts_with_all = ["screenshot", "pictures"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    window: WindowArguments,
}

/// Runs the program with the process's arguments. Returns 0 when done, 1 on failure, and 2 on bad usage.
pub fn run() -> ExitCode {
    process::handle_signals();
    process::log_library_errors();
    // The shells of Windows leave wildcards to the program.
    let arguments = wild::args_os();
    match dispatch(Cli::parse_from(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tetrascope: {error}");
            #[cfg(all(windows, feature = "window"))]
            tetrascope_app::tell_without_console(&error);
            ExitCode::FAILURE
        }
    }
}

fn dispatch(cli: Cli) -> Result<()> {
    let mut session = Session::open(&cli.common)?;
    match cli.command {
        None => open_window(session, &cli.files, &[], cli.window),
        Some(Command::Demo(demo)) if demo.output.is_none() && demo.pictures.is_none() => {
            open_window(session, &[], &demo.chosen(), demo.window)
        }
        Some(command) => {
            session.device.threads().run(|| run_command(command, &mut session))?;
            session.report(cli.common.json)
        }
    }
}

impl DemoArguments {
    fn chosen(&self) -> Vec<Demo> {
        self.which.map_or(Demo::ALL.to_vec(), |demo| vec![demo])
    }

    fn save(self, session: &mut Session) -> Result<()> {
        let demos = self.chosen();
        match self.pictures {
            #[cfg(feature = "render")]
            Some(folder) => images::demos(session, &demos, &folder),
            #[cfg(not(feature = "render"))]
            Some(_) => Err(tetrascope_core::error::failure!("this build cannot draw")),
            None => session.write(
                &tetrascope_algorithms::demo::generate(demos[0])?,
                &session::Output { output: self.output, ..Default::default() },
            ),
        }
    }
}

fn run_command(command: Command, session: &mut Session) -> Result<()> {
    match command {
        Command::Demo(arguments) => arguments.save(session),
        Command::Info(arguments) => arguments.run(session),
        Command::Convert(arguments) => arguments.run(session),
        Command::Neighbors(arguments) => arguments.run(session),
        Command::Smooth(arguments) => arguments.run(session),
        Command::Normals(arguments) => arguments.run(session),
        Command::Filter(arguments) => arguments.run(session),
        Command::Simplify(arguments) => arguments.run(session),
        Command::Repair(arguments) => arguments.run(session),
        Command::Align(arguments) => arguments.run(session),
        Command::Distance(arguments) => arguments.run(session),
        Command::Section(arguments) => arguments.run(session),
        Command::Volume(arguments) => arguments.run(session),
        Command::Merge(arguments) => arguments.merge(session),
        Command::Reconstruct(arguments) => arguments.run(session),
        Command::Trace(arguments) => arguments.run(session),
        Command::Ftle(arguments) => arguments.run(session),
        Command::Sample(arguments) => arguments.run(session),
        Command::Wall(arguments) => arguments.run(session),
        Command::Flux(arguments) => arguments.run(session),
        Command::Contour(arguments) => arguments.run(session),
        Command::Ridges(arguments) => arguments.run(session),
        #[cfg(feature = "render")]
        Command::Render(arguments) => arguments.run(session),
        #[cfg(feature = "render")]
        Command::Fly(arguments) => arguments.run(session),
        #[cfg(feature = "render")]
        Command::Doctor => images::doctor(session),
        Command::Lod(splats::Lod::Build(arguments)) => arguments.run(session),
        Command::Lod(splats::Lod::Cut(arguments)) => arguments.run(session),
        Command::Prune(arguments) => arguments.run(session),
        Command::Transform(arguments) => arguments.run(session),
        Command::Script(arguments) => arguments.run(session),
        Command::Apply(arguments) => arguments.run(session),
        Command::Manuals { folder } => write_manuals(&folder).in_file(&folder),
        Command::Bench(arguments) => arguments.run(session),
    }
}

fn write_manuals(folder: &std::path::Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut Cli::command(), "tetrascope", folder)?;
    }
    clap_mangen::generate_to(Cli::command(), folder)
}

#[cfg(feature = "window")]
fn open_window(session: Session, files: &[PathBuf], demos: &[Demo], arguments: WindowArguments) -> Result<()> {
    tetrascope_app::run(
        session.device,
        tetrascope_app::Start {
            files: files.to_vec(),
            reading: session.reading,
            demos: demos.to_vec(),
            // A scripted screenshot neither depends on the user's settings nor changes them.
            home: dirs::config_dir().filter(|_| arguments.screenshot.is_none()).map(|folder| folder.join("tetrascope")),
            screenshot: arguments.screenshot,
            presenter: None,
        },
    )
}

#[cfg(not(feature = "window"))]
fn open_window(_: Session, _: &[PathBuf], _: &[Demo], _: WindowArguments) -> Result<()> {
    tetrascope_core::error::bail!("this build has no window; see --help for its commands")
}
