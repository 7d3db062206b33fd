/*
 * A whole port: one link, no operating system. The UART stands in for a Bluetooth stack, and
 * carries the same bytes as the Request and Response characteristics would.
 */

#include <stdio.h>

#include <agentgatt/agentgatt.h>

#include "board.h"
#include "tools.h"

static volatile agentgatt_link host;
static volatile bool woken;

uint32_t agentgatt_port_lock(void)
{
	return board_mask();
}

void agentgatt_port_unlock(uint32_t key)
{
	board_unmask(key);
}

static void open_link(void)
{
	host = agentgatt_link_open(0, 1); /* Index 0, one fragment in flight. */
}

void on_byte(uint8_t byte)
{
	if (agentgatt_on_request(host, &byte, 1) == -EAGAIN) {
		agentgatt_on_overrun(host);
	}
}

static int32_t send(agentgatt_link link, agentgatt_output *output)
{
	uint8_t fragment[64];

	board_write(fragment, agentgatt_fragment(output, fragment, sizeof(fragment)));
	agentgatt_on_sent(link);
	return 0;
}

/* A radio would disconnect here. A cable cannot, so the link starts afresh. */
static void drop(agentgatt_link link, uint32_t reason)
{
	(void)link;
	(void)reason;
	open_link();
}

static void wake(void)
{
	woken = true;
}

static const agentgatt_def *const defs[] = {AGENTGATT_DEF(pump_run), AGENTGATT_DEF(pump_state)};

static _Alignas(void *) uint8_t memory[AGENTGATT_DEFAULT_MEMORY_SIZE];

static const agentgatt_config config = {
	.name = "pump",
	.version = "1.0.0",
	.defs = defs,
	.def_count = sizeof(defs) / sizeof(defs[0]),
	.memory = memory,
	.memory_size = sizeof(memory),
	.limits = AGENTGATT_DEFAULT_LIMITS,
	.errnos = AGENTGATT_ERRNOS,
	.send = send,
	.drop = drop,
	.wake = wake,
};

int main(void)
{
	char why[128];

	if (agentgatt_init(&config, why, sizeof(why)) != 0) {
		puts(why);
		return 1;
	}
	open_link();
	board_start();

	for (;;) {
		woken = false;

		uint32_t now = board_uptime_ms();
		uint32_t wait = agentgatt_poll(now);

		while (!woken && board_uptime_ms() - now < wait) {
			/* Masked, so that no wake-up can fall between the test and the sleep. */
			uint32_t key = board_mask();

			if (!woken) {
				board_sleep();
			}
			board_unmask(key);
		}
	}
}
