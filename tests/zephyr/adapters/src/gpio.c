/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/drivers/gpio/gpio_emul.h>

AGENTGATT_GPIO_OUTPUT_DEFINE(relay, DT_NODELABEL(relay), "Switch the relay", AGENTGATT_ACTS);
AGENTGATT_GPIO_EDGES_DEFINE(door, DT_NODELABEL(door), "Whether the door is open");
AGENTGATT_GPIO_INPUT_DEFINE(jumper, DT_NODELABEL(jumper), "Whether the jumper is fitted");

BUILD_ASSERT(Z_AGENTGATT_PIN_WAITS(DT_NODELABEL(far)), "an expander's pins must block");

#define PORT       DEVICE_DT_GET(DT_NODELABEL(gpio0))
#define PIN(label) PORT, DT_GPIO_PIN(DT_NODELABEL(label), gpios)

ZTEST_SUITE(gpio, NULL, NULL, NULL, NULL, NULL);

ZTEST(gpio, test_an_output_starts_inactive_and_follows_its_polarity)
{
	zassert_equal(gpio_emul_output_get(PIN(relay)), 1);
	client_call(first, 1, "relay.set", "{'active':true}");
	client_expect(first, "'active'");
	zassert_equal(gpio_emul_output_get(PIN(relay)), 0);
	client_call(first, 2, "relay.set", "{'active':false}");
	client_expect(first, "'inactive'");
	zassert_equal(gpio_emul_output_get(PIN(relay)), 1);
}

ZTEST(gpio, test_an_input_is_read_and_sends_no_events)
{
	for (int level = 1; level >= 0; level--) {
		gpio_emul_input_set(PIN(jumper), level);
		k_msleep(100);
		client_call(first, 1, "jumper.read", "{}");
		client_expect(first, "{'active':%s}", level ? "false" : "true");
	}
}

ZTEST(gpio, test_a_bouncing_edge_is_one_event_and_a_short_pulse_is_not_lost)
{
	for (int edge = 1; edge <= 9; edge++) {
		gpio_emul_input_set(PIN(door), edge % 2);
	}
	zassert_not_null(strstr(client_expect(first, "'active'"), "\"door\""));
	gpio_emul_input_set(PIN(door), 0);
	client_expect(first, "'inactive'");
	gpio_emul_input_set(PIN(door), 1);
	gpio_emul_input_set(PIN(door), 0);
	client_expect(first, "'pulse'");
	k_msleep(100);
	client_ping(first);
}

ZTEST(gpio, test_inputs_and_other_pins_cannot_be_driven)
{
	client_call(first, 1, "door.set", "{'active':true}");
	client_expect(first, "'error'");
	client_call(first, 2, "led0.set", "{'active':true}");
	client_expect(first, "'error'");
	client_call(first, 3, "relay.set", "{'active':true,'pin':0}");
	client_expect(first, "'isError':true");
}
