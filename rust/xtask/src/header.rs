//! The generated half of the C interface.

use anyhow::{Result, anyhow, ensure};
use xshell::Shell;

pub const HEADER: &str = "include/agentgatt/abi.h";

fn generate(sh: &Shell) -> Result<Vec<u8>> {
    let ffi = sh.current_dir().join("rust/ffi");
    let config = cbindgen::Config::from_file(ffi.join("cbindgen.toml")).map_err(|e| anyhow!(e))?;
    let mut header = Vec::new();
    cbindgen::generate_with_config(ffi, config)?.write(&mut header);
    Ok(header)
}

pub fn write(sh: &Shell) -> Result<()> {
    Ok(sh.write_file(HEADER, generate(sh)?)?)
}

pub fn check(sh: &Shell) -> Result<()> {
    ensure!(
        sh.read_binary_file(HEADER)? == generate(sh)?,
        "{HEADER} differs from rust/ffi; run `cargo xtask header`"
    );
    println!("{HEADER} matches rust/ffi");
    Ok(())
}
