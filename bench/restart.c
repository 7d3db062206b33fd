/* Starts the device again with other sizes, and serves several links at once. */

#include "bench.h"
#include "port.h"
#include "tools.h"

#define MOST_LINKS 32

/* The data of bench_restart(). 0 leaves the default. */
struct sizes {
	uint32_t tools;
	uint32_t links;
	/* The longest request, and the longest answer that is copied. */
	uint32_t message;
};

static _Alignas(void *) uint8_t memory[MOST_LINKS * AGENTGATT_DEFAULT_MEMORY_SIZE];
static agentgatt_config config;
static agentgatt_link links[MOST_LINKS];

__attribute__((weak)) const agentgatt_def *const more_tools[] = {NULL};

static void offer_all(void)
{
	static const agentgatt_def *all[TOOL_COUNT + 32];

	for (size_t i = 0; i < TOOL_COUNT; i++) {
		all[i] = tools[i];
	}
	for (const agentgatt_def *const *more = more_tools; *more != NULL; more++) {
		all[config.def_count++] = *more;
	}
	config.defs = all;
}

static size_t memory_size(const agentgatt_limits *l)
{
	return AGENTGATT_MEMORY_SIZE(l->links, l->window, l->reply_size, l->pending,
				     l->pending_reply_size, l->event_size) +
	       AGENTGATT_EXTRA_MEMORY_SIZE(l->links, l->pending, l->subscriptions);
}

/* As far as a host can read Meta, which holds the hash of the lists. */
void bench_restart(const uint8_t *data, size_t size, size_t fragment)
{
	const struct sizes *sizes = (const void *)data;
	char text[512];

	(void)size;
	bench_fragment_size = fragment;
	config = bench_config;
	config.memory = memory;
	if (sizes->tools != 0) {
		config.def_count = sizes->tools;
	} else {
		offer_all();
	}
	if (sizes->links != 0) {
		config.limits.links = sizes->links;
	}
	if (sizes->message != 0) {
		config.limits.max_message = sizes->message;
		config.limits.window = sizes->message + 2 + AGENTGATT_WINDOW_SPARE;
		config.limits.reply_size = sizes->message;
	}
	config.memory_size = memory_size(&config.limits);
	if (config.memory_size > sizeof(memory)) {
		bench_fail("the limits are too large for the benchmark");
	}
	if (agentgatt_init(&config, text, sizeof(text)) != 0) {
		bench_fail(text);
	}
	for (uint32_t i = 0; i < config.limits.links; i++) {
		links[i] = agentgatt_link_open(i, BENCH_CREDITS);
	}
	bench_host = links[0];
	bench_settle();
	bench_effect = agentgatt_meta((uint8_t *)text, sizeof(text), 0) != 0;
}

/* Every link gets the frame before any is served. */
void bench_serve_each(const uint8_t *frame, size_t size, size_t fragment)
{
	bench_fragment_size = fragment;
	for (uint32_t i = 0; i < config.limits.links; i++) {
		if (agentgatt_on_request(links[i], frame, size) != 0) {
			bench_fail("a frame was refused");
		}
	}
	bench_settle();
}
