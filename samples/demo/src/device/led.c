/* SPDX-License-Identifier: Apache-2.0 */

/* A dimmable lamp. The demo has no hardware, so it only reports what it was told. */

#include <stdio.h>

#include <agentgatt/agentgatt.h>

#include "sensor.h"

AGENTGATT_ARGS(led_args, (INT, level, "Brightness", .min = 0, .max = 100, .unit = "%"),
	       (INT, fade, "Fade time", .min = 0, .max = 10000, .unit = "ms", .optional = true));

static agentgatt_status led_set(agentgatt_call *call, const struct led_args *args)
{
	char text[48];

	sensor_feel_lamp(args->level);
	snprintf(text, sizeof(text), "Level %d%%, fade %d ms", (int)args->level, (int)args->fade);
	agentgatt_notify(AGENTGATT_LEVEL_DEBUG, "led", text);
	return agentgatt_text(call, text);
}

AGENTGATT_TOOL_DEFINE(led_set, "led.set", "Set lamp brightness", AGENTGATT_ACTS, led_args,
		      .idempotent = true, .scope = "led.write");
