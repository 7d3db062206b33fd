//! `agentgatt pair`

use agentgatt::{
    address::Address,
    link::{
        Connector,
        bluetooth::{AskPasskey, Bluetooth, Radio},
    },
};
use clap::Args;
use serde_json::json;

use super::{Exit, Options, connect::interruption, output};

#[derive(Args)]
pub struct Pair {
    device: Address,
    /// A passkey that is fixed in the device; otherwise it is read from standard input
    #[arg(long, value_name = "DIGITS", value_parser = passkey)]
    passkey: Option<u32>,
}

fn passkey(text: &str) -> Result<u32, &'static str> {
    let digits = (1..=6).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse()
        .ok()
        .filter(|_| digits)
        .ok_or("a passkey is six digits")
}

fn read_passkey() -> Option<u32> {
    output::remark("Enter the passkey that the device shows:");
    let line = super::input::line()?;
    passkey(line.trim())
        .inspect_err(|why| output::remark(why))
        .ok()
}

impl Pair {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let Address::Bluetooth(peer) = &self.device else {
            return Err(Exit::usage(format!(
                "{} is not a Bluetooth device",
                self.device
            )));
        };
        let mut device = Bluetooth::new(peer.clone(), options.trust());
        let outcome = interruption()
            .run_until_cancelled(self.pair(&mut device))
            .await;
        device.disconnect().await;
        let (address, new) = outcome.unwrap_or(Err(Exit::failed("interrupted")))?;
        let text = format!(
            "{} with {address}",
            if new { "Paired" } else { "Already paired" }
        );
        options.show(
            &json!({"address": address, "paired": true, "new": new}),
            &text,
        )
    }

    /// The device's address, and whether the bond is new.
    async fn pair(&self, device: &mut Bluetooth) -> Result<(String, bool), Exit> {
        let unreached = |why| Exit::unreached(format!("{}: {why}", self.device));
        let radio = Radio::open().await.map_err(unreached)?;
        let found = device.find(&radio).await.map_err(unreached)?;
        if found.paired == Some(true) {
            // A bond that works is kept: the device may not be ready to make another.
            match device.open(&radio, &found).await {
                Ok(_) => return Ok((found.address, false)),
                Err(why) => {
                    tracing::info!("the old bond does not work ({}); replacing it", why.cause)
                }
            }
            device.disconnect().await;
        }
        let fixed = self.passkey;
        let ask: AskPasskey = Box::new(move || {
            let typed = async { tokio::task::spawn_blocking(read_passkey).await.ok()? };
            Box::pin(async move { if fixed.is_some() { fixed } else { typed.await } })
        });
        let paired = device.pair(&radio, found, ask).await;
        let address = paired.map_err(|why| Exit::failed(format!("{}: {why}", self.device)))?;
        Ok((address, true))
    }
}
