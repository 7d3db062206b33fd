//! `agentgatt bench`: times a device and its link with pings and lists, which run no tool.

mod limits;

use std::{cell::Cell, time::Duration};

use agentgatt::{
    address::Address,
    device::Connected,
    session::{Failure, Request},
};
use clap::Args;
use futures::future::try_join_all;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::limits::{Limits, Medium};
use super::{Exit, Options, output};

/// As many as a window of the default size takes, and more.
const PINGS_AT_ONCE: usize = 32;
/// Enough to keep the link busy, and few enough for a slow one to finish soon.
const LARGE_AT_ONCE: usize = 2;
/// For a device that states no `maxMessageSize`.
const MODEST_MESSAGE: usize = 256;
/// What surrounds the padding of a `ping`, at most.
const ENVELOPE: usize = 96;

#[derive(Args)]
pub struct Bench {
    device: Address,
    /// How long each of the four measurements takes
    #[arg(long, default_value = "2", value_parser = super::seconds)]
    seconds: Duration,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Latency {
    pings: usize,
    min_ms: f64,
    median_ms: f64,
    max_ms: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    latency: Latency,
    pings_per_second: f64,
    bytes_per_second_to_device: f64,
    bytes_per_second_from_device: f64,
    mtu: Option<u16>,
    /// `None` if requests go one at a time.
    window: Option<usize>,
}

impl Bench {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let figures = options.with_device(self.device.clone(), async |link, interrupted| {
            let trial = Trial {
                link,
                length: self.seconds,
                timeout: options.timeout,
            };
            let figures = interrupted.run_until_cancelled(trial.figures()).await;
            Ok(figures.ok_or(Exit::failed("interrupted"))??)
        });
        let figures = figures.await?;
        let limits = Limits::of(&figures, Medium::of(&self.device));
        let mut json = json!(figures);
        json["limits"] = json!(limits);
        options.show(&json, &report(&figures, &limits))
    }
}

struct Trial {
    link: Connected,
    length: Duration,
    timeout: Duration,
}

impl Trial {
    async fn figures(&self) -> Result<Figures, Failure> {
        let (session, meta) = (&self.link.session, &self.link.info.meta);
        let size = meta.max_message_size.unwrap_or(MODEST_MESSAGE).min(1 << 15);
        let padding = "x".repeat(size.saturating_sub(ENVELOPE));
        let padded = json!({"_meta": {"agentgatt/padding": padding}});
        let list = self.ask("tools/list", &Value::Null).await?;

        let latency = self.latency().await?;
        let pings = self.rate("ping", &Value::Null, PINGS_AT_ONCE).await?;
        let large_pings = self.rate("ping", &padded, LARGE_AT_ONCE).await?;
        let lists = self.rate("tools/list", &Value::Null, LARGE_AT_ONCE).await?;
        Ok(Figures {
            latency,
            pings_per_second: pings,
            bytes_per_second_to_device: large_pings * padded.to_string().len() as f64,
            bytes_per_second_from_device: lists * list.to_string().len() as f64,
            mtu: self.link.mtu,
            window: meta.window.filter(|_| session.is_pipelined()),
        })
    }

    async fn ask(&self, method: &'static str, params: &Value) -> Result<Value, Failure> {
        let request = Request::new(method, params.clone(), self.timeout);
        match self.link.session.start(request).finish().await {
            // A device need not know `ping`, and its refusal has made the same trip.
            Err(Failure::Device {
                code: agentgatt_core::code::METHOD_NOT_FOUND,
                ..
            }) if method == "ping" => Ok(Value::Null),
            outcome => outcome,
        }
    }

    async fn latency(&self) -> Result<Latency, Failure> {
        const MAX_PINGS: usize = 100_000;
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || (start.elapsed() < self.length && times.len() < MAX_PINGS) {
            let sent = Instant::now();
            self.ask("ping", &Value::Null).await?;
            times.push(sent.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        Ok(Latency {
            pings: times.len(),
            min_ms: times[0],
            median_ms: times[times.len() / 2],
            max_ms: times[times.len() - 1],
        })
    }

    /// Requests a second, from callers that each ask again as soon as they are answered.
    async fn rate(
        &self,
        method: &'static str,
        params: &Value,
        callers: usize,
    ) -> Result<f64, Failure> {
        let (start, answered) = (Instant::now(), Cell::new(0_u64));
        let caller = async |_| loop {
            self.ask(method, params).await?;
            answered.set(answered.get() + 1);
            if start.elapsed() >= self.length {
                return Ok::<_, Failure>(());
            }
        };
        let callers = match self.link.session.is_pipelined() {
            true => callers,
            false => 1,
        };
        try_join_all((0..callers).map(caller)).await?;
        Ok(answered.get() as f64 / start.elapsed().as_secs_f64())
    }
}

fn report(figures: &Figures, limits: &Limits) -> String {
    let Latency {
        pings,
        min_ms,
        median_ms,
        max_ms,
    } = figures.latency;
    let speed = |bytes: f64| format!("{:.1} kB/s", bytes / 1e3);
    let rows = [
        (
            "One ping",
            format!("{median_ms:.2} ms ({min_ms:.2} to {max_ms:.2} in {pings})"),
        ),
        (
            "Many at once",
            format!("{:.0} a second", figures.pings_per_second),
        ),
        ("To the device", speed(figures.bytes_per_second_to_device)),
        ("From it", speed(figures.bytes_per_second_from_device)),
    ];
    let table = output::table(rows.map(|(name, figure)| [name.into(), figure]));
    let Limits {
        latency,
        rate,
        throughput,
    } = limits;
    format!(
        "{table}\nLatency is limited by {}\nRequests a second are limited by {}\n\
         Throughput is limited by {}\n",
        latency.why, rate.why, throughput.why
    )
}
