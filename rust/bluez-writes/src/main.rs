//! Compares BlueZ's three ways to write, against the demo device. `tests/bluez/measure_writes.py`
//! runs it in the guest.

#[cfg(target_os = "linux")]
mod link;
#[cfg(target_os = "linux")]
mod measure;

#[cfg(target_os = "linux")]
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    use anyhow::Context;

    let address = std::env::args().nth(1);
    let address = address.context("usage: bluez-writes ADDRESS, of a paired demo device")?;
    measure::compare(link::Link::open(address.parse()?).await?).await
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("BlueZ is only on Linux")
}
