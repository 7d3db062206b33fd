//! The soak: one bridge under a steady load, while its devices are killed and restarted.

mod growth;
mod ledger;

use std::{
    cell::Cell,
    fs,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use futures::{StreamExt, future::try_join_all, stream};
use serde_json::json;
use tokio::time::{sleep, sleep_until};

use self::ledger::{Call, Told};
use crate::{
    client::{Client, Era, PATIENCE},
    fleet::{Device, public_name},
    process::Process,
    server::{Program, Transport},
};

const TOOLS: u16 = 8;
const IN_FLIGHT: usize = 256;
/// The calls of one second in this many are held back, and then made at once. The allocator keeps
/// what a burst took, so without these the first stall of a busy computer would pass for growth.
const BURST_EVERY: u32 = 5;
const SAMPLES: u32 = 120;
/// At the default length and rate, a leak of three bytes a call passes this.
const MEMORY_SLACK: u64 = 512 << 10;
/// Links come and go with the devices.
const FILE_SLACK: u64 = 32;
/// A shorter run is still warming up when it ends.
const LONG_ENOUGH_FOR_GROWTH: u32 = 240;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1200)]
    seconds: u32,
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=200))]
    devices: u8,
    /// Calls a second, over all devices
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    rate: u32,
    /// How long a device lives, on average
    #[arg(long, default_value_t = 10_000)]
    life_ms: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value = "stdio")]
    transport: Transport,
    #[arg(long, default_value = "2025")]
    era: Era,
    /// Call again when the outcome is unknown, to show that the soak finds a repeated call
    #[arg(long)]
    retry: bool,
}

struct Soak<'a> {
    options: &'a Options,
    client: Client,
    /// The name of each device's `motor.pulse`.
    tools: Vec<String>,
    start: Instant,
    length: Duration,
    kills: Cell<usize>,
}

pub async fn run(options: Options) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut fleet = Device::fleet(options.devices, TOOLS, folder.path())?;
    let bridge = Program::bridge(folder.path())?;
    let (bridge, client) = (bridge.serve(&fleet, options.transport, options.era)).await?;
    let name = |device| public_name(&fleet, device, "motor.pulse");
    let mut soak = Soak {
        options: &options,
        client,
        tools: (0..fleet.len()).map(name).collect(),
        start: Instant::now(),
        length: Duration::from_secs(options.seconds.into()),
        kills: Cell::new(0),
    };
    soak.wait_for_all().await?;
    soak.start = Instant::now();

    let mut rng = Rng::with_seed(options.seed);
    let calls = soak.load(rng.fork());
    let lives = fleet.iter_mut().map(|d| soak.torment(d, rng.fork()));
    let (calls, _, [memory, files]) =
        tokio::try_join!(calls, try_join_all(lives), soak.watch(&bridge))?;
    soak.wait_for_all().await?;

    let journal = |device: &Device| -> Result<Vec<u32>> {
        let text = fs::read_to_string(&device.journal)?;
        Ok(text.lines().map(str::parse).collect::<Result<_, _>>()?)
    };
    let journals: Vec<_> = fleet.iter().map(journal).collect::<Result<_>>()?;
    let mut tally = ledger::tally(&calls, &journals);
    println!(
        "{} calls and {} kills: {} done, {} not run, {} unknown, of which {} had run",
        calls.len(),
        soak.kills.get(),
        tally.done,
        tally.not_run,
        tally.unknown,
        tally.unknown_and_ran,
    );
    let (cpu, peak) = (bridge.cpu()?.as_secs_f64(), bridge.memory("VmHWM")?);
    println!("the bridge took {cpu:.1} s of a processor, and at most {peak} bytes");
    let mut expect = |holds: bool, fault: &str| tally.faults.extend((!holds).then(|| fault.into()));
    expect(soak.client.strays() == 0, "a call was answered twice");
    expect(tally.done > 0, "no call was done");
    expect(tally.unknown_and_ran > 0, "no kill met a running call");
    let held = [
        ("resident bytes", memory, MEMORY_SLACK),
        ("open files", files, FILE_SLACK),
    ];
    for (what, samples, slack) in held {
        let (early, late) = growth::early_and_late(&samples);
        println!("{what}: {early} in the second quarter, {late} in the last");
        if options.seconds >= LONG_ENOUGH_FOR_GROWTH {
            expect(growth::is_flat(&samples, slack), &format!("{what} grew"));
        } else {
            println!("SKIPPED judging their growth, which takes {LONG_ENOUGH_FOR_GROWTH} s");
        }
    }
    let (count, first) = (tally.faults.len(), tally.faults.iter().take(10));
    first.for_each(|fault| println!("FAULT: {fault}"));
    ensure!(count == 0, "the soak found {count} faults");
    println!("no call ran twice, and each was answered once");
    Ok(())
}

