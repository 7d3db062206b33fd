/* SPDX-License-Identifier: Apache-2.0 */

/* The demo, as firmware for the simulator. */

#include <agentgatt/sim.h>

#include "board.h"

/* clang-format off */
#define DEMO(each) \
	each(temperature_read) each(led_set) each(motor_move) each(demo_echo) each(demo_reboot) \
	each(info_get) each(temperature_get) each(motor_get) each(diagnose)
/* clang-format on */

AGENTGATT_SIM_TABLE(defs, DEMO);

const struct agentgatt_sim_firmware demo_firmware = {
	.name = "agentgatt-demo",
	.defs = defs,
	.def_count = sizeof(defs) / sizeof(defs[0]),
	.tick = motor_tick,
	.tick_ms = MOTOR_TICK_MS,
};
