/* 800 tools that differ only in name. */

#include "bench.h"
#include "tools.h"

AGENTGATT_ARGS(output_args, (INT, level, "Percent", .min = 0, .max = 100),
	       (INT, fade, "Fade time in ms", .min = 0, .max = 10000));

#define DEFINE_OUTPUT(hex)                                                                         \
	static agentgatt_status output_##hex(agentgatt_call *call, const struct output_args *args) \
	{                                                                                          \
		bench_effect = 0x##hex << 8 | args->level;                                         \
		return agentgatt_text(call, "ok");                                                 \
	}                                                                                          \
	AGENTGATT_TOOL_DEFINE(output_##hex, "set_output_" #hex, "Set one output", AGENTGATT_ACTS,  \
			      output_args);
#define LIST_OUTPUT(hex) AGENTGATT_DEF(output_##hex),
#define OUTPUTS(F)       PAIRS(F, 0) PAIRS(F, 1) PAIRS(F, 2) SIXTEEN(F, 30) SIXTEEN(F, 31)

OUTPUTS(DEFINE_OUTPUT)

const agentgatt_def *const tools[] = {OUTPUTS(LIST_OUTPUT)};
