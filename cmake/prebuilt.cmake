# What ties a prebuilt library to its headers.

include_guard(GLOBAL)

# Sets <variable> to the name that agentgatt_init has in a prebuilt library. It ends in a digest of
# the headers, so a program that was compiled with any others does not link.
function(agentgatt_init_symbol variable)
  set(text "")
  foreach(name abi.h agentgatt.h declare.h)
    set(header ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include/agentgatt/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} part)
    string(APPEND text "${part}")
  endforeach()
  string(REPLACE "\r" "" text "${text}")
  string(SHA256 digest "${text}")
  string(SUBSTRING ${digest} 0 12 digest)
  set(${variable} agentgatt_init_for_headers_${digest} PARENT_SCOPE)
endfunction()
