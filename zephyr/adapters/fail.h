/* SPDX-License-Identifier: Apache-2.0 */

#ifndef AGENTGATT_ADAPTERS_FAIL_H
#define AGENTGATT_ADAPTERS_FAIL_H

#include <agentgatt/zephyr.h>

/* Fails the call, and returns 0. Text that the reply has no room for becomes "...". */
__printf_like(2, 3) agentgatt_status
	agentgatt_adapter_fail(agentgatt_call *call, const char *format, ...);

#endif