impl Soak<'_> {
    async fn wait_for_all(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let params = json!({"name": "agentgatt_status"});
            let status = self.client.ask("tools/call", params).await?;
            let devices = status["structuredContent"]["devices"].as_array();
            if devices.is_some_and(|all| all.iter().all(|d| d["state"] == "connected")) {
                return Ok(());
            }
            ensure!(start.elapsed() < PATIENCE, "a device stays away: {status}");
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Makes calls at the rate, each to a device taken at random, until the time is up.
    async fn load(&self, mut rng: Rng) -> Result<Vec<Call>> {
        let pause = Duration::from_secs(1) / self.options.rate;
        let paced = stream::iter(0..self.options.seconds * self.options.rate)
            .take_while(|_| std::future::ready(self.start.elapsed() < self.length))
            .then(async |serial| {
                let second = serial / self.options.rate;
                let due = match second.is_multiple_of(BURST_EVERY) {
                    true => Duration::from_secs((second + 1).into()),
                    false => pause * serial,
                };
                sleep_until((self.start + due).into()).await;
                serial
            });
        let calls = paced.map(|serial| self.call(serial, rng.usize(..self.tools.len())));
        let mut calls: Vec<_> = calls.buffer_unordered(IN_FLIGHT).collect().await;
        calls.sort_by_key(|(serial, _)| *serial);
        Ok(calls.into_iter().map(|(_, call)| call).collect())
    }

    async fn call(&self, serial: u32, device: usize) -> (u32, Call) {
        let mut params = json!({"name": self.tools[device], "arguments": {"serial": serial}});
        if serial.is_multiple_of(4) {
            params["_meta"]["progressToken"] = serial.into();
        }
        let once = async || Told::of(serial, self.client.ask("tools/call", params.clone()).await);
        let mut told = once().await;
        if self.options.retry && told == Told::Unknown {
            while once().await == Told::NotRun && self.start.elapsed() < self.length + PATIENCE {}
            told = Told::Unknown;
        }
        (serial, Call { device, told })
    }

    /// Kills `device` again and again. Some of its new lives have another catalogue.
    async fn torment(&self, device: &mut Device, mut rng: Rng) -> Result<()> {
        let life = self.options.life_ms;
        loop {
            let lives = Duration::from_millis(rng.u64(..=2 * life));
            if self.start.elapsed() + lives >= self.length {
                return Ok(());
            }
            sleep(lives).await;
            device.process.kill();
            self.kills.set(self.kills.get() + 1);
            sleep(Duration::from_millis(rng.u64(..=life / 10))).await;
            device.restart(TOOLS + rng.u16(..2))?;
        }
    }

    /// Samples the bridge's memory, and its open files but for the client's connections. Also asks
    /// for what else an agent would.
    async fn watch(&self, bridge: &Process) -> Result<[Vec<u64>; 2]> {
        let (mut memory, mut files) = (Vec::new(), Vec::new());
        for sample in 1..=SAMPLES {
            sleep_until((self.start + self.length * sample / SAMPLES).into()).await;
            let (method, params) = match sample % 2 {
                0 => ("tools/list", json!({})),
                _ => ("tools/call", json!({"name": "agentgatt_events"})),
            };
            self.client.ask(method, params).await?;
            let resident = bridge.memory("VmRSS")?;
            memory.push(resident);
            let own = (bridge.open_files()?).saturating_sub(self.client.connections());
            files.push(own as u64);
            if sample.is_multiple_of(SAMPLES / 20) {
                let (seconds, kills) = (self.start.elapsed().as_secs(), self.kills.get());
                eprintln!("{seconds:5} s {kills:6} kills {resident:10} bytes resident");
            }
        }
        Ok([memory, files])
    }
}
