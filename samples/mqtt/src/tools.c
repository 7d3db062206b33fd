/* SPDX-License-Identifier: Apache-2.0 */

/* A pump, whose calls must not run twice or outlast their client. */

#include <agentgatt/zephyr.h>

static agentgatt_status pump_dose(agentgatt_call *call, const void *args)
{
	static unsigned int doses;
	char text[24];

	snprintk(text, sizeof(text), "Dose %u", ++doses);
	return agentgatt_text(call, text);
}

AGENTGATT_TOOL_DEFINE(pump_dose, "pump.dose", "Give one dose, and count it", AGENTGATT_ACTS,
		      agentgatt_no_args);

static agentgatt_status pump_flush(agentgatt_call *call, const void *args)
{
	printk("The pump is on\n");
	return AGENTGATT_TOOL_PENDING;
}

static void pump_stop(agentgatt_request request, uint32_t reason)
{
	printk("The pump is off\n");
	agentgatt_respond_cancelled(request);
}

AGENTGATT_TOOL_DEFINE(pump_flush, "pump.flush", "Run until cancelled, for ten minutes at most",
		      AGENTGATT_ACTS, agentgatt_no_args, .async = true, .cancel = pump_stop,
		      .timeout_ms = 600000);
