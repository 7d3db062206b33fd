/* SPDX-License-Identifier: Apache-2.0 */

/* A simulated thermometer, as a tool and as a resource. */

#include <agentgatt/agentgatt.h>

#include "board.h"

AGENTGATT_RESULT(temperature, (NUMBER, celsius, "Temperature", .unit = "°C"));

static agentgatt_status temperature_get(agentgatt_call *call)
{
	static const float drift[] = {21.5f, 21.6f, 21.7f, 21.6f};
	struct temperature result = {.celsius = drift[board_uptime_ms() / 10000 % 4]};

	return agentgatt_result(call, temperature, &result);
}

AGENTGATT_RESOURCE_DEFINE(temperature_get, "agentgatt:///sensor/temperature", "temperature",
			  "The current temperature", "application/json");

static agentgatt_status temperature_read(agentgatt_call *call, const void *args)
{
	(void)args;
	return temperature_get(call);
}

AGENTGATT_TOOL_DEFINE(temperature_read, "sensor.temp.read", "Read the temperature", AGENTGATT_READS,
		      agentgatt_no_args, .result = &temperature);
