//! The same work at three sizes, and the rule that its cost grows no faster than it does.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::case::{Action, Case, Step, call, request, with_params};
use super::guest::Guest;
use super::lamp::{self, BRIGHTNESS};
use super::rover;

/// How much dearer a unit of work may get, or a flat cost.
const TOLERANCE: f64 = 1.2;

pub struct Series {
    pub name: &'static str,
    /// Whether the work is the same at every size.
    pub is_flat: bool,
    /// Each size, with cases of which the dearest counts.
    pub sizes: [(usize, Vec<Case>); 3],
}

impl Series {
    fn new(name: &'static str, sizes: [usize; 3], case: impl Fn(usize) -> Case) -> Self {
        Self::of(name, sizes.map(|size| (size, vec![case(size)])))
    }

    fn of(name: &'static str, mut sizes: [(usize, Vec<Case>); 3]) -> Self {
        for (size, cases) in &mut sizes {
            for case in cases {
                case.name = format!("grow_{name}_{size}");
            }
        }
        let is_flat = false;
        Self {
            name,
            is_flat,
            sizes,
        }
    }
}

/// How much dearer the work is at the large end. A fixed cost hides nothing, since this compares
/// what one more unit costs between the last two sizes and between the first two.
pub fn slope(points: [(usize, u64); 3], is_flat: bool) -> f64 {
    let [small, middle, large] = points.map(|(size, cost)| (size as f64, cost as f64));
    let unit = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (to.0 - from.0);
    match is_flat {
        true => middle.1.max(large.1) / small.1,
        false => unit(middle, large) / unit(small, middle),
    }
}

pub fn is_proportionate(slope: f64) -> bool {
    (0. ..=TOLERANCE).contains(&slope)
}

fn output(index: usize) -> String {
    format!("set_output_{index:03x}")
}

/// Every page of the list of `count` tools.
fn list(guest: &Guest, count: usize) -> Result<Case> {
    let mut steps = vec![Step::restart(count, 0, 0)];
    let (mut listed, mut message) = (0, request("tools/list", ""));
    loop {
        let step = Step::send(&message);
        let page = guest.find_out(&[&steps[..], std::slice::from_ref(&step)].concat())?;
        let page = serde_json::from_slice::<Value>(&page)?["result"].take();
        let length = page["tools"].as_array().context("there is no list")?.len();
        let tools = (listed..listed + length).map(|index| json!({"name": output(index)}));
        steps.push(step.result(json!({"tools": tools.collect::<Value>()})));
        listed += length;
        match page.get("nextCursor") {
            Some(cursor) if length != 0 => {
                message = with_params("tools/list", &format!(r#""cursor":{cursor}"#));
            }
            _ => break,
        }
    }
    ensure!(listed == count, "{listed} of {count} tools were listed");
    let counted = steps.len() - 1;
    Ok(Case {
        counted,
        ..Case::last_of("", steps)
    })
}

/// For `bench/crowd.c`.
pub fn of_tools(guest: &Guest) -> Result<Vec<Series>> {
    let counts = [8, 80, 800];
    let calls = |count| {
        let one = |index| {
            let step = Step::send(&call(&output(index), BRIGHTNESS)).text("ok");
            let case = Case::steady("", step.effect((index as i32) << 8 | 50));
            match index {
                0 => case.after(Step::restart(count, 0, 0)),
                _ => case,
            }
        };
        (count, (0..count).map(one).collect())
    };
    let [small, middle, large] = counts.map(|count| anyhow::Ok((count, vec![list(guest, count)?])));
    Ok(vec![
        Series {
            is_flat: true,
            ..Series::of("call", counts.map(calls))
        },
        Series::of("list", [small?, middle?, large?]),
        Series::new("start", counts, |count| {
            Case::steady("", Step::restart(count, 0, 0))
        }),
    ])
}

/// For `bench/rover.c`.
pub fn of_messages() -> Vec<Series> {
    let roomy = |name, sizes, step: &dyn Fn(usize) -> Step| {
        Series::new(name, sizes, |size| {
            Case::steady("", step(size)).after(Step::restart(0, 0, 16_000))
        })
    };
    let linked = |name, step: &dyn Fn(usize) -> Step| {
        Series::new(name, [1, 10, 30], |links| {
            Case::steady("", step(links)).after(Step::restart(0, links, 0))
        })
    };
    let text = |unit: &str, size: usize| lamp::echo(&unit.repeat(size / unit.len()));
    let members = |count| {
        let members: Vec<_> = (0..count).map(|n| format!(r#""key{n:03}":1"#)).collect();
        let meta = format!(r#""_meta":{{{}}}"#, members.join(","));
        Step::send(&with_params("ping", &meta)).result(json!({}))
    };
    let call = lamp::brightness(&lamp::plain_call());
    let batch = |count| {
        let batch = format!("[{}]", vec![lamp::plain_call(); count].join(","));
        lamp::brightness(&batch).times(count)
    };
    let each = Step {
        action: Action::ServeEach,
        ..call.clone()
    };
    vec![
        roomy("text", [96, 960, 9600], &|size| text(lamp::PLAIN, size)),
        roomy("escaped_text", [110, 1100, 11_000], &|size| {
            text(lamp::ESCAPED, size)
        }),
        roomy("fragments", [96, 960, 9600], &|size| {
            text(lamp::PLAIN, size).fragment(20)
        }),
        roomy("array", [10, 100, 1000], &|count| {
            rover::integers("set_map", count)
        }),
        roomy("members", [10, 100, 1000], &members),
        roomy("batch", [1, 10, 100], &batch),
        roomy("lent_text", [300, 3000, 30_000], &rover::lent_text),
        roomy("image", [300, 3000, 30_000], &rover::image),
        roomy("nesting", [3, 10, 30], &lamp::nested_ping),
        linked("busy_links", &|links| each.clone().times(links)),
        linked("idle_links", &|_| call.clone()),
        linked("event_links", &|links| rover::event().times(links)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(cost: fn(u64) -> u64, is_flat: bool) -> bool {
        is_proportionate(slope([8, 80, 800].map(|n| (n as usize, cost(n))), is_flat))
    }

    #[test]
    fn a_square_term_is_seen_behind_a_large_fixed_cost() {
        assert!(passes(|n| 1_000_000 + 1000 * n, false));
        assert!(!passes(|n| 1_000_000 + 1000 * n + n * n, false));
    }

    #[test]
    fn a_lookup_may_not_grow_with_the_table() {
        assert!(passes(|n| 4000 + 20 * u64::from(n.ilog2()), true));
        assert!(!passes(|n| 4000 + 2 * n, true));
    }
}
