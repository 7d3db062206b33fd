//! Works out, from the device's statuses, which messages the line has lost.

use std::collections::BTreeMap;

use agentgatt_serial::id::{self, Id};
use serde_json::Value;

/// A request with no reply yet. Places count the session's messages, from 1.
struct Unanswered {
    place: u64,
    cancellation: Option<(u64, Vec<u8>)>,
}

#[derive(Default)]
pub struct Ledger {
    sent: u64,
    /// How many messages had not arrived, at the last status.
    missing: u32,
    unanswered: BTreeMap<u64, Unanswered>,
}

/// What a status shows.
#[derive(Debug, Default, PartialEq)]
pub struct Losses {
    /// Requests that will get no reply.
    pub requests: Vec<u64>,
    /// Cancellations that may not have arrived. Unlike a request, one is safe to repeat.
    pub cancellations: Vec<Vec<u8>>,
}

impl Ledger {
    pub fn is_waiting(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// The body of a poll.
    pub fn poll(&self) -> [u8; 4] {
        (self.sent as u32).to_le_bytes()
    }

    pub fn sent(&mut self, message: &[u8]) {
        self.sent += 1;
        if let Some(Id::Request(id)) = id::read(message) {
            let request = Unanswered {
                place: self.sent,
                cancellation: None,
            };
            self.unanswered.insert(id, request);
        } else if let Ok(notice) = serde_json::from_slice::<Value>(message)
            && let Some(id) = notice["params"]["requestId"].as_u64()
            && let Some(request) = self.unanswered.get_mut(&id)
        {
            request.cancellation = Some((self.sent, message.to_vec()));
        }
    }

    pub fn received(&mut self, message: &[u8]) {
        if let Some(Id::Reply(id)) = id::read(message) {
            self.unanswered.remove(&id);
        }
    }

    /// A line keeps its order. So a request from before the poll, which the device does not owe
    /// and whose reply has not come, never arrived or lost its reply.
    pub fn status(&mut self, body: &[u8]) -> Option<Losses> {
        let (polled, rest) = body.split_first_chunk()?;
        let (taken, owed) = rest.split_first_chunk()?;
        let polled = u32::from_le_bytes(*polled);
        let since = (self.sent as u32).wrapping_sub(polled);
        let seen = self.sent.checked_sub(since.into())?;
        let missing = polled.wrapping_sub(u32::from_le_bytes(*taken));
        let more_are_missing = std::mem::replace(&mut self.missing, missing) != missing;

        let mut losses = Losses::default();
        self.unanswered.retain(|&id, request| {
            if request.place <= seen && !owed.as_chunks().0.contains(&id::short(id)) {
                losses.requests.push(id);
                return false;
            }
            let doubtful = |(place, _): &mut (u64, _)| more_are_missing && *place <= seen;
            let again = request.cancellation.take_if(doubtful);
            (losses.cancellations).extend(again.map(|(_, message)| message));
            true
        });
        Some(losses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger(requests: u64) -> Ledger {
        let mut ledger = Ledger::default();
        for id in 1..=requests {
            ledger.sent(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"m"}}"#).as_bytes());
        }
        ledger
    }

    #[test]
    fn a_request_is_lost_unless_it_is_answered_owed_or_later_than_the_poll() {
        let mut ledger = ledger(4);
        ledger.received(br#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
        let losses = ledger.status(&[3, 0, 0, 0, 3, 0, 0, 0, 2, 0]).unwrap();
        assert_eq!(losses.requests, [3]);
    }

    #[test]
    fn a_cancellation_is_repeated_only_after_a_loss() {
        let (mut ledger, cancel) = (ledger(1), br#"{"params":{"requestId":1}}"#);
        ledger.sent(cancel);
        let losses = ledger.status(&[2, 0, 0, 0, 1, 0, 0, 0, 1, 0]).unwrap();
        assert_eq!(losses.cancellations, [cancel]);
        ledger.sent(cancel);
        let losses = ledger.status(&[3, 0, 0, 0, 2, 0, 0, 0, 1, 0]);
        assert_eq!(losses, Some(Losses::default()));
    }
}
