cmake_minimum_required(VERSION 3.20.0)

list(APPEND SNIPPET agentgatt)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_minimal)

target_sources(app PRIVATE src/main.c)
