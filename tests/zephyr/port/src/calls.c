/* SPDX-License-Identifier: Apache-2.0 */

/* Calls that are answered at once, up to the limits that Kconfig set. */

#include "client.h"

static unsigned int runs;
static k_tid_t handler_thread;
static agentgatt_status copied;

AGENTGATT_ARGS(add_args, (INT, a, "One", .min = -100, .max = 100),
	       (INT, b, "Another", .min = -100, .max = 100, .optional = true));
AGENTGATT_RESULT(add_result, (INT, sum, "Their sum", .min = -200, .max = 200));

static agentgatt_status add(agentgatt_call *call, const struct add_args *args)
{
	const struct add_result result = {.sum = args->a + args->b};

	runs++;
	handler_thread = k_current_get();
	return agentgatt_result(call, add_result, &result);
}

AGENTGATT_TOOL_DEFINE(add, "add", "Adds", AGENTGATT_READS, add_args, .result = &add_result);

AGENTGATT_ARGS(fill_args, (UINT, size, "Letters", .min = 0, .max = 20000));

static agentgatt_status fill(agentgatt_call *call, const struct fill_args *args)
{
	static char text[CONFIG_AGENTGATT_REPLY_SIZE + 2];

	memset(text, 'x', args->size);
	text[args->size] = '\0';
	copied = agentgatt_text(call, text);
	return copied == 0 ? 0 : agentgatt_fail(call, "too long");
}

AGENTGATT_TOOL_DEFINE(fill, "fill", "Copies text", AGENTGATT_READS, fill_args);

static void reset(void *unused)
{
	runs = 0;
}

ZTEST_SUITE(calls, NULL, NULL, reset, NULL, NULL);

ZTEST(calls, test_initialize_names_the_device_as_kconfig_does)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'initialize','params':{"
			   "'protocolVersion':'2025-06-18','capabilities':{},"
			   "'clientInfo':{'name':'test','version':'1'}}}");

	const char *reply = client_expect(first, "'name':'Port test','version':'1.2.3'");

	zassert_not_null(strstr(reply, "Mind the motor."));
	zassert_not_null(
		strstr(reply, "\"maxMessageSize\":" STRINGIFY(CONFIG_AGENTGATT_MAX_MESSAGE)));
}

ZTEST(calls, test_tools_of_every_file_are_listed)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'tools/list'}");
	zassert_not_null(strstr(client_expect(first, "'name':'add'"), "\"name\":\"deep\""));
}

ZTEST(calls, test_a_handler_runs_once_on_the_modules_thread)
{
	client_call(first, 1, "add", "{'a':-7,'b':'2'}");
	client_expect(first, "'structuredContent':{'sum':-5}");
	zassert_equal(runs, 1);
	zassert_str_equal(k_thread_name_get(handler_thread), "agentgatt");
}

ZTEST(calls, test_bad_input_runs_nothing)
{
	client_call(first, 1, "add", "{'a':101}");
	client_expect(first, "'isError':true");
	client_call(first, 2, "subtract", "{}");
	client_expect(first, "-32602");
	client_send(first, "{'jsonrpc'");
	client_expect(first, "-32001");
	client_ping(first);
	zassert_equal(runs, 0);
}

ZTEST(calls, test_the_largest_request_is_served_and_a_larger_one_skipped)
{
	const char *ping = "{'jsonrpc':'2.0','id':1,'method':'ping'}";

	client_send(first, "%*s", CONFIG_AGENTGATT_MAX_MESSAGE, ping);
	client_expect(first, "'result':{}");
	client_send(first, "%*s", CONFIG_AGENTGATT_MAX_MESSAGE + 1, ping);
	client_expect(first, "-32000");
	client_ping(first);
}

ZTEST(calls, test_the_longest_text_is_copied_and_a_longer_one_refused)
{
	char arguments[24];

	snprintk(arguments, sizeof(arguments), "{'size':%d}", CONFIG_AGENTGATT_REPLY_SIZE);
	client_call(first, 1, "fill", arguments);
	zassert_equal(strspn(strstr(client_expect(first, "xxx"), "xxx"), "x"),
		      CONFIG_AGENTGATT_REPLY_SIZE);

	snprintk(arguments, sizeof(arguments), "{'size':%d}", CONFIG_AGENTGATT_REPLY_SIZE + 1);
	client_call(first, 2, "fill", arguments);
	client_expect(first, "too long");
	zassert_equal(copied, -EMSGSIZE);
}

ZTEST(calls, test_every_link_gets_its_own_reply)
{
	char arguments[16];

	ARRAY_FOR_EACH(clients, i) {
		zassert_ok(client_open(&clients[i]));
		snprintk(arguments, sizeof(arguments), "{'a':%d}", (int)i);
		client_call(&clients[i], 1, "add", arguments);
	}
	ARRAY_FOR_EACH(clients, i) {
		client_expect(&clients[i], "{'sum':%d}", (int)i);
	}
}
