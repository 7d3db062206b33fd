/* SPDX-License-Identifier: Apache-2.0 */

/* The simulated device's configuration: the default limits with more links, unless it has others.
 */

#include <stdlib.h>

#include <agentgatt/sim.h>

#define LINKS 32

int32_t sim_send(agentgatt_link link, agentgatt_output *output);
void sim_drop(agentgatt_link link, uint32_t reason);
void sim_wake(void);

static agentgatt_config config = {
	.limits = AGENTGATT_DEFAULT_LIMITS,
	.errnos = AGENTGATT_ERRNOS,
	.send = sim_send,
	.drop = sim_drop,
	.wake = sim_wake,
};

const agentgatt_config *sim_config(const struct agentgatt_sim_firmware *firmware,
				   const char *version)
{
	agentgatt_limits *limits = &config.limits;

	config.name = firmware->name;
	config.version = version;
	config.defs = firmware->defs;
	config.def_count = firmware->def_count;
	limits->links = LINKS;
	if (firmware->configure != NULL) {
		firmware->configure(&config);
	}
	config.memory_size =
		AGENTGATT_MEMORY_SIZE(limits->links, limits->window, limits->reply_size,
				      limits->pending, limits->pending_reply_size,
				      limits->event_size) +
		AGENTGATT_EXTRA_MEMORY_SIZE(limits->links, limits->pending, limits->subscriptions);
	config.memory = calloc(1, config.memory_size);
	return &config;
}
