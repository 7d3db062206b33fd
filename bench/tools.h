#ifndef BENCH_TOOLS_H_
#define BENCH_TOOLS_H_

#include <agentgatt/agentgatt.h>

#ifdef MANY_TOOLS
#define TOOL_COUNT 256
#else
#define TOOL_COUNT 8
#endif

extern const agentgatt_def *const tools[TOOL_COUNT];

#endif
