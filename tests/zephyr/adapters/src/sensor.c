/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/drivers/emul_sensor.h>
#include <zephyr/drivers/sensor/f75303.h>

#define AIR DT_NODELABEL(air)

#define AGENTGATT_SENSOR_CHAN_F75303_REMOTE1 probe_celsius, "Temperature of the probe", "°C"

AGENTGATT_SENSOR_DEFINE(air, AIR, "Two temperatures", SENSOR_CHAN_AMBIENT_TEMP,
			SENSOR_CHAN_F75303_REMOTE1);
AGENTGATT_SENSOR_DEFINE(damp, AIR, "What it cannot measure", SENSOR_CHAN_HUMIDITY);

static void warm(uint16_t channel, double celsius)
{
	q31_t value = celsius * BIT(31 - 8);

	zassert_ok(emul_sensor_backend_set_channel(EMUL_DT_GET(AIR),
						   (struct sensor_chan_spec){channel}, &value, 8));
}

ZTEST_SUITE(sensor, NULL, NULL, NULL, NULL, NULL);

ZTEST(sensor, test_each_call_takes_a_new_sample_of_the_listed_channels_alone)
{
	warm(SENSOR_CHAN_F75303_REMOTE1, 60.25);
	for (int celsius = 20; celsius < 23; celsius++) {
		warm(SENSOR_CHAN_AMBIENT_TEMP, celsius + 0.5);
		client_call(first, 1, "air.read", "{}");
		client_expect(first, "{'ambient_celsius':%d.5,'probe_celsius':60.25}", celsius);
	}
}

ZTEST(sensor, test_a_channel_that_the_driver_lacks_is_a_failure_and_no_reading)
{
	client_call(first, 1, "damp.read", "{}");
	zassert_not_null(strstr(client_expect(first, "'isError':true"), "gave no channel"));
}

ZTEST(sensor, test_the_list_has_units_and_nothing_that_was_not_listed)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'tools/list'}");

	const char *list = client_expect(first, "°C");

	zassert_is_null(strstr(list, "unlisted"), "%s", list);
	client_call(first, 2, "unlisted.read", "{}");
	client_expect(first, "'error'");
}
