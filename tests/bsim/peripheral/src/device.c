/* SPDX-License-Identifier: Apache-2.0 */

/* A long reply and a call to cancel, beside the lamp's eight tools. */

#include "device.h"

#include <agentgatt/zephyr.h>

int32_t bench_effect;
char dump_text[DUMP_SIZE];
uint32_t stopped_at_us;

void stop(void)
{
	stopped_at_us = k_ticks_to_us_near32(k_uptime_ticks());
}

static agentgatt_status dump(agentgatt_call *call, const void *args)
{
	return agentgatt_lend(call, dump_text, sizeof(dump_text), NULL, NULL);
}

AGENTGATT_TOOL_DEFINE(dump, "dump", "Read the whole log", AGENTGATT_READS, agentgatt_no_args);

static agentgatt_status spin(agentgatt_call *call, const void *args)
{
	return AGENTGATT_TOOL_PENDING;
}

static void cancel_spin(agentgatt_request request, uint32_t reason)
{
	stop();
	agentgatt_respond_cancelled(request);
}

AGENTGATT_TOOL_DEFINE(spin, "spin", "Run the fan until cancelled", AGENTGATT_ACTS,
		      agentgatt_no_args, .async = true, .cancel = cancel_spin);

int main(void)
{
	ARRAY_FOR_EACH(dump_text, i) {
		dump_text[i] = dump_letter(i);
	}
	return 0;
}
