/* SPDX-License-Identifier: Apache-2.0 */

/* Keeps a connection to the broker on loopback. Whoever may publish there can call the tools. */

#include "relay.h"

#include <cmdline.h>
#include <posix_native_task.h>
#include <zephyr/logging/log.h>
#include <zephyr/net/socket.h>

LOG_MODULE_REGISTER(sample);

#define KEEPALIVE_MS (CONFIG_MQTT_KEEPALIVE * MSEC_PER_SEC)

static uint32_t port = 1883;
static bool connected;
static int failure;

static void add_options(void)
{
	static struct args_struct_t options[] = {
		{.option = "port",
		 .name = "port",
		 .type = 'u',
		 .dest = &port,
		 .descript = "The broker's port on 127.0.0.1"},
		ARG_TABLE_ENDMARKER,
	};

	native_add_command_line_opts(options);
}

NATIVE_TASK(add_options, PRE_BOOT_1, 1);

static int subscribe(struct mqtt_client *client)
{
	/* At QoS 0 the broker would hide that a publisher had used a higher one. */
	struct mqtt_topic topic = {MQTT_UTF8_LITERAL(REQUEST_TOPIC), MQTT_QOS_1_AT_LEAST_ONCE};
	const struct mqtt_subscription_list list = {
		.list = &topic, .list_count = 1, .message_id = 1};

	return mqtt_subscribe(client, &list);
}

static void on_event(struct mqtt_client *client, const struct mqtt_evt *event)
{
	if (event->result != 0 || event->type == MQTT_EVT_DISCONNECT) {
		failure = -ECONNRESET;
	} else if (event->type == MQTT_EVT_CONNACK) {
		connected = true;
		failure = subscribe(client);
	} else if (event->type == MQTT_EVT_PUBLISH) {
		failure = relay_request(client, &event->param.publish);
	} else if (event->type == MQTT_EVT_SUBACK) {
		const struct mqtt_binstr *granted = &event->param.suback.return_codes;

		if (granted->len == 1 && granted->data[0] == MQTT_SUBACK_SUCCESS_QoS_1) {
			LOG_INF("Serving on " REQUEST_TOPIC);
		} else {
			failure = -EACCES;
		}
	}
}

/* Returns why the connection ended. */
static int serve(struct mqtt_client *client)
{
	struct zsock_pollfd input = {.fd = client->transport.tcp.sock, .events = ZSOCK_POLLIN};
	/* Not mqtt_live(), which never pings while we are publishing. */
	int64_t ping_at = k_uptime_get() + KEEPALIVE_MS;

	while (failure == 0) {
		int64_t wait = ping_at - k_uptime_get();
		int err = 0;

		if (wait <= 0) {
			err = connected && client->unacked_ping == 0 ? mqtt_ping(client)
								     : -ETIMEDOUT;
			ping_at = k_uptime_get() + KEEPALIVE_MS;
		} else if (zsock_poll(&input, 1, wait) != 0) {
			err = mqtt_input(client);
		}
		if (err != 0) {
			return err;
		}
	}
	return failure;
}

int main(void)
{
	static uint8_t rx[256], tx[256];
	static struct mqtt_client client;
	struct sockaddr_in broker = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr = INADDR_LOOPBACK_INIT,
	};

	while (true) {
		mqtt_client_init(&client);
		client.broker = &broker;
		client.transport.type = MQTT_TRANSPORT_NON_SECURE;
		client.client_id = MQTT_UTF8_LITERAL("agentgatt-" CONFIG_AGENTGATT_NAME);
		/* So the broker keeps no call for us while we are away. */
		client.clean_session = 1;
		client.evt_cb = on_event;
		client.rx_buf = rx;
		client.rx_buf_size = sizeof(rx);
		client.tx_buf = tx;
		client.tx_buf_size = sizeof(tx);
		connected = false;
		failure = 0;

		int err = mqtt_connect(&client);

		if (err == 0) {
			err = serve(&client);
			relay_stop();
			mqtt_abort(&client);
		}
		LOG_WRN("No connection to the broker (%d); trying again", err);
		k_sleep(K_SECONDS(1));
	}
}
