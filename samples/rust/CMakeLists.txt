cmake_minimum_required(VERSION 3.20.0)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(agentgatt_rust)

rust_cargo_application()
target_sources(app PRIVATE src/board.c)

# Without this, the Rust objects make GNU ld warn of an executable stack.
target_link_libraries(app PUBLIC -Wl,-z,noexecstack)
