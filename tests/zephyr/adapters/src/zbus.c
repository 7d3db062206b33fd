/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>

struct charge {
	uint8_t percent;
	bool charging;
	uint32_t serial;
};

ZBUS_CHAN_DEFINE(battery, struct charge, NULL, NULL, ZBUS_OBSERVERS_EMPTY, ZBUS_MSG_INIT(0));
ZBUS_CHAN_DEFINE(spare, struct charge, NULL, NULL, ZBUS_OBSERVERS_EMPTY, ZBUS_MSG_INIT(0));

AGENTGATT_ZBUS_DEFINE(battery, struct charge, "The battery's state",
		      (UINT, percent, "Charge", .unit = "%"), (BOOL, charging, "On mains"));

static void ask(const char *method, const char *channel)
{
	client_send(first,
		    "{'jsonrpc':'2.0','id':1,'method':'resources/%s','params':"
		    "{'uri':'agentgatt:///zbus/%s'}}",
		    method, channel);
}

ZTEST_SUITE(zbus, NULL, NULL, NULL, NULL, NULL);

ZTEST(zbus, test_a_subscriber_hears_of_a_message_and_reads_its_listed_members_alone)
{
	ask("subscribe", "battery");
	client_expect(first, "'result':{}");
	zassert_ok(zbus_chan_pub(&battery, &(struct charge){80, true, 12345}, PATIENCE));
	client_expect(first, "notifications/resources/updated");
	client_ping(second);
	ask("read", "battery");
	client_expect(first, "'{\\'percent\\':80,\\'charging\\':true}'");
}

ZTEST(zbus, test_a_channel_that_was_not_listed_cannot_be_reached)
{
	ask("read", "spare");
	client_expect(first, "'error'");
	ask("subscribe", "spare");
	client_expect(first, "'error'");
	zassert_ok(zbus_chan_pub(&spare, &(struct charge){0}, PATIENCE));
	client_ping(first);
}

ZTEST(zbus, test_a_claimed_channel_holds_up_only_its_own_read)
{
	zassert_ok(zbus_chan_claim(&battery, PATIENCE));
	ask("read", "battery");
	client_ping(first);
	client_expect(first, "The channel is busy");
	zbus_chan_finish(&battery);
}
