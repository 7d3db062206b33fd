/* SPDX-License-Identifier: Apache-2.0 */

/* The device itself: an echo, a reboot and its description. */

#include <agentgatt/agentgatt.h>

#include "board.h"

AGENTGATT_ARGS(echo_args, (STRING, text, "What to say back", .max = 256));

static agentgatt_status demo_echo(agentgatt_call *call, const struct echo_args *args)
{
	return agentgatt_text(call, args->text);
}

AGENTGATT_TOOL_DEFINE(demo_echo, "sys.echo", "Return the text unchanged", AGENTGATT_READS,
		      echo_args);

static void reboot_now(void *context)
{
	(void)context;
	board_reboot();
}

static agentgatt_status demo_reboot(agentgatt_call *call, const void *args)
{
	(void)args;
	agentgatt_after_reply(call, reboot_now, NULL);
	return agentgatt_text(call, "Rebooting");
}

AGENTGATT_TOOL_DEFINE(demo_reboot, "sys.reboot", "Restart the device", AGENTGATT_DESTROYS,
		      agentgatt_no_args, .scope = "sys.admin");

AGENTGATT_RESULT(demo_info, (STRING, board, "What it runs on"),
		 (UINT, uptime_ms, "Time since it started"));

static agentgatt_status info_get(agentgatt_call *call)
{
	struct demo_info info = {.board = board_name(), .uptime_ms = board_uptime_ms()};

	return agentgatt_result(call, demo_info, &info);
}

AGENTGATT_RESOURCE_DEFINE(info_get, "agentgatt:///device/info", "info", "The board and its uptime",
			  "application/json");
