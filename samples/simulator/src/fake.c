/* SPDX-License-Identifier: Apache-2.0 */

/* Stands in for the pump's board, and lists its tools. */

#include <agentgatt/sim.h>

#include "board.h"

static bool pump;

void board_set_pump(bool on)
{
	pump = on;
	agentgatt_sim_ticker(on);
}

bool board_pump_is_on(void)
{
	return pump;
}

/* Ticks and handlers share one thread here, so there is nobody to keep out. */
uint32_t board_mask(void)
{
	return 0;
}

void board_unmask(uint32_t key)
{
	(void)key;
}

#define TOOLS(each) each(pump_run) each(pump_state)
AGENTGATT_SIM_TABLE(defs, TOOLS);

const struct agentgatt_sim_firmware pump_firmware = {
	.name = "pump",
	.defs = defs,
	.def_count = sizeof(defs) / sizeof(defs[0]),
	.tick = on_tick,
	.tick_ms = 1,
};
