/* SPDX-License-Identifier: Apache-2.0 */

/* Definitions with scopes, rate limits and previews. */

#include <agentgatt/agentgatt.h>

Z_AGENTGATT_EXTERN agentgatt_status testbed_handle(agentgatt_call *call, uint32_t tag);
Z_AGENTGATT_EXTERN const agentgatt_def *const testbed_guarded[];

/* What a preview adds to the tag with which it hands its call to the test. */
#define PREVIEWED 2000

AGENTGATT_ARGS(dose_args, (UINT, tag, "Which dose", .max = 999));

AGENTGATT_RATE_DEFINE(doses, 3, 1000);

static agentgatt_status dose(agentgatt_call *call, const struct dose_args *args)
{
	return testbed_handle(call, args->tag);
}

static agentgatt_status dose_preview(agentgatt_call *call, const struct dose_args *args)
{
	return testbed_handle(call, PREVIEWED + args->tag);
}

AGENTGATT_PREVIEW_DEFINE(dose_preview, dose_args);

AGENTGATT_TOOL_DEFINE(dose, "pump.dose", "Has every guard", AGENTGATT_ACTS, dose_args,
		      .scope = "pump.write", .rate = &doses,
		      .preview = AGENTGATT_PREVIEW(dose_preview));

static agentgatt_status flush(agentgatt_call *call, const struct dose_args *args)
{
	return dose(call, args);
}

AGENTGATT_TOOL_DEFINE(flush, "flush", "Blocks, and shares that rate limit", AGENTGATT_ACTS,
		      dose_args, .rate = &doses, .blocking = true);

static agentgatt_status level(agentgatt_call *call)
{
	return testbed_handle(call, 0);
}

AGENTGATT_RESOURCE_DEFINE(level, "test:///tank.level", "level", "Has a scope", "text/plain",
			  .scope = "pump.read");

const agentgatt_def *const testbed_guarded[] = {
	AGENTGATT_DEF(dose),
	AGENTGATT_DEF(flush),
	AGENTGATT_DEF(level),
	NULL,
};
