//! `agentgatt watch`

use agentgatt::{
    address::Address,
    device::Device,
    events::{Events, Level},
};
use clap::Args;
use futures::future::{join_all, try_join_all};
use serde_json::json;

use super::{Exit, Options, connect::interruption, output};

#[derive(Args)]
pub struct Watch {
    #[arg(required = true, value_name = "DEVICE")]
    devices: Vec<Address>,
    /// The mildest events to show
    #[arg(long, value_enum, default_value_t)]
    level: Level,
    /// Stop after this many events
    #[arg(long, value_name = "N")]
    count: Option<usize>,
}

impl Watch {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let (events, interrupted) = (Events::default(), interruption());
        let (devices, _) = options.start_all(&self.devices, &Default::default(), &events)?;
        let watch = async {
            try_join_all(devices.iter().map(|device| self.reach(device))).await?;
            self.print(&events, options).await
        };
        let outcome = interrupted.run_until_cancelled(watch).await;
        join_all(devices.iter().map(Device::close)).await;
        outcome.unwrap_or(Ok(()))
    }

    /// A device must be there at the start. After that it may come and go.
    async fn reach(&self, device: &Device) -> Result<(), Exit> {
        let address = device.address();
        device.want_events(self.level);
        let link = device.attempted().await;
        link.map_err(|why| Exit::unreached(format!("{address}: {why}")))?;
        tracing::info!("watching {address}; Ctrl-C stops");
        if matches!(address, Address::Replay(_)) {
            tracing::warn!("an event that followed a call is replayed only by making that call");
        }
        Ok(())
    }

    async fn print(&self, events: &Events, options: &Options) -> Result<(), Exit> {
        let (mut after, mut left) = (0, self.count.unwrap_or(usize::MAX));
        while left > 0 {
            let page = events.wait(after, left).await;
            after = page.next;
            if page.dropped > 0 {
                tracing::warn!("{} events were dropped", page.dropped);
            }
            for event in page.events.iter().filter(|event| event.level >= self.level) {
                let json = json!(event);
                let fields = ["time", "device", "level", "topic", "data"].map(|key| &json[key]);
                let fields = fields
                    .into_iter()
                    .filter(|field| !field.is_null())
                    .map(output::plain);
                options.show(&json, &fields.collect::<Vec<_>>().join("  "))?;
                left -= 1;
            }
        }
        Ok(())
    }
}
