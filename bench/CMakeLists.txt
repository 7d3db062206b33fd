# The images that `cargo xtask bench` measures. docs/performance.md gives the method.
cmake_minimum_required(VERSION 3.20)
project(bench C)

include(../cmake/library.cmake)
include_directories(../include)
agentgatt_library(base_library TARGET ${AGENTGATT_RUST_TARGET} FEATURES pending events)
agentgatt_library(full_library TARGET ${AGENTGATT_RUST_TARGET} FEATURES full)

# The same program without the library.
add_executable(bare main.c bare.c)

# Keeps functions in an image although the eight tools do not call them.
function(keep image)
  list(TRANSFORM ARGN PREPEND LINKER:--require-defined=agentgatt_ OUTPUT_VARIABLE options)
  target_link_options(${image} PRIVATE ${options})
endfunction()

add_executable(base main.c port.c tools.c ${base_library})
keep(base call_request cancelled link_close meta notify on_overrun progress respond
  respond_cancelled)

add_executable(full main.c port.c tools.c ${full_library})
target_compile_definitions(full PRIVATE EVERY_FEATURE)
file(STRINGS ../include/agentgatt/abi.h functions REGEX "^[a-z].*[ *]agentgatt_[a-z0-9_]+\\(")
string(REGEX MATCHALL "agentgatt_[a-z0-9_]+\\(" functions "${functions}")
list(TRANSFORM functions REPLACE "agentgatt_(.*)\\(" "\\1")
# The serial line is a transport, and no part of `full`.
list(FILTER functions EXCLUDE REGEX "^serial_")
keep(full ${functions})

add_executable(large main.c port.c tools.c ${base_library})
target_compile_definitions(large PRIVATE LARGE_BUFFERS)

add_executable(many main.c port.c tools.c ${base_library})
target_compile_definitions(many PRIVATE TOOL_COUNT=256)

# The images for the figures that have no budget.
agentgatt_library(serial_library TARGET ${AGENTGATT_RUST_TARGET} FEATURES full serial)
add_executable(rover main.c port.c tools.c restart.c serial.c rover.c ${serial_library})
target_compile_definitions(rover PRIVATE EVERY_FEATURE)

add_executable(crowd main.c port.c restart.c crowd.c ${base_library})
target_compile_definitions(crowd PRIVATE TOOL_COUNT=800)
