/* SPDX-License-Identifier: Apache-2.0 */

/* What the header's macros come to, for tests written in Rust. */

#include <agentgatt/agentgatt.h>

size_t testbed_memory_size(const agentgatt_limits *limits);

const agentgatt_limits testbed_limits = AGENTGATT_DEFAULT_LIMITS;
const agentgatt_errnos testbed_errnos = AGENTGATT_ERRNOS;

size_t testbed_memory_size(const agentgatt_limits *limits)
{
	return AGENTGATT_MEMORY_SIZE(limits->links, limits->window, limits->reply_size,
				     limits->pending, limits->pending_reply_size,
				     limits->event_size) +
	       AGENTGATT_EXTRA_MEMORY_SIZE(limits->links, limits->pending, limits->subscriptions);
}
