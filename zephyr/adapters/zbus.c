/* SPDX-License-Identifier: Apache-2.0 */

#include "fail.h"

#include <agentgatt/adapters/zbus.h>

#define PATIENCE K_SECONDS(1)

bool z_agentgatt_zbus_read(agentgatt_call *call, const struct zbus_channel *channel, void *message,
			   size_t size)
{
	if (zbus_chan_msg_size(channel) != size) {
		agentgatt_fail(call, "The channel's message is not of its declared type");
		return false;
	}

	int err = zbus_chan_read(channel, message, PATIENCE);

	if (err < 0) {
		agentgatt_adapter_fail(call, "The channel is busy: error %d", err);
	}
	return err == 0;
}
