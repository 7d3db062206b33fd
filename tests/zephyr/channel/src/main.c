/* SPDX-License-Identifier: Apache-2.0 */

/* The application's own channel, as the only transport. */

#include <agentgatt/channel.h>
#include <string.h>
#include <zephyr/ztest.h>

BUILD_ASSERT(!IS_ENABLED(CONFIG_BT));

#define PATIENCE K_SECONDS(60)
#define CALL(id, tool)                                                                             \
	"{\"jsonrpc\":\"2.0\",\"id\":" id                                                          \
	",\"method\":\"tools/call\",\"params\":{\"name\":\"" tool "\"}}"

static char reply[2048];
static char long_text[251];
static int runs;
static K_SEM_DEFINE(started, 0, 1);
static K_SEM_DEFINE(stopped, 0, 1);
static K_SEM_DEFINE(replied, 0, 1);

static void after(void *unused)
{
	k_sem_give(&replied);
}

static agentgatt_status talk(agentgatt_call *call, const void *args)
{
	runs++;
	agentgatt_after_reply(call, after, NULL);
	return agentgatt_text(call, long_text);
}

AGENTGATT_TOOL_DEFINE(talk, "talk", "Says much", AGENTGATT_READS, agentgatt_no_args);

static agentgatt_status hold(agentgatt_call *call, const void *args)
{
	k_sem_give(&started);
	return AGENTGATT_TOOL_PENDING;
}

static void let_go(agentgatt_request request, uint32_t reason)
{
	agentgatt_respond_cancelled(request);
	if (reason == AGENTGATT_CANCEL_LINK_LOST) {
		k_sem_give(&stopped);
	}
}

AGENTGATT_TOOL_DEFINE(hold, "hold", "Waits", AGENTGATT_ACTS, agentgatt_no_args, .async = true,
		      .cancel = let_go);

static int put(const char *message)
{
	return agentgatt_own_put(message, strlen(message));
}

static int get(k_timeout_t timeout)
{
	return agentgatt_own_get(reply, sizeof(reply), timeout);
}

static void before(void *unused)
{
	memset(long_text, 'x', sizeof(long_text) - 1);
	zassert_ok(agentgatt_own_open());
	k_msleep(10);
	k_sem_reset(&replied);
	runs = 0;
}

ZTEST_SUITE(channel, NULL, NULL, before, NULL, NULL);

ZTEST(channel, test_a_reply_comes_whole_and_counts_as_sent_at_the_next_get)
{
	zassert_ok(put(CALL("1", "talk")));

	int size = get(PATIENCE);

	zassert_equal(size, strlen(reply));
	zassert_not_null(strstr(reply, long_text));
	zassert_equal(reply[size - 1], '}');
	zassert_equal(k_sem_take(&replied, K_MSEC(50)), -EAGAIN);
	zassert_equal(get(K_NO_WAIT), -EAGAIN);
	zassert_ok(k_sem_take(&replied, PATIENCE));
}

ZTEST(channel, test_a_reply_that_does_not_fit_becomes_an_error_with_its_id)
{
	zassert_ok(put(CALL("\"a,\"", "talk")));
	zassert_true(agentgatt_own_get(reply, 128, PATIENCE) > 0);
	zassert_not_null(strstr(reply, "\"id\":\"a,\",\"error\":{\"code\":-32002"));

	zassert_ok(put(CALL("2", "talk")));
	zassert_equal(agentgatt_own_get(reply, 40, PATIENCE), -EMSGSIZE);
	zassert_ok(put(CALL("3", "talk")));
	zassert_true(get(PATIENCE) > 0);
	zassert_not_null(strstr(reply, "\"id\":3,\"result\""));
}

ZTEST(channel, test_a_message_that_is_refused_does_not_run)
{
	int taken = 0;
	int err;

	zassert_equal(agentgatt_own_put(reply, CONFIG_AGENTGATT_MAX_MESSAGE + 1), -EMSGSIZE);
	while ((err = put(CALL("1", "talk"))) == 0) {
		taken++;
	}
	zassert_equal(err, -EAGAIN);
	for (int i = 0; i < taken; i++) {
		zassert_true(get(PATIENCE) > 0);
	}
	zassert_equal(get(K_MSEC(50)), -EAGAIN);
	zassert_equal(runs, taken);
}

ZTEST(channel, test_text_that_is_not_json_gets_an_error)
{
	zassert_ok(put("{"));
	zassert_true(get(PATIENCE) > 0);
	zassert_not_null(strstr(reply, "-32001"));
}

static void close_now(struct k_work *work)
{
	agentgatt_own_close();
}

ZTEST(channel, test_closing_cancels_calls_and_ends_a_wait)
{
	static K_WORK_DELAYABLE_DEFINE(closing, close_now);

	zassert_ok(put(CALL("1", "hold")));
	zassert_ok(k_sem_take(&started, PATIENCE));
	k_work_schedule(&closing, K_MSEC(50));
	zassert_equal(get(K_FOREVER), -ENOTCONN);
	zassert_ok(k_sem_take(&stopped, PATIENCE));
	zassert_equal(put(CALL("2", "talk")), -ENOTCONN);
	zassert_equal(agentgatt_own_link(), 0);
}

ZTEST(channel, test_the_next_client_gets_nothing_of_the_last)
{
	zassert_ok(put(CALL("1", "talk")));
	k_msleep(50);
	zassert_ok(agentgatt_own_open());
	zassert_equal(get(K_MSEC(50)), -EAGAIN);
}

ZTEST(channel, test_it_does_not_open_while_the_service_is_stopped)
{
	zassert_ok(agentgatt_stop());
	zassert_equal(get(K_FOREVER), -ENOTCONN);
	zassert_equal(agentgatt_own_open(), -ESHUTDOWN);
	zassert_ok(agentgatt_start());
}
