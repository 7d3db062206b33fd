cmake_minimum_required(VERSION 3.20.0)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_air_central)

target_include_directories(app PRIVATE ..)
target_sources(app PRIVATE src/client.c src/main.c src/measure.c src/radio.c ../pairing.c)
