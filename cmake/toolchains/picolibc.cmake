# What the bare-metal toolchains share: GCC, and picolibc's start-up code, linker script and
# size-optimised library. Exits and faults are reported to QEMU by semihosting.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_EXECUTABLE_SUFFIX_C .elf)
set(CMAKE_C_FLAGS_INIT
  "${cpu_flags} --specs=picolibc.specs -Os -g -ffunction-sections -fdata-sections -Wall -Wextra")
string(JOIN " " CMAKE_EXE_LINKER_FLAGS_INIT
  --crt0=semihost --oslib=semihost -Wl,--gc-sections,--fatal-warnings
  -Wl,--defsym=__flash=${flash},--defsym=__flash_size=1M
  -Wl,--defsym=__ram=${ram},--defsym=__ram_size=1M)
