//! Tests any device against version 1 of the protocol.
//!
//! It sends nothing that a host must not send to a working machine: no call but one of a read-only
//! tool, no name of a tool that the device lacks, and no frame past `maxMessageSize`.

mod catalog;
mod envelope;
mod gatt;
mod probe;
mod report;
mod rule;
mod trial;
mod wire;

use std::time::Duration;

use tokio::time::{Instant, sleep};

use self::{
    probe::Probe,
    trial::{Miss, Trial},
};
pub use self::{
    report::{Finding, Report, Verdict},
    rule::Rule,
};
use crate::{
    address::Address,
    link::{
        self, Connector, Link, Unreachable,
        bluetooth::{Bluetooth, NOT_AGENTGATT, Trust},
    },
};

/// Lets a device see that a link has ended, and advertise again.
const BETWEEN_LINKS: Duration = Duration::from_millis(250);

enum Way {
    Gatt(Bluetooth),
    Other(Box<dyn Connector>),
}

/// The examination of one device.
pub struct Check {
    way: Way,
    is_serial: bool,
    patience: Duration,
    report: Report,
    /// `None` once a link may be out of step, so that one fault is not held against later rules.
    probe: Option<Probe>,
    /// A method that the device answers, however it does.
    carrier: &'static str,
}

impl Check {
    /// The device has `patience` to begin each reply.
    pub fn new(address: &Address, trust: Trust, patience: Duration) -> Self {
        Self {
            way: match address {
                Address::Bluetooth(peer) => Way::Gatt(Bluetooth::new(peer.clone(), trust)),
                _ => Way::Other(link::connector(address, trust)),
            },
            is_serial: matches!(address, Address::Serial(_)),
            patience,
            report: Report::default(),
            probe: None,
            carrier: "ping",
        }
    }

    /// Fails only if the device cannot be reached at all. [`Self::close`] must follow.
    pub async fn run(&mut self) -> Result<Report, Unreachable> {
        let left = match self.first_link().await? {
            Some(link) => self.examine(link).await,
            None => "there is no link to try it on",
        };
        Ok(std::mem::take(&mut self.report).finish(left))
    }

    /// Disconnects.
    pub async fn close(&mut self) {
        self.drop_probe();
        self.connector().disconnect().await;
    }

    fn connector(&mut self) -> &mut dyn Connector {
        match &mut self.way {
            Way::Gatt(bluetooth) => bluetooth,
            Way::Other(connector) => &mut **connector,
        }
    }

    fn drop_probe(&mut self) {
        if let Some(probe) = self.probe.take() {
            self.carrier = probe.carrier;
            probe.report_to(&mut self.report);
        }
    }

    /// `None` if the service or Meta is so wrong that no link can be made.
    async fn first_link(&mut self) -> Result<Option<Link>, Unreachable> {
        let link = self.connector().connect().await;
        let Way::Gatt(bluetooth) = &self.way else {
            (self.report).note(Rule::Service, Verdict::Skipped, "this link has no GATT");
            return link.map(Some);
        };
        let layout = gatt::layout(bluetooth.services());
        let why = match link {
            Ok(link) => {
                self.record(Rule::Service, layout.map_err(Miss::Broken));
                return Ok(Some(link));
            }
            Err(why) => why,
        };
        match (why.cause.strip_prefix(NOT_AGENTGATT), layout) {
            (Some(fault), Ok(())) => {
                self.record(Rule::Service, Ok(()));
                self.record(Rule::Meta, Err(Miss::Broken(fault.into())));
            }
            (fault, Err(layout)) if fault.is_some() || gatt::is_whole(bluetooth.services()) => {
                self.record(Rule::Service, Err(Miss::Broken(layout)));
            }
            _ => return Err(why),
        }
        Ok(None)
    }

