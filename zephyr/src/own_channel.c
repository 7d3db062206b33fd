/* SPDX-License-Identifier: Apache-2.0 */

/* The application's own channel: turns whole messages into the core's frames, and back. */

#include "channel.h"

#include <agentgatt/channel.h>
#include <string.h>
#include <zephyr/sys/byteorder.h>

#define PREFIX sizeof(uint16_t)
#define REPLY  "{\"jsonrpc\":\"2.0\",\"id\":"
#define TOO_LONG                                                                                   \
	",\"error\":{\"code\":-32002,\"message\":\"The reply is too long for the channel\"}}"

static struct agentgatt_channel channel;
static struct k_sem changed = Z_SEM_INITIALIZER(changed, 0, 1);
/* The link has one credit, so the core leaves this alone until it has been taken. */
static uint8_t fragment[128];
static size_t fragment_size;

static int32_t store(struct agentgatt_channel *unused, agentgatt_output *output)
{
	fragment_size = agentgatt_fragment(output, fragment, sizeof(fragment));
	k_sem_give(&changed);
	return 0;
}

static void dropped(struct agentgatt_channel *unused)
{
	k_sem_give(&changed);
}

int agentgatt_own_open(void)
{
	static const struct agentgatt_transport transport = {"own", store, dropped};

	agentgatt_channels_lock();
	agentgatt_own_close();
	fragment_size = 0;

	int err = agentgatt_channel_open(&channel, &transport, 1);

	agentgatt_channels_unlock();
	return err;
}

void agentgatt_own_close(void)
{
	agentgatt_channel_drop(&channel);
}

agentgatt_link agentgatt_own_link(void)
{
	return channel.link;
}

int agentgatt_own_put(const void *message, size_t size)
{
	/* The core takes all of one write or none, so the frame must be in one piece. */
	static uint8_t frame[PREFIX + CONFIG_AGENTGATT_MAX_MESSAGE];

	if (size > CONFIG_AGENTGATT_MAX_MESSAGE) {
		return -EMSGSIZE;
	}
	agentgatt_channels_lock();
	sys_put_le16(size, frame);
	memcpy(frame + PREFIX, message, size);

	int err = agentgatt_on_request(channel.link, frame, PREFIX + size);

	agentgatt_channels_unlock();
	return err == 0 || err == -EAGAIN ? err : -ENOTCONN;
}

/* Waits for a fragment of `link`, and copies it to `copy`. Returns its size. */
static int take(agentgatt_link link, uint8_t *copy, k_timepoint_t end)
{
	int size;

	do {
		agentgatt_channels_lock();
		size = -ENOTCONN;
		if (link != 0 && link == channel.link) {
			size = fragment_size;
			memcpy(copy, fragment, fragment_size);
			fragment_size = 0;
		}
		agentgatt_channels_unlock();
	} while (size == 0 && k_sem_take(&changed, sys_timepoint_timeout(end)) == 0);

	return size == 0 ? -EAGAIN : size;
}

/* `head` is as much of a message as fits. A string id cannot hold these unescaped quotes. */
static int replace_with_error(char *head, size_t size)
{
	char *rest = strstr(head, ",\"result\":");

	rest = rest != NULL ? rest : strstr(head, ",\"error\":");
	if (strncmp(head, REPLY, strlen(REPLY)) != 0 || rest == NULL ||
	    rest - head + sizeof(TOO_LONG) > size) {
		return -EMSGSIZE;
	}
	strcpy(rest, TOO_LONG);
	return strlen(head);
}

int agentgatt_own_get(char *message, size_t size, k_timeout_t timeout)
{
	/* The link whose credit we hold, so that a reboot waits until its reply has really left. */
	static agentgatt_link owed;
	agentgatt_link link = channel.link;
	size_t total = 0;
	size_t got = 0;

	if (size == 0) {
		return -EMSGSIZE;
	}
	do {
		uint8_t copy[sizeof(fragment)];
		size_t start = total == 0 ? PREFIX : 0;

		agentgatt_on_sent(owed);
		owed = 0;

		int taken = take(link, copy, sys_timepoint_calc(total == 0 ? timeout : K_FOREVER));

		if (taken < 0) {
			return taken;
		}
		owed = link;
		total = total == 0 ? sys_get_le16(copy) : total;
		if (got < size) {
			memcpy(message + got, copy + start, MIN(taken - start, size - got));
		}
		got += taken - start;
	} while (got < total);

	message[MIN(total, size - 1)] = '\0';
	return total < size ? (int)total : replace_with_error(message, size);
}
