//! Puts a real bridge under load, on Linux. `cargo xtask bridge-bench` and `cargo xtask soak` build
//! and start it, and `docs/performance.md` gives the method.

mod bench;
mod client;
mod device;
mod fleet;
mod process;
mod server;
mod soak;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Time the bridge, beside the same forwarding on the official Python SDK
    BridgeBench(bench::Options),
    /// Keep one bridge under load while its devices are killed and restarted
    Soak(soak::Options),
    /// Be one of their devices
    Device(device::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::BridgeBench(options) => bench::run(options).await,
        Command::Soak(options) => soak::run(options).await,
        Command::Device(options) => device::run(options).await,
    }
}
