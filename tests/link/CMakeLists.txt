# Images that are linked and never run: `cargo xtask test symbols` reads their symbols and
# their call graphs.
cmake_minimum_required(VERSION 3.20)
project(link C)

include(../../cmake/library.cmake)
include_directories(../../include)
agentgatt_library(least LLVM_IR TARGET ${AGENTGATT_RUST_TARGET})
agentgatt_library(full LLVM_IR TARGET ${AGENTGATT_RUST_TARGET} FEATURES full serial)

# Every exported function stays in the image, with all that it can reach.
add_link_options(LINKER:--gc-keep-exported)
add_executable(least main.c ${least})
add_executable(full main.c ${full})

_agentgatt_find_cargo(${AGENTGATT_RUST_TARGET} ${CMAKE_CURRENT_SOURCE_DIR})
set(neighbour ${CMAKE_CURRENT_BINARY_DIR}/${AGENTGATT_RUST_TARGET}/release/libneighbour.a)
add_custom_command(OUTPUT ${neighbour}
  COMMAND ${CMAKE_COMMAND} -E env ${cargo} rustc --quiet --locked --release
    --target ${AGENTGATT_RUST_TARGET} --target-dir ${CMAKE_CURRENT_BINARY_DIR}
    -- --emit=llvm-ir=${CMAKE_CURRENT_BINARY_DIR}/neighbour.ll
  DEPENDS neighbour/Cargo.toml neighbour/src/lib.rs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/neighbour
  VERBATIM)
add_executable(beside main.c ${full} ${neighbour})
target_link_libraries(beside ${neighbour})
# Without -z, the neighbour makes GNU ld warn of an executable stack.
target_link_options(beside PRIVATE LINKER:--require-defined=neighbour_divide,-z,noexecstack)
