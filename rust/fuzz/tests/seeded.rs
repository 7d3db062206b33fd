//! Each target on seeded random bytes, so that its model keeps step with the product.

use agentgatt_fuzz::*;
use fastrand::Rng;

/// Both what gets through and what does not must be common, or the target would prove little.
fn try_out(run: fn(&[u8]) -> usize, rounds: u64, longest: usize) {
    let through = (0..rounds).filter(|&seed| {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let mut data = vec![0; random.usize(..=longest) >> random.u32(..4)];
        random.fill(&mut data);
        run(&data) > 0
    });
    let percent = through.count() as u64 * 100 / rounds;
    assert!((5..=99).contains(&percent), "{percent}% got through");
}

#[test]
fn device_frames() {
    try_out(device::frames::run, 500, 400);
}

#[test]
fn device_serial() {
    try_out(device::serial::run, 300, 2000);
}

#[test]
fn device_json() {
    try_out(device::json::run, 3000, 400);
}

#[test]
fn device_arguments() {
    try_out(device::arguments::run, 3000, 200);
}

#[test]
fn device_calls() {
    try_out(device::calls::run, 300, 2000);
}

#[test]
#[cfg(feature = "bridge")]
fn bridge_frames() {
    try_out(bridge::frames::run, 500, 400);
}

#[test]
#[cfg(all(feature = "bridge", unix))]
fn bridge_serial() {
    try_out(bridge::serial::run, 200, 400);
}

#[test]
#[cfg(feature = "bridge")]
fn bridge_capture() {
    try_out(bridge::capture::run, 1000, 400);
}
