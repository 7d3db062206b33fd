cmake_minimum_required(VERSION 3.20.0)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_port)

target_include_directories(app PRIVATE ${ZEPHYR_AGENTGATT_MODULE_DIR}/zephyr/src)
target_sources(app PRIVATE src/calls.c src/client.c src/extras.c src/features.c src/service.c)
target_sources_ifdef(CONFIG_AGENTGATT_PENDING app PRIVATE src/pending.c)
target_sources_ifdef(CONFIG_AGENTGATT_BLOCKING app PRIVATE src/blocking.c)
target_sources_ifdef(CONFIG_AGENTGATT_SHELL app PRIVATE src/shell.c)

# So that a test can count the times that the thread wakes.
zephyr_link_libraries(-Wl,--wrap=agentgatt_poll)
