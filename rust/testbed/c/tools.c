/* SPDX-License-Identifier: Apache-2.0 */

/* The testbed's definitions. Most hand their call to the test. */

#include <agentgatt/agentgatt.h>

#ifdef __cplusplus
extern "C" {
#endif
agentgatt_status testbed_handle(agentgatt_call *call, uint32_t tag);
void testbed_cancel(agentgatt_request request, uint32_t reason);
agentgatt_status testbed_measurement(agentgatt_call *call, float volts, const char *note);
extern const agentgatt_def *const testbed_tools[];
#ifdef __cplusplus
}
#endif

/* One level of expansion, so that tools.cpp can rename the handlers. */
#define DEF(handler) AGENTGATT_DEF(handler)

AGENTGATT_ARGS(tagged, (UINT, tag, "Tells this call from others", .optional = true));

#define FORWARD(handler)                                                                           \
	static agentgatt_status handler(agentgatt_call *call, const struct tagged *args)           \
	{                                                                                          \
		return testbed_handle(call, args->tag);                                            \
	}

FORWARD(count)
FORWARD(wait)
FORWARD(block)
FORWARD(measure)

AGENTGATT_TOOL_DEFINE(count, "test.count", "Answers at once", AGENTGATT_ACTS, tagged);
AGENTGATT_TOOL_DEFINE(wait, "test.wait", "Stays pending", AGENTGATT_ACTS, tagged,
		      .cancel = testbed_cancel, .async = true, .timeout_ms = 20000);
AGENTGATT_TOOL_DEFINE(block, "test.block", "Runs on a worker", AGENTGATT_DESTROYS, tagged,
		      .blocking = true, .cancel = testbed_cancel);

AGENTGATT_RESULT(measurement, (NUMBER, volts, "Voltage", .min = 0, .max = 3.3f, .unit = "V"),
		 (STRING, note, "A remark", .optional = true));

AGENTGATT_TOOL_DEFINE(measure, "measure", "Has a \"declared\"\nresult", AGENTGATT_READS, tagged,
		      .result = &measurement, .title = "Measure", .group = "power");

#ifndef __cplusplus
agentgatt_status testbed_measurement(agentgatt_call *call, float volts, const char *note)
{
	struct measurement result = {.volts = volts, .note = note, .has_note = note != NULL};

	return agentgatt_result(call, measurement, &result);
}
#endif

AGENTGATT_ARGS(every_kind, (INT, level, "Level", .unit = "%", .max = 100, .min = -5),
	       (UINT, id, "Named like the envelope's member", .optional = true),
	       (NUMBER, gain, "Gain", .min = -0.1f, .max = 0.1f, .optional = true),
	       (BOOL, on, "Power", .optional = true),
	       (STRING, name, "Label", .min = 1, .max = 16, .optional = true),
	       (ENUM, method, "Mode", .choices = "off|low|high", .optional = true),
	       (BYTES, blob, "Data", .max = 4, .optional = true),
	       (ARRAY(INT, 3), steps, "Steps", .min = 0, .max = 9, .optional = true),
	       (ARRAY(BOOL, 3), flags, "Flags", .optional = true),
	       (ARRAY(STRING, 2), words, "Words", .optional = true));

static agentgatt_status kinds(agentgatt_call *call, const struct every_kind *args)
{
	testbed_handle(call, 0);
	return agentgatt_result(call, every_kind, args);
}

AGENTGATT_TOOL_DEFINE(kinds, "test.kinds", "Returns its arguments", AGENTGATT_ACTS, every_kind,
		      .idempotent = true);

AGENTGATT_SCHEMA(by_path, "{\"type\": \"object\", \"required\": [\"pose\"]}");

static agentgatt_status raw(agentgatt_call *call, const void *args)
{
	(void)args;
	return testbed_handle(call, 0);
}

AGENTGATT_TOOL_DEFINE(raw, "test.raw", "Reads by path", AGENTGATT_READS, by_path);

static agentgatt_status document(agentgatt_call *call)
{
	return testbed_handle(call, 0);
}

AGENTGATT_RESOURCE_DEFINE(document, "test:///document", "document", "Some text", "text/plain",
			  .async = true);

FORWARD(advice)

AGENTGATT_PROMPT_DEFINE(advice, "test.count", "Named like a tool", tagged);

const agentgatt_def *const testbed_tools[] = {
	DEF(count), DEF(document), DEF(wait),    DEF(block), DEF(advice),
	DEF(kinds), DEF(raw),      DEF(measure), NULL,
};
