//! Infers from the figures what holds each of them back.

use agentgatt::address::Address;
use serde::Serialize;

use super::Figures;

/// A `ping` with its framing, which is also about the length of its reply.
const PING_BYTES: f64 = 51.0;
/// The part of a window that is kept for cancellations.
const RESERVE: usize = 254;
/// The MTU that fills the longest packet of Bluetooth LE.
const FULL_MTU: u16 = 247;
/// A resource that is in use for this share of the time is the limit.
const BUSY: f64 = 0.6;

#[derive(Clone, Copy)]
pub enum Medium {
    Bluetooth,
    Serial { baud: u32 },
    Other,
}

impl Medium {
    pub fn of(address: &Address) -> Self {
        match address {
            Address::Bluetooth(_) => Self::Bluetooth,
            Address::Serial(port) => Self::Serial { baud: port.baud() },
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Cause {
    ConnectionInterval,
    Mtu,
    Window,
    BaudRate,
    Link,
    Device,
}

#[derive(Serialize)]
pub struct Limit {
    cause: Cause,
    /// Goes on from "is limited by".
    pub why: String,
}

#[derive(Serialize)]
pub struct Limits {
    pub latency: Limit,
    pub rate: Limit,
    pub throughput: Limit,
}

impl Limits {
    pub fn of(figures: &Figures, medium: Medium) -> Self {
        // USB and pseudo-terminals pass their baud rate, which then limits nothing.
        let best = (figures.bytes_per_second_from_device).max(figures.bytes_per_second_to_device);
        let medium = match medium {
            Medium::Serial { baud } if best > 1.1 * f64::from(baud) / 10.0 => Medium::Other,
            medium => medium,
        };
        Self {
            latency: latency(figures, medium),
            rate: rate(figures, medium),
            throughput: throughput(figures, medium),
        }
    }
}

fn limit(cause: Cause, why: impl Into<String>) -> Limit {
    let why = why.into();
    Limit { cause, why }
}

/// The line, if `bytes` a second keep it busy.
fn baud_rate(medium: Medium, bytes: f64) -> Option<Limit> {
    let Medium::Serial { baud } = medium else {
        return None;
    };
    let most = f64::from(baud) / 10.0;
    (BUSY..1.1).contains(&(bytes / most)).then(|| {
        let why = format!("the baud rate: {baud} baud carry {most:.0} bytes a second.");
        limit(Cause::BaudRate, why)
    })
}

/// How many pings are answered in the time that one takes alone.
fn overlap(figures: &Figures) -> f64 {
    figures.pings_per_second * figures.latency.median_ms / 1e3
}

fn latency(figures: &Figures, medium: Medium) -> Limit {
    let median = figures.latency.median_ms;
    if let Some(line) = baud_rate(medium, 2.0 * PING_BYTES * 1e3 / median) {
        return line;
    }
    // Time on the way is shared by the pings in flight, and the device's time is not.
    match medium {
        _ if figures.window.is_some() && overlap(figures) < 2.0 => limit(
            Cause::Device,
            "the device: pings sent together take about as long as one after another.",
        ),
        Medium::Bluetooth => limit(
            Cause::ConnectionInterval,
            format!(
                "the connection interval: a trip takes two or more, so it is at most {:.1} ms. \
                 The firmware can ask for a shorter one, down to 7.5 ms.",
                median / 2.0
            ),
        ),
        _ if figures.window.is_none() => limit(
            Cause::Link,
            "the link or the device: without a window, they cannot be told apart.",
        ),
        _ => limit(
            Cause::Link,
            "the link: most of a ping's time is spent on the way.",
        ),
    }
}

fn rate(figures: &Figures, medium: Medium) -> Limit {
    let Some(window) = figures.window else {
        let why = "the window: the device states none, or this system can lose notifications, \
                   so requests go one at a time.";
        return limit(Cause::Window, why);
    };
    let room = (window.saturating_sub(RESERVE) as f64 / PING_BYTES).floor();
    let bytes = figures.pings_per_second * PING_BYTES;
    if let Some(line) = baud_rate(medium, bytes) {
        line
    } else if overlap(figures) >= BUSY * room {
        let why = format!("the window: {window} bytes hold {room} pings, and it is kept full.");
        limit(Cause::Window, why)
    } else if bytes >= BUSY * figures.bytes_per_second_from_device {
        throughput(figures, medium)
    } else if matches!(medium, Medium::Bluetooth) && overlap(figures) >= 2.0 {
        let why =
            "the link: each request takes a packet, and an interval has room for only so many.";
        limit(Cause::Link, why)
    } else {
        let each = 1e3 / figures.pings_per_second;
        let why = format!("the device, or this computer: each request takes {each:.3} ms.");
        limit(Cause::Device, why)
    }
}

fn throughput(figures: &Figures, medium: Medium) -> Limit {
    if let Some(line) = baud_rate(medium, figures.bytes_per_second_from_device) {
        return line;
    }
    match (medium, figures.mtu) {
        (_, Some(mtu)) if mtu < FULL_MTU => limit(
            Cause::Mtu,
            format!("the MTU: it is {mtu}, and {FULL_MTU} would fill the radio's packets."),
        ),
        (Medium::Bluetooth, _) => limit(
            Cause::Link,
            "the link: its PHY, its data length, and the packets that fit an interval.",
        ),
        _ => limit(
            Cause::Device,
            "the device or its link: neither an MTU nor a baud rate is in the way.",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::{Cause::*, *};
    use crate::cli::bench::Latency;

    fn causes(
        medium: Medium,
        (mtu, window): (Option<u16>, Option<usize>),
        (median_ms, pings_per_second, bytes): (f64, f64, f64),
    ) -> [Cause; 3] {
        let figures = Figures {
            latency: Latency {
                pings: 1,
                min_ms: median_ms,
                median_ms,
                max_ms: median_ms,
            },
            pings_per_second,
            bytes_per_second_to_device: bytes,
            bytes_per_second_from_device: bytes,
            mtu,
            window,
        };
        let limits = Limits::of(&figures, medium);
        [limits.latency, limits.rate, limits.throughput].map(|limit| limit.cause)
    }

    #[test]
    fn a_radio_is_limited_by_its_interval_window_or_mtu() {
        let radio = |link, figures| causes(Medium::Bluetooth, link, figures);
        let (full, small) = ((Some(247), Some(1280)), (Some(23), Some(1280)));
        let interval = ConnectionInterval;
        assert_eq!(radio(full, (60., 330., 1e5)), [interval, Window, Link]);
        assert_eq!(radio(full, (60., 100., 1e5)), [interval, Link, Link]);
        assert_eq!(radio(small, (60., 100., 6e3)), [interval, Mtu, Mtu]);
        let windowless = (Some(247), None);
        assert_eq!(radio(windowless, (60., 16., 1e5)), [interval, Window, Link]);
    }

    #[test]
    fn a_device_that_gains_nothing_from_overlap_is_the_limit() {
        let link = (Some(247), Some(1280));
        let found = causes(Medium::Bluetooth, link, (200., 6., 1e4));
        assert_eq!(found[..2], [Device, Device]);
    }

    #[test]
    fn a_baud_rate_is_the_limit_only_of_a_line_that_keeps_to_it() {
        let line = |figures| {
            causes(
                Medium::Serial { baud: 115_200 },
                (None, Some(1280)),
                figures,
            )
        };
        assert_eq!(line((11., 180., 11e3)), [BaudRate; 3]);
        assert!(!line((0.1, 3e4, 1e7)).contains(&BaudRate));
        assert!(!line((11., 180., 3e5)).contains(&BaudRate));
    }
}
