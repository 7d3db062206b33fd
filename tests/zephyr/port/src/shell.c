/* SPDX-License-Identifier: Apache-2.0 */

/* The `agentgatt` command. */

#include "client.h"

#include <zephyr/shell/shell_dummy.h>

static void expect(const char *command, int result, const char *wanted)
{
	const struct shell *sh = shell_backend_dummy_get_ptr();
	size_t size;

	shell_backend_dummy_clear_output(sh);
	zassert_equal(shell_execute_cmd(sh, command), result, "%s", command);

	const char *output = shell_backend_dummy_get_output(sh, &size);

	zassert_not_null(strstr(output, wanted), "no %s in %s", wanted, output);
}

static void *wait_for_shell(void)
{
	while (!shell_ready(shell_backend_dummy_get_ptr())) {
		k_msleep(1);
	}
	return NULL;
}

ZTEST_SUITE(shell, NULL, wait_for_shell, NULL, NULL, NULL);

ZTEST(shell, test_it_calls_a_tool)
{
	expect("agentgatt call add {\"a\": 40, \"b\": 2}", 0, "{\"sum\":42}");
	expect("agentgatt call deep", 0, "surfaced");
}

ZTEST(shell, test_a_bad_call_is_explained)
{
	expect("agentgatt call add {\"a\": 400}", 0, "\"isError\":true");
	expect("agentgatt call add {", 0, "-32001");
	expect("agentgatt call 'a\"b'", -EINVAL, "quote");
}

ZTEST(shell, test_it_shows_links_and_pending_calls)
{
	client_call(second, 1, "hold", "{}");
	client_ping(second);
	expect("agentgatt links", 0, "link 1: memory, 0 bytes queued, 0 in flight, 1 pending");
	expect("agentgatt links", 0, "link 2: free");
	expect("agentgatt pending", 0, "link 1: hold, 0 of 0");
}

ZTEST(shell, test_it_counts_requests)
{
	agentgatt_counters before;
	char wanted[24];

	zassert_ok(agentgatt_get_counters(&before));
	client_ping(first);
	snprintk(wanted, sizeof(wanted), "%u requests", before.requests + 1);
	expect("agentgatt counters", 0, wanted);
}

ZTEST(shell, test_it_stops_and_starts_the_service)
{
	expect("agentgatt stop", 0, "Stopped");
	expect("agentgatt call deep", -ESHUTDOWN, "agentgatt start");
	expect("agentgatt start", 0, "Started");
	expect("agentgatt call deep", 0, "surfaced");
}
