/* SPDX-License-Identifier: Apache-2.0 */

/* Clients on a transport that is only memory. Their JSON is written with ' for ". */

#ifndef CLIENT_H
#define CLIENT_H

#include "channel.h"

#include <string.h>
#include <zephyr/ztest.h>

/* Longer than any of the core's time limits. */
#define PATIENCE K_SECONDS(60)

/* What to expect from a method that belongs to a feature. */
#define OR_UNKNOWN(option, wanted) (IS_ENABLED(CONFIG_AGENTGATT_##option) ? wanted : "-32601")

struct client {
	struct agentgatt_channel channel;
	bool stalled; /* credits are not returned */
	bool dropped;
	size_t size;
	uint8_t received[16384 + 256];
};

/* The first two are open when a test begins. All are closed when it ends. */
extern struct client clients[CONFIG_AGENTGATT_EXTRA_LINKS];
static struct client *const first = &clients[0];
static struct client *const second = &clients[1];

int client_open(struct client *client);
void client_send(struct client *client, const char *format, ...);
void client_call(struct client *client, int id, const char *tool, const char *arguments);
void client_cancel(struct client *client, int id);
/* Waits for the next message, which must contain the text. It is valid until the next one. */
const char *client_expect(struct client *client, const char *format, ...);
/* Shows that the link is served, and that nothing else was on its way. */
void client_ping(struct client *client);
void client_expect_drop(struct client *client);

#endif
