/* What port.c shares with the steps that only some images have. */
#ifndef BENCH_PORT_H_
#define BENCH_PORT_H_

#include <agentgatt/agentgatt.h>

#define BENCH_CREDITS 4

extern const agentgatt_config bench_config;

/* The link that bench_serve() writes to. */
extern agentgatt_link bench_host;
extern size_t bench_fragment_size;
extern volatile bool bench_woken;

/* Polls until the device rests. */
static inline void bench_settle(void)
{
	while (bench_woken) {
		bench_woken = false;
		while (agentgatt_poll(0) == 0) {
		}
	}
}

#endif
