#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    agentgatt_fuzz::device::arguments::run(data);
});
