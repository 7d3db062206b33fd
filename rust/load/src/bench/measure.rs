//! Takes one program through one case.

use std::{
    cell::Cell,
    io::read_to_string,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use serde_json::json;

use super::{
    cases::Case,
    echo::{self, Echo},
};
use crate::{
    client::Client,
    fleet::{Device, public_name},
    process::Process,
    server::{Program, Transport},
};

const IN_FLIGHT: usize = 16;
/// The least that a median is taken of.
const SAMPLES: usize = 3;

/// Each with its unit in its name.
pub type Figures = Vec<(&'static str, f64)>;

pub struct Run<'a> {
    pub case: Case,
    pub fleet: &'a [Device],
    /// For each figure.
    pub time: Duration,
    /// Those made through a server or a command, which gives each its serial number.
    pub calls: Cell<usize>,
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

impl Run<'_> {
    pub async fn of(&self, program: &Program) -> Result<Figures> {
        match self.case.transport {
            Some(transport) => self.of_server(program, transport).await,
            None => self.of_command(program).await,
        }
    }

    /// The median of the times that `once` gives.
    async fn typical(
        &self,
        mut once: impl AsyncFnMut(usize) -> Result<Duration>,
    ) -> Result<Duration> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < SAMPLES || start.elapsed() < self.time {
            times.push(once(times.len()).await?);
        }
        Ok(median(times))
    }

    fn next_serial(&self) -> usize {
        self.calls.replace(self.calls.get() + 1)
    }

    /// Makes the next call, on each device in turn.
    async fn call(&self, client: &Client) -> Result<Duration> {
        let serial = self.next_serial();
        let device = serial % self.fleet.len();
        let tool = public_name(self.fleet, device, echo::TOOL);
        self.call_as(client, &tool, device, serial).await
    }

    async fn call_as(
        &self,
        client: &Client,
        tool: &str,
        device: usize,
        serial: usize,
    ) -> Result<Duration> {
        let (echo, start) = (Echo::new(self.case.size, serial), Instant::now());
        echo.call(client, tool, &self.fleet[device].name).await?;
        Ok(start.elapsed())
    }

    /// The same calls with no server between.
    async fn devices_own_time(&self) -> Result<Duration> {
        let addresses = self.fleet.iter().map(|device| device.address.as_str());
        let clients = try_join_all(addresses.map(Client::of_device)).await?;
        let call = async |serial| {
            let device = serial % clients.len();
            (self.call_as(&clients[device], echo::TOOL, device, serial)).await
        };
        self.typical(call).await
    }

    async fn list(&self, client: &Client) -> Result<Duration> {
        let start = Instant::now();
        let result = client.ask("tools/list", json!({})).await?;
        let time = start.elapsed();
        let tools = result["tools"].as_array().context("no list of tools")?;
        let names = tools.iter().filter_map(|tool| tool["name"].as_str());
        let listed = names.filter(|name| !name.starts_with("agentgatt_")).count();
        let expected = self.fleet.len() * usize::from(self.case.tools);
        ensure!(
            listed == expected,
            "{listed} tools of {expected} are listed"
        );
        Ok(time)
    }

    /// Gives the number of calls.
    async fn flood(&self, client: &Client) -> Result<f64> {
        let (start, before) = (Instant::now(), self.calls.get());
        let caller = async |_| {
            while start.elapsed() < self.time {
                self.call(client).await?;
            }
            anyhow::Ok(())
        };
        try_join_all((0..IN_FLIGHT).map(caller)).await?;
        Ok((self.calls.get() - before) as f64)
    }

    async fn of_server(&self, program: &Program, transport: Transport) -> Result<Figures> {
        let serve = async || program.serve(self.fleet, transport, self.case.era).await;
        let mut figures = Figures::new();
        let own = self.devices_own_time().await?;

        let start = Instant::now();
        let (process, client) = serve().await?;
        self.list(&client).await?;
        figures.push(("first_list_ms", ms(start.elapsed())));
        let list = self.typical(async |_| self.list(&client).await).await?;
        figures.push(("list_ms", ms(list)));

        let call = self.typical(async |_| self.call(&client).await).await?;
        figures.push(("call_ms", ms(call)));
        figures.push(("added_ms", ms(call) - ms(own)));

        let (start, cpu) = (Instant::now(), process.cpu()?);
        let calls = self.flood(&client).await?;
        figures.push(("calls_per_s", calls / start.elapsed().as_secs_f64()));
        let cpu = process.cpu()?.saturating_sub(cpu);
        figures.push(("cpu_ms", ms(cpu) / calls));

        // The kernel adds up a thread's time when it goes to sleep.
        tokio::time::sleep(self.time / 10).await;
        let cpu = process.cpu()?;
        tokio::time::sleep(self.time).await;
        let idle = process.cpu()?.saturating_sub(cpu);
        figures.push(("idle_ms_per_s", ms(idle) / self.time.as_secs_f64()));
        figures.push(("peak_mb", process.memory("VmHWM")? as f64 / 1e6));
        ensure!(client.strays() == 0, "there were replies to nothing");
        drop((process, client));

        let restart = async |_| {
            let start = Instant::now();
            let _server = serve().await?;
            Ok(start.elapsed())
        };
        figures.push(("start_ms", ms(self.typical(restart).await?)));
        Ok(figures)
    }

    async fn of_command(&self, program: &Program) -> Result<Figures> {
        let mut cpu = Vec::new();
        let call = async |_| {
            let echo = Echo::new(self.case.size, self.next_serial());
            let Echo { text, times } = &echo;
            let mut command = program.command("call", self.fleet);
            command.arg(echo::TOOL).stdout(Stdio::piped());
            command.args([format!("text={text}"), format!("times={times}")]);
            let start = Instant::now();
            let mut process = Process::start(&mut command)?;
            let output = read_to_string(process.0.stdout.take().context("no pipe")?)?;
            cpu.push(process.cpu()?);
            let status = process.0.wait()?;
            let time = start.elapsed();
            ensure!(status.success(), "{command:?} ended with {status}");
            echo.check(&self.fleet[0].name, output.trim_end_matches('\n'))?;
            Ok(time)
        };
        let call = self.typical(call).await?;
        Ok(vec![
            ("call_ms", ms(call)),
            ("calls_per_s", 1.0 / call.as_secs_f64()),
            ("cpu_ms", ms(median(cpu))),
        ])
    }
}
