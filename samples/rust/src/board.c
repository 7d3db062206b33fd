/* SPDX-License-Identifier: Apache-2.0 */

#include <agentgatt/zephyr.h>

static agentgatt_status board_name(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, CONFIG_BOARD_TARGET);
}

AGENTGATT_TOOL_DEFINE(board_name, "board.name", "Name the board", AGENTGATT_READS,
		      agentgatt_no_args);
