# Builds the Rust library for firmware.
#
#   agentgatt_library(<variable> TARGET <rust target> [FEATURES <feature>...] [LLVM_IR])
#
# sets <variable> to the path of one object file, which defines only agentgatt_* symbols. Add it to
# the sources of a target in the same directory. LLVM_IR has agentgatt.ll written beside it.

include_guard(GLOBAL)

set(AGENTGATT_CARGO_CACHE "$ENV{AGENTGATT_CARGO_CACHE}" CACHE PATH
  "A folder in which several builds share cargo's intermediate files")
set(AGENTGATT_RUST_SRC "$ENV{AGENTGATT_RUST_SRC}" CACHE PATH
  "The `library` folder of rust-src, if it is not installed in the toolchain")

# Sets `cargo` to the command that compiles for `target`, or stops and says what to install.
function(_agentgatt_find_cargo target workspace)
  find_program(AGENTGATT_CARGO cargo)
  find_program(AGENTGATT_RUSTC rustc)
  if(NOT AGENTGATT_CARGO OR NOT AGENTGATT_RUSTC)
    message(FATAL_ERROR "AgentGATT needs Rust, and cargo or rustc is not on PATH. "
      "Install rustup from https://rustup.rs, then run:\n  rustup default stable")
  endif()

  set(toolchain "")
  set(install "rustup target add ${target}")
  if(target MATCHES "^xtensa-")
    set(toolchain +esp)
    set(install "cargo install --locked espup && espup install")
  endif()

  execute_process(COMMAND ${AGENTGATT_RUSTC} ${toolchain} --print sysroot
    WORKING_DIRECTORY ${workspace} RESULT_VARIABLE failed ERROR_QUIET
    OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(TO_CMAKE_PATH "${sysroot}/lib/rustlib" rustlib)
  set(command ${AGENTGATT_CARGO} ${toolchain})
  set(unstable RUSTC_BOOTSTRAP=1 ${command} -Zbuild-std=core)

  if(NOT failed AND IS_DIRECTORY "${rustlib}/${target}/lib")
    set(cargo ${command} PARENT_SCOPE)
  elseif(NOT failed AND IS_DIRECTORY "${rustlib}/src/rust/library")
    set(cargo ${unstable} PARENT_SCOPE)
  elseif(NOT failed AND IS_DIRECTORY "${AGENTGATT_RUST_SRC}")
    # Cargo has no other setting for where rust-src is.
    set(cargo "__CARGO_TESTS_ONLY_SRC_ROOT=${AGENTGATT_RUST_SRC}" ${unstable} PARENT_SCOPE)
  else()
    message(FATAL_ERROR "AgentGATT needs Rust for ${target}. Install it with:\n  ${install}")
  endif()
endfunction()

function(agentgatt_library variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg LLVM_IR TARGET FEATURES)
  if(NOT arg_TARGET OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "Usage: agentgatt_library(<variable> TARGET <rust target> [FEATURES <feature>...])")
  endif()
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH workspace)
  _agentgatt_find_cargo(${arg_TARGET} ${workspace})

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${variable})
  set(object ${folder}/agentgatt.o)
  set(extract ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/extract.cmake)
  list(PREPEND arg_FEATURES firmware)
  list(JOIN arg_FEATURES "," features)
  # Only intermediate files are shared. Each build gets its own archive, so builds with different
  # features can run at once.
  set(cache ${folder})
  if(AGENTGATT_CARGO_CACHE)
    # Cargo cannot tell two checkouts apart, and would link whichever was built last.
    string(MD5 checkout ${workspace})
    set(cache ${AGENTGATT_CARGO_CACHE}/${checkout})
  endif()

  set(emit "")
  if(arg_LLVM_IR)
    set(emit -- --emit=llvm-ir=${folder}/agentgatt.ll)
  endif()

  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -E env CARGO_BUILD_BUILD_DIR=${cache} ${cargo} rustc --quiet --locked
      --package agentgatt-ffi --crate-type staticlib --profile firmware --target ${arg_TARGET}
      --no-default-features --features ${features} --target-dir ${folder} ${emit}
    COMMAND ${CMAKE_COMMAND} -DAR=${CMAKE_AR} -DOBJCOPY=${CMAKE_OBJCOPY} -DOBJECT=${object}
      -DLIBRARY=${folder}/${arg_TARGET}/firmware/libagentgatt_ffi -DRUST_TARGET=${arg_TARGET}
      -P ${extract}
    DEPENDS ${extract} ${workspace}/Cargo.toml ${workspace}/Cargo.lock
      ${workspace}/rust/core/Cargo.toml ${workspace}/rust/ffi/Cargo.toml
    DEPFILE ${object}.d
    WORKING_DIRECTORY ${workspace}
    COMMENT "Building AgentGATT for ${arg_TARGET} with ${features}"
    VERBATIM)
  set_source_files_properties(${object} PROPERTIES EXTERNAL_OBJECT TRUE)
  set(${variable} ${object} PARENT_SCOPE)
endfunction()
