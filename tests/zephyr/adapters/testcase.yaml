tests:
  agentgatt.adapters:
    tags: agentgatt
    timeout: 180
    platform_allow: native_sim/native/64
