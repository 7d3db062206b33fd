cmake_minimum_required(VERSION 3.20.0)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_adapters_test)

target_include_directories(app PRIVATE ${ZEPHYR_AGENTGATT_MODULE_DIR}/zephyr/src ../port/src)
target_sources(app PRIVATE ../port/src/client.c
  src/gpio.c src/guards.c src/log.c src/sensor.c src/settings.c src/shell.c src/zbus.c)
