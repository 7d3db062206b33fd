if(SB_CONFIG_AGENTGATT_NETWORK_CORE)
  if(NOT TARGET hci_ipc)
    ExternalZephyrProject_Add(
      APPLICATION hci_ipc
      SOURCE_DIR ${ZEPHYR_BASE}/samples/bluetooth/hci_ipc
      BOARD nrf5340dk/nrf5340/cpunet
    )
  endif()

  # First in the list, so that the application's own files have the last word.
  set(files ${SYSBUILD_CURRENT_MODULE_DIR}/boards/nrf5340dk_nrf5340_cpunet.conf
    ${hci_ipc_EXTRA_CONF_FILE})
  list(REMOVE_DUPLICATES files)
  set(hci_ipc_EXTRA_CONF_FILE ${files} CACHE INTERNAL "")
endif()
