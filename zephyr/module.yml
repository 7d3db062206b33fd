name: agentgatt
build:
  cmake: .
  kconfig: Kconfig
  sysbuild-cmake: zephyr/sysbuild
  sysbuild-kconfig: zephyr/sysbuild/Kconfig
  settings:
    snippet_root: .
samples:
  - samples
tests:
  - tests/zephyr
