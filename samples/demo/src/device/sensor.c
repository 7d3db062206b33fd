/* SPDX-License-Identifier: Apache-2.0 */

/* A simulated thermometer, which the lamp warms. It is both a tool and a resource. */

#include <agentgatt/agentgatt.h>

#include "sensor.h"

#define URI "agentgatt:///sensor/temperature"

static int tenths = 215;

void sensor_feel_lamp(int level)
{
	tenths = 215 + level / 2;
	agentgatt_resource_updated(URI);
}

AGENTGATT_RESULT(temperature, (NUMBER, celsius, "Temperature", .unit = "°C"));

static agentgatt_status temperature_get(agentgatt_call *call)
{
	struct temperature result = {.celsius = (float)tenths / 10};

	return agentgatt_result(call, temperature, &result);
}

AGENTGATT_RESOURCE_DEFINE(temperature_get, URI, "temperature", "The current temperature",
			  "application/json", .scope = "sensor.read");

static agentgatt_status temperature_read(agentgatt_call *call, const void *args)
{
	(void)args;
	return temperature_get(call);
}

AGENTGATT_TOOL_DEFINE(temperature_read, "sensor.temp.read", "Read the temperature", AGENTGATT_READS,
		      agentgatt_no_args, .result = &temperature, .scope = "sensor.read");
