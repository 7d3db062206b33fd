tests:
  agentgatt.adapters:
    tags: agentgatt
    timeout: 180
    platform_allow: native_sim/native/64
  agentgatt.adapters.sanitized:
    tags: agentgatt
    timeout: 180
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE=../sanitizers.conf
