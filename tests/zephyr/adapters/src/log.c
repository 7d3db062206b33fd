/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/logging/log.h>
#include <zephyr/logging/log_instance.h>

LOG_MODULE_REGISTER(pump, LOG_LEVEL_DBG);
LOG_INSTANCE_REGISTER(pump, unlisted, LOG_LEVEL_DBG);

AGENTGATT_LOG_DEFINE(pump);

static void renew_the_allowance(void *unused)
{
	k_sleep(K_SECONDS(11));
}

ZTEST_SUITE(log, NULL, NULL, renew_the_allowance, NULL, NULL);

ZTEST(log, test_a_line_has_its_module_and_level_and_a_long_one_is_marked)
{
	LOG_WRN("%d \"bar\"", 3);

	const char *event = client_expect(first, "3 \\'bar\\'");

	zassert_true(strstr(event, "\"warning\"") && strstr(event, "\"pump\""), "%s", event);
	LOG_ERR("%0300d", 7);
	client_expect(first, "000...'");
}

ZTEST(log, test_other_modules_printk_and_unwanted_levels_are_not_sent)
{
	LOG_INST_ERR(LOG_INSTANCE_PTR(pump, unlisted), "not listed");
	printk("passkey 123456\n");
	LOG_PRINTK("passkey 123456\n");
	LOG_DBG("not asked for");
	LOG_INF("the end");
	client_expect(first, "the end");
}

static int sent;

static int32_t send_and_log(struct agentgatt_channel *channel, agentgatt_output *output)
{
	uint8_t fragment[512];

	agentgatt_fragment(output, fragment, sizeof(fragment));
	agentgatt_on_sent(channel->link);
	LOG_INF("sent %d", ++sent);
	return 0;
}

ZTEST(log, test_a_transport_that_logs_what_it_sends_falls_silent)
{
	static const struct agentgatt_transport chatty = {"chatty", send_and_log};

	agentgatt_channel_close(&first->channel);
	zassert_ok(agentgatt_channel_open(&second->channel, &chatty, 1));
	LOG_INF("the first");
	k_sleep(K_SECONDS(30));
	zassert_equal(sent, CONFIG_AGENTGATT_ADAPTER_LOG_LINES);

	zassert_ok(client_open(second));
	LOG_INF("later");
	client_expect(second, "[1 not sent] later");
}
