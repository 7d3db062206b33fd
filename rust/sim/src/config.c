/* SPDX-License-Identifier: Apache-2.0 */

/* The simulated device's configuration: the firmware's default limits, with more links. */

#include <agentgatt/agentgatt.h>

#include "board.h"

#define LINKS 32

int32_t sim_send(agentgatt_link link, agentgatt_output *output);
void sim_drop(agentgatt_link link, uint32_t reason);
void sim_wake(void);

/* clang-format off */
#define DEMO(each) \
	each(temperature_read) each(led_set) each(motor_move) each(demo_echo) each(demo_reboot) \
	each(info_get) each(temperature_get) each(motor_get) each(diagnose)
#define DECLARE(handler) AGENTGATT_DECLARE(handler);
#define ELEMENT(handler) AGENTGATT_DEF(handler),

DEMO(DECLARE)

static const agentgatt_def *const defs[] = {DEMO(ELEMENT)};
/* clang-format on */

static _Alignas(void *) uint8_t memory[LINKS * AGENTGATT_DEFAULT_MEMORY_SIZE];

static agentgatt_config config = {
	.name = "agentgatt-demo",
	.defs = defs,
	.def_count = sizeof(defs) / sizeof(defs[0]),
	.memory = memory,
	.memory_size = sizeof(memory),
	.limits = AGENTGATT_DEFAULT_LIMITS,
	.errnos = AGENTGATT_ERRNOS,
	.send = sim_send,
	.drop = sim_drop,
	.wake = sim_wake,
};

const uint32_t sim_tick_ms = MOTOR_TICK_MS;

const agentgatt_config *sim_config(const char *version)
{
	config.version = version;
	config.limits.links = LINKS;
	return &config;
}
