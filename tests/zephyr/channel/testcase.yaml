tests:
  agentgatt.channel:
    tags: agentgatt
    platform_allow: [native_sim/native/64, mps2/an521/cpu0]
  agentgatt.channel.sanitized:
    tags: agentgatt
    platform_allow: native_sim/native/64
    extra_args: EXTRA_CONF_FILE=../sanitizers.conf
