/* SPDX-License-Identifier: Apache-2.0 */

/* Two tools with one name: the console says so, nothing is served, and the firmware carries on. */

#include <agentgatt/zephyr.h>

static agentgatt_status one(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "one");
}

static agentgatt_status other(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "other");
}

AGENTGATT_TOOL_DEFINE(one, "twin", "One", AGENTGATT_READS, agentgatt_no_args);
AGENTGATT_TOOL_DEFINE(other, "twin", "The other", AGENTGATT_READS, agentgatt_no_args);

int main(void)
{
	printk("Starting it gives %s\n",
	       agentgatt_start() == -EINVAL ? "EINVAL" : "something else");
	return 0;
}
