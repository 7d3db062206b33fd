//! Holds what the bridge said of each call against what the devices wrote down.

use std::collections::HashMap;

use serde_json::Value;

/// What a client was told.
#[derive(Clone, Debug, PartialEq)]
pub enum Told {
    Done,
    NotRun,
    Unknown,
    /// No answer, or one that is not the call's own.
    Wrong(String),
}

impl Told {
    pub fn of(serial: u32, answer: anyhow::Result<Value>) -> Self {
        let result = match answer {
            Ok(result) => result,
            Err(error) => return Self::Wrong(format!("{error:#}")),
        };
        let is_own = result["content"][0]["text"] == serial.to_string().as_str();
        let outcome = result["_meta"]["agentgatt/outcome"].as_str();
        match (result["isError"] == true, outcome) {
            (false, None) if is_own => Self::Done,
            (true, Some("not-run")) => Self::NotRun,
            (true, Some("unknown")) => Self::Unknown,
            _ => Self::Wrong(format!("its answer is {result}")),
        }
    }
}

/// One call, whose serial number is its place in the list.
pub struct Call {
    pub device: usize,
    pub told: Told,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub done: usize,
    pub not_run: usize,
    pub unknown: usize,
    /// Of the unknown ones. These are the calls that a retry would have repeated.
    pub unknown_and_ran: usize,
    pub faults: Vec<String>,
}

/// `journals` has the serial numbers that each device ran.
pub fn tally(calls: &[Call], journals: &[Vec<u32>]) -> Tally {
    let mut runs = HashMap::<usize, Vec<usize>>::new();
    for (device, journal) in journals.iter().enumerate() {
        for serial in journal {
            runs.entry(*serial as usize).or_default().push(device);
        }
    }
    let mut tally = Tally::default();
    for (serial, Call { device, told }) in calls.iter().enumerate() {
        let mut fault = |what: &str| tally.faults.push(format!("call {serial} {what}"));
        match (told, &runs.remove(&serial).unwrap_or_default()[..]) {
            (_, [_, _, ..]) => fault("ran more than once"),
            (_, [other]) if other != device => fault("ran on another device"),
            (Told::Wrong(why), _) => fault(&format!("was not answered: {why}")),
            (Told::Done, []) => fault("was answered, and never ran"),
            (Told::NotRun, [_]) => fault("ran, and was reported as not run"),
            (Told::Done, [_]) => tally.done += 1,
            (Told::NotRun, []) => tally.not_run += 1,
            (Told::Unknown, ran) => {
                tally.unknown += 1;
                tally.unknown_and_ran += ran.len();
            }
        }
    }
    let unasked = |serial| format!("call {serial} ran, and was never made");
    tally.faults.extend(runs.into_keys().map(unasked));
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_fault_is_found() {
        let silence = Told::of(0, Err(anyhow::anyhow!("silence")));
        let anothers = Told::of(0, Ok(json!({"content": [{"text": "1"}]})));
        let cases = [
            (Told::Unknown, [vec![0, 0], vec![]], "more than once"),
            (Told::Done, [vec![], vec![0]], "another device"),
            (Told::Done, [vec![], vec![]], "never ran"),
            (Told::NotRun, [vec![0], vec![]], "reported as not run"),
            (Told::Done, [vec![0, 1], vec![]], "never made"),
            (silence, [vec![], vec![]], "not answered"),
            (anothers, [vec![0], vec![]], "not answered"),
        ];
        for (told, journals, expected) in cases {
            let faults = tally(&[Call { device: 0, told }], &journals).faults;
            assert!(
                faults.len() == 1 && faults[0].contains(expected),
                "{faults:?}"
            );
        }
    }
}
