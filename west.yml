# A workspace for the samples and tests. A product lists AgentGATT in its own manifest instead.
manifest:
  remotes:
    - name: zephyrproject
      url-base: https://github.com/zephyrproject-rtos

  projects:
    - name: zephyr
      remote: zephyrproject
      revision: v4.3.0
      import:
        name-allowlist:
          - cmsis_6
          - hal_espressif
          - hal_nordic
          - hal_xtensa
          - libmetal
          - mbedtls
          - nrf_hw_models
          - open-amp
          - zcbor

  self:
    path: agentgatt
