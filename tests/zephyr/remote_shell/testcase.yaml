common:
  tags: agentgatt
  build_only: true

tests:
  agentgatt.remote_shell.mcumgr:
    platform_allow: native_sim/native/64
    extra_configs:
      - CONFIG_NET_BUF=y
      - CONFIG_ZCBOR=y
      - CONFIG_MCUMGR=y
      - CONFIG_SHELL_BACKEND_DUMMY=y
      - CONFIG_MCUMGR_GRP_SHELL=y
  agentgatt.remote_shell.mqtt:
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE=network.conf
    extra_configs: [CONFIG_SHELL_BACKEND_MQTT=y]
  agentgatt.remote_shell.telnet:
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE=network.conf
    extra_configs: [CONFIG_SHELL_BACKEND_TELNET=y]
  agentgatt.remote_shell.websocket:
    # It needs a full C library, and the host's clashes with POSIX_API.
    platform_allow: mps2/an521/cpu0
    extra_args: EXTRA_CONF_FILE=network.conf
    extra_configs:
      - CONFIG_TEST_RANDOM_GENERATOR=y
      - CONFIG_POSIX_API=y
      - CONFIG_HTTP_SERVER=y
      - CONFIG_HTTP_SERVER_WEBSOCKET=y
      - CONFIG_SHELL_BACKEND_WEBSOCKET=y
  agentgatt.remote_shell.nus:
    platform_allow: native_sim/native/64
    extra_args: EXTRA_DTC_OVERLAY_FILE=nus.overlay
    extra_configs:
      - CONFIG_BT=y
      - CONFIG_BT_PERIPHERAL=y
      - CONFIG_BT_ZEPHYR_NUS=y
      - CONFIG_UART_BT=y
