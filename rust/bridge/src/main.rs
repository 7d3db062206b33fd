//! The `agentgatt` command.
#![forbid(unsafe_code)]

mod cli;

use std::{io, process::ExitCode};

use clap::Parser;
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    prelude::*,
};

fn main() -> ExitCode {
    let arguments = cli::Arguments::parse();
    let (ours, libraries) = match arguments.options.verbose {
        // rmcp logs errors for what is routine, such as an HTTP client that cancels.
        false => (LevelFilter::INFO, LevelFilter::OFF),
        true => (LevelFilter::DEBUG, LevelFilter::INFO),
    };
    // Standard output is for results, or for MCP, and nothing else.
    let log = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    tracing_subscriber::registry()
        .with(
            log.without_time()
                .with_target(false)
                .log_internal_errors(false),
        )
        .with(
            Targets::new()
                .with_target("agentgatt", ours)
                .with_default(libraries),
        )
        .init();

    // One thread is quicker than several for work this small, and keeps requests in order.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.expect("a runtime needs only a few file descriptors");
    let outcome = runtime.block_on(cli::run(arguments));
    // A thread may be blocked on standard input.
    runtime.shutdown_background();
    outcome.map_or_else(cli::Exit::report, |()| ExitCode::SUCCESS)
}
