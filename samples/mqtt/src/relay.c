/* SPDX-License-Identifier: Apache-2.0 */

#include "relay.h"

#include <agentgatt/channel.h>
#include <string.h>
#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(sample);

static K_THREAD_STACK_DEFINE(stack, 2048);
static struct k_thread sender;
static bool has_sender;

static int publish(struct mqtt_client *client, char *text)
{
	const struct mqtt_publish_param publication = {
		.message.topic = {MQTT_UTF8_LITERAL(REPLY_TOPIC), MQTT_QOS_0_AT_MOST_ONCE},
		.message.payload = {(uint8_t *)text, strlen(text)},
	};

	return mqtt_publish(client, &publication);
}

static void send_replies(void *client, void *unused1, void *unused2)
{
	static char message[4096];
	int size;

	while ((size = agentgatt_own_get(message, sizeof(message), K_FOREVER)) != -ENOTCONN) {
		if (size > 0 && publish(client, message) != 0) {
			agentgatt_own_close();
		}
	}
}

void relay_stop(void)
{
	agentgatt_own_close();
	if (has_sender) {
		k_thread_join(&sender, K_FOREVER);
		has_sender = false;
	}
}

static void start(struct mqtt_client *client)
{
	relay_stop();
	has_sender = agentgatt_own_open() == 0;
	if (has_sender) {
		k_thread_create(&sender, stack, K_THREAD_STACK_SIZEOF(stack), send_replies, client,
				NULL, NULL, CONFIG_AGENTGATT_THREAD_PRIORITY, 0, K_NO_WAIT);
	}
}

/* The message has not been parsed, so the error has no id. */
static int refuse(struct mqtt_client *client, const char *why)
{
	char text[160];

	LOG_WRN("Not run: %s", why);
	snprintk(text, sizeof(text),
		 "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-32600,\"message\":\"Not run: %s\"}}",
		 why);
	return publish(client, text);
}

int relay_request(struct mqtt_client *client, const struct mqtt_publish_param *publication)
{
	static uint8_t message[CONFIG_AGENTGATT_MAX_MESSAGE];
	size_t size = publication->message.payload.len;
	bool wants_ack = publication->message.topic.qos != MQTT_QOS_0_AT_MOST_ONCE;
	int err = 0;

	/* All of it must be read, even if it will be refused. */
	for (size_t at = 0; at < size && err == 0; at += sizeof(message)) {
		err = mqtt_readall_publish_payload(client, message,
						   MIN(size - at, sizeof(message)));
	}
	if (err == 0 && wants_ack) {
		const struct mqtt_puback_param ack = {.message_id = publication->message_id};

		err = mqtt_publish_qos1_ack(client, &ack);
	}
	if (err != 0) {
		return err;
	}
	/* The client's will, or its goodbye. */
	if (size == 0) {
		relay_stop();
		return 0;
	}
	/* A broker passes on a publisher's second try as new, so only QoS 0 is sure to come once.
	 */
	if (publication->retain_flag || publication->dup_flag || wants_ack) {
		return refuse(client, "publish with QoS 0, and without retain");
	}
	if (agentgatt_own_link() == 0) {
		start(client);
	}
	switch (agentgatt_own_put(message, size)) {
	case 0:
		return 0;
	case -EMSGSIZE:
		return refuse(client, "the message is longer than maxMessageSize");
	case -EAGAIN:
		return refuse(client, "too many requests are waiting");
	default:
		return refuse(client, "the device is not serving");
	}
}
