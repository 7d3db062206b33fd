# Turns cargo's ${LIBRARY}.a into ${OBJECT}, and its list of sources into ${OBJECT}.d.
#
# Link-time optimisation has put all of our Rust into one member of the archive. The other members
# are Rust's copies of memcpy and the compiler's helpers, which would clash with the firmware's own
# or replace them, so they are left behind. The panic handler becomes local with everything else,
# which leaves room for another Rust library's.

execute_process(COMMAND ${AR} t ${LIBRARY}.a OUTPUT_VARIABLE members COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "agentgatt_ffi-[^\r\n]*\\.o" ours "${members}")
list(LENGTH ours count)
if(NOT count EQUAL 1)
  message(FATAL_ERROR "${LIBRARY}.a has ${count} objects of AgentGATT, not one. Remove any "
    "setting of cargo's that overrides `lto` or `codegen-units` in the `firmware` profile.")
endif()

set(unwanted --remove-section=.llvmbc --remove-section=.llvmcmd)
if(RUST_TARGET MATCHES "-none")
  # If one object has this note, GNU ld warns of each that lacks it, as bare-metal GCC's do.
  list(APPEND unwanted --remove-section=.note.GNU-stack)
endif()

cmake_path(GET OBJECT PARENT_PATH folder)
execute_process(COMMAND ${AR} x ${LIBRARY}.a ${ours}
  WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --wildcard --keep-global-symbol=agentgatt_* ${unwanted}
  ${folder}/${ours} ${OBJECT} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${folder}/${ours})

file(READ ${LIBRARY}.d rule)
string(FIND "${rule}" ": " colon)
string(SUBSTRING "${rule}" ${colon} -1 sources)
string(REPLACE " " "\\ " target "${OBJECT}")
file(WRITE ${OBJECT}.d "${target}${sources}")
