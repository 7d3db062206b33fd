//! Compiles the device's tools.

use std::env;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let includes = env::var("DEP_AGENTGATT_SIM_INCLUDE")?;
    let mut build = cc::Build::new();
    for folder in env::split_paths(&includes) {
        println!("cargo::rerun-if-changed={}", folder.display());
        build.include(folder);
    }
    println!("cargo::rerun-if-changed=src/device.c");
    Ok(build.file("src/device.c").std("c11").try_compile("load")?)
}
