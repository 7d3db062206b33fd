cmake_minimum_required(VERSION 3.20.0)

list(APPEND SNIPPET agentgatt)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_air_peripheral)

set(lamp ${ZEPHYR_AGENTGATT_MODULE_DIR}/bench)
target_include_directories(app PRIVATE ..)
target_sources(app PRIVATE src/device.c src/raw.c ../pairing.c ${lamp}/tools.c)
