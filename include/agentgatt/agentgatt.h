/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Declares C functions as MCP tools, resources and prompts.
 *
 * The functions are in abi.h, and the manual is docs/c-api.md.
 */

#ifndef AGENTGATT_AGENTGATT_H_
#define AGENTGATT_AGENTGATT_H_

#include <errno.h>

#include <agentgatt/abi.h>
#include <agentgatt/declare.h>

/* Zephyr's minimal C library lacks it. This is the number in newlib, whose numbers that follows. */
#ifndef ESTALE
#define ESTALE 133
#endif

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Defined by the port: keeps out every other thread and interrupt that uses this library. It must
 * nest. The result goes to agentgatt_port_unlock().
 */
uint32_t agentgatt_port_lock(void);

/** Defined by the port: undoes the agentgatt_port_lock() that returned `key`. */
void agentgatt_port_unlock(uint32_t key);

#ifdef __cplusplus
}
#endif

/* clang-format off */

/**
 * Declares `struct tag`, its JSON Schema and its check, from 1 to 32 fields.
 *
 * A field is `(KIND, name, "description", options...)`. KIND is INT, UINT, NUMBER, BOOL, STRING,
 * ENUM, BYTES or `ARRAY(KIND, capacity)`. The options are `.min`, `.max`, `.unit`, `.choices` and
 * `.optional`. The struct has `name` and `has_name` for each field, and `name_count` for an array.
 */
