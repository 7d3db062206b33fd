common:
  tags: agentgatt
  build_only: true
  platform_allow: native_sim/native/64

# The WebSocket back end has no scenario: Zephyr's HTTP server needs a C library from the SDK.
tests:
  agentgatt.remote_shell.mcumgr:
    extra_configs:
      - CONFIG_NET_BUF=y
      - CONFIG_ZCBOR=y
      - CONFIG_MCUMGR=y
      - CONFIG_SHELL_BACKEND_DUMMY=y
      - CONFIG_MCUMGR_GRP_SHELL=y
  agentgatt.remote_shell.mqtt:
    extra_args: EXTRA_CONF_FILE=network.conf
    extra_configs: [CONFIG_SHELL_BACKEND_MQTT=y]
  agentgatt.remote_shell.telnet:
    extra_args: EXTRA_CONF_FILE=network.conf
    extra_configs: [CONFIG_SHELL_BACKEND_TELNET=y]
  agentgatt.remote_shell.nus:
    extra_args: EXTRA_DTC_OVERLAY_FILE=nus.overlay
    extra_configs:
      - CONFIG_BT=y
      - CONFIG_BT_PERIPHERAL=y
      - CONFIG_BT_ZEPHYR_NUS=y
      - CONFIG_UART_BT=y
