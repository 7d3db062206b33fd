sample:
  name: AgentGATT over MQTT
  description: Carries MCP messages on the application's own channel, with no Bluetooth

tests:
  sample.agentgatt.mqtt:
    tags: agentgatt
    build_only: true
    platform_allow: native_sim/native/64
