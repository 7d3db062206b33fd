use std::env;

const FIRMWARE: &str = "../bare-metal";

fn main() {
    let headers = env::var("DEP_AGENTGATT_SIM_INCLUDE").unwrap();
    println!("cargo::rerun-if-changed={FIRMWARE}");
    println!("cargo::rerun-if-changed=src");
    cc::Build::new()
        .files([&format!("{FIRMWARE}/tools.c"), "src/fake.c"])
        .include(FIRMWARE)
        .includes(env::split_paths(&headers))
        .compile("pump");
}
