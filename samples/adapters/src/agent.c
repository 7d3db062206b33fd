/* SPDX-License-Identifier: Apache-2.0 */

#include <agentgatt/adapters.h>

AGENTGATT_SENSOR_DEFINE(room, DT_NODELABEL(thermometer), "Measure the room",
			SENSOR_CHAN_AMBIENT_TEMP);
AGENTGATT_GPIO_OUTPUT_DEFINE(led, DT_ALIAS(led0), "Switch the green LED", AGENTGATT_ACTS);
AGENTGATT_SHELL_DEFINE(status, "status", "Show what the thermostat is doing", AGENTGATT_READS);
AGENTGATT_SETTING_DEFINE(target, "heat/target", "The temperature to keep", uint8_t, UINT, .min = 5,
			 .max = 30, .unit = "°C");
