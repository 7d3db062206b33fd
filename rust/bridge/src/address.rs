//! How a person names a device.

use std::{fmt, net::SocketAddr, str::FromStr};

use btleplug::api::BDAddr;
use uuid::Uuid;

/// Where a device is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// The demo device, in this process.
    Sim,
    /// `HOST:PORT`, with the GATT framing on the byte stream.
    Tcp(String),
    /// A serial port.
    Serial(crate::link::serial::Port),
    /// A capture, in place of its device.
    Replay(crate::link::replay::Source),
    /// A Bluetooth LE peripheral.
    Bluetooth(Peer),
}

/// How to recognise a Bluetooth peripheral.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Peer {
    /// Its address, or on macOS the UUID that the system gives it, in upper case.
    Id(String),
    /// The name that it advertises.
    Name(String),
}

impl Address {
    /// The address that public names are made from: in a replay, the captured device's.
    pub fn original(&self) -> Self {
        let captured = match self {
            Self::Replay(source) => source.device.as_deref().and_then(|name| name.parse().ok()),
            _ => None,
        };
        captured.unwrap_or_else(|| self.clone())
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("tcp", endpoint)) => match endpoint.rsplit_once(':') {
                Some((host, port)) if !host.is_empty() && port.parse::<u16>().is_ok() => {
                    Ok(Self::Tcp(endpoint.to_owned()))
                }
                _ => Err("expected tcp:HOST:PORT, such as tcp:127.0.0.1:7000".into()),
            },
            Some(("serial", port)) => port.parse().map(Self::Serial),
            Some(("replay", source)) => source.parse().map(Self::Replay),
            _ if text.trim().is_empty() => Err("a device's name cannot be empty".into()),
            _ if text.parse::<SocketAddr>().is_ok() => Err(format!("write tcp:{text}")),
            _ if text.starts_with("/dev/") => Err(format!("write serial:{text}")),
            _ if text.ends_with(".jsonl") => Err(format!("write replay:{text}")),
            _ if text == "sim" => Ok(Self::Sim),
            _ if BDAddr::from_str_delim(text).is_ok() || Uuid::try_parse(text).is_ok() => {
                Ok(Self::Bluetooth(Peer::Id(text.to_uppercase())))
            }
            _ => Ok(Self::Bluetooth(Peer::Name(text.to_owned()))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sim => f.write_str("sim"),
            Self::Serial(port) => write!(f, "serial:{port}"),
            Self::Replay(source) => write!(f, "replay:{source}"),
            Self::Tcp(endpoint) => write!(f, "tcp:{endpoint}"),
            Self::Bluetooth(peer) => peer.fmt(f),
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Id(text) | Self::Name(text)) = self;
        f.write_str(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_device_is_told_apart() {
        let name = |text: &str| Address::Bluetooth(Peer::Name(text.into()));
        let id = |text: &str| Address::Bluetooth(Peer::Id(text.into()));
        assert_eq!("sim".parse(), Ok(Address::Sim));
        assert_eq!("tcp:[::1]:7".parse(), Ok(Address::Tcp("[::1]:7".into())));
        assert_eq!("c0:ff:ee:00:00:01".parse(), Ok(id("C0:FF:EE:00:00:01")));
        assert_eq!("lab: bench 2".parse(), Ok(name("lab: bench 2")));
    }

    #[test]
    fn a_malformed_link_is_not_taken_for_a_bluetooth_name() {
        for text in [
            "tcp:host",
            "tcp::7",
            "tcp:host:65536",
            "serial:",
            "replay:",
            " ",
            "127.0.0.1:7000",
            "/dev/ttyACM0",
            "run.jsonl",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
