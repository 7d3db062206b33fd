/* SPDX-License-Identifier: Apache-2.0 */

/* The `agentgatt` shell command. */

#include "channel.h"

#include <zephyr/bluetooth/conn.h>
#include <zephyr/shell/shell.h>

static void describe_peer(agentgatt_link link, char *text, size_t size)
{
	agentgatt_channels_lock();

	const struct agentgatt_channel *channel = agentgatt_channel_find(link);

	snprintk(text, size, "%s", channel != NULL ? channel->transport->name : "closing");
	agentgatt_channels_unlock();

#ifdef CONFIG_AGENTGATT_BT
	struct bt_conn *conn = agentgatt_bt_conn(link);

	if (conn != NULL) {
		bt_addr_le_to_str(bt_conn_get_dst(conn), text, size);
		bt_conn_unref(conn);
	}
#endif
}

static int show_links(const struct shell *sh, size_t argc, char **argv)
{
	for (unsigned int i = 0; i < AGENTGATT_LINKS; i++) {
		agentgatt_link_status status;
		char peer[BT_ADDR_LE_STR_LEN];

		if (agentgatt_get_link(i, &status) != 0 || status.link == 0) {
			shell_print(sh, "link %u: free", i);
			continue;
		}
		describe_peer(status.link, peer, sizeof(peer));
		shell_print(sh, "link %u: %s, %u bytes queued, %u in flight, %u pending", i, peer,
			    status.queued_bytes, status.in_flight, status.pending);
	}
	return 0;
}

#ifdef CONFIG_AGENTGATT_PENDING
static int show_pending(const struct shell *sh, size_t argc, char **argv)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < AGENTGATT_LINKS; i++) {
		for (unsigned int slot = 0; slot < CONFIG_AGENTGATT_PENDING_CALLS; slot++) {
			agentgatt_pending_status call;

			if (agentgatt_get_pending(i, slot, &call) == 0) {
				shell_print(sh, "link %u: %s, %u of %u%s", i,
					    (const char *)call.def->key.data, call.progress,
					    call.total, call.cancelled ? ", cancelled" : "");
				count++;
			}
		}
	}
	shell_print(sh, "%u pending", count);
	return 0;
}
#endif

static int show_counters(const struct shell *sh, size_t argc, char **argv)
{
	agentgatt_counters counters;
	int err = agentgatt_get_counters(&counters);

	if (err != 0) {
		shell_error(sh, "AgentGATT did not start (%d)", err);
		return err;
	}
	shell_print(sh, "%u requests, %u refused, %u events dropped, %u links dropped",
		    counters.requests, counters.refused, counters.events_dropped,
		    counters.links_dropped);
	return 0;
}

static int start(const struct shell *sh, size_t argc, char **argv)
{
	int err = agentgatt_start();

	if (err == -EINVAL) {
		shell_error(sh, "A definition was refused at boot");
	} else {
		shell_print(sh, "%s", err == 0 ? "Started" : "Already running");
	}
	return err;
}

static int stop(const struct shell *sh, size_t argc, char **argv)
{
	int err = agentgatt_stop();

	shell_print(sh, "%s", err == 0 ? "Stopped" : "Not running");
	return err;
}

SHELL_SUBCMD_SET_CREATE(commands, (agentgatt));
SHELL_SUBCMD_ADD((agentgatt), links, NULL, "Show each link", show_links, 1, 0);
#ifdef CONFIG_AGENTGATT_PENDING
SHELL_SUBCMD_ADD((agentgatt), pending, NULL, "Show the pending calls", show_pending, 1, 0);
#endif
SHELL_SUBCMD_ADD((agentgatt), counters, NULL, "Show the counts since boot", show_counters, 1, 0);
SHELL_SUBCMD_ADD((agentgatt), start, NULL, "Accept links", start, 1, 0);
SHELL_SUBCMD_ADD((agentgatt), stop, NULL, "Drop all links and refuse new ones", stop, 1, 0);
SHELL_CMD_REGISTER(agentgatt, &commands, "Tools for AI agents", NULL);