    /// Gives the reason for any rule that it has not come to.
    async fn examine(&mut self, link: Link) -> &'static str {
        let mut meta = link.meta.as_ref().map(|meta| meta.source.clone());
        let mut greeted = self.greet(link).await;
        if matches!(greeted, Err(Miss::Lost(_))) && self.reconnect().await.is_ok() {
            greeted = Ok(());
        }
        let mut shape = greeted.clone();
        if let Some(probe) = &self.probe {
            shape = shape.and_then(|()| wire::manifest(&probe.manifest));
            meta = probe.meta.clone();
        }
        self.record(Rule::Initialize, shape);
        self.record(Rule::Meta, wire::meta(meta.as_ref()));
        if greeted.is_err() {
            self.drop_probe();
            return "initialize gave no result";
        }
        for rule in Rule::TRIED {
            if self.probe.is_none() && self.reconnect().await.is_err() {
                return "the device did not come back";
            }
            let mut trial = self.attempt(rule).await;
            // A radio or a cable can fail by chance, so only a second loss counts.
            if matches!(trial, Err(Miss::Lost(_))) && self.reconnect().await.is_ok() {
                trial = self.attempt(rule).await;
            }
            self.record(rule, trial);
        }
        let has_link = self.probe.is_some() || self.reconnect().await.is_ok();
        if has_link {
            let again = self.reconnect().await;
            self.record(Rule::Reconnect, again);
        }
        self.drop_probe();
        "the device did not come back"
    }

    async fn attempt(&mut self, rule: Rule) -> Trial {
        let probe = self.probe.as_mut().expect("a link was made for it");
        let trial = match rule {
            Rule::UnknownMethod => wire::unknown_method(probe).await,
            Rule::Notifications => wire::notifications(probe).await,
            Rule::Tools => catalog::tools(probe).await.map(drop),
            Rule::ToolCall => catalog::tool_call(probe).await,
            Rule::Resources => catalog::resources(probe).await,
            Rule::UnknownResource => catalog::unknown_resource(probe).await,
            Rule::Prompts => catalog::prompts(probe).await,
            Rule::Reassembly if self.is_serial => {
                Err(Miss::skip("a serial line has frames of its own"))
            }
            Rule::Reassembly => wire::reassembly(probe).await,
            Rule::BackToBack => wire::back_to_back(probe).await,
            Rule::MaxSize => wire::max_size(probe).await,
            Rule::InvalidJson => wire::invalid_json(probe).await,
            Rule::InvalidRequest => wire::invalid_request(probe).await,
            Rule::Id => wire::ids(probe).await,
            _ => unreachable!("{rule:?} has no trial"),
        };
        if !probe.is_in_step() {
            self.drop_probe();
        }
        trial
    }

    async fn greet(&mut self, link: Link) -> Trial {
        let has_bad_ids = self.report.is_broken(Rule::Id);
        let probe = Probe::new(link, self.patience, self.carrier, has_bad_ids);
        wire::greet(self.probe.insert(probe)).await
    }

    /// Leaves a link that has been greeted, or none.
    async fn reconnect(&mut self) -> Trial {
        self.close().await;
        let deadline = Instant::now() + self.patience;
        loop {
            sleep(BETWEEN_LINKS).await;
            let greeted = match self.connector().connect().await {
                Ok(link) => self.greet(link).await,
                Err(why) => Err(Miss::Broken(why.cause)),
            };
            if greeted.is_ok() {
                return greeted;
            }
            self.close().await;
            if Instant::now() >= deadline {
                return greeted;
            }
        }
    }

    fn record(&mut self, rule: Rule, trial: Trial) {
        match trial {
            Ok(()) => self.report.note(rule, Verdict::Passed, ""),
            Err(Miss::Skipped(why)) => self.report.note(rule, Verdict::Skipped, &why),
            Err(Miss::Broken(why) | Miss::Silent(why) | Miss::Lost(why)) => {
                self.report.note(rule, Verdict::Broken, &why);
            }
        }
    }
}
