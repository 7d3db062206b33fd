//! The command line.

mod bench;
mod call;
mod check;
mod connect;
mod converse;
mod diff;
mod doctor;
mod exit;
mod input;
mod inspect;
mod output;
mod pair;
mod progress;
mod read;
mod scan;
mod serve;
mod settings;
mod sim;
mod token;
mod values;
mod watch;

use std::{path::PathBuf, time::Duration};

use agentgatt::address::Address;
use clap::{Args, CommandFactory, Parser, Subcommand};

pub use self::exit::Exit;

const DEFAULT_TIMEOUT: &str = "120";
const AFTER_HELP: &str = "\
DEVICE is a Bluetooth name or address, serial:PATH, tcp:HOST:PORT, replay:FILE (a capture),
or sim (the built-in demo device).

Exit status: 0 done, 1 the tool or check failed, 2 bad usage or input, 3 device not reached.";

/// Call a microcontroller's tools, or offer them to MCP clients.
#[derive(Parser)]
#[command(name = "agentgatt", version, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// Print results and errors as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Cancel a request after this long with neither a reply nor progress
    #[arg(long, global = true, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds)]
    timeout: Duration,
    /// Use a Bluetooth device that is not paired, or pair with no passkey, though anyone could pose as it
    #[arg(long, global = true)]
    unpaired: bool,
    /// Where catalogues are kept [default: agentgatt, in the user's cache folder]
    #[arg(long, global = true, value_name = "DIR", env = "AGENTGATT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// Log more on standard error
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Offer devices to MCP clients, on stdio or over HTTP
    Serve(serve::Serve),
    /// Call one tool; Ctrl-C cancels it on the device
    Call(call::Call),
    /// List a device's tools, resources, templates and prompts
    List { device: Address },
    /// Read one resource
    Read(read::Read),
    /// Show a device's name, version and limits
    Info { device: Address },
    /// Print devices' events as they come
    Watch(watch::Watch),
    /// Look for Bluetooth devices
    Scan(scan::Scan),
    /// Pair with a Bluetooth device, by the passkey that it shows
    Pair(pair::Pair),
    /// Find what keeps Bluetooth, or a device, from working
    Doctor { device: Option<Address> },
    /// Test any device against version 1 of the protocol
    Check(check::Check),
    /// Compare two captures, ids and times aside
    Diff(diff::Diff),
    /// Measure a device and its link, without calling any tool
    Bench(bench::Bench),
    /// Run the demo device on TCP, or on a pseudo-terminal
    Sim(sim::Sim),
    /// Make a key, and mint tokens that limit what an agent may do
    #[command(subcommand)]
    Token(token::Token),
    /// Print the settings that make an MCP client start this bridge
    Config(settings::Config),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds from 0.001 to 1000000")
}

pub async fn run(Arguments { command, options }: Arguments) -> Result<(), Exit> {
    let options = &options;
    // Standard output belongs to the MCP client, even for our last words.
    let errors_as_json = options.json && !matches!(command, Command::Serve(_));
    let outcome = match command {
        Command::Serve(serve) => serve.run(options).await,
        Command::Call(call) => call.run(options).await,
        Command::List { device } => inspect::list(device, options).await,
        Command::Read(read) => read.run(options).await,
        Command::Info { device } => inspect::info(device, options).await,
        Command::Watch(watch) => watch.run(options).await,
        Command::Scan(scan) => scan.run(options).await,
        Command::Pair(pair) => pair.run(options).await,
        Command::Doctor { device } => doctor::run(device, options).await,
        Command::Check(check) => check.run(options).await,
        Command::Diff(diff) => diff.run(options),
        Command::Bench(bench) => bench.run(options).await,
        Command::Sim(sim) => sim.run(options).await,
        Command::Token(token) => token.run(options),
        Command::Config(config) => config.run(options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "agentgatt", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    };
    match outcome {
        Err(exit) if errors_as_json => Err(exit.print_json()),
        outcome => outcome,
    }
}
