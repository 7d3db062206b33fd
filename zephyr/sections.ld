#include <zephyr/linker/iterable_sections.h>

ITERABLE_SECTION_ROM(agentgatt_cb, Z_LINK_ITERABLE_SUBALIGN)
ITERABLE_SECTION_ROM(agentgatt_entry, Z_LINK_ITERABLE_SUBALIGN)
