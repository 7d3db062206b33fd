/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <zephyr/sys/byteorder.h>

struct client clients[CONFIG_AGENTGATT_EXTRA_LINKS];
static K_SEM_DEFINE(changed, 0, 1);

static int32_t take(struct agentgatt_channel *channel, agentgatt_output *output)
{
	struct client *client = CONTAINER_OF(channel, struct client, channel);

	if (client->size + 20 > sizeof(client->received)) {
		return -EAGAIN;
	}
	client->size += agentgatt_fragment(output, client->received + client->size, 20);
	if (!client->stalled) {
		agentgatt_on_sent(channel->link);
	}
	k_sem_give(&changed);
	return 0;
}

static void dropped(struct agentgatt_channel *channel)
{
	CONTAINER_OF(channel, struct client, channel)->dropped = true;
	k_sem_give(&changed);
}

int client_open(struct client *client)
{
	static const struct agentgatt_transport transport = {"memory", take, dropped};

	agentgatt_channel_close(&client->channel);
	client->stalled = client->dropped = false;
	client->size = 0;
	return agentgatt_channel_open(&client->channel, &transport, 1);
}

static size_t to_json(char *text, size_t room, const char *format, va_list values)
{
	size_t size = vsnprintk(text, room, format, values);

	zassert_true(size < room);
	for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;) {
		*quote = '"';
	}
	return size;
}

void client_send(struct client *client, const char *format, ...)
{
	static uint8_t frame[CONFIG_AGENTGATT_MAX_MESSAGE + 16];
	va_list values;

	va_start(values, format);
	size_t size = to_json((char *)frame + 2, sizeof(frame) - 2, format, values);
	va_end(values);

	sys_put_le16(size, frame);
	zassert_ok(agentgatt_on_request(client->channel.link, frame, size + 2));
}

void client_call(struct client *client, int id, const char *tool, const char *arguments)
{
	client_send(client,
		    "{'jsonrpc':'2.0','id':%d,'method':'tools/call','params':"
		    "{'name':'%s','arguments':%s,'_meta':{'progressToken':'p'}}}",
		    id, tool, arguments);
}

void client_cancel(struct client *client, int id)
{
	client_send(
		client,
		"{'jsonrpc':'2.0','method':'notifications/cancelled','params':{'requestId':%d}}",
		id);
}

const char *client_expect(struct client *client, const char *format, ...)
{
	static char message[sizeof(client->received)];
	char wanted[128];
	va_list values;

	va_start(values, format);
	to_json(wanted, sizeof(wanted), format, values);
	va_end(values);

	while (client->size < 2 || client->size < 2 + sys_get_le16(client->received)) {
		zassert_ok(k_sem_take(&changed, PATIENCE), "nothing came for %s", wanted);
	}

	size_t size = sys_get_le16(client->received);

	agentgatt_channels_lock();
	memcpy(message, client->received + 2, size);
	message[size] = '\0';
	client->size -= size + 2;
	memmove(client->received, client->received + size + 2, client->size);
	agentgatt_channels_unlock();

	zassert_not_null(strstr(message, wanted), "no %s in %s", wanted, message);
	return message;
}

void client_ping(struct client *client)
{
	client_send(client, "{'jsonrpc':'2.0','id':'ping','method':'ping'}");
	client_expect(client, "'id':'ping','result':{}");
}

void client_expect_drop(struct client *client)
{
	while (!client->dropped) {
		zassert_ok(k_sem_take(&changed, PATIENCE));
	}
}

static void open_two(const struct ztest_unit_test *test, void *unused)
{
	agentgatt_start();
	zassert_ok(client_open(first));
	zassert_ok(client_open(second));
}

static void close_all(const struct ztest_unit_test *test, void *unused)
{
	ARRAY_FOR_EACH_PTR(clients, client) {
		agentgatt_channel_close(&client->channel);
	}
	k_msleep(10);
}

ZTEST_RULE(two_clients, open_two, close_all);
