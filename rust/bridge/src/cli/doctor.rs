//! `agentgatt doctor`: each step of reaching a device, until one fails.

use agentgatt::{
    address::Address,
    handshake,
    link::{
        self, Connector, Link, Unreachable,
        bluetooth::{Bluetooth, Radio},
    },
    session::Session,
};
use serde::Serialize;
use serde_json::json;

use super::{Exit, Options, connect::interruption, output};

#[derive(Serialize)]
struct Check {
    check: &'static str,
    ok: bool,
    detail: String,
    next: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Check>);

impl Report {
    /// Notes how `check` went. `None` ends the examination.
    fn note<T>(
        &mut self,
        check: &'static str,
        result: Result<T, Unreachable>,
        detail: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        let (detail, next) = match &result {
            Ok(value) => (detail(value), None),
            Err(why) => (why.cause.clone(), why.next.clone()),
        };
        let ok = result.is_ok();
        self.0.push(Check {
            check,
            ok,
            detail,
            next,
        });
        result.ok()
    }

    async fn adapter(&mut self) -> Option<Radio> {
        self.note("adapter", Radio::open().await, |radio| {
            format!("{} is on", radio.name)
        })
    }

    async fn bluetooth(&mut self, device: &mut Bluetooth) -> Option<()> {
        let radio = self.adapter().await?;
        let found = self.note("device", device.find(&radio).await, |found| {
            format!(
                "{} is in range, and no other agentgatt holds it",
                found.address
            )
        })?;
        let bond = device.check_bond(&found);
        if bond.is_err() {
            // Pairing is no cure for a device that is something else.
            let meta = device.identify(&radio, &found).await;
            self.note("service", meta, |_| "Meta says agentgatt".into())?;
        }
        self.note("bond", bond, |()| match found.paired {
            Some(true) => "this computer has one".into(),
            Some(false) => "none, as --unpaired permits".into(),
            None => "the system does not tell".into(),
        })?;
        let link = self.note("link", device.open(&radio, &found).await, |_| {
            "subscribed".into()
        })?;
        self.protocol(link).await
    }

    async fn stream(&mut self, connector: &mut dyn Connector) -> Option<()> {
        let link = self.note("link", connector.connect().await, |_| "connected".into())?;
        self.protocol(link).await
    }

    async fn protocol(&mut self, link: Link) -> Option<()> {
        let meta = link.meta.clone();
        let (session, driver) = Session::open(link, |_, _| {});
        let greet = async {
            let info = handshake::initialize(&session, meta).await?;
            Ok((
                handshake::lists(&session, &info)
                    .await?
                    .tools
                    .entries()
                    .count(),
                info,
            ))
        };
        let greeted = tokio::select! {
            why = driver => Err(why),
            greeted = greet => greeted,
        };
        let greeted = greeted.map_err(|why| Unreachable::new(why).next("read the device's log"));
        self.note("protocol", greeted, |(tools, info)| {
            let revision = info
                .protocol_version
                .as_deref()
                .unwrap_or("of no stated revision");
            format!("MCP {revision}, with {tools} tools")
        })
        .map(drop)
    }
}

pub async fn run(device: Option<Address>, options: &Options) -> Result<(), Exit> {
    let (mut report, interrupted) = (Report::default(), interruption());
    let finished = match &device {
        None => interrupted
            .run_until_cancelled(report.adapter())
            .await
            .map(drop),
        Some(Address::Bluetooth(peer)) => {
            let mut device = Bluetooth::new(peer.clone(), options.trust());
            let finished = interrupted
                .run_until_cancelled(report.bluetooth(&mut device))
                .await;
            device.disconnect().await;
            finished.map(drop)
        }
        Some(address) => {
            let mut connector = link::connector(address, options.trust());
            interrupted
                .run_until_cancelled(report.stream(&mut *connector))
                .await
                .map(drop)
        }
    };
    finished.ok_or(Exit::failed("interrupted"))?;

    let Report(checks) = report;
    let ok = checks.iter().all(|check| check.ok);
    let mut text = output::table(checks.iter().map(|check| {
        let verdict = if check.ok { "ok" } else { "FAILED" };
        [verdict.into(), check.check.into(), check.detail.clone()]
    }));
    text.extend(
        checks
            .iter()
            .filter_map(|check| Some(format!("Next: {}", check.next.as_ref()?))),
    );
    options.show(&json!({"ok": ok, "checks": checks}), &text)?;
    ok.ok_or(Exit::SHOWN)
}
