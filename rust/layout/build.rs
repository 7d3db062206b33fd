//! Reads the headers back as a C compiler sees them, with the short enums of Arm's embedded ABI.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let include = std::env::var("DEP_AGENTGATT_INCLUDE")?;
    println!("cargo::rerun-if-changed={include}");
    let bindings = bindgen::builder()
        .header(format!("{include}/agentgatt/agentgatt.h"))
        .clang_args(["-std=c11", "-fshort-enums", "-I", &include])
        .allowlist_type("agentgatt_.*")
        .generate()?;
    Ok(bindings.write_to_file(std::env::var("OUT_DIR")? + "/c.rs")?)
}
