include(${CMAKE_CURRENT_LIST_DIR}/../cmake/prebuilt.cmake)

# Links the prebuilt library for <target> to the current Zephyr library. The link fails unless it
# was built with the module's headers and has each of the features that follow.
function(agentgatt_link_prebuilt target)
  set(variant standard)
  if(CONFIG_AGENTGATT_LIBRARY_FULL)
    set(variant full)
  endif()
  set(library ${CONFIG_AGENTGATT_PREBUILT_DIR}/${target}/libagentgatt_${variant}.a)
  cmake_path(ABSOLUTE_PATH library BASE_DIRECTORY ${APPLICATION_SOURCE_DIR})
  if(NOT EXISTS ${library})
    message(FATAL_ERROR "There is no ${library}. Set CONFIG_AGENTGATT_PREBUILT_DIR to a copy of "
      "the folder that `cargo xtask dist ${target}` writes.")
  endif()

  agentgatt_init_symbol(init)
  zephyr_library_compile_definitions(agentgatt_init=${init})
  zephyr_library_import(agentgatt_prebuilt ${library})
  foreach(feature ${ARGN})
    zephyr_link_libraries(-Wl,--require-defined=agentgatt_feature_${feature})
  endforeach()
endfunction()
