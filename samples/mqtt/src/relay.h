/* SPDX-License-Identifier: Apache-2.0 */

/* Carries messages between two MQTT topics and the application's own channel. */

#ifndef RELAY_H
#define RELAY_H

#include <zephyr/net/mqtt.h>

#define REQUEST_TOPIC "agentgatt/" CONFIG_AGENTGATT_NAME "/request"
#define REPLY_TOPIC   "agentgatt/" CONFIG_AGENTGATT_NAME "/reply"

/* Takes a publication on the request topic. An error means that the connection is out of step. */
int relay_request(struct mqtt_client *client, const struct mqtt_publish_param *publication);

/* Closes the channel, which cancels its calls. The next request opens it again. */
void relay_stop(void);

#endif
