/* SPDX-License-Identifier: Apache-2.0 */

/* Starting and stopping, the callbacks, and what the thread costs. */

#include "client.h"

static bool running_at_boot;
static agentgatt_link barred, last_up, last_down;
static unsigned int polls, runs;
static k_tid_t thread;

uint32_t __real_agentgatt_poll(uint32_t now_ms);

uint32_t __wrap_agentgatt_poll(uint32_t now_ms)
{
	polls++;
	thread = k_current_get();
	return __real_agentgatt_poll(now_ms);
}

static agentgatt_status deep(agentgatt_call *call, const void *args)
{
	volatile char scratch[1024];

	ARRAY_FOR_EACH(scratch, i) {
		scratch[i] = 0;
	}
	runs++;
	return agentgatt_text(call, scratch[0] == 0 ? "surfaced" : "");
}

AGENTGATT_TOOL_DEFINE(deep, "deep", "Uses 1,024 bytes of stack", AGENTGATT_ACTS, agentgatt_no_args);

static void link_changed(agentgatt_link link, bool up)
{
	*(up ? &last_up : &last_down) = link;
}

static bool admit_all(agentgatt_link link, const agentgatt_def *def)
{
	return true;
}

static bool bar_one(agentgatt_link link, const agentgatt_def *def)
{
	return link != barred;
}

AGENTGATT_CB_DEFINE(a_lenient) = {.authorize = admit_all};
AGENTGATT_CB_DEFINE(b_strict) = {.authorize = bar_one};
AGENTGATT_CB_DEFINE(c_watching) = {.link_changed = link_changed};

static int look_at_boot(void)
{
	running_at_boot = agentgatt_channels_accepting();
	return 0;
}

SYS_INIT(look_at_boot, APPLICATION, 99);

ZTEST_SUITE(service, NULL, NULL, NULL, NULL, NULL);

ZTEST(service, test_it_serves_from_boot_only_if_asked_to)
{
	zassert_equal(running_at_boot, IS_ENABLED(CONFIG_AGENTGATT_AUTOSTART));
}

ZTEST(service, test_stopping_drops_every_link_until_it_starts_again)
{
	agentgatt_link link = first->channel.link;

	zassert_equal(agentgatt_start(), -EALREADY);
	zassert_ok(agentgatt_stop());
	zassert_true(first->dropped && second->dropped);
	zassert_equal(agentgatt_on_request(link, (const uint8_t *)"x", 1), -ESTALE);
	zassert_equal(client_open(first), -ESHUTDOWN);
	zassert_equal(agentgatt_stop(), -EALREADY);

	zassert_ok(agentgatt_start());
	zassert_ok(client_open(first));
	client_ping(first);
}

ZTEST(service, test_a_request_that_waited_is_not_run_after_a_stop)
{
	runs = 0;
	client_call(first, 1, "deep", "{}");
	zassert_ok(agentgatt_stop());
	k_msleep(100);
	zassert_equal(runs, 0);
}

ZTEST(service, test_the_application_hears_of_links)
{
	agentgatt_link link = second->channel.link;

	client_ping(second);
	zassert_equal(last_up, link);
	agentgatt_channel_close(&second->channel);
	k_msleep(10);
	zassert_equal(last_down, link);
}

ZTEST(service, test_one_refusal_keeps_a_link_from_a_tool)
{
	runs = 0;
	barred = first->channel.link;
	client_call(first, 1, "deep", "{}");
	zassert_is_null(strstr(client_expect(first, "'id':1"), "surfaced"));
	zassert_equal(runs, 0);
	client_call(second, 1, "deep", "{}");
	client_expect(second, "surfaced");
}

ZTEST(service, test_a_stalled_link_delays_no_other_and_is_dropped)
{
	int64_t start = k_uptime_get();

	first->stalled = true;
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'tools/list'}");
	client_ping(second);
	zassert_false(first->dropped);
	client_expect_drop(first);
	zassert_true(k_uptime_get() - start >= CONFIG_AGENTGATT_STALL_TIMEOUT_MS);
	client_ping(second);
}

ZTEST(service, test_nothing_wakes_while_links_are_idle)
{
	client_call(first, 1, "deep", "{}");
	client_expect(first, "surfaced");
	k_msleep(100);

	unsigned int before = polls;

	k_sleep(PATIENCE);
	zassert_equal(polls, before);
	client_ping(first);
	zassert_true(polls > before);
}

/* On native_sim, threads run on the host's stacks. */
#ifndef CONFIG_ARCH_POSIX
ZTEST(service, test_a_handler_has_its_stack)
{
	size_t unused;

	client_call(first, 1, "deep", "{}");
	client_expect(first, "surfaced");
	zassert_ok(k_thread_stack_space_get(thread, &unused));
	TC_PRINT("%zu bytes of stack were never used\n", unused);
	zassert_true(unused >= 64, "no room is left for an interrupt's frame");
}
#endif
