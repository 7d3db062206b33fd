sample:
  name: AgentGATT with zephyr-rs
  description: Tools in Rust and in C, in one catalogue

tests:
  sample.agentgatt.rust:
    tags: agentgatt
    modules: [lang-rust]
    platform_allow: qemu_cortex_m3
    harness: pytest
