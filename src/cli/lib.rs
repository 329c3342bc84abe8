//! The command line.

mod bench;
pub mod call;
mod data_commands;
mod files;
mod flow;
mod flow_options;
#[cfg(feature = "render")]
mod images;
mod inspection;
mod process;
mod progress_bar;
mod quantities;
#[cfg(feature = "render")]
mod scene_options;
mod session;
mod splats;
mod startup;
mod surface;
mod values;

pub use process::ALLOCATOR;

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use data_commands::DataCommand;
use session::Session;
use startup::StartingDevice;
use std::path::PathBuf;
use std::process::ExitCode;
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::compute::Backend;
use tetrascope_core::error::{Error, InFile, Result};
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

impl Common {
    /// For each device.
    fn memory_limit(&self) -> Option<usize> {
        self.memory_mb.map(|megabytes| ((megabytes as usize) << 20) / self.devices.len())
    }
}

// There is one for each run.
#[allow(clippy::large_enum_variant)]
#[derive(Subcommand)]
enum Command {
    /// Open the window on generated data, with its computation running
    Demo(DemoArguments),
    #[command(flatten)]
    OnData(DataCommand),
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

fn demo_names() -> impl clap::builder::TypedValueParser<Value = Demo> {
    choice(&[("surface", Demo::Surface), ("flow", Demo::Flow), ("city", Demo::City)])
}

#[derive(Args)]
struct DemoArguments {
    /// [default: all three]
    #[arg(value_parser = demo_names())]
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
            if matches!(error, Error::Usage(_)) { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

fn dispatch(cli: Cli) -> Result<()> {
    let modules = if let Some(Command::OnData(command)) = &cli.command { command.modules() } else { &[] };
    let mut session = Session::new(&cli.common, StartingDevice::new(&cli.common, modules)?);
    match cli.command {
        None => open_window(session, &cli.files, &[], cli.window),
        Some(Command::Demo(demo)) if demo.output.is_none() && demo.pictures.is_none() => {
            open_window(session, &[], &demo.chosen(), demo.window)
        }
        Some(command) => {
            let host = session.device.host.host();
            let run = || host.threads().run(|| run_command(command, &mut session));
            let outcome = progress_bar::show_during(host.progress(), run);
            // A device that failed to start has cancelled the command, and knows why.
            session.device.get().and(outcome)?;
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
        Command::OnData(command) => command.run(session),
        #[cfg(feature = "render")]
        Command::Render(arguments) => arguments.run(session),
        #[cfg(feature = "render")]
        Command::Fly(arguments) => arguments.run(session),
        #[cfg(feature = "render")]
        Command::Doctor => images::doctor(session),
        Command::Script(arguments) => arguments.run(session),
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
        session.device.get()?.quietly(),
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
