/* SPDX-License-Identifier: Apache-2.0 */

/* A whole device. The module enables Bluetooth, advertises and pairs, so there is no main(). */

#include <agentgatt/zephyr.h>

AGENTGATT_ARGS(lamp_args, (INT, level, "Brightness", .min = 0, .max = 100, .unit = "%"));

static agentgatt_status lamp_set(agentgatt_call *call, const struct lamp_args *args)
{
	printk("The lamp is at %d%%\n", args->level);
	return agentgatt_text(call, "ok");
}

AGENTGATT_TOOL_DEFINE(lamp_set, "lamp.set", "Set the lamp's brightness", AGENTGATT_ACTS, lamp_args);
