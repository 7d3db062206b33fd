set(AGENTGATT_RUST_TARGET thumbv8m.main-none-eabi)
set(cpu_flags "-mcpu=cortex-m33 -mthumb -mfloat-abi=soft")
include(${CMAKE_CURRENT_LIST_DIR}/mps2-an505.cmake)
