sample:
  name: AgentGATT minimal
  description: One tool, and no other code

common:
  tags: agentgatt
  build_only: true

tests:
  sample.agentgatt.minimal:
    platform_allow:
      - native_sim/native/64
      - nrf52840dk/nrf52840
      - esp32c3_devkitm
      - esp32s3_devkitc/esp32s3/procpu
  sample.agentgatt.minimal.network_core:
    platform_allow: nrf5340dk/nrf5340/cpuapp
    sysbuild: true
