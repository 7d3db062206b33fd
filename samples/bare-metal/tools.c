/* A pump that runs for a given time. A timer interrupt stops it and answers the call. */

#include "tools.h"

#include "board.h"

static volatile agentgatt_request running;
static volatile uint32_t remaining_ms;

/* Stops the pump. Of the interrupt and the cancel hook, only the first gets the request. */
static agentgatt_request stop(void)
{
	uint32_t key = board_mask();
	agentgatt_request request = running;

	running = 0;
	board_set_pump(false);
	board_unmask(key);
	return request;
}

void on_tick(void)
{
	if (running != 0 && --remaining_ms == 0) {
		agentgatt_respond(stop(), "done", false);
	}
}

static void pump_cancel(agentgatt_request request, uint32_t reason)
{
	(void)reason;
	if (request == running && stop() == request) {
		agentgatt_respond_cancelled(request);
	}
}

AGENTGATT_ARGS(run_args, (UINT, time, "How long to run", .min = 1, .max = 600000, .unit = "ms"));

static agentgatt_status pump_run(agentgatt_call *call, const struct run_args *args)
{
	if (running != 0) {
		return agentgatt_fail(call, "the pump is already running");
	}
	board_set_pump(true);
	remaining_ms = args->time;
	running = agentgatt_call_request(call);
	return AGENTGATT_TOOL_PENDING;
}

AGENTGATT_TOOL_DEFINE(pump_run, "pump.run", "Run the pump", AGENTGATT_ACTS, run_args, .async = true,
		      .cancel = pump_cancel, .timeout_ms = 601000);

static agentgatt_status pump_state(agentgatt_call *call, const void *args)
{
	(void)args;
	return agentgatt_text(call, board_pump_is_on() ? "on" : "off");
}

AGENTGATT_TOOL_DEFINE(pump_state, "pump.state", "Tell whether the pump is on", AGENTGATT_READS,
		      agentgatt_no_args);
