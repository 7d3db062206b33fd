set(AGENTGATT_RUST_TARGET thumbv8m.main-none-eabihf)
set(cpu_flags "-mcpu=cortex-m33 -mthumb -mfloat-abi=hard")
include(${CMAKE_CURRENT_LIST_DIR}/mps2-an505.cmake)
