//! Short runs, against the bridge that `cargo build` has put beside this package's program.

use std::process::Command;

/// Whether it passed, and what it printed.
fn run(line: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_agentgatt-load"));
    let output = command.args(line.split(' ')).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), said)
}

const SOAK: &str = "soak --seconds 6 --devices 4 --rate 200 --life-ms 1000";

#[test]
fn no_call_is_lost_or_repeated_while_devices_are_killed() {
    for client in ["stdio --era 2025", "http --era 2026"] {
        let (passed, said) = run(&format!("{SOAK} --transport {client}"));
        assert!(passed, "{said}");
    }
}

#[test]
fn the_soak_fails_when_a_call_is_repeated() {
    let (passed, said) = run(&format!("{SOAK} --retry"));
    assert!(!passed && said.contains("ran more than once"), "{said}");
}

#[test]
fn the_benchmark_gets_the_right_replies_on_each_transport() {
    let cases = "stdio-large stdio-sockets stdio-capture stdio-20x8 http-token http-2026 call";
    let (passed, said) = run(&format!(
        "bridge-bench --no-baseline --json --ms 20 {cases}"
    ));
    assert!(passed && said.lines().count() == 7, "{said}");
}