#define AGENTGATT_ARGS(tag, ...) \
	struct tag { \
		Z_AGENTGATT_EACH(Z_AGENTGATT_MEMBER, tag, __VA_ARGS__) \
		Z_AGENTGATT_EACH(Z_AGENTGATT_PRESENCE, tag, __VA_ARGS__) \
	}; \
	Z_AGENTGATT_ASSERT(sizeof(struct tag) <= UINT16_MAX, #tag " is larger than 65,535 bytes"); \
	Z_AGENTGATT_QUIET \
	__extension__ static const agentgatt_field agentgatt_fields_##tag[] = { \
		Z_AGENTGATT_EACH(Z_AGENTGATT_FIELD, tag, __VA_ARGS__)}; \
	Z_AGENTGATT_LOUD \
	Z_AGENTGATT_CONST agentgatt_schema tag = { \
		agentgatt_fields_##tag, sizeof(agentgatt_fields_##tag) / sizeof(agentgatt_field), NULL}

/** Declares a structured result, as AGENTGATT_ARGS does. A tool names it by `.result = &tag`. */
#define AGENTGATT_RESULT AGENTGATT_ARGS

/**
 * Declares arguments by a JSON Schema, as a string literal. Nothing checks them against it: the
 * handler reads them with the `agentgatt_arg_` functions.
 */
#define AGENTGATT_SCHEMA(tag, json) \
	struct tag { \
		char unused; \
	}; \
	Z_AGENTGATT_CONST agentgatt_schema tag = {NULL, sizeof(json) - 1, "" json}

/** The tag for a tool or prompt without arguments. Its handler takes a `const void *`. */
struct agentgatt_no_args {
	char unused;
};
Z_AGENTGATT_CONST agentgatt_schema agentgatt_no_args = {NULL, 0, NULL};

/**
 * `AGENTGATT_TOOL_DEFINE(handler, "name", "description", effect, tag, options...)`
 *
 * The handler is `agentgatt_status handler(agentgatt_call *call, const struct tag *args)`, and its
 * name must be the only one of its kind in the program. The effect is AGENTGATT_READS,
 * AGENTGATT_ACTS or AGENTGATT_DESTROYS. The options are the last members of agentgatt_def.
 */
#define AGENTGATT_TOOL_DEFINE(...) Z_AGENTGATT_TOOL(__VA_ARGS__, )

/**
 * `AGENTGATT_RESOURCE_DEFINE(handler, "uri", "name", "description", "media/type", options...)`
 *
 * The handler is `agentgatt_status handler(agentgatt_call *call)`.
 */
#define AGENTGATT_RESOURCE_DEFINE(...) Z_AGENTGATT_RESOURCE(__VA_ARGS__, )

/**
 * `AGENTGATT_TEMPLATE_DEFINE(handler, "uri/{field}", "name", "description", "media/type", tag,
 * options...)`
 *
 * The URI's variables are the fields of `tag`, in order, and are checked like a tool's arguments.
 */
#define AGENTGATT_TEMPLATE_DEFINE(...) Z_AGENTGATT_TEMPLATE(__VA_ARGS__, )

/**
 * `AGENTGATT_PROMPT_DEFINE(handler, "name", "description", tag, options...)`
 *
 * The handler is like a tool's, and its text becomes the user's message.
 */
#define AGENTGATT_PROMPT_DEFINE(...) Z_AGENTGATT_PROMPT(__VA_ARGS__, )

/**
 * Declares a rate limit: at most `calls` calls start in any `ms` milliseconds, over all links.
 * A definition names it by `.rate = &tag`, and several may share it. Each call costs 4 bytes of RAM.
 */
#define AGENTGATT_RATE_DEFINE(tag, calls, ms) \
	Z_AGENTGATT_ASSERT((calls) >= 1 && (calls) <= 10000 && (ms) >= 1 && (ms) <= INT32_MAX, \
			   #tag " needs 1 to 10,000 calls, and 1 to INT32_MAX ms"); \
	static uint32_t agentgatt_history_##tag[(calls) + 1]; \
	Z_AGENTGATT_CONST agentgatt_rate tag = {calls, ms, agentgatt_history_##tag}

/**
 * Declares a preview: `agentgatt_status preview(agentgatt_call *call, const struct tag *args)`,
 * which answers a dry run at once with what its tool would do, and does none of it.
 */
#define AGENTGATT_PREVIEW_DEFINE(preview, tag) \
	Z_AGENTGATT_CHECKED(preview, tag) \
	Z_AGENTGATT_CONST agentgatt_preview agentgatt_preview_##preview = { \
		agentgatt_run_##preview, &tag}

/** A declared preview, for the `.preview` option of a tool with the same `tag`. */
#define AGENTGATT_PREVIEW(preview) (&agentgatt_preview_##preview)

/** Answers with `*value`, a `struct tag`. Returns as agentgatt_write_result() does. */
#define agentgatt_result(call, tag, value) \
	agentgatt_write_result(call, &tag, 1 ? (value) : (const struct tag *)NULL, sizeof(struct tag))

/** Makes a handler's definition known to another file. */
#define AGENTGATT_DECLARE(handler) Z_AGENTGATT_EXTERN const agentgatt_def agentgatt_def_##handler

/** A handler's definition, as an element of agentgatt_config's table. */
#define AGENTGATT_DEF(handler) (&agentgatt_def_##handler)

/** A link's place among the device's links. */
#define AGENTGATT_LINK_INDEX(link) ((link) & 0xffU)

#define AGENTGATT_DEFAULT_LINKS              1
#define AGENTGATT_DEFAULT_MAX_MESSAGE        1024
#define AGENTGATT_DEFAULT_WINDOW             1280
#define AGENTGATT_DEFAULT_REPLY_SIZE         288
#define AGENTGATT_DEFAULT_PENDING            3
#define AGENTGATT_DEFAULT_PENDING_REPLY_SIZE 96
#define AGENTGATT_DEFAULT_EVENT_SIZE         128
#define AGENTGATT_DEFAULT_CALL_TIMEOUT_MS    30000
#define AGENTGATT_DEFAULT_GRACE_MS           2000
#define AGENTGATT_DEFAULT_FRAME_TIMEOUT_MS   5000
#define AGENTGATT_DEFAULT_STALL_TIMEOUT_MS   10000
#define AGENTGATT_DEFAULT_SUBSCRIPTIONS      4

/** An initializer for agentgatt_limits. */
#define AGENTGATT_DEFAULT_LIMITS \
	{AGENTGATT_DEFAULT_LINKS, AGENTGATT_DEFAULT_MAX_MESSAGE, AGENTGATT_DEFAULT_WINDOW, \
	 AGENTGATT_DEFAULT_REPLY_SIZE, AGENTGATT_DEFAULT_PENDING, \
	 AGENTGATT_DEFAULT_PENDING_REPLY_SIZE, AGENTGATT_DEFAULT_EVENT_SIZE, \
	 AGENTGATT_DEFAULT_CALL_TIMEOUT_MS, AGENTGATT_DEFAULT_GRACE_MS, \
	 AGENTGATT_DEFAULT_FRAME_TIMEOUT_MS, AGENTGATT_DEFAULT_STALL_TIMEOUT_MS, \
	 AGENTGATT_DEFAULT_SUBSCRIPTIONS}

/** An initializer for agentgatt_errnos. */
#define AGENTGATT_ERRNOS {EAGAIN, ECANCELED, EMSGSIZE, ENOBUFS, ESTALE, ENOTSUP}

/** The bytes of memory that these limits need. */
#define AGENTGATT_MEMORY_SIZE(links, window, reply_size, pending, pending_reply_size, event_size) \
	((links) * (AGENTGATT_LINK_WORDS * sizeof(void *) + (window) + \
		    (reply_size) + AGENTGATT_BUFFER_HEADER + \
		    (pending) * (AGENTGATT_SLOT_WORDS * sizeof(void *) + \
				 (pending_reply_size) + AGENTGATT_BUFFER_HEADER) + \
		    ((event_size) > 0 ? 2 * ((event_size) + AGENTGATT_BUFFER_HEADER) : 0)))

/** The further bytes that a library with asking, subscriptions or dynamic definitions needs. */
#define AGENTGATT_EXTRA_MEMORY_SIZE(links, pending, subscriptions) \
	((links) * ((AGENTGATT_EXTRA_LINK_WORDS + (pending) * AGENTGATT_EXTRA_SLOT_WORDS) * \
		    sizeof(void *) + (subscriptions) * AGENTGATT_SUBSCRIPTION_SIZE))

/** The bytes of memory that AGENTGATT_DEFAULT_LIMITS need, with any features. */
#define AGENTGATT_DEFAULT_MEMORY_SIZE \
	(AGENTGATT_MEMORY_SIZE(AGENTGATT_DEFAULT_LINKS, AGENTGATT_DEFAULT_WINDOW, \
			       AGENTGATT_DEFAULT_REPLY_SIZE, AGENTGATT_DEFAULT_PENDING, \
			       AGENTGATT_DEFAULT_PENDING_REPLY_SIZE, AGENTGATT_DEFAULT_EVENT_SIZE) + \
	 AGENTGATT_EXTRA_MEMORY_SIZE(AGENTGATT_DEFAULT_LINKS, AGENTGATT_DEFAULT_PENDING, \
				     AGENTGATT_DEFAULT_SUBSCRIPTIONS))
/* clang-format on */

#endif /* AGENTGATT_AGENTGATT_H_ */
