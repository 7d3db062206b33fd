//! Whether something that the bridge holds grows with time.

/// The medians of the second quarter of `samples`, and of the last. The first is for warming up.
pub fn early_and_late(samples: &[u64]) -> (u64, u64) {
    let median = |quarter: usize| {
        let mut part = samples[samples.len() * quarter / 4..][..samples.len() / 4].to_vec();
        part.sort();
        part.get(part.len() / 2).copied().unwrap_or_default()
    };
    (median(1), median(3))
}

pub fn is_flat(samples: &[u64], slack: u64) -> bool {
    let (early, late) = early_and_late(samples);
    late <= early + slack
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_rise_is_growth_and_a_warm_up_or_a_spike_is_not() {
        let flat = |sample: fn(u64) -> u64| is_flat(&(0..100).map(sample).collect::<Vec<_>>(), 10);
        assert!(!flat(|time| time));
        assert!(flat(|time| time.min(25)));
        assert!(flat(|time| if time == 90 { 1000 } else { 0 }));
    }
}
