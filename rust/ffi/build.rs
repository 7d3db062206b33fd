//! Gives dependent packages the headers' folder, as `DEP_AGENTGATT_INCLUDE`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::metadata=include={}/include",
        env!("CARGO_MANIFEST_DIR")
    );
}
