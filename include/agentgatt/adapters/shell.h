/* SPDX-License-Identifier: Apache-2.0 */

/* Shell commands as tools. */

#ifndef AGENTGATT_ADAPTERS_SHELL_H_
#define AGENTGATT_ADAPTERS_SHELL_H_

#include <agentgatt/zephyr.h>

#define Z_AGENTGATT_SHELL_ARGS 8

AGENTGATT_ARGS(agentgatt_shell_args,
	       (ARRAY(STRING, Z_AGENTGATT_SHELL_ARGS), args,
		"The command's arguments, with no quoting", .optional = true));

/* clang-format off */

/**
 * Offers the tool `shell.id`, which runs `command` as it stands and gives what that prints.
 * Options such as `.scope` and `.rate` may follow.
 */
#define AGENTGATT_SHELL_DEFINE(id, command, description, effect, ...) \
	static agentgatt_status id##_run_command(agentgatt_call *call, const void *args) \
	{ \
		char line[] = command; \
		\
		return z_agentgatt_shell_run(call, line, NULL, 0); \
	} \
	Z_AGENTGATT_TOOL(id##_run_command, "shell." #id, description, effect, \
			 agentgatt_no_args, .blocking = true, __VA_ARGS__)

/** Like AGENTGATT_SHELL_DEFINE, and the client may add arguments. */
#define AGENTGATT_SHELL_ARGS_DEFINE(id, command, description, effect, ...) \
	static agentgatt_status id##_run_command(agentgatt_call *call, \
						 const struct agentgatt_shell_args *args) \
	{ \
		char line[] = command; \
		\
		return z_agentgatt_shell_run(call, line, args->args, args->args_count); \
	} \
	Z_AGENTGATT_TOOL(id##_run_command, "shell." #id, description, effect, \
			 agentgatt_shell_args, .blocking = true, __VA_ARGS__)
/* clang-format on */

agentgatt_status z_agentgatt_shell_run(agentgatt_call *call, char *line, const char *const *args,
				       size_t count);

#endif /* AGENTGATT_ADAPTERS_SHELL_H_ */
