/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr's log as events. */

#ifndef AGENTGATT_ADAPTERS_LOG_H_
#define AGENTGATT_ADAPTERS_LOG_H_

#include <agentgatt/zephyr.h>

struct agentgatt_log {
	const char *module;
};

/* clang-format off */

/** Sends the log lines of `module`, as LOG_MODULE_REGISTER names it, as events of that topic. */
#define AGENTGATT_LOG_DEFINE(module) \
	BUILD_ASSERT(__builtin_strncmp(#module, "bt_", 3) != 0 && \
		     __builtin_strcmp(#module, "agentgatt") != 0, \
		     #module " carries the events, and its log may show keys"); \
	static const STRUCT_SECTION_ITERABLE(agentgatt_log, agentgatt_log_##module) = {#module}
/* clang-format on */

#endif /* AGENTGATT_ADAPTERS_LOG_H_ */
