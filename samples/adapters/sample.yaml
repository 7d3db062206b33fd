sample:
  name: AgentGATT adapters
  description: A sensor, an LED, a shell command and a setting as tools, with no handler

tests:
  sample.agentgatt.adapters:
    tags: agentgatt
    build_only: true
    platform_allow: native_sim/native/64
