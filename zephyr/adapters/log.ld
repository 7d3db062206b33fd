#include <zephyr/linker/iterable_sections.h>

ITERABLE_SECTION_ROM(agentgatt_log, Z_LINK_ITERABLE_SUBALIGN)
