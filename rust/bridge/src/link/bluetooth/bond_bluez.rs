//! Bonds on Linux. btleplug knows nothing of them, so we ask BlueZ.

use std::time::Duration;

use bluer::{
    Device,
    agent::{Agent, ReqError},
};
use btleplug::{api::Peripheral as _, platform::Peripheral};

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

    /// BlueZ names a device by the address at which it first heard it. For one with a private
    /// address, that is not the address that it reports once it is paired.
    fn device(&self, peripheral: &Peripheral) -> bluer::Result<Device> {
        let id = peripheral.id().to_string();
        let (_, first_heard) = id.split_once("/dev_").unwrap_or_default();
        self.adapter.device(first_heard.replace('_', ":").parse()?)
    }

    pub async fn is_paired(&self, peripheral: &Peripheral) -> Option<bool> {
        let paired = async { self.device(peripheral)?.is_paired().await };
        Some(paired.await.unwrap_or(false))
    }

    pub async fn forget(&self, peripheral: &Peripheral) -> Result<(), Unreachable> {
        let remove = async {
            let device = self.device(peripheral)?;
            self.adapter.remove_device(device.address()).await
        };
        step("remove the old bond", STEP, remove).await
    }

    pub async fn pair(
        &self,
        peripheral: &Peripheral,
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
            self.device(peripheral)?.pair().await
        };
        step("pair", PAIRING, pair).await.map_err(|error| {
            error.next("try again, with the passkey that the device shows this time")
        })
    }
}
