/* SPDX-License-Identifier: Apache-2.0 */

/* zbus channels as resources. */

#ifndef AGENTGATT_ADAPTERS_ZBUS_H_
#define AGENTGATT_ADAPTERS_ZBUS_H_

#include <agentgatt/zephyr.h>
#include <zephyr/zbus/zbus.h>

/* clang-format off */

/**
 * Offers `channel`, whose message is a `type`, as the resource `agentgatt:///zbus/channel`. The
 * fields are as in AGENTGATT_RESULT, without arrays, and each names a member of the message.
 */
#define AGENTGATT_ZBUS_DEFINE(channel, type, description, ...) \
	AGENTGATT_ZBUS_GUARDED_DEFINE(channel, type, description, (), __VA_ARGS__)

/** The same with `guards`, which are options such as `.scope` and `.rate`, in parentheses. */
#define AGENTGATT_ZBUS_GUARDED_DEFINE(channel, type, description, guards, ...) \
	ZBUS_CHAN_DECLARE(channel); \
	AGENTGATT_RESULT(agentgatt_message_##channel, __VA_ARGS__); \
	static agentgatt_status channel##_read_zbus(agentgatt_call *call) \
	{ \
		type message; \
		struct agentgatt_message_##channel shown = {0}; \
		\
		if (!z_agentgatt_zbus_read(call, &channel, &message, sizeof(message))) { \
			return 0; \
		} \
		FOR_EACH(Z_AGENTGATT_ZBUS_COPY, (), __VA_ARGS__) \
		return agentgatt_result(call, agentgatt_message_##channel, &shown); \
	} \
	static void channel##_on_zbus(const struct zbus_channel *published) \
	{ \
		agentgatt_resource_updated("agentgatt:///zbus/" #channel); \
	} \
	ZBUS_LISTENER_DEFINE(agentgatt_##channel, channel##_on_zbus); \
	ZBUS_CHAN_ADD_OBS(channel, agentgatt_##channel, 99); \
	Z_AGENTGATT_RESOURCE(channel##_read_zbus, "agentgatt:///zbus/" #channel, #channel, \
			     description, "application/json", .blocking = true, \
			     Z_AGENTGATT_OPEN guards)

#define Z_AGENTGATT_ZBUS_COPY(field) Z_AGENTGATT_ZBUS_COPY_ field
#define Z_AGENTGATT_ZBUS_COPY_(kind, name, ...) \
	BUILD_ASSERT(_Generic(message.name, int64_t: 0, uint64_t: 0, default: 1), \
		     #name " has 64 bits, and a field has 32"); \
	shown.name = message.name; \
	shown.has_##name = true;
/* clang-format on */

/* Returns false once it has failed the call. */
bool z_agentgatt_zbus_read(agentgatt_call *call, const struct zbus_channel *channel, void *message,
			   size_t size);

#endif /* AGENTGATT_ADAPTERS_ZBUS_H_ */
