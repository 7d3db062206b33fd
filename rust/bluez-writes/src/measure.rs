//! The loads, and the table of their times.

use std::time::Instant;

use anyhow::Result;

use crate::link::{Link, Way};

const WAYS: [Way; 3] = [Way::Acknowledged, Way::WithoutResponse, Way::Acquired];
/// The ways take turns, so that a busy moment of the computer favours none.
const ROUNDS: usize = 9;
const CALLS: usize = 40;

struct Load {
    name: &'static str,
    in_flight: usize,
    /// Spaces after the request.
    padding: usize,
}

const LOADS: [Load; 3] = [
    Load {
        name: "One call at a time",
        in_flight: 1,
        padding: 0,
    },
    Load {
        name: "Eight in flight",
        in_flight: 8,
        padding: 0,
    },
    Load {
        name: "One call of 1,000 bytes at a time",
        in_flight: 1,
        padding: 890,
    },
];

pub async fn compare(mut link: Link) -> Result<()> {
    let mut first_id = 1000;
    println!("| ms a call | {WAYS:?} |");
    for load in LOADS {
        let mut times = WAYS.map(|_| Vec::new());
        for _ in 0..ROUNDS {
            for (way, times) in WAYS.into_iter().zip(&mut times) {
                link.choose(way).await?;
                times.push(load.ms_a_call(&mut link, first_id).await?);
                first_id += CALLS;
            }
        }
        let cells = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            format!("{:.1}", times[ROUNDS / 2])
        });
        println!("| {} | {} |", load.name, cells.join(" | "));
    }
    println!("{} calls, each with its own reply", first_id - 1000);
    Ok(())
}

impl Load {
    async fn ms_a_call(&self, link: &mut Link, first_id: usize) -> Result<f64> {
        let start = Instant::now();
        let mut unsent = first_id..first_id + CALLS;
        for id in unsent.clone() {
            let room = id + self.in_flight - unsent.start;
            for id in unsent.by_ref().take(room) {
                link.send(&(request(id) + &" ".repeat(self.padding)))
                    .await?;
            }
            link.expect(&reply(id)).await?;
        }
        Ok(start.elapsed().as_secs_f64() * 1e3 / CALLS as f64)
    }
}

fn request(id: usize) -> String {
    let params = format!(r#"{{"name":"sys.echo","arguments":{{"text":"call {id}"}}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)
}

fn reply(id: usize) -> String {
    let result = format!(r#"{{"content":[{{"type":"text","text":"call {id}"}}],"isError":false}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}
