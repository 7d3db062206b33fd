# The objects that `cargo xtask costs` compares. docs/mcp.md gives the method.
cmake_minimum_required(VERSION 3.20)
project(features C)

include(../../cmake/library.cmake)
include_directories(../../include)

# Each feature, and after a colon the one that it is added to.
set(pairs pending blocking:pending events resources prompts numbers bytes rates previews rich
  templates:resources subscriptions:resources completion:prompts dynamic asking:pending stateless)

agentgatt_library(none TARGET ${AGENTGATT_RUST_TARGET})
set(objects ${none})
foreach(pair ${pairs})
  string(REPLACE ":" ";" features ${pair})
  list(GET features 0 feature)
  agentgatt_library(${feature} TARGET ${AGENTGATT_RUST_TARGET} FEATURES ${features})
  list(APPEND objects ${${feature}})
endforeach()
add_custom_target(objects ALL DEPENDS ${objects})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/pairs "${pairs}")

add_library(memory STATIC memory.c)
