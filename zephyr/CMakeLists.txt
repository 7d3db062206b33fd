include(${CMAKE_CURRENT_LIST_DIR}/../cmake/library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/rust_target.cmake)

set(features "")
foreach(feature pending blocking events resources prompts numbers bytes
    rich templates subscriptions completion dynamic asking stateless serial)
  string(TOUPPER ${feature} option)
  if(CONFIG_AGENTGATT_${option})
    list(APPEND features ${feature})
  endif()
endforeach()
agentgatt_rust_target(target)
agentgatt_library(rust_object TARGET ${target} FEATURES ${features})

zephyr_library_named(agentgatt)
zephyr_library_include_directories(src)
zephyr_library_sources(${rust_object} src/channel.c src/server.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_BLOCKING src/blocking.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_SERIAL src/serial.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_SHELL src/shell.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_SHELL_CALL src/shell_call.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_BT src/bt/link.c src/bt/pairing.c src/bt/service.c)
zephyr_library_sources_ifdef(CONFIG_AGENTGATT_BT_ADVERTISE src/bt/advertise.c)

# Espressif's linker scripts leave ROM_SECTIONS out.
zephyr_linker_sources(SECTIONS sections.ld)
foreach(name agentgatt_cb agentgatt_entry)
  zephyr_iterable_section(NAME ${name} KVMA RAM_REGION GROUP RODATA_REGION)
endforeach()
