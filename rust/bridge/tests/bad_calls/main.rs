//! Generated bad calls, and a good twin of each, through the whole bridge to the real device core.
//! The device's own handlers count what reaches them.
//!
//! `AGENTGATT_BAD_CALLS` sets how many there are, and `AGENTGATT_BAD_SEED` which.

mod cases;
mod routes;
#[path = "../bridge/web.rs"]
mod web;

use std::{collections::BTreeMap, env, time::Duration};

use agentgatt::{
    address::Address,
    capture::Capture,
    device::Device,
    events::Events,
    link::{Connector, Link, Unreachable, stream},
    server::{Hub, Policy},
};
use agentgatt_testbed::{Happening, Options, table, testbed_guarded};
use fastrand::Rng;
use futures::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use self::{
    cases::{Call, FAULTS, Fault},
    routes::{ROUTES, Route, Routes},
};

type Core = agentgatt_testbed::Device;

/// The rate limit of `pump.dose`, in `c/guarded.c`.
const DOSES: u32 = 3;
const PERIOD_MS: u32 = 1000;

struct Once(Option<Link>);

impl Connector for Once {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async { Ok(self.0.take().expect("no bad call may cost the link")) })
    }
}

async fn carry(core: &Core, mut wire: DuplexStream) {
    let (host, mut bytes) = (core.connect(0), [0; 244]);
    while let size @ 1.. = wire.read(&mut bytes).await.unwrap() {
        assert_eq!(host.write(&bytes[..size]), 0);
        core.poll();
        while let Some(fragment) = host.take_fragment() {
            wire.write_all(&fragment).await.unwrap();
            core.poll();
        }
    }
}

/// The tags with which handlers have run since the last look.
fn ran(core: &Core) -> Vec<u32> {
    while core.work() {}
    let tag = |happening| match happening {
        Happening::Ran { tag, .. } => tag,
        other => panic!("{other:?}"),
    };
    core.take_log().into_iter().map(tag).collect()
}

async fn passes(core: &Core, routes: &Routes, route: Route, call: &Call) {
    let reply = routes.send(route, call).await;
    assert_eq!(reply["result"]["isError"], false, "{call:?}: {reply}");
    assert_eq!(ran(core), [call.tag], "{call:?}");
}

async fn try_pair(core: &Core, routes: &Routes, route: Route, fault: Fault, rng: &mut Rng) {
    let (bad, twin, causes) = cases::pair(fault, rng);
    core.advance(PERIOD_MS);
    let mut wait = 0;
    if fault == Fault::Rate {
        for _ in 0..DOSES {
            passes(core, routes, route, &twin).await;
        }
        wait = rng.u32(1..=PERIOD_MS);
        core.advance(PERIOD_MS - wait);
    }
    let reply = routes.send(route, &bad).await;
    let context = format!("{fault:?} by {route:?}, {bad:?}: {reply}");
    assert_eq!(ran(core), [0; 0], "{context}");
    let result = &reply["result"];
    let refusal = match result["isError"] == true {
        true => &result["content"][0]["text"],
        false => &reply["error"]["message"],
    };
    for cause in causes {
        let is_named = refusal.as_str().is_some_and(|text| text.contains(&cause));
        assert!(is_named, "'{cause}' is not named; {context}");
    }
    if fault == Fault::Rate {
        assert_eq!(result["_meta"]["agentgatt/retryAfterMs"], wait, "{context}");
        core.advance(wait);
    }
    passes(core, routes, route, &twin).await;
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[tokio::test]
async fn no_bad_call_reaches_a_handler_each_is_told_why_and_each_good_twin_passes() {
    let calls = setting("AGENTGATT_BAD_CALLS", 1080) as usize;
    let seed = setting("AGENTGATT_BAD_SEED", 1);
    let mut options = Options::default();
    options.defs.extend(table(&testbed_guarded));
    let core = Core::start(options).unwrap();
    let (wire, its_wire) = tokio::io::duplex(1 << 16);
    let (events, connector) = (Events::default(), Once(Some(stream::link(its_wire))));
    let device = Device::start(Address::Sim, Box::new(connector), None, events.clone());
    let (policy, timeout) = (Policy::default(), Duration::from_secs(120));
    let hub = Hub::start(vec![device], events, policy, timeout, Capture::default());

    let run = async {
        let (routes, mut rng) = (Routes::open(&hub).await, Rng::with_seed(seed));
        let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
        for fault in FAULTS.into_iter().cycle().take(calls) {
            // On stdio an altered token keeps the bridge from starting.
            let is_open = |route: &Route| fault != Fault::AlteredToken || route.is_http();
            let open: Vec<_> = ROUTES.into_iter().filter(is_open).collect();
            let route = rng.choice(open).unwrap();
            try_pair(&core, &routes, route, fault, &mut rng).await;
            *counts.entry(fault).or_default().entry(route).or_default() += 1;
        }
        println!("seed {seed}: {calls} refused, {calls} twins passed; {counts:?}");
    };
    tokio::select! {
        () = run => {}
        () = carry(&core, wire) => panic!("the link ended"),
    }
}
