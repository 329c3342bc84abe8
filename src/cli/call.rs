//! The commands as functions on data in memory, for the Python module. It gets their names, options, checks and help
//! from here, so that they are those of the command line.

use super::flow_options::Reading;
use super::session::Session;
use super::startup::StartingDevice;
use super::{Common, DataCommand, demo_names};
use clap::{Arg, ArgAction, CommandFactory, Parser, Subcommand};
use serde_json::{Map, Value, json};
use std::any::TypeId;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use tetrascope_algorithms::demo::{self, Demo};
use tetrascope_core::compute::{Array, Progress};
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::{Error, Result, catch_panic};
use tetrascope_scene::INTERNAL_ERROR;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_subcommand = true, disable_help_flag = true)]
#[command(mut_arg("json", |json| json.hide(true)))]
struct Call {
    #[command(subcommand)]
    function: Function,
    #[command(flatten)]
    common: Common,
}

// There is one for each call.
#[allow(clippy::large_enum_variant)]
#[derive(Subcommand)]
enum Function {
    /// Read a file, the tiles of a cloud, or the frames of a flow
    Open {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Generate the data of a demo
    Demo {
        #[arg(value_parser = demo_names())]
        which: Demo,
    },
    #[command(flatten)]
    Command(DataCommand),
}

/// What a command would have saved.
pub enum Product {
    Data(Box<Data>),
    /// With this many in each row.
    Indices(Array<u32>, usize),
}

pub struct Outcome {
    pub product: Option<Product>,
    /// As `--json` has them.
    pub stats: Map<String, Value>,
    pub warnings: Warnings,
}

fn usage_error(error: clap::Error) -> Error {
    let text = error.to_string();
    // The paragraphs after the first speak of the shell.
    let cause = text.split("\n\n").next().unwrap_or_default();
    Error::Usage(cause.trim_start_matches("error: ").into())
}

fn run(function: Function, session: &mut Session) -> Result<()> {
    let data = match function {
        Function::Open { files, reading } => session.read(&files, &reading.options())?,
        Function::Demo { which } => demo::generate(which)?,
        Function::Command(command) => return command.run(session),
    };
    session.write(&data, &Default::default())
}

/// Runs the command that `words` spell. Each of `held` is read in place of the file of its name.
pub fn call(words: Vec<OsString>, held: Vec<(PathBuf, Data)>, progress: &Arc<Progress>) -> Result<Outcome> {
    let Call { function, common } = Call::try_parse_from(words).map_err(usage_error)?;
    StartingDevice::lend(&common, progress, |device| {
        let threads = device.host.threads();
        let mut session = Session::new(&common, device);
        session.opener.hold(held);
        catch_panic(INTERNAL_ERROR, || threads.run(|| run(function, &mut session)))?;
        session.into_outcome()
    })
}

fn value_type(argument: &Arg) -> &'static str {
    let own = argument.get_value_parser().type_id();
    let is_among = |types: &[TypeId]| types.iter().any(|other| own == *other);
    if !argument.get_action().takes_values() {
        "flag"
    } else if !argument.get_possible_values().is_empty() {
        "choice"
    } else if is_among(&[TypeId::of::<u32>(), TypeId::of::<usize>()]) {
        "integer"
    } else if is_among(&[TypeId::of::<f32>(), TypeId::of::<f64>()]) {
        "number"
    } else if is_among(&[TypeId::of::<PathBuf>()]) {
        "file"
    } else {
        "text"
    }
}

fn describe_argument(argument: &Arg) -> Value {
    let long = argument.get_long().map(|long| format!("--{long}"));
    let flag = long.or(argument.get_short().map(|short| format!("-{short}")));
    let choices = argument.get_possible_values();
    json!({
        "name": flag.as_deref().map_or(argument.get_id().as_str(), |flag| flag.trim_start_matches('-')),
        "flag": flag,
        "type": value_type(argument),
        "choices": choices.iter().map(|choice| choice.get_name()).collect::<Vec<_>>(),
        "form": argument.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str()),
        "required": argument.is_required_set(),
        "repeats": matches!(argument.get_action(), ArgAction::Append),
        "shared": argument.is_global_set(),
        "default": argument.get_default_values().first().map(|value| value.to_string_lossy()),
        "help": argument.get_help().map(ToString::to_string).unwrap_or_default(),
    })
}

fn describe(command: &clap::Command, words: &[&str], all: &mut Vec<Value>) {
    for subcommand in command.get_subcommands() {
        describe(subcommand, &[words, &[subcommand.get_name()]].concat(), all);
    }
    if !command.has_subcommands() {
        let shown = command.get_arguments().filter(|argument| !argument.is_hide_set());
        all.push(json!({
            "words": words,
            "about": command.get_about().map(ToString::to_string),
            "arguments": shown.map(describe_argument).collect::<Vec<_>>(),
        }));
    }
}

/// Every command that can be called, with its arguments.
pub fn commands() -> Value {
    let mut root = Call::command();
    root.build();
    let mut all = Vec::new();
    describe(&root, &[], &mut all);
    all.into()
}
