cmake_minimum_required(VERSION 3.20.0)

list(APPEND SNIPPET agentgatt)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_demo)

file(GLOB device src/device/*.c)
target_sources(app PRIVATE src/board.c ${device})
