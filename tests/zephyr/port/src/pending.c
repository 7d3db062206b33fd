/* SPDX-License-Identifier: Apache-2.0 */

/* Calls that finish later. */

#include "client.h"

static agentgatt_request latest;
static uint32_t cancel_reason;
static K_SEM_DEFINE(started, 0, K_SEM_MAX_LIMIT);
static K_SEM_DEFINE(cancelled, 0, K_SEM_MAX_LIMIT);

static agentgatt_status hold(agentgatt_call *call, const void *args)
{
	latest = agentgatt_call_request(call);
	k_sem_give(&started);
	return AGENTGATT_TOOL_PENDING;
}

static void let_go(agentgatt_request request, uint32_t reason)
{
	cancel_reason = reason;
	agentgatt_respond_cancelled(request);
	k_sem_give(&cancelled);
}

AGENTGATT_TOOL_DEFINE(hold, "hold", "Waits", AGENTGATT_ACTS, agentgatt_no_args, .async = true,
		      .cancel = let_go);

static agentgatt_request start(struct client *client, int id)
{
	client_call(client, id, "hold", "{}");
	zassert_ok(k_sem_take(&started, PATIENCE));
	return latest;
}

static void expect_cancel(uint32_t reason)
{
	zassert_ok(k_sem_take(&cancelled, PATIENCE));
	zassert_equal(cancel_reason, reason);
}

static void reset(void *unused)
{
	k_sem_reset(&started);
	k_sem_reset(&cancelled);
}

ZTEST_SUITE(pending, NULL, NULL, reset, NULL, NULL);

static void finish(struct k_timer *timer)
{
	agentgatt_respond(latest, k_is_in_isr() ? "from an interrupt" : "from a thread", false);
}

ZTEST(pending, test_an_interrupt_completes_a_call)
{
	static K_TIMER_DEFINE(timer, finish, NULL);

	start(first, 1);
	k_timer_start(&timer, K_MSEC(20), K_NO_WAIT);
	client_expect(first, "from an interrupt");
	zassert_equal(agentgatt_respond(latest, "again", false), -ESTALE);
	client_ping(first);
}

ZTEST(pending, test_another_thread_reports_progress_and_completes_a_call)
{
	agentgatt_request request = start(first, 1);

	zassert_ok(agentgatt_progress(request, 1, 4));
	client_expect(first, "'progress':1,'total':4");
	finish(NULL);
	client_expect(first, "from a thread");
}

ZTEST(pending, test_a_reply_that_does_not_fit_can_be_given_again)
{
	static char text[CONFIG_AGENTGATT_PENDING_REPLY_SIZE + 2];
	agentgatt_request request = start(first, 1);

	memset(text, 'x', sizeof(text) - 1);
	zassert_equal(agentgatt_respond(request, text, false), -EMSGSIZE);
	zassert_ok(agentgatt_respond(request, text + 1, false));
	client_expect(first, "xxx");
}

ZTEST(pending, test_a_cancellation_does_not_wait_for_stalled_output)
{
	start(first, 1);
	first->stalled = true;
	client_send(first, "{'jsonrpc':'2.0','id':2,'method':'tools/list'}");
	k_msleep(10);
	client_cancel(first, 1);
	expect_cancel(AGENTGATT_CANCEL_CLIENT);
}

ZTEST(pending, test_a_call_is_cancelled_when_its_time_is_up)
{
	int64_t begun = k_uptime_get();

	start(first, 1);
	expect_cancel(AGENTGATT_CANCEL_TIMEOUT);
	zassert_true(k_uptime_get() - begun >= CONFIG_AGENTGATT_CALL_TIMEOUT_MS);
	client_expect(first, "-32002");
}

ZTEST(pending, test_stopping_the_service_cancels_calls)
{
	start(first, 1);
	zassert_ok(agentgatt_stop());
	expect_cancel(AGENTGATT_CANCEL_LINK_LOST);
}

ZTEST(pending, test_a_late_reply_does_not_reach_the_next_link)
{
	agentgatt_request old = start(first, 1);

	zassert_ok(client_open(first));
	expect_cancel(AGENTGATT_CANCEL_LINK_LOST);
	start(first, 1);
	zassert_equal(agentgatt_respond(old, "late", false), -ESTALE);
	client_ping(first);
}

ZTEST(pending, test_full_slots_hold_up_no_plain_call_and_no_other_link)
{
	for (int id = 0; id < CONFIG_AGENTGATT_PENDING_CALLS; id++) {
		start(first, id);
	}
	client_call(first, 100, "hold", "{}");
	client_expect(first, "-32004");
	client_call(first, 101, "add", "{'a':1}");
	client_expect(first, "{'sum':1}");
	start(second, 0);

	client_cancel(first, 0);
	client_expect(first, "-32800");
	start(first, 102);
	client_ping(second);
}
