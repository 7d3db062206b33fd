#ifndef BENCH_TOOLS_H_
#define BENCH_TOOLS_H_

#include <agentgatt/agentgatt.h>

#ifndef TOOL_COUNT
#define TOOL_COUNT 8
#endif

/* clang-format off */
#define SIXTEEN(F, h) F(h##0) F(h##1) F(h##2) F(h##3) F(h##4) F(h##5) F(h##6) F(h##7) \
		      F(h##8) F(h##9) F(h##a) F(h##b) F(h##c) F(h##d) F(h##e) F(h##f)
/* Calls F with `h` and each pair of hexadecimal digits after it. */
#define PAIRS(F, h) SIXTEEN(F, h##0) SIXTEEN(F, h##1) SIXTEEN(F, h##2) SIXTEEN(F, h##3) \
		    SIXTEEN(F, h##4) SIXTEEN(F, h##5) SIXTEEN(F, h##6) SIXTEEN(F, h##7) \
		    SIXTEEN(F, h##8) SIXTEEN(F, h##9) SIXTEEN(F, h##a) SIXTEEN(F, h##b) \
		    SIXTEEN(F, h##c) SIXTEEN(F, h##d) SIXTEEN(F, h##e) SIXTEEN(F, h##f)
/* clang-format on */

extern const agentgatt_def *const tools[TOOL_COUNT];

/* What an image offers after `tools`, up to a NULL. */
extern const agentgatt_def *const more_tools[];

#endif
