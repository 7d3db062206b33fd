common:
  tags: agentgatt
  timeout: 180

# With --integration, the scenarios that lack one feature run on native_sim alone.
tests:
  agentgatt.port.everything:
    platform_allow: &boards [native_sim/native/64, mps2/an521/cpu0, qemu_riscv32]
    extra_args: EXTRA_CONF_FILE=everything.conf
  agentgatt.port.everything.sanitized:
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE="everything.conf;../sanitizers.conf"
  agentgatt.port.smallest.sanitized:
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE="smallest.conf;../sanitizers.conf"
  agentgatt.port.hard_float:
    platform_allow: mps3/corstone300/an547
    extra_configs: [CONFIG_FPU=y, CONFIG_FP_HARDABI=y]
  agentgatt.port.smallest:
    platform_allow: *boards
    extra_args: EXTRA_CONF_FILE=smallest.conf
  agentgatt.port.largest:
    platform_allow: *boards
    extra_args: EXTRA_CONF_FILE=largest.conf
  agentgatt.port.tools_only:
    platform_allow: *boards
    extra_configs:
      - CONFIG_MINIMAL_LIBC=y
      - CONFIG_AGENTGATT_AUTOSTART=n
      - CONFIG_AGENTGATT_PENDING=n
      - CONFIG_AGENTGATT_EVENTS=n
      - CONFIG_AGENTGATT_RESOURCES=n
      - CONFIG_AGENTGATT_PROMPTS=n
      - CONFIG_AGENTGATT_NUMBERS=n
      - CONFIG_AGENTGATT_BYTES=n
      - CONFIG_AGENTGATT_RATES=n
      - CONFIG_AGENTGATT_PREVIEWS=n
  agentgatt.port.no_pending:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_PENDING=n]
  agentgatt.port.no_events:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_EVENTS=n]
  agentgatt.port.no_resources:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_RESOURCES=n]
  agentgatt.port.no_prompts:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_PROMPTS=n]
  agentgatt.port.no_numbers:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_NUMBERS=n]
  agentgatt.port.no_bytes:
    platform_allow: *boards
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_AGENTGATT_BYTES=n]
