/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Runs a command's handler on a shell whose terminal is a buffer.
 *
 * Only the author's line is parsed and looked up. The client's arguments go straight into argv:
 * shell_execute_cmd() would split them, expand their wildcards and take them for subcommands.
 */

#include "fail.h"
#include "shell_utils.h"

#include <agentgatt/adapters/shell.h>
#include <zephyr/init.h>
#include <zephyr/shell/shell.h>

BUILD_ASSERT(CONFIG_AGENTGATT_BLOCKING_STACK_SIZE >= CONFIG_SHELL_STACK_SIZE + 512,
	     "Raise CONFIG_AGENTGATT_BLOCKING_STACK_SIZE to CONFIG_SHELL_STACK_SIZE + 512");

#define ROOM CONFIG_AGENTGATT_ADAPTER_SHELL_OUTPUT_SIZE
#define CUT  "\n[cut here by CONFIG_AGENTGATT_ADAPTER_SHELL_OUTPUT_SIZE]"

static struct {
	struct k_spinlock lock; /* a command may print from other threads */
	bool open;
	bool cut;
	size_t size;
	char text[ROOM + sizeof(CUT)];
} output;

/* Held from a command's start until its output has left the device. */
static K_SEM_DEFINE(output_free, 1, 1);

static int terminal_init(const struct shell_transport *transport, const void *config,
			 shell_transport_handler_t handler, void *context)
{
	return 0;
}

static int terminal_uninit(const struct shell_transport *transport)
{
	return 0;
}

static int terminal_enable(const struct shell_transport *transport, bool blocking)
{
	return 0;
}

static int terminal_write(const struct shell_transport *transport, const void *data, size_t size,
			  size_t *written)
{
	K_SPINLOCK(&output.lock) {
		if (output.open) {
			size_t kept = MIN(size, ROOM - output.size);

			memcpy(&output.text[output.size], data, kept);
			output.size += kept;
			output.cut |= kept < size;
		}
	}
	*written = size;
	return 0;
}

static int terminal_read(const struct shell_transport *transport, void *data, size_t size,
			 size_t *got)
{
	*got = 0;
	return 0;
}

static const struct shell_transport_api terminal_api = {
	.init = terminal_init,
	.uninit = terminal_uninit,
	.enable = terminal_enable,
	.write = terminal_write,
	.read = terminal_read,
};
static const struct shell_transport terminal = {.api = &terminal_api};

SHELL_DEFINE(agentgatt_shell, "", &terminal, 16, 0, SHELL_FLAG_CRLF_DEFAULT);

static int start(void)
{
	int err = shell_init(&agentgatt_shell, NULL, (struct shell_backend_config_flags){0}, false,
			     0);

	/* Its thread may not have run yet, and starts nothing without CONFIG_SHELL_AUTOSTART. */
	if (err == 0) {
		shell_start(&agentgatt_shell);
	}
	return err;
}

SYS_INIT(start, APPLICATION, 0);

/* As the shell does, takes the last of the words that has a handler. Returns its index. */
static size_t find(const char **words, size_t count, struct shell_static_entry *command)
{
	const struct shell_static_entry *entry = NULL;
	struct shell_static_entry dynamic;
	size_t index = 0;

	for (size_t i = 0; i < count && (entry = z_shell_find_cmd(entry, words[i], &dynamic));
	     i++) {
		if (entry->handler != NULL) {
			*command = *entry;
			index = i;
		}
	}
	return index;
}

static bool takes(struct shell_static_args args, size_t argc)
{
	size_t optional = args.optional == SHELL_OPT_ARG_RAW ? 1 : args.optional;

	return args.mandatory == 0 || IN_RANGE(argc, args.mandatory, args.mandatory + optional);
}

static int capture(const struct shell_static_entry *command, size_t argc, const char **argv)
{
	K_SPINLOCK(&output.lock) {
		output.size = 0;
		output.cut = false;
		output.open = true;
	}
	/* For a handler that calls shell_help() or getopt(). */
	agentgatt_shell.ctx->active_cmd = *command;
	IF_ENABLED(CONFIG_SHELL_GETOPT, (getopt_init();))

	int status = command->handler(&agentgatt_shell, argc, (char **)argv);

	K_SPINLOCK(&output.lock) {
		output.open = false;
	}
	strcpy(&output.text[output.size], output.cut ? CUT : "");
	output.size += output.cut ? strlen(CUT) : 0;
	return status;
}

static void release(void *unused)
{
	k_sem_give(&output_free);
}

agentgatt_status z_agentgatt_shell_run(agentgatt_call *call, char *line, const char *const *args,
				       size_t count)
{
	const char *words[CONFIG_SHELL_ARGC_MAX + Z_AGENTGATT_SHELL_ARGS + 1] = {NULL};
	struct shell_static_entry command = {0};
	size_t listed;

	z_shell_make_argv(&listed, words, line, CONFIG_SHELL_ARGC_MAX);

	size_t first = find(words, listed, &command);
	size_t argc = listed - first + count;

	if (command.handler == NULL) {
		return agentgatt_fail(call, "The firmware has no such shell command");
	}
	if (argc > CONFIG_SHELL_ARGC_MAX || !takes(command.args, argc)) {
		return agentgatt_adapter_fail(call, "Wrong number of arguments for %s: %s",
					      words[first], command.help ? command.help : "");
	}
	for (size_t i = 0; i < count; i++) {
		words[listed + i] = args[i];
	}

	k_sem_take(&output_free, K_FOREVER);
	if (agentgatt_cancelled(agentgatt_call_request(call)) != 0) {
		release(NULL);
		return -ECANCELED;
	}

	int status = capture(&command, argc, &words[first]);

	if (status == 0) {
		return agentgatt_lend(call, output.text, output.size, release, NULL);
	}
	status = agentgatt_adapter_fail(call, "It ran, and returned %d: %s", status, output.text);
	release(NULL);
	return status;
}
