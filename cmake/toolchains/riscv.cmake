# The ESP32-C3's instruction set, on QEMU's `virt` board.
set(AGENTGATT_RUST_TARGET riscv32imc-unknown-none-elf)
set(CMAKE_C_COMPILER riscv64-unknown-elf-gcc)
set(cpu_flags "-misa-spec=2.2 -march=rv32imc -mabi=ilp32")
set(flash 0x80000000)
set(ram 0x80100000)
include(${CMAKE_CURRENT_LIST_DIR}/picolibc.cmake)
