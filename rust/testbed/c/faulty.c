/* SPDX-License-Identifier: Apache-2.0 */

/* Definitions that compile and cannot work. Each must stop the start. */

#include <math.h>

#include <agentgatt/agentgatt.h>

#define FAULTY(handler, ...)                                                                       \
	static agentgatt_status handler(agentgatt_call *call, const void *args)                    \
	{                                                                                          \
		(void)args;                                                                        \
		return agentgatt_text(call, "");                                                   \
	}                                                                                          \
	AGENTGATT_TOOL_DEFINE(handler, __VA_ARGS__)

AGENTGATT_ARGS(backwards, (INT, level, "", .min = 1, .max = -1));
AGENTGATT_ARGS(endless, (NUMBER, gain, "", .max = INFINITY));
AGENTGATT_ARGS(choiceless, (ENUM, mode, "", .choices = "a||b"));
AGENTGATT_SCHEMA(broken, "{\"type\": }");
AGENTGATT_SCHEMA(typeless, "{\"properties\": {\"type\": \"object\"}}");

FAULTY(twin, "test.count", "", AGENTGATT_READS, agentgatt_no_args);
FAULTY(unstated, "unstated", "", 0, agentgatt_no_args);
FAULTY(both, "both", "", AGENTGATT_ACTS, agentgatt_no_args, .async = true, .blocking = true);
FAULTY(range, "range", "", AGENTGATT_ACTS, backwards);
FAULTY(infinite, "infinite", "", AGENTGATT_ACTS, endless);
FAULTY(choices, "choices", "", AGENTGATT_ACTS, choiceless);
FAULTY(schema, "schema", "", AGENTGATT_ACTS, broken);
FAULTY(untyped, "untyped", "", AGENTGATT_ACTS, typeless);

FAULTY(asks, "asks", "", AGENTGATT_ACTS, agentgatt_no_args, .resume = agentgatt_run_twin);

FAULTY(spaced, "spaced", "", AGENTGATT_ACTS, agentgatt_no_args, .scope = "motor write");

AGENTGATT_ARGS(named, (STRING, name, ""));

static agentgatt_status misnamed(agentgatt_call *call, const struct named *args)
{
	return agentgatt_text(call, args->name);
}

AGENTGATT_TEMPLATE_DEFINE(misnamed, "a:///{nome}", "", "", NULL, named);

static agentgatt_status misnamed_preview(agentgatt_call *call, const struct named *args)
{
	return misnamed(call, args);
}

AGENTGATT_PREVIEW_DEFINE(misnamed_preview, named);
FAULTY(previewed, "previewed", "", AGENTGATT_ACTS, agentgatt_no_args,
       .preview = AGENTGATT_PREVIEW(misnamed_preview));

const agentgatt_def *const testbed_faulty[] = {
	AGENTGATT_DEF(twin),
	AGENTGATT_DEF(unstated),
	AGENTGATT_DEF(both),
	AGENTGATT_DEF(range),
	AGENTGATT_DEF(infinite),
	AGENTGATT_DEF(choices),
	AGENTGATT_DEF(schema),
	AGENTGATT_DEF(asks),
	AGENTGATT_DEF(misnamed),
	AGENTGATT_DEF(untyped),
	AGENTGATT_DEF(spaced),
	AGENTGATT_DEF(previewed),
	NULL,
};
