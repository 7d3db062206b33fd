/* SPDX-License-Identifier: Apache-2.0 */

/* `agentgatt call`: the shell as a transport, so a local call is checked as any other is. */

#include "channel.h"

#include <string.h>
#include <zephyr/shell/shell.h>
#include <zephyr/sys/byteorder.h>

#define CTRL_C       0x03
#define PREFIX       sizeof(uint16_t)
#define NOTIFICATION "{\"jsonrpc\":\"2.0\",\"method\""

static struct agentgatt_channel channel;
static struct k_sem arrived = Z_SEM_INITIALIZER(arrived, 0, 1);
/* The link has one credit, so the core leaves these alone until we have printed them. */
static uint8_t fragment[64];
static size_t fragment_size;

static int32_t take(struct agentgatt_channel *unused, agentgatt_output *output)
{
	fragment_size = agentgatt_fragment(output, fragment, sizeof(fragment));
	k_sem_give(&arrived);
	return 0;
}

static void dropped(struct agentgatt_channel *unused)
{
	fragment_size = 0;
	k_sem_give(&arrived);
}

static const struct agentgatt_transport transport = {"shell", take, dropped};

/* Sends the texts, which end with NULL, as one frame. */
static int request(agentgatt_link link, const char *const *texts)
{
	uint8_t prefix[PREFIX];
	size_t size = 0;

	for (size_t i = 0; texts[i] != NULL; i++) {
		size += strlen(texts[i]);
	}
	if (size > CONFIG_AGENTGATT_MAX_MESSAGE) {
		return -EMSGSIZE;
	}
	sys_put_le16(size, prefix);

	int err = agentgatt_on_request(link, prefix, sizeof(prefix));

	for (size_t i = 0; texts[i] != NULL && err == 0; i++) {
		err = agentgatt_on_request(link, (const uint8_t *)texts[i], strlen(texts[i]));
	}
	return err;
}

static void cancel_on_ctrl_c(const struct shell *sh, agentgatt_link link)
{
	static const char *const cancel[] = {
		NOTIFICATION ":\"notifications/cancelled\",\"params\":{\"requestId\":1}}", NULL};
	size_t count;
	char key;

	while (sh->iface->api->read(sh->iface, &key, 1, &count) == 0 && count == 1) {
		if (key == CTRL_C) {
			request(link, cancel);
			return;
		}
	}
}

/* Prints one message to a line, up to and including the answer. */
static int print_messages(const struct shell *sh, agentgatt_link link)
{
	bool answer = false;
	size_t left = 0;

	while (!answer || left > 0) {
		cancel_on_ctrl_c(sh, link);
		if (k_sem_take(&arrived, K_MSEC(50)) != 0) {
			continue;
		}

		const uint8_t *text = fragment;
		size_t size = fragment_size;

		if (size == 0) {
			return -ENOTCONN;
		}
		if (left == 0) {
			left = sys_get_le16(text);
			text += PREFIX;
			size -= PREFIX;
			answer = memcmp(text, NOTIFICATION, strlen(NOTIFICATION)) != 0;
		}
		left -= size;
		shell_fprintf(sh, SHELL_NORMAL, "%.*s%s", (int)size, text, left == 0 ? "\n" : "");
		agentgatt_on_sent(link);
	}
	return 0;
}

static int call(const struct shell *sh, size_t argc, char **argv)
{
	static atomic_t busy;
	const char *const texts[] = {
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","
		"\"params\":{\"_meta\":{\"progressToken\":1},\"name\":\"",
		argv[1],
		"\",\"arguments\":",
		argc > 2 ? argv[2] : "{}",
		"}}",
		NULL,
	};

	if (strchr(argv[1], '"') != NULL || strchr(argv[1], '\\') != NULL) {
		shell_error(sh, "No tool has a quote or a backslash in its name");
		return -EINVAL;
	}
	if (!atomic_cas(&busy, false, true)) {
		shell_error(sh, "Another shell is making a call");
		return -EBUSY;
	}
	k_sem_reset(&arrived);

	int err = agentgatt_channel_open(&channel, &transport, 1);
	agentgatt_link link = channel.link;

	err = err != 0 ? err : request(link, texts);
	err = err != 0 ? err : print_messages(sh, link);
	agentgatt_channel_close(&channel);
	atomic_clear(&busy);

	if (err == -EMSGSIZE) {
		shell_error(sh, "The call is longer than CONFIG_AGENTGATT_MAX_MESSAGE");
	} else if (err == -ESHUTDOWN) {
		shell_error(sh, "The service is stopped: run `agentgatt start`");
	} else if (err != 0) {
		shell_error(sh, "The link was dropped, so the outcome is unknown");
	}
	return err;
}

SHELL_SUBCMD_ADD((agentgatt), call, NULL,
		 "Call a tool; Ctrl-C cancels it\nUsage: call <tool> [<arguments as JSON>]", call,
		 2, SHELL_OPT_ARG_RAW);
