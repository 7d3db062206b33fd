/* SPDX-License-Identifier: Apache-2.0 */

/* Settings as tools. */

#ifndef AGENTGATT_ADAPTERS_SETTINGS_H_
#define AGENTGATT_ADAPTERS_SETTINGS_H_

#include <agentgatt/zephyr.h>
#include <string.h>

/* clang-format off */

/**
 * Offers the tools `id.get` and `id.set` for `key`, which is stored as a `type`. `kind` is INT,
 * UINT, NUMBER, BOOL or ENUM, and the options are a field's.
 */
#define AGENTGATT_SETTING_DEFINE(id, key, description, type, kind, ...) \
	AGENTGATT_SETTING_GUARDED_DEFINE(id, key, description, (), (), type, kind, ##__VA_ARGS__)

/** The same for a string of up to `length` bytes, which is stored with its NUL. */
#define AGENTGATT_SETTING_STRING_DEFINE(id, key, description, length) \
	AGENTGATT_SETTING_STRING_GUARDED_DEFINE(id, key, description, (), (), length)

/**
 * Like AGENTGATT_SETTING_DEFINE, with guards for each tool: options such as `.scope` and `.rate`,
 * in parentheses.
 */
#define AGENTGATT_SETTING_GUARDED_DEFINE(id, key, description, get_guards, set_guards, type, kind, \
					 ...) \
	AGENTGATT_ARGS(agentgatt_setting_##id, \
		       (kind, value, description Z_AGENTGATT_FITS_##kind(type), ##__VA_ARGS__)); \
	static agentgatt_status id##_get_setting(agentgatt_call *call, const void *args) \
	{ \
		type stored; \
		struct agentgatt_setting_##id result = {.has_value = true}; \
		\
		if (!z_agentgatt_setting_load(call, key, &stored, sizeof(stored), sizeof(stored))) { \
			return 0; \
		} \
		result.value = stored; \
		return Z_AGENTGATT_SURVIVED(stored, result.value) \
			       ? agentgatt_result(call, agentgatt_setting_##id, &result) \
			       : agentgatt_fail(call, "Its value does not fit the kind " #kind); \
	} \
	static agentgatt_status id##_set_setting(agentgatt_call *call, \
						 const struct agentgatt_setting_##id *args) \
	{ \
		type stored = args->value; \
		\
		return Z_AGENTGATT_SURVIVED(args->value, stored) \
			       ? z_agentgatt_setting_save(call, key, &stored, sizeof(stored)) \
			       : agentgatt_fail(call, "Argument 'value' does not fit a " #type); \
	} \
	Z_AGENTGATT_SETTING(id, key, description, get_guards, set_guards)

/** Like AGENTGATT_SETTING_STRING_DEFINE, with guards for each tool. */
#define AGENTGATT_SETTING_STRING_GUARDED_DEFINE(id, key, description, get_guards, set_guards, \
						length) \
	AGENTGATT_ARGS(agentgatt_setting_##id, (STRING, value, description, .max = length)); \
	static agentgatt_status id##_get_setting(agentgatt_call *call, const void *args) \
	{ \
		char stored[(length) + 2] = ""; \
		struct agentgatt_setting_##id result = {.value = stored}; \
		\
		return z_agentgatt_setting_load(call, key, stored, 1, (length) + 1) \
			       ? agentgatt_result(call, agentgatt_setting_##id, &result) : 0; \
	} \
	static agentgatt_status id##_set_setting(agentgatt_call *call, \
						 const struct agentgatt_setting_##id *args) \
	{ \
		return z_agentgatt_setting_save(call, key, args->value, strlen(args->value) + 1); \
	} \
	Z_AGENTGATT_SETTING(id, key, description, get_guards, set_guards)

#define Z_AGENTGATT_SETTING(id, key, description, get_guards, set_guards) \
	BUILD_ASSERT(!Z_AGENTGATT_IS_SECRET("" key), key " is among the keys that stay secret"); \
	Z_AGENTGATT_TOOL(id##_get_setting, #id ".get", "Read the setting: " description, \
			 AGENTGATT_READS, agentgatt_no_args, \
			 .result = &agentgatt_setting_##id, .blocking = true, \
			 Z_AGENTGATT_OPEN get_guards); \
	Z_AGENTGATT_TOOL(id##_set_setting, #id ".set", "Change and save: " description, \
			 AGENTGATT_ACTS, agentgatt_setting_##id, .idempotent = true, \
			 .blocking = true, Z_AGENTGATT_OPEN set_guards)

/* The range that `type` can hold, for the options that follow to narrow. */
#define Z_AGENTGATT_FITS_INT(type) \
	, .min = Z_AGENTGATT_IS_SIGNED(type) ? -(int32_t)Z_AGENTGATT_MOST(type, INT32_MAX) - 1 : 0, \
	.max = (int32_t)Z_AGENTGATT_MOST(type, INT32_MAX)
#define Z_AGENTGATT_FITS_UINT(type) , .max = (uint32_t)Z_AGENTGATT_MOST(type, UINT32_MAX)
#define Z_AGENTGATT_FITS_NUMBER(type)
#define Z_AGENTGATT_FITS_BOOL(type)
#define Z_AGENTGATT_FITS_ENUM(type)
#define Z_AGENTGATT_IS_SIGNED(type) ((type)(-1) < (type)1)
#define Z_AGENTGATT_MOST(type, limit) \
	MIN(UINT64_MAX >> (64 - 8 * sizeof(type) + Z_AGENTGATT_IS_SIGNED(type)), limit)

/* Whether a conversion kept the value. A float may be rounded. */
#define Z_AGENTGATT_SURVIVED(from, to) \
	(_Generic(to, float: 1, default: 0) || ((from) == (to) && ((from) > 0) == ((to) > 0)))

/* Bluetooth's tree, and secure storage, where Bluetooth Mesh keeps its keys. */
#define Z_AGENTGATT_IS_SECRET(key) (Z_AGENTGATT_IS_IN(key, "bt") || Z_AGENTGATT_IS_IN(key, "its"))
#define Z_AGENTGATT_IS_IN(key, tree) \
	(__builtin_strcmp(key, tree) == 0 || __builtin_strncmp(key, tree "/", sizeof(tree)) == 0 || \
	 __builtin_strncmp(key, tree "=", sizeof(tree)) == 0)
/* clang-format on */

/* Returns false once it has failed the call. */
bool z_agentgatt_setting_load(agentgatt_call *call, const char *key, void *value, size_t least,
			      size_t most);
agentgatt_status z_agentgatt_setting_save(agentgatt_call *call, const char *key, const void *value,
					  size_t size);

#endif /* AGENTGATT_ADAPTERS_SETTINGS_H_ */
