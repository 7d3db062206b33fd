//! Rate limits: at most so many calls start in any period of so many milliseconds, over all links.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A limit and its history, which only the polling thread touches.
#[derive(Clone, Copy)]
pub struct Rate<'a> {
    /// The period.
    pub ms: u32,
    /// The next place in `starts`, plus their number once each has been written.
    pub turn: &'a AtomicU32,
    /// When the latest calls started: one place for each call that a period may have.
    pub starts: &'a [AtomicU32],
}

impl Rate<'_> {
    /// The most calls in a period.
    pub fn calls(self) -> u32 {
        self.starts.len() as u32
    }

    /// Forgets every call.
    pub(crate) fn restart(self) {
        self.turn.store(0, Relaxed);
    }

    /// The milliseconds until another call may start, or `None` if one may now.
    pub(crate) fn wait(self, now: u32) -> Option<u32> {
        let oldest = self.turn.load(Relaxed).checked_sub(self.calls())?;
        let age = now.wrapping_sub(self.starts.get(oldest as usize)?.load(Relaxed));
        self.ms.checked_sub(age).filter(|&wait| wait != 0)
    }

    /// Counts a call.
    pub(crate) fn spend(self, now: u32) {
        let turn = self.turn.load(Relaxed);
        let place = turn.checked_sub(self.calls()).unwrap_or(turn);
        if let Some(start) = self.starts.get(place as usize) {
            start.store(now, Relaxed);
        }
        let is_last = place + 1 == self.calls();
        let next = if is_last { self.calls() } else { turn + 1 };
        self.turn.store(next, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_refused_exactly_when_its_period_is_full() {
        let mut random = fastrand::Rng::with_seed(1);
        for calls in 1..6 {
            let starts: Vec<_> = (0..calls).map(|_| AtomicU32::new(0)).collect();
            let rate = Rate {
                ms: 100,
                turn: &AtomicU32::new(0),
                starts: &starts,
            };
            let (mut now, mut started) = (u64::from(u32::MAX) - 5000, Vec::new());
            for _ in 0..2000 {
                now += random.u64(..40);
                started.retain(|start| now - start < 100);
                let expected = (started.len() == calls).then(|| (started[0] + 100 - now) as u32);
                assert_eq!(rate.wait(now as u32), expected);
                if expected.is_none() {
                    rate.spend(now as u32);
                    started.push(now);
                }
            }
        }
    }
}
