/* SPDX-License-Identifier: Apache-2.0 */

#include "fail.h"

#include <agentgatt/adapters/sensor.h>

bool z_agentgatt_sensor_fetch(agentgatt_call *call, const struct device *sensor)
{
	int err = device_is_ready(sensor) ? sensor_sample_fetch(sensor) : -ENODEV;

	if (err < 0) {
		agentgatt_adapter_fail(call, "%s gave no sample: error %d", sensor->name, err);
	}
	return err >= 0;
}

bool z_agentgatt_sensor_get(agentgatt_call *call, const struct device *sensor, int channel,
			    float *value)
{
	/* A channel of several axes fills up to four. */
	struct sensor_value values[4] = {0};
	int err = sensor_channel_get(sensor, channel, values);

	if (err < 0) {
		agentgatt_adapter_fail(call, "%s gave no channel %d: error %d", sensor->name,
				       channel, err);
	}
	*value = sensor_value_to_float(values);
	return err >= 0;
}
