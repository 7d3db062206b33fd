# Writes the headers and one target's libraries into ${DIST}. `cargo xtask dist` runs it.
cmake_minimum_required(VERSION 3.20)
project(dist NONE)

include(../library.cmake)
include(../prebuilt.cmake)
agentgatt_init_symbol(init)

set(headers ${CMAKE_CURRENT_SOURCE_DIR}/../../include/agentgatt)
file(COPY ${headers} DESTINATION ${DIST}/include)
file(READ ${headers}/abi.h abi)
file(WRITE ${DIST}/include/agentgatt/abi.h
  "/* Only the libraries that came with these headers define this. */\n"
  "#define agentgatt_init ${init}\n\n${abi}")
file(COPY ../../LICENSE DESTINATION ${DIST})

# zephyr/Kconfig.library selects the same, but for those that cost nothing until they are used.
set(standard pending blocking events resources prompts numbers bytes rates previews serial)
set(full ${standard} rich templates subscriptions completion dynamic asking stateless)

foreach(variant standard full)
  agentgatt_library(${variant}_object TARGET ${RUST_TARGET} FEATURES ${${variant}})
  list(TRANSFORM ${variant} REPLACE ".+" "--add-symbol=agentgatt_feature_\\0=0,global"
    OUTPUT_VARIABLE marks)
  set(library ${DIST}/${RUST_TARGET}/libagentgatt_${variant}.a)
  add_custom_command(OUTPUT ${library}
    COMMAND ${CMAKE_OBJCOPY} --strip-debug --redefine-sym=agentgatt_init=${init} ${marks}
      ${${variant}_object} ${variant}.o
    COMMAND ${CMAKE_COMMAND} -E make_directory ${DIST}/${RUST_TARGET}
    COMMAND ${CMAKE_AR} rcsD ${library} ${variant}.o
    DEPENDS ${${variant}_object}
    VERBATIM)
  add_custom_target(${variant} ALL DEPENDS ${library})
endforeach()
