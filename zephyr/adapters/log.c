/* SPDX-License-Identifier: Apache-2.0 */

/* A log backend that sends the listed modules' lines as events. */

#include <agentgatt/adapters/log.h>
#include <string.h>
#include <zephyr/logging/log_backend.h>
#include <zephyr/logging/log_ctrl.h>
#include <zephyr/sys/cbprintf.h>

struct line {
	size_t room;
	size_t size; /* counts what had no room, too */
	char text[MIN(CONFIG_AGENTGATT_EVENT_SIZE, 160) + 1];
};

static const uint8_t levels[] = {
	[LOG_LEVEL_ERR] = AGENTGATT_LEVEL_ERROR,
	[LOG_LEVEL_WRN] = AGENTGATT_LEVEL_WARNING,
	[LOG_LEVEL_INF] = AGENTGATT_LEVEL_INFO,
	[LOG_LEVEL_DBG] = AGENTGATT_LEVEL_DEBUG,
};

static atomic_t missed;
static bool panicked;

/* The message's module if it is listed, or NULL. printk() has no level, and may show a passkey. */
static const char *listed(struct log_msg *msg)
{
	int16_t source = log_msg_get_source_id(msg);

	if (source < 0 || !IN_RANGE(log_msg_get_level(msg), LOG_LEVEL_ERR, LOG_LEVEL_DBG)) {
		return NULL;
	}

	const char *name = log_source_name_get(log_msg_get_domain(msg), source);

	STRUCT_SECTION_FOREACH(agentgatt_log, entry) {
		if (name != NULL && strcmp(name, entry->module) == 0) {
			return entry->module;
		}
	}
	return NULL;
}

/*
 * If sending an event logs a line, that line is an event too. The first line that this refuses
 * ends such a loop, because nothing is kept to be sent later.
 */
static bool within_rate(void)
{
	static struct k_spinlock lock;
	static k_timepoint_t renewal;
	static unsigned int left;
	bool allowed = false;

	K_SPINLOCK(&lock) {
		if (sys_timepoint_expired(renewal)) {
			renewal = sys_timepoint_calc(K_SECONDS(10));
			left = CONFIG_AGENTGATT_ADAPTER_LOG_LINES;
		}
		allowed = left > 0;
		left -= allowed;
	}
	return allowed;
}

static int append(int c, void *context)
{
	struct line *line = context;

	if (line->size < line->room) {
		line->text[line->size] = c;
	}
	line->size++;
	return c;
}

static void process(const struct log_backend *backend, union log_msg_generic *generic)
{
	const char *module = panicked ? NULL : listed(&generic->log);

	if (module == NULL) {
		return;
	}
	if (!within_rate()) {
		atomic_inc(&missed);
		return;
	}

	atomic_val_t gap = atomic_clear(&missed);
	struct line line = {.room = CLAMP(CONFIG_AGENTGATT_EVENT_SIZE - (int)strlen(module), 3,
					  (int)sizeof(line.text) - 1)};
	size_t size;
	uint8_t *package = log_msg_get_package(&generic->log, &size);

	if (gap > 0) {
		line.size = snprintk(line.text, sizeof(line.text), "[%ld not sent] ", (long)gap);
	}
	if (size > 0) {
		cbpprintf(append, &line, package);
	}
	if (line.size > line.room) {
		strcpy(&line.text[line.room - 3], "...");
	}
	if (agentgatt_notify(levels[log_msg_get_level(&generic->log)], module, line.text) != 0) {
		atomic_add(&missed, gap + 1);
	}
}

static void panic(const struct log_backend *backend)
{
	panicked = true;
}

static const struct log_backend_api api = {.process = process, .panic = panic};

LOG_BACKEND_DEFINE(agentgatt_events, api, true);
