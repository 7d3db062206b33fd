sample:
  name: AgentGATT demo
  description: A thermometer, a lamp and a stepper motor, for an agent to use over Bluetooth LE

common:
  tags: agentgatt
  build_only: true

tests:
  sample.agentgatt.demo:
    platform_allow:
      - native_sim/native/64
      - nrf52840dk/nrf52840
      - esp32c3_devkitm
      - esp32s3_devkitc/esp32s3/procpu
  sample.agentgatt.demo.serial:
    platform_allow: [native_sim/native/64, nrf52840dk/nrf52840]
    extra_args: [EXTRA_CONF_FILE=serial.conf, EXTRA_DTC_OVERLAY_FILE=serial.overlay]
  sample.agentgatt.demo.usb:
    platform_allow: nrf52840dk/nrf52840
    extra_args: [EXTRA_CONF_FILE=usb.conf, EXTRA_DTC_OVERLAY_FILE=usb.overlay]
  sample.agentgatt.demo.network_core:
    platform_allow: nrf5340dk/nrf5340/cpuapp
    sysbuild: true
  sample.agentgatt.demo.hard_float:
    platform_allow:
      - nrf52840dk/nrf52840
      - nrf5340dk/nrf5340/cpuapp
    extra_configs: [CONFIG_FPU=y]
