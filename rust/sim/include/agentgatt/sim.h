/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Describes a set of C definitions to the simulator, which is their port on a PC.
 */

#ifndef AGENTGATT_SIM_H_
#define AGENTGATT_SIM_H_

#include <agentgatt/agentgatt.h>

/** What `agentgatt_sim::Firmware` is in C. It must be a constant. */
struct agentgatt_sim_firmware {
	const char *name;
	const agentgatt_def *const *defs;
	size_t def_count;
	/** Changes the defaults before the start, such as the limits. May be NULL. */
	void (*configure)(agentgatt_config *config);
	/** Runs on the handlers' thread while the ticker is on. May be NULL. */
	void (*tick)(void);
	uint32_t tick_ms;
};

/** Starts or stops the calls of `tick`. Call it from a handler, a hook or `tick`. */
void agentgatt_sim_ticker(bool on);

/* clang-format off */
/** Defines `table` from a macro that applies its one argument to each handler's name. */
#define AGENTGATT_SIM_TABLE(table, handlers) \
	handlers(Z_AGENTGATT_SIM_DECLARE) \
	static const agentgatt_def *const table[] = {handlers(Z_AGENTGATT_SIM_ELEMENT)}

#define Z_AGENTGATT_SIM_DECLARE(handler) AGENTGATT_DECLARE(handler);
#define Z_AGENTGATT_SIM_ELEMENT(handler) AGENTGATT_DEF(handler),
/* clang-format on */

#endif /* AGENTGATT_SIM_H_ */
