/* SPDX-License-Identifier: Apache-2.0 */

/* Gives the core its configuration, memory, lock and thread. */

#include "blocking.h"
#include "bt/advertise.h"
#include "channel.h"

#include <zephyr/init.h>
#include <zephyr/logging/log.h>

LOG_MODULE_REGISTER(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

BUILD_ASSERT(CONFIG_AGENTGATT_WINDOW >= CONFIG_AGENTGATT_MAX_MESSAGE + 2 + AGENTGATT_WINDOW_SPARE,
	     "Raise CONFIG_AGENTGATT_WINDOW to CONFIG_AGENTGATT_MAX_MESSAGE + 256");
BUILD_ASSERT(IN_RANGE(CONFIG_AGENTGATT_THREAD_PRIORITY, 0, K_LOWEST_APPLICATION_THREAD_PRIO),
	     "CONFIG_AGENTGATT_THREAD_PRIORITY must be a preemptible priority");

#define PENDING_LIMIT(name, otherwise)                                                             \
	COND_CODE_1(CONFIG_AGENTGATT_PENDING, (CONFIG_AGENTGATT_##name), (otherwise))
#define PENDING_CALLS      PENDING_LIMIT(PENDING_CALLS, 0)
#define PENDING_REPLY_SIZE PENDING_LIMIT(PENDING_REPLY_SIZE, AGENTGATT_DEFAULT_PENDING_REPLY_SIZE)
#define EVENT_SIZE         COND_CODE_1(CONFIG_AGENTGATT_EVENTS, (CONFIG_AGENTGATT_EVENT_SIZE), (0))
#define SUBSCRIPTIONS                                                                              \
	COND_CODE_1(CONFIG_AGENTGATT_SUBSCRIPTIONS, (CONFIG_AGENTGATT_MAX_SUBSCRIPTIONS), (0))

#if defined(CONFIG_AGENTGATT_ASKING) || defined(CONFIG_AGENTGATT_SUBSCRIPTIONS) ||                 \
	defined(CONFIG_AGENTGATT_DYNAMIC)
#define EXTRA_MEMORY AGENTGATT_EXTRA_MEMORY_SIZE(AGENTGATT_LINKS, PENDING_CALLS, SUBSCRIPTIONS)
#else
#define EXTRA_MEMORY 0
#endif
#define BASE_MEMORY                                                                                \
	AGENTGATT_MEMORY_SIZE(AGENTGATT_LINKS, CONFIG_AGENTGATT_WINDOW,                            \
			      CONFIG_AGENTGATT_REPLY_SIZE, PENDING_CALLS, PENDING_REPLY_SIZE,      \
			      EVENT_SIZE)

static uint8_t memory[BASE_MEMORY + EXTRA_MEMORY] __aligned(sizeof(void *));
static K_KERNEL_STACK_DEFINE(stack, CONFIG_AGENTGATT_THREAD_STACK_SIZE);
static struct k_thread thread;
static struct k_sem wanted;
static bool ready;

uint32_t agentgatt_port_lock(void)
{
	return irq_lock();
}

void agentgatt_port_unlock(uint32_t key)
{
	irq_unlock(key);
}

static void wake(void)
{
	k_sem_give(&wanted);
}

static void link_changed(agentgatt_link link, bool up)
{
	LOG_INF("Link %u is %s", (unsigned int)AGENTGATT_LINK_INDEX(link), up ? "up" : "down");

	STRUCT_SECTION_FOREACH(agentgatt_cb, cb) {
		if (cb->link_changed != NULL) {
			cb->link_changed(link, up);
		}
	}
}

static int32_t authorize(agentgatt_link link, const agentgatt_def *def)
{
	STRUCT_SECTION_FOREACH(agentgatt_cb, cb) {
		if (cb->authorize != NULL && !cb->authorize(link, def)) {
			return -EACCES;
		}
	}
	return 0;
}

/* Not const, because only the linker knows how many definitions there are. */
static agentgatt_config config = {
	.name = CONFIG_AGENTGATT_NAME,
	.version = CONFIG_AGENTGATT_VERSION,
	.instructions =
		sizeof(CONFIG_AGENTGATT_INSTRUCTIONS) > 1 ? CONFIG_AGENTGATT_INSTRUCTIONS : NULL,
	.memory = memory,
	.memory_size = sizeof(memory),
	.limits.links = AGENTGATT_LINKS,
	.limits.max_message = CONFIG_AGENTGATT_MAX_MESSAGE,
	.limits.window = CONFIG_AGENTGATT_WINDOW,
	.limits.reply_size = CONFIG_AGENTGATT_REPLY_SIZE,
	.limits.pending = PENDING_CALLS,
	.limits.pending_reply_size = PENDING_REPLY_SIZE,
	.limits.event_size = EVENT_SIZE,
	.limits.call_timeout_ms = PENDING_LIMIT(CALL_TIMEOUT_MS, AGENTGATT_DEFAULT_CALL_TIMEOUT_MS),
	.limits.grace_ms = PENDING_LIMIT(GRACE_MS, AGENTGATT_DEFAULT_GRACE_MS),
	.limits.frame_timeout_ms = CONFIG_AGENTGATT_FRAME_TIMEOUT_MS,
	.limits.stall_timeout_ms = CONFIG_AGENTGATT_STALL_TIMEOUT_MS,
	.limits.subscriptions = SUBSCRIPTIONS,
	.errnos = AGENTGATT_ERRNOS,
	.send = agentgatt_channels_send,
	.drop = agentgatt_channels_drop,
	.wake = wake,
	.link_changed = link_changed,
	.authorize = authorize,
	.defer = COND_CODE_1(CONFIG_AGENTGATT_BLOCKING, (agentgatt_blocking_defer), (NULL)),
};

/* Not inlined, so that `why` does not stay on the handlers' stack. */
static __noinline bool check_definitions(void)
{
	STRUCT_SECTION_START_EXTERN(agentgatt_entry);
	char why[160];

	config.defs = &STRUCT_SECTION_START(agentgatt_entry)->def;
	STRUCT_SECTION_COUNT(agentgatt_entry, &config.def_count);

	if (agentgatt_init(&config, why, sizeof(why)) != 0) {
		/* Not a log line: without logging, the device would be silent about it. */
		printk("AgentGATT cannot start: %s\n", why);
		return false;
	}
	return true;
}

static void serve(void *checked, void *unused1, void *unused2)
{
	ready = check_definitions();
	k_sem_give(checked);

	while (ready) {
		uint32_t ms = agentgatt_poll(k_uptime_get_32());

		k_sem_take(&wanted, ms == AGENTGATT_FOREVER ? K_FOREVER : K_MSEC(ms));
	}
}

static int set_running(bool running)
{
	int err = agentgatt_channels_accept(running);

	if (IS_ENABLED(CONFIG_AGENTGATT_BT_ADVERTISE)) {
		agentgatt_bt_update_advertising();
	}
	return err;
}

int agentgatt_start(void)
{
	return ready ? set_running(true) : -EINVAL;
}

int agentgatt_stop(void)
{
	return set_running(false);
}

/* The definitions are checked on our own stack, whose size we know, while the boot waits. */
static int boot(void)
{
	struct k_sem checked;

	k_sem_init(&checked, 0, 1);
	k_sem_init(&wanted, 0, 1);
	k_thread_create(&thread, stack, K_KERNEL_STACK_SIZEOF(stack), serve, &checked, NULL, NULL,
			CONFIG_AGENTGATT_THREAD_PRIORITY, 0, K_NO_WAIT);
	k_thread_name_set(&thread, "agentgatt");
	k_sem_take(&checked, K_FOREVER);

	return IS_ENABLED(CONFIG_AGENTGATT_AUTOSTART) ? agentgatt_start() : 0;
}

SYS_INIT(boot, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
