//! Bonds on macOS and Windows, where they are the system's business.

use std::time::Duration;

use btleplug::platform::Peripheral;

use super::{AskPasskey, gatt::Service};
use crate::link::Unreachable;

/// Time for a person to answer the system's dialog.
const PAIRING: Duration = Duration::from_secs(60);
const USE_SETTINGS: &str = "add or remove the device in the system's Bluetooth settings";

pub struct Bonds;

impl Bonds {
    pub async fn open(_adapter: &str) -> Result<Self, Unreachable> {
        Ok(Self)
    }

    pub async fn is_paired(&self, _peripheral: &Peripheral) -> Option<bool> {
        None
    }

    pub async fn forget(&self, _peripheral: &Peripheral) -> Result<(), Unreachable> {
        Err(Unreachable::new("only the system can remove a bond").next(USE_SETTINGS))
    }

    /// Touches a protected attribute, upon which macOS asks for the passkey.
    pub async fn pair(
        &self,
        _peripheral: &Peripheral,
        service: Service,
        _ask: AskPasskey,
    ) -> Result<(), Unreachable> {
        let link = service.subscribe_within(PAIRING).await;
        link.map(drop).map_err(|error| error.next(USE_SETTINGS))
    }
}
