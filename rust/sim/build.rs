//! Compiles the demo's C files, the same that the Zephyr sample builds. Gives dependent packages the
//! headers' folders, as the path list `DEP_AGENTGATT_SIM_INCLUDE`.

use std::env;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let library = env::var("DEP_AGENTGATT_INCLUDE")?;
    let includes = [&library, concat!(env!("CARGO_MANIFEST_DIR"), "/include")];
    let list = env::join_paths(includes)?;
    println!("cargo::metadata=include={}", list.display());

    let own = ["src/config.c", "src/demo.c"];
    for input in includes.iter().chain(&own).chain(&["demo"]) {
        println!("cargo::rerun-if-changed={input}");
    }
    let mut build = cc::Build::new();
    for entry in std::fs::read_dir("demo")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "c") {
            build.file(path);
        }
    }
    build.files(own).std("c11");
    build.includes(includes).include("demo");
    Ok(build.try_compile("agentgatt_demo")?)
}
