cmake_minimum_required(VERSION 3.20)
project(bare-metal C)

set(AGENTGATT ${CMAKE_CURRENT_SOURCE_DIR}/../..)

include(${AGENTGATT}/cmake/library.cmake)
agentgatt_library(library TARGET ${AGENTGATT_RUST_TARGET} FEATURES pending)
add_executable(pump board.c port.c tools.c ${library})
target_include_directories(pump PRIVATE ${AGENTGATT}/include)
