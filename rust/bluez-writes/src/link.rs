//! Messages to and from a device, written in any of the ways.

use std::time::Duration;

use agentgatt_core::{frame, gatt};
use anyhow::{Context, Result, bail, ensure};
use bluer::{
    Address, Device, Session,
    gatt::{
        CharacteristicWriter, WriteOp,
        remote::{Characteristic, CharacteristicWriteRequest},
    },
};
use futures::{StreamExt, stream::LocalBoxStream};
use tokio::time::{sleep, timeout};

/// A reply that takes longer is lost.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Acknowledged,
    WithoutResponse,
    Acquired,
}

pub struct Link {
    request: Characteristic,
    fragment_size: usize,
    op_type: WriteOp,
    socket: Option<CharacteristicWriter>,
    notified: LocalBoxStream<'static, Vec<u8>>,
    unread: Vec<u8>,
}

impl Link {
    pub async fn open(address: Address) -> Result<Self> {
        let adapter = Session::new().await?.default_adapter().await?;
        let device = adapter.device(address)?;
        device.connect().await?;
        let request = find(&device, gatt::REQUEST).await?;
        let response = find(&device, gatt::RESPONSE).await?;
        Ok(Self {
            fragment_size: request.mtu().await?.min(gatt::MAX_FRAGMENT),
            request,
            op_type: WriteOp::Request,
            socket: None,
            notified: response.notify().await?.boxed_local(),
            unread: Vec::new(),
        })
    }

    pub async fn choose(&mut self, way: Way) -> Result<()> {
        self.socket = None;
        // BlueZ refuses all else until it has seen the socket close.
        sleep(Duration::from_millis(200)).await;
        match way {
            Way::Acknowledged => self.op_type = WriteOp::Request,
            Way::WithoutResponse => self.op_type = WriteOp::Command,
            Way::Acquired => self.socket = Some(self.request.write_io().await?),
        }
        Ok(())
    }

    pub async fn send(&self, message: &str) -> Result<()> {
        let prefix = frame::prefix(message.len()).context("the message is too long")?;
        let options = CharacteristicWriteRequest {
            op_type: self.op_type,
            ..Default::default()
        };
        let frame = [&prefix, message.as_bytes()].concat();
        for fragment in frame.chunks(self.fragment_size) {
            match &self.socket {
                Some(socket) => socket.send(fragment).await?,
                None => self.request.write_ext(fragment, &options).await?,
            }
        }
        Ok(())
    }

    /// The next frame must hold exactly `message`.
    pub async fn expect(&mut self, message: &str) -> Result<()> {
        let size = frame::PREFIX + message.len();
        while self.unread.len() < size {
            let fragment = timeout(PATIENCE, self.notified.next()).await.ok().flatten();
            let fragment = fragment.with_context(|| format!("{message} did not come"))?;
            self.unread.extend(fragment);
        }
        let got: Vec<_> = self.unread.drain(..size).skip(frame::PREFIX).collect();
        let got = String::from_utf8_lossy(&got);
        ensure!(got == message, "expected {message}, and got {got}");
        Ok(())
    }
}

async fn find(device: &Device, uuid: u128) -> Result<Characteristic> {
    for service in device.services().await? {
        for characteristic in service.characteristics().await? {
            if characteristic.uuid().await?.as_u128() == uuid {
                return Ok(characteristic);
            }
        }
    }
    bail!("the device lacks the AgentGATT service")
}
