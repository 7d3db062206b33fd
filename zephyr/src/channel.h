/* SPDX-License-Identifier: Apache-2.0 */

/* Channels join the core's links to the transports that carry them. */

#ifndef AGENTGATT_CHANNEL_H
#define AGENTGATT_CHANNEL_H

#include <agentgatt/zephyr.h>

/* Each transport opens no more channels than it has here, so none can starve another. */
#define AGENTGATT_BT_LINKS COND_CODE_1(CONFIG_AGENTGATT_BT, (CONFIG_AGENTGATT_BT_LINKS), (0))
#define AGENTGATT_LINKS                                                                            \
	(AGENTGATT_BT_LINKS + IS_ENABLED(CONFIG_AGENTGATT_SHELL_CALL) +                            \
	 IS_ENABLED(CONFIG_AGENTGATT_SERIAL) + IS_ENABLED(CONFIG_AGENTGATT_OWN_CHANNEL) +          \
	 CONFIG_AGENTGATT_EXTRA_LINKS)

struct agentgatt_channel;

/* Both functions are called with the channels locked, and must not block. */
struct agentgatt_transport {
	const char *name;
	/* Takes one fragment, as agentgatt_config's `send` does. */
	int32_t (*send)(struct agentgatt_channel *channel, agentgatt_output *output);
	/* The channel has been closed from our side: let the peer know. */
	void (*dropped)(struct agentgatt_channel *channel);
};

struct agentgatt_channel {
	const struct agentgatt_transport *transport;
	agentgatt_link link; /* 0 while closed */
};

/* Guards every channel, and the transports' own state. It nests. Never block while holding it. */
void agentgatt_channels_lock(void);
void agentgatt_channels_unlock(void);

/* Opens a new link in place of any that the channel had. -ESHUTDOWN while stopped. */
int agentgatt_channel_open(struct agentgatt_channel *channel,
			   const struct agentgatt_transport *transport, uint32_t credits);
void agentgatt_channel_close(struct agentgatt_channel *channel);
/* Closes the channel and tells its transport. */
void agentgatt_channel_drop(struct agentgatt_channel *channel);
/* The open channel that has this link, or NULL. Lock the channels first. */
struct agentgatt_channel *agentgatt_channel_find(agentgatt_link link);

/* Whether channels may be open. Turning it off drops them all. -EALREADY if it changes nothing. */
int agentgatt_channels_accept(bool accept);
bool agentgatt_channels_accepting(void);

/* For agentgatt_config. */
int32_t agentgatt_channels_send(agentgatt_link link, agentgatt_output *output);
void agentgatt_channels_drop(agentgatt_link link, uint32_t reason);

#endif
