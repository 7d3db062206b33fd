/* SPDX-License-Identifier: Apache-2.0 */

/* Each optional feature works when it is on, and is not offered when it is off. */

#include "client.h"

ZTEST_SUITE(features, NULL, NULL, NULL, NULL, NULL);

#ifdef CONFIG_AGENTGATT_RESOURCES
static agentgatt_status colour(agentgatt_call *call)
{
	return agentgatt_text(call, "teal");
}

AGENTGATT_RESOURCE_DEFINE(colour, "agentgatt:///colour", "colour", "Its colour", "text/plain");
#endif

ZTEST(features, test_resources)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'resources/read',"
			   "'params':{'uri':'agentgatt:///colour'}}");
	client_expect(first, OR_UNKNOWN(RESOURCES, "teal"));
}

#ifdef CONFIG_AGENTGATT_PROMPTS
static agentgatt_status greet(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "Say hello");
}

AGENTGATT_PROMPT_DEFINE(greet, "greet", "A greeting", agentgatt_no_args);
#endif

ZTEST(features, test_prompts)
{
	client_send(first,
		    "{'jsonrpc':'2.0','id':1,'method':'prompts/get','params':{'name':'greet'}}");
	client_expect(first, OR_UNKNOWN(PROMPTS, "Say hello"));
}

ZTEST(features, test_log_levels)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'logging/setLevel',"
			   "'params':{'level':'error'}}");
	client_expect(first, OR_UNKNOWN(EVENTS, "'result':{}"));
}

#ifdef CONFIG_AGENTGATT_EVENTS
static void ring(struct k_timer *timer)
{
	agentgatt_notify(AGENTGATT_LEVEL_WARNING, "door", "open");
}

ZTEST(features, test_an_event_from_an_interrupt_reaches_every_link)
{
	static K_TIMER_DEFINE(timer, ring, NULL);

	k_timer_start(&timer, K_MSEC(20), K_NO_WAIT);
	client_expect(first, "open");
	client_expect(second, "open");
}
#endif

#ifdef CONFIG_AGENTGATT_NUMBERS
AGENTGATT_ARGS(halve_args, (NUMBER, x, "A number", .min = -10, .max = 10));
AGENTGATT_RESULT(halve_result, (NUMBER, half, "Half of it", .min = -5, .max = 5));

static agentgatt_status halve(agentgatt_call *call, const struct halve_args *args)
{
	const struct halve_result result = {.half = args->x / 2};

	return agentgatt_result(call, halve_result, &result);
}

AGENTGATT_TOOL_DEFINE(halve, "halve", "Halves", AGENTGATT_READS, halve_args,
		      .result = &halve_result);

ZTEST(features, test_floats_cross_between_c_and_rust)
{
	client_call(first, 1, "halve", "{'x':-2.5}");
	client_expect(first, "{'half':-1.25}");
}
#endif

#ifdef CONFIG_AGENTGATT_BYTES
AGENTGATT_ARGS(check_args, (BYTES, data, "Some bytes", .max = 8));

static agentgatt_status check(agentgatt_call *call, const struct check_args *args)
{
	bool same = args->data.size == 3 && memcmp(args->data.data, "\x00\xff\x10", 3) == 0;

	return agentgatt_text(call, same ? "same" : "other");
}

AGENTGATT_TOOL_DEFINE(check, "check", "Compares", AGENTGATT_READS, check_args);

ZTEST(features, test_bytes_arrive_decoded)
{
	client_call(first, 1, "check", "{'data':'AP8Q'}");
	client_expect(first, "same");
}
#endif

#ifdef CONFIG_AGENTGATT_RATES
AGENTGATT_RATE_DEFINE(chimes, 1, 500);

static agentgatt_status chime(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "ding");
}

AGENTGATT_TOOL_DEFINE(chime, "chime", "Rings", AGENTGATT_ACTS, agentgatt_no_args, .rate = &chimes);

ZTEST(features, test_a_rate_limit_follows_the_kernels_clock)
{
	client_call(first, 1, "chime", "{}");
	client_expect(first, "ding");
	client_call(second, 2, "chime", "{}");
	client_expect(second, "retryAfterMs");
	k_msleep(500);
	client_call(second, 3, "chime", "{}");
	client_expect(second, "ding");
}
#endif

static agentgatt_status erase(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "erased");
}

static agentgatt_status erase_preview(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "would erase");
}

AGENTGATT_PREVIEW_DEFINE(erase_preview, agentgatt_no_args);
AGENTGATT_TOOL_DEFINE(erase, "erase", "Erases", AGENTGATT_DESTROYS, agentgatt_no_args,
		      .preview = AGENTGATT_PREVIEW(erase_preview));

ZTEST(features, test_dry_runs)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'agentgatt/dryRun',"
			   "'params':{'name':'erase'}}");
	client_expect(first, OR_UNKNOWN(PREVIEWS, "would erase"));
}
