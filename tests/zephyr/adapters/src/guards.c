/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/settings/settings.h>

AGENTGATT_RATE_DEFINE(saves, 1, 60000);
AGENTGATT_SETTING_GUARDED_DEFINE(limit, "oven/limit", "The most heat", (.scope = "oven.look"),
				 (.scope = "oven.write", .rate = &saves), uint8_t, UINT,
				 .max = 250);

AGENTGATT_SETTING_STRING_GUARDED_DEFINE(dish, "oven/dish", "What is in it", (),
					(.scope = "dish.write", .rate = &saves), 8);

struct tray {
	uint8_t shelf;
};

ZBUS_CHAN_DEFINE(tray, struct tray, NULL, NULL, ZBUS_OBSERVERS_EMPTY, ZBUS_MSG_INIT(0));

AGENTGATT_RATE_DEFINE(looks, 1, 60000);
AGENTGATT_SENSOR_GUARDED_DEFINE(oven, DT_NODELABEL(air), "Measure the oven",
				(.scope = "heat.read", .rate = &looks), SENSOR_CHAN_AMBIENT_TEMP);
AGENTGATT_GPIO_INPUT_DEFINE(lid, DT_NODELABEL(lid), "Whether the lid is on", .scope = "lid.read",
			    .rate = &looks);
AGENTGATT_GPIO_EDGES_DEFINE(latch, DT_NODELABEL(latch), "Whether it is locked",
			    .scope = "latch.read", .rate = &looks);
AGENTGATT_ZBUS_GUARDED_DEFINE(tray, struct tray, "The tray", (.scope = "tray.read", .rate = &looks),
			      (UINT, shelf, "Where it is"));

AGENTGATT_RATE_DEFINE(flips, 1, 60000);
AGENTGATT_GPIO_OUTPUT_DEFINE(heater, DT_NODELABEL(heater), "Switch the heater", AGENTGATT_ACTS,
			     .scope = "heat.write", .rate = &flips);

static void call(const char *tool, const char *arguments, const char *expected)
{
	client_call(first, 1, tool, arguments);
	client_expect(first, "%s", expected);
}

static void expect_scope(const char *method, const char *name, const char *scope)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'%s/list'}", method);

	const char *entry = strstr(client_expect(first, "%s", name), name);
	const char *member = strstr(entry, "\"agentgatt/scope\":\"");

	zassert_not_null(member, "%s has no scope", name);
	zassert_mem_equal(strchr(member, ':') + 2, scope, strlen(scope), "%s: %s", name, member);
}

ZTEST_SUITE(guards, NULL, NULL, NULL, NULL, NULL);

ZTEST(guards, test_each_adapter_lists_its_scope)
{
	expect_scope("tools", "limit.get", "oven.look");
	expect_scope("tools", "limit.set", "oven.write");
	expect_scope("tools", "dish.set", "dish.write");
	expect_scope("tools", "oven.read", "heat.read");
	expect_scope("tools", "heater.set", "heat.write");
	expect_scope("tools", "heater.off", "heat.write");
	expect_scope("tools", "lid.read", "lid.read");
	expect_scope("tools", "latch.read", "latch.read");
	expect_scope("resources", "tray", "tray.read");
}

ZTEST(guards, test_a_rate_on_set_spares_the_flash_and_leaves_get_alone)
{
	zassert_ok(settings_subsys_init());
	call("limit.set", "{'value':251}", "from 0 to 250");
	call("limit.set", "{'value':200}", "Saved");
	call("limit.set", "{'value':220}", "retryAfterMs");
	call("dish.set", "{'value':'bread'}", "retryAfterMs");
	call("limit.get", "{}", "{'value':200}");
	call("dish.get", "{}", "not been saved");
}

ZTEST(guards, test_sensors_pins_and_channels_keep_to_their_rate)
{
	call("oven.read", "{}", "ambient_celsius");
	call("oven.read", "{}", "retryAfterMs");
	call("lid.read", "{}", "retryAfterMs");
	call("latch.read", "{}", "retryAfterMs");
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'resources/read','params':"
			   "{'uri':'agentgatt:///zbus/tray'}}");
	client_expect(first, "Its rate limit");
}

ZTEST(guards, test_a_rate_never_keeps_a_pin_on)
{
	call("heater.set", "{'active':true}", "'active'");
	call("heater.set", "{'active':false}", "retryAfterMs");
	call("heater.off", "{}", "'inactive'");
	call("relay.off", "{}", "Unknown tool");
}
