# What both float ABIs share on the MPS2 AN505, a Cortex-M33 board that starts in the secure state.
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(flash 0x10000000)
set(ram 0x38000000)
include(${CMAKE_CURRENT_LIST_DIR}/picolibc.cmake)
