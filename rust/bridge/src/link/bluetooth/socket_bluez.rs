//! Writes without response on Linux: by the socket of BlueZ's `AcquireWrite`, which spares each
//! fragment a call on D-Bus. bluer's own writer would leave two bytes of every packet unused.

use std::{fs::File, io, os::fd::OwnedFd};

use btleplug::{
    api::{Characteristic, Peripheral as _},
    platform::Peripheral,
};
use dbus::{
    Path,
    arg::{PropMap, prop_cast},
    blocking::{Connection, stdintf::org_freedesktop_dbus::ObjectManager},
};
use tokio::net::UnixDatagram;

use super::STEP;

const SERVICE: &str = "org.bluez.GattService1";
const CHARACTERISTIC: &str = "org.bluez.GattCharacteristic1";

/// While this lives, BlueZ refuses every other write to the characteristic.
pub struct Socket(UnixDatagram);

impl Socket {
    pub async fn acquire(
        peripheral: &Peripheral,
        target: &Characteristic,
    ) -> io::Result<Option<Self>> {
        let (device, target) = (format!("/org/bluez/{}/", peripheral.id()), target.clone());
        let acquired = tokio::task::spawn_blocking(move || acquire_write(&device, &target)).await?;
        let socket = OwnedFd::from(acquired.map_err(io::Error::other)?);
        let socket = std::os::unix::net::UnixDatagram::from(socket);
        socket.set_nonblocking(true)?;
        Ok(Some(Self(UnixDatagram::from_std(socket)?)))
    }

    /// Waits while the socket is full.
    pub async fn write(&self, fragment: &[u8]) -> io::Result<()> {
        self.0.send(fragment).await.map(drop)
    }
}

fn acquire_write(device: &str, target: &Characteristic) -> Result<File, dbus::Error> {
    let bus = Connection::new_system()?;
    let proxy = |path| bus.with_proxy("org.bluez", path, STEP);
    let objects = proxy("/").get_managed_objects()?;
    let uuid = |properties| prop_cast::<String>(properties, "UUID")?.parse().ok();
    let path = objects.iter().find_map(|(path, interfaces)| {
        let found = interfaces.get(CHARACTERISTIC)?;
        let service = objects.get(prop_cast::<Path>(found, "Service")?)?;
        let uuids = (uuid(service.get(SERVICE)?)?, uuid(found)?);
        (path.starts_with(device) && uuids == (target.service_uuid, target.uuid)).then_some(path)
    });
    let path = path.ok_or_else(|| dbus::Error::new_failed("the device's service has gone"))?;
    let (socket, _mtu): (File, u16) =
        proxy(path).method_call(CHARACTERISTIC, "AcquireWrite", (PropMap::new(),))?;
    Ok(socket)
}
