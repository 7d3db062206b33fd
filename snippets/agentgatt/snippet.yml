name: agentgatt
append:
  EXTRA_CONF_FILE: agentgatt.conf
boards:
  /native_sim.*/:
    append:
      EXTRA_CONF_FILE: ../../boards/native_sim.conf
  /(nrf52840dk|nrf52_bsim).*/:
    append:
      EXTRA_CONF_FILE: ../../boards/nrf52840dk_nrf52840.conf
  /nrf5340dk.*cpuapp/:
    append:
      EXTRA_CONF_FILE: ../../boards/nrf5340dk_nrf5340_cpuapp.conf
  /esp32c3_devkitm.*/:
    append:
      EXTRA_CONF_FILE: ../../boards/esp32c3_devkitm.conf
  /esp32s3_devkitc.*procpu/:
    append:
      EXTRA_CONF_FILE: ../../boards/esp32s3_devkitc_esp32s3_procpu.conf
