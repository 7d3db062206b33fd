//! `agentgatt scan`

use std::time::Duration;

use agentgatt::link::bluetooth::{Radio, Sighting};
use clap::Args;
use serde_json::json;

use super::{Exit, Options, output};

#[derive(Args)]
pub struct Scan {
    /// How long to listen
    #[arg(long, default_value = "4", value_parser = super::seconds)]
    seconds: Duration,
    /// Also show devices that do not advertise AgentGATT's UUID
    #[arg(long)]
    all: bool,
}

impl Scan {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let scan = async { Radio::open().await?.scan(self.seconds).await };
        let mut seen = scan.await.map_err(Exit::unreached)?;
        let heard = seen.len();
        seen.retain(|device| self.all || device.service);
        seen.sort_by_key(|device| std::cmp::Reverse(device.rssi));
        if seen.len() < heard {
            let others = heard - seen.len();
            tracing::info!("{others} more without AgentGATT's UUID; --all shows them");
        }
        if seen.is_empty() {
            tracing::info!("no AgentGATT device was heard");
        }
        options.show(&json!(seen), &output::table(seen.iter().map(row)))
    }
}

fn row(device: &Sighting) -> [String; 4] {
    let paired = device
        .paired
        .map(|paired| if paired { "paired" } else { "not paired" });
    let notes: Vec<_> = paired
        .into_iter()
        .chain(device.connected.then_some("connected"))
        .collect();
    [
        device.address.clone(),
        device.name.clone().unwrap_or("(no name)".into()),
        device
            .rssi
            .map(|rssi| format!("{rssi} dBm"))
            .unwrap_or_default(),
        notes.join(", "),
    ]
}
