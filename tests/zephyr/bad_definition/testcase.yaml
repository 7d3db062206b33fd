tests:
  agentgatt.bad_definition:
    tags: agentgatt
    platform_allow: native_sim/native/64
    harness: console
    harness_config:
      type: multi_line
      regex:
        - "AgentGATT cannot start: .*twin"
        - "Starting it gives EINVAL"
