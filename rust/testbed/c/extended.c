/* SPDX-License-Identifier: Apache-2.0 */

/* Definitions that ask the client, match URIs, complete arguments, or come and go. */

#include <stdio.h>

#include <agentgatt/agentgatt.h>

agentgatt_status testbed_handle(agentgatt_call *call, uint32_t tag);
void testbed_cancel(agentgatt_request request, uint32_t reason);

/* The tag with which a resume hook hands its call to the test. */
#define RESUMED 1000

static agentgatt_status resumed(agentgatt_call *call)
{
	return testbed_handle(call, RESUMED);
}

AGENTGATT_ARGS(valve_args, (UINT, tag, "Which valve", .optional = true));

static agentgatt_status valve(agentgatt_call *call, const struct valve_args *args)
{
	return testbed_handle(call, args->tag);
}

AGENTGATT_TOOL_DEFINE(valve, "valve", "Asks first", AGENTGATT_ACTS, valve_args, .async = true,
		      .resume = resumed);

static agentgatt_status pump(agentgatt_call *call, const struct valve_args *args)
{
	return valve(call, args);
}

AGENTGATT_TOOL_DEFINE(pump, "pump", "Asks, and has a cancel hook", AGENTGATT_ACTS, valve_args,
		      .async = true, .resume = resumed, .cancel = testbed_cancel);

static agentgatt_status service(agentgatt_call *call, const struct valve_args *args)
{
	return valve(call, args);
}

AGENTGATT_TOOL_DEFINE(service, "service", "Starts out withdrawn", AGENTGATT_ACTS, valve_args,
		      .async = true, .hidden = true);

AGENTGATT_ARGS(channel_args, (ENUM, bank, "Bank", .choices = "left|lower|right"),
	       (UINT, index, "Channel", .max = 999));

static agentgatt_status channel(agentgatt_call *call, const struct channel_args *args)
{
	return testbed_handle(call, args->bank * 100 + args->index);
}

static void channel_complete(agentgatt_call *call, const char *argument, const char *typed)
{
	char number[12];

	for (int i = 0; argument[0] == 'i' && typed[0] != 'x' && i < 200; i++) {
		snprintf(number, sizeof(number), "%d", i);
		agentgatt_suggest(call, number);
	}
}

AGENTGATT_TEMPLATE_DEFINE(channel, "test:///{bank}/{index}", "channel", "One channel", "text/plain",
			  channel_args, .async = true, .resume = resumed,
			  .complete = channel_complete);

const agentgatt_def *const testbed_extended[] = {
	AGENTGATT_DEF(service),
	AGENTGATT_DEF(valve),
	AGENTGATT_DEF(pump),
	AGENTGATT_DEF(channel),
	NULL,
};
