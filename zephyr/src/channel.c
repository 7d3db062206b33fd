/* SPDX-License-Identifier: Apache-2.0 */

#include "channel.h"

#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

BUILD_ASSERT(AGENTGATT_LINKS > 0, "AgentGATT has no transport: set CONFIG_BT and "
				  "CONFIG_BT_PERIPHERAL, CONFIG_AGENTGATT_SERIAL (which needs an "
				  "enabled, chosen agentgatt,uart), "
				  "CONFIG_AGENTGATT_OWN_CHANNEL or CONFIG_AGENTGATT_SHELL_CALL");

static struct k_mutex lock = Z_MUTEX_INITIALIZER(lock);
static struct agentgatt_channel *channels[AGENTGATT_LINKS];
static bool accepting;

void agentgatt_channels_lock(void)
{
	k_mutex_lock(&lock, K_FOREVER);
}

void agentgatt_channels_unlock(void)
{
	k_mutex_unlock(&lock);
}

int agentgatt_channel_open(struct agentgatt_channel *channel,
			   const struct agentgatt_transport *transport, uint32_t credits)
{
	agentgatt_channels_lock();
	agentgatt_channel_close(channel);

	int err = accepting ? -ENOMEM : -ESHUTDOWN;

	for (size_t i = 0; i < AGENTGATT_LINKS && err == -ENOMEM; i++) {
		if (channels[i] == NULL) {
			channel->transport = transport;
			channel->link = agentgatt_link_open(i, credits);
			if (channel->link != 0) {
				channels[i] = channel;
				err = 0;
			}
		}
	}
	agentgatt_channels_unlock();
	return err;
}

void agentgatt_channel_close(struct agentgatt_channel *channel)
{
	agentgatt_channels_lock();
	if (channel->link != 0) {
		agentgatt_link_close(channel->link);
		channels[AGENTGATT_LINK_INDEX(channel->link)] = NULL;
		channel->link = 0;
	}
	agentgatt_channels_unlock();
}

void agentgatt_channel_drop(struct agentgatt_channel *channel)
{
	agentgatt_channels_lock();
	if (channel->link != 0) {
		agentgatt_channel_close(channel);
		channel->transport->dropped(channel);
	}
	agentgatt_channels_unlock();
}

struct agentgatt_channel *agentgatt_channel_find(agentgatt_link link)
{
	ARRAY_FOR_EACH(channels, i) {
		if (channels[i] != NULL && channels[i]->link == link) {
			return channels[i];
		}
	}
	return NULL;
}

int agentgatt_channels_accept(bool accept)
{
	agentgatt_channels_lock();

	int err = accepting == accept ? -EALREADY : 0;

	accepting = accept;
	ARRAY_FOR_EACH(channels, i) {
		if (!accept && channels[i] != NULL) {
			agentgatt_channel_drop(channels[i]);
		}
	}
	agentgatt_channels_unlock();
	return err;
}

bool agentgatt_channels_accepting(void)
{
	return accepting;
}

int32_t agentgatt_channels_send(agentgatt_link link, agentgatt_output *output)
{
	agentgatt_channels_lock();

	struct agentgatt_channel *channel = agentgatt_channel_find(link);
	int32_t err = channel != NULL ? channel->transport->send(channel, output) : -ENOTCONN;

	agentgatt_channels_unlock();
	return err;
}

static inline const char *describe(uint32_t reason)
{
	switch (reason) {
	case AGENTGATT_DROP_HALF_FRAME:
		return "half a request, then silence";
	case AGENTGATT_DROP_OVERRUN:
		return "it sent more than the window";
	case AGENTGATT_DROP_STALLED:
		return "it stopped taking replies";
	default:
		return "sending failed";
	}
}

void agentgatt_channels_drop(agentgatt_link link, uint32_t reason)
{
	agentgatt_channels_lock();

	struct agentgatt_channel *channel = agentgatt_channel_find(link);

	if (channel != NULL) {
		agentgatt_channel_drop(channel);
	}
	agentgatt_channels_unlock();

	if (channel != NULL) {
		LOG_WRN("Dropped link %u: %s", (unsigned int)AGENTGATT_LINK_INDEX(link),
			describe(reason));
	}
}
