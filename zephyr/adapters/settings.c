/* SPDX-License-Identifier: Apache-2.0 */

#include "fail.h"

#include <agentgatt/adapters/settings.h>
#include <zephyr/settings/settings.h>

static int admit(const char *key)
{
	return Z_AGENTGATT_IS_SECRET(key) ? -EACCES : settings_subsys_init();
}

/* The handler knows the value in use, which may be a default that was never saved. */
static ssize_t load(const char *key, void *value, size_t room)
{
	int size = settings_runtime_get(key, value, room);

	return size > 0 ? size : settings_load_one(key, value, room);
}

bool z_agentgatt_setting_load(agentgatt_call *call, const char *key, void *value, size_t least,
			      size_t most)
{
	int err = admit(key);
	int size = err < 0 ? err : load(key, value, most);

	if (size == 0 || size == -ENOENT) {
		agentgatt_adapter_fail(call, "%s has not been saved yet", key);
	} else if (size < 0) {
		agentgatt_adapter_fail(call, "%s cannot be read: error %d", key, size);
	} else if (!IN_RANGE(size, least, most)) {
		agentgatt_adapter_fail(call, "%s has %d bytes, unlike its declared type", key,
				       size);
	} else {
		return true;
	}
	return false;
}

agentgatt_status z_agentgatt_setting_save(agentgatt_call *call, const char *key, const void *value,
					  size_t size)
{
	int err = admit(key);
	const struct settings_handler_static *handler = settings_parse_and_lookup(key, NULL);

	/* The handler goes first, so that a value which it refuses is never stored. */
	if (err == 0 && handler != NULL && handler->h_set != NULL) {
		err = settings_runtime_set(key, value, size);
	}
	/* Many handlers return the count of bytes that they read. */
	if (err < 0) {
		return agentgatt_adapter_fail(call, "%s was refused: error %d", key, err);
	}

	int saved = settings_save_one(key, value, size);
	int applied = handler != NULL ? settings_runtime_commit(key) : 0;

	if (saved < 0) {
		return agentgatt_adapter_fail(call, "%s may be in use, but was not saved: error %d",
					      key, saved);
	}
	if (applied < 0) {
		return agentgatt_adapter_fail(call, "%s was saved, but not applied: error %d", key,
					      applied);
	}
	return agentgatt_text(call, "Saved");
}
