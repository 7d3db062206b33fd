/* The least that a port does. All of it is counted as the library's. */

#include "port.h"

#include "bench.h"
#include "tools.h"

#ifdef LARGE_BUFFERS
#define MAX_MESSAGE 1280
#define WINDOW      (MAX_MESSAGE + 2 + AGENTGATT_WINDOW_SPARE)
#define REPLY_SIZE  1088
#else
#define MAX_MESSAGE AGENTGATT_DEFAULT_MAX_MESSAGE
#define WINDOW      AGENTGATT_DEFAULT_WINDOW
#define REPLY_SIZE  AGENTGATT_DEFAULT_REPLY_SIZE
#endif

#ifdef EVERY_FEATURE
#define EXTRA_MEMORY                                                                               \
	AGENTGATT_EXTRA_MEMORY_SIZE(AGENTGATT_DEFAULT_LINKS, AGENTGATT_DEFAULT_PENDING,            \
				    AGENTGATT_DEFAULT_SUBSCRIPTIONS)
#else
#define EXTRA_MEMORY 0
#endif

static _Alignas(void *) uint8_t memory[AGENTGATT_MEMORY_SIZE(AGENTGATT_DEFAULT_LINKS, WINDOW,
							     REPLY_SIZE, AGENTGATT_DEFAULT_PENDING,
							     AGENTGATT_DEFAULT_PENDING_REPLY_SIZE,
							     AGENTGATT_DEFAULT_EVENT_SIZE) +
				       EXTRA_MEMORY];
agentgatt_link bench_host;
size_t bench_fragment_size;
volatile bool bench_woken;

uint32_t agentgatt_port_lock(void)
{
	uint32_t key;

#if defined(__arm__)
	__asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(key)::"memory");
#else
	__asm__ volatile("csrrci %0, mstatus, 8" : "=r"(key)::"memory");
#endif
	return key;
}

void agentgatt_port_unlock(uint32_t key)
{
#if defined(__arm__)
	__asm__ volatile("msr primask, %0" ::"r"(key) : "memory");
#else
	__asm__ volatile("csrs mstatus, %0" ::"r"(key & 8) : "memory");
#endif
}

static int32_t send(agentgatt_link link, agentgatt_output *output)
{
	if (bench_reply_size + bench_fragment_size > sizeof(bench_reply)) {
		bench_fail("a reply is too long for the benchmark");
	}
	bench_reply_size +=
		agentgatt_fragment(output, &bench_reply[bench_reply_size], bench_fragment_size);
	agentgatt_on_sent(link);
	return 0;
}

static void drop(agentgatt_link link, uint32_t reason)
{
	(void)link;
	(void)reason;
	bench_fail("the link was dropped");
}

static void wake(void)
{
	bench_woken = true;
}

const agentgatt_config bench_config = {
	.name = "lamp",
	.version = "1.0.0",
	.defs = tools,
	.def_count = TOOL_COUNT,
	.memory = memory,
	.memory_size = sizeof(memory),
	.limits.links = AGENTGATT_DEFAULT_LINKS,
	.limits.max_message = MAX_MESSAGE,
	.limits.window = WINDOW,
	.limits.reply_size = REPLY_SIZE,
	.limits.pending = AGENTGATT_DEFAULT_PENDING,
	.limits.pending_reply_size = AGENTGATT_DEFAULT_PENDING_REPLY_SIZE,
	.limits.event_size = AGENTGATT_DEFAULT_EVENT_SIZE,
	.limits.call_timeout_ms = AGENTGATT_DEFAULT_CALL_TIMEOUT_MS,
	.limits.grace_ms = AGENTGATT_DEFAULT_GRACE_MS,
	.limits.frame_timeout_ms = AGENTGATT_DEFAULT_FRAME_TIMEOUT_MS,
	.limits.stall_timeout_ms = AGENTGATT_DEFAULT_STALL_TIMEOUT_MS,
	.limits.subscriptions = AGENTGATT_DEFAULT_SUBSCRIPTIONS,
	.errnos = AGENTGATT_ERRNOS,
	.send = send,
	.drop = drop,
	.wake = wake,
};

size_t bench_start(void)
{
	char why[128];

	if (agentgatt_init(&bench_config, why, sizeof(why)) != 0) {
		bench_fail(why);
	}
	bench_host = agentgatt_link_open(0, BENCH_CREDITS);
	return WINDOW;
}

void bench_serve(const uint8_t *frame, size_t size, size_t fragment)
{
	bench_fragment_size = fragment;
	while (size > 0) {
		size_t part = size < fragment ? size : fragment;

		if (agentgatt_on_request(bench_host, frame, part) != 0) {
			bench_fail("a fragment was refused");
		}
		frame += part;
		size -= part;
		bench_settle();
	}
}
