//! Bounds how often a device may say something unasked.

use std::time::Duration;

use tokio::time::Instant;

const INTERVAL: Duration = Duration::from_millis(10);
const BURST: u32 = 200;

/// Admits 200 at once, then 100 a second.
#[derive(Debug, Default)]
pub struct Rate {
    /// When all that was admitted would have passed at the steady rate.
    busy_until: Option<Instant>,
}

impl Rate {
    pub fn admits(&mut self, now: Instant) -> bool {
        let until = self.busy_until.map_or(now, |until| until.max(now)) + INTERVAL;
        let admitted = until <= now + INTERVAL * BURST;
        if admitted {
            self.busy_until = Some(until);
        }
        admitted
    }
}
