zephyr_library_named(agentgatt_adapters)
zephyr_library_sources(fail.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_ADAPTER_GPIO gpio.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_ADAPTER_SENSOR sensor.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_ADAPTER_SETTINGS settings.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_ADAPTER_ZBUS zbus.c)

if(CONFIG_AGENTGATT_ADAPTER_SHELL)
  zephyr_library_sources(shell.c)
  # No public function finds a command without running it.
  zephyr_library_include_directories(${ZEPHYR_BASE}/subsys/shell)
endif()

if(CONFIG_AGENTGATT_ADAPTER_LOG)
  zephyr_library_sources(log.c)
  zephyr_linker_sources(SECTIONS log.ld)
  zephyr_iterable_section(NAME agentgatt_log KVMA RAM_REGION GROUP RODATA_REGION)
endif()
