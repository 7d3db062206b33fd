# The Zephyr module. Other firmware uses cmake/library.cmake, as samples/bare-metal does.

if(CONFIG_AGENTGATT)
  zephyr_include_directories(include)
  add_subdirectory(zephyr)
endif()
