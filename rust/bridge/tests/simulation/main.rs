//! The whole bridge, from MCP down, against the real device core, through lost links, reboots,
//! damaged fragments and cancellations, on a simulated clock.
//!
//! `AGENTGATT_SIM_CALLS` sets the length and `AGENTGATT_SIM_SEED` the calls and faults.

mod agent;
mod radio;

use std::{collections::BTreeMap, env, time::Duration};

use agentgatt::{
    address::Address,
    device::Device,
    events::Events,
    server::{Hub, Policy},
};
use agentgatt_testbed::{
    Happening,
    ffi::{agentgatt_progress, agentgatt_request, agentgatt_respond_cancelled},
};
use fastrand::Rng;

use self::{agent::Agent, radio::Radio};

const TICK_MS: u32 = 5;
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// Longer than any time-out that can stand between a call and its answer.
const DRAIN_TICKS: u32 = 30_000 / TICK_MS;

/// What became of one call. Its index is the `tag` that the tool gets.
#[derive(Clone, Copy, Debug, Default)]
struct Fate {
    runs: u8,
    answers: u8,
    cancelled: bool,
    said_done: bool,
    said_not_run: bool,
}

#[derive(Default)]
struct Ledger {
    fates: Vec<Fate>,
    counts: BTreeMap<&'static str, usize>,
}

impl Ledger {
    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }
}

/// The firmware's side of the calls that are pending.
#[derive(Default)]
struct Tools(Vec<Pending>);

struct Pending {
    request: agentgatt_request,
    tag: u32,
    steps: u32,
    told_to_stop: bool,
}

impl Tools {
    fn note_log(&mut self, core: &agentgatt_testbed::Device, ledger: &mut Ledger) {
        for happening in core.take_log() {
            match happening {
                Happening::Ran { tag, request } => {
                    ledger.fates[tag as usize].runs += 1;
                    if request != 0 {
                        self.0.push(Pending {
                            request,
                            tag,
                            steps: 0,
                            told_to_stop: false,
                        });
                    }
                }
                Happening::Cancelled { request, .. } => {
                    ledger.count("cancel hooks");
                    let pending = self.0.iter_mut().find(|pending| pending.request == request);
                    pending
                        .into_iter()
                        .for_each(|pending| pending.told_to_stop = true);
                }
                other => panic!("the bridge gave the device no cause for {other:?}"),
            }
        }
    }

    /// Each makes progress, finishes, or stops if told to; finishing races the cancellation.
    fn work(&mut self, core: &agentgatt_testbed::Device, rng: &mut Rng) {
        self.0.retain_mut(|pending| {
            match rng.u8(..6) {
                0 => core.respond(pending.request, &format!("done {}", pending.tag)),
                1 | 2 if pending.told_to_stop => agentgatt_respond_cancelled(pending.request),
                _ => {
                    pending.steps += 1;
                    agentgatt_progress(pending.request, pending.steps, agent::total(pending.tag));
                    return true;
                }
            };
            false
        });
    }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[tokio::test(start_paused = true)]
async fn no_call_runs_twice_or_gets_another_s_reply_and_each_is_answered_once() {
    let calls = setting("AGENTGATT_SIM_CALLS", 10_000) as usize;
    let seed = setting("AGENTGATT_SIM_SEED", 1);
    fastrand::seed(seed);
    let mut rng = Rng::with_seed(!seed);

    let core = agentgatt_testbed::Device::default();
    let (mut radio, connector) = Radio::new(&core);
    let events = Events::default();
    let device = Device::start(Address::Sim, connector, None, events.clone());
    let hub = Hub::start(
        vec![device],
        events,
        Policy::default(),
        CALL_TIMEOUT,
        Default::default(),
    );
    // Both number their requests from 1, so every id clashes.
    let mut agents = [Agent::start(&hub).await, Agent::start(&hub).await];
    let (mut ledger, mut tools) = (Ledger::default(), Tools::default());

    let mut drain = DRAIN_TICKS;
    while drain > 0 {
        let busy = ledger.fates.len() < calls;
        for agent in &mut agents {
            agent.read(&mut ledger);
            agent.act(&mut ledger, calls, radio.is_up(), &mut rng).await;
        }
        if busy {
            match rng.u32(..400) {
                0 => {
                    ledger.count("lost links");
                    radio.lose(&mut rng);
                }
                1 => {
                    ledger.count("reboots");
                    radio.lose(&mut rng);
                    tools.0.clear();
                    core.reboot().unwrap();
                }
                2 => radio.damage_next_fragment(),
                3..40 => drop(core.notify(agentgatt_testbed::ffi::AGENTGATT_LEVEL_INFO, "tick")),
                _ => {}
            }
        } else {
            drain -= 1;
        }
        tools.work(&core, &mut rng);
        radio.carry(&mut ledger, &mut rng);
        core.advance(TICK_MS);
        tools.note_log(&core, &mut ledger);
        tokio::time::sleep(Duration::from_millis(TICK_MS.into())).await;
    }

    for (tag, fate) in ledger.fates.iter().enumerate() {
        let sound = fate.runs <= 1
            && (fate.answers == 1 || (fate.answers == 0 && fate.cancelled))
            && !(fate.said_done && fate.runs == 0)
            && !(fate.said_not_run && fate.runs == 1);
        assert!(sound, "seed {seed}, call {tag}: {fate:?}");
    }
    println!("seed {seed}, {calls} calls: {:#?}", ledger.counts);
    let faults = [
        "lost links",
        "reboots",
        "damaged fragments",
        "cancellations",
        "cancel hooks",
    ];
    for what in faults.into_iter().chain(["progress", "not run", "unknown"]) {
        assert!(
            ledger.counts.contains_key(what),
            "seed {seed} had no {what}"
        );
    }
    assert!(ledger.counts["done"] > calls / 2, "most calls must succeed");
}
