//! Bonds on Linux. btleplug knows nothing of them, so we ask BlueZ.

use std::time::Duration;

use bluer::agent::{Agent, ReqError};

use super::{AskPasskey, STEP, gatt::Service, step};
use crate::link::Unreachable;

/// The Security Manager gives up after 30 s of silence, and BlueZ then tells us why.
const PAIRING: Duration = Duration::from_secs(60);

pub struct Bonds {
    session: bluer::Session,
    adapter: bluer::Adapter,
}

impl Bonds {
    /// `adapter` is btleplug's description, which starts with BlueZ's name for it.
    pub async fn open(adapter: &str) -> Result<Self, Unreachable> {
        let name = adapter.split(' ').next().unwrap_or(adapter);
        let open = async {
            let session = bluer::Session::new().await?;
            let adapter = session.adapter(name)?;
            bluer::Result::Ok(Self { session, adapter })
        };
        step("reach BlueZ", STEP, open).await
    }

    pub async fn is_paired(&self, address: &str) -> Option<bool> {
        let paired = async { self.adapter.device(address.parse()?)?.is_paired().await };
        Some(paired.await.unwrap_or(false))
    }

    pub async fn forget(&self, address: &str) -> Result<(), Unreachable> {
        let remove = async { self.adapter.remove_device(address.parse()?).await };
        step("remove the old bond", STEP, remove).await
    }

    pub async fn pair(
        &self,
        address: &str,
        _service: Service,
        ask: AskPasskey,
    ) -> Result<(), Unreachable> {
        // An agent that can only be asked for a passkey presents us as a keyboard, and serves
        // only the pairing that this process starts.
        let agent = Agent {
            request_passkey: Some(Box::new(move |_| {
                let passkey = ask();
                Box::pin(async { passkey.await.ok_or(ReqError::Canceled) })
            })),
            ..Agent::default()
        };
        let pair = async {
            let _agent = self.session.register_agent(agent).await?;
            self.adapter.device(address.parse()?)?.pair().await
        };
        step("pair", PAIRING, pair).await.map_err(|error| {
            error.next("try again, with the passkey that the device shows this time")
        })
    }
}
