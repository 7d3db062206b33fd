/* SPDX-License-Identifier: Apache-2.0 */

/* Tools that block. */

#include "client.h"

static K_SEM_DEFINE(entered, 0, K_SEM_MAX_LIMIT);
static volatile bool released;

AGENTGATT_ARGS(spin_args, (STRING, word, "What to say afterwards", .max = 16));

/* It never sleeps, so only its priority lets anything else run. */
static agentgatt_status spin(agentgatt_call *call, const struct spin_args *args)
{
	k_sem_give(&entered);
	while (!released) {
		if (agentgatt_cancelled(agentgatt_call_request(call))) {
			return -ECANCELED;
		}
		k_busy_wait(100);
	}
	return agentgatt_text(call, args->word);
}

AGENTGATT_TOOL_DEFINE(spin, "spin", "Keeps the processor busy", AGENTGATT_ACTS, spin_args,
		      .blocking = true);

static void start(void *unused)
{
	released = false;
	k_sem_reset(&entered);
	client_call(first, 0, "spin", "{'word':'patience'}");
	zassert_ok(k_sem_take(&entered, PATIENCE));
}

ZTEST_SUITE(blocking, NULL, NULL, start, NULL, NULL);

ZTEST(blocking, test_other_calls_are_served_meanwhile_and_its_arguments_last)
{
	for (int i = 0; i < 50; i++) {
		client_ping(first);
		client_call(first, 1, "add", "{'a':1}");
		client_expect(first, "{'sum':1}");
	}
	released = true;
	client_expect(first, "patience");
}

ZTEST(blocking, test_it_sees_that_it_was_cancelled)
{
	client_cancel(first, 0);
	client_expect(first, "-32800");
}

ZTEST(blocking, test_a_call_beyond_the_queue_is_refused)
{
	for (int id = 1; id < CONFIG_AGENTGATT_BLOCKING_CALLS; id++) {
		client_call(first, id, "spin", "{'word':'queued'}");
	}
	client_ping(first);
	client_call(second, 1, "spin", "{'word':'refused'}");
	client_expect(second, "-32004");
	released = true;
	for (int id = 0; id < CONFIG_AGENTGATT_BLOCKING_CALLS; id++) {
		client_expect(first, "'result'");
	}
}

#if CONFIG_AGENTGATT_BLOCKING_CALLS > 1
ZTEST(blocking, test_a_call_that_was_cancelled_while_it_waited_never_runs)
{
	client_call(second, 1, "spin", "{'word':'never'}");
	client_ping(second);
	client_cancel(second, 1);
	client_ping(first);
	released = true;
	client_expect(second, "-32800");
	zassert_equal(k_sem_take(&entered, K_MSEC(100)), -EAGAIN);
}
#endif
