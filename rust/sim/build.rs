//! Compiles the demo's C files, the same that the Zephyr sample builds.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let include = std::env::var("DEP_AGENTGATT_INCLUDE")?;
    for input in [&include, "demo", "src/config.c"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let mut build = cc::Build::new();
    for entry in std::fs::read_dir("demo")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "c") {
            build.file(path);
        }
    }
    build
        .file("src/config.c")
        .std("c11")
        .include(include)
        .include("demo");
    Ok(build.try_compile("agentgatt_demo")?)
}
