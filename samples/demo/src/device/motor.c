/* SPDX-License-Identifier: Apache-2.0 */

/* A simulated stepper motor: a pending call with progress and cancellation. */

#include <stdio.h>
#include <stdlib.h>

#include <agentgatt/agentgatt.h>

#include "board.h"

#define STATE_URI "agentgatt:///motor/state"
#define BUSY      "The motor is busy with another move"

/* It makes one step a millisecond. */
static struct motor {
	/* The call that is moving it, or 0. */
	agentgatt_request request;
	uint32_t started_ms;
	int32_t steps;
	uint32_t done;
	/* Unsigned, so that it wraps. */
	uint32_t position;
} motor;

static struct motor motor_now(void)
{
	uint32_t key = board_lock();
	struct motor seen = motor;

	board_unlock(key);
	return seen;
}

/* Brings the motor up to now, and stops it if its move is complete or is `stop`'s. */
static struct motor advance(agentgatt_request stop)
{
	uint32_t key = board_lock();
	uint32_t total = (uint32_t)abs(motor.steps);
	uint32_t elapsed = board_uptime_ms() - motor.started_ms;

	if (motor.request != 0) {
		uint32_t more = (elapsed < total ? elapsed : total) - motor.done;

		motor.done += more;
		motor.position += motor.steps < 0 ? -more : more;
	}

	struct motor seen = motor;

	if (motor.request != 0 && (motor.done == total || motor.request == stop)) {
		motor.request = 0;
		board_ticker(false);
	}
	board_unlock(key);
	return seen;
}

/* Whoever stopped the motor answers its call, so that happens once. */
static void report(struct motor seen, agentgatt_request stop)
{
	uint32_t total = (uint32_t)abs(seen.steps);
	char text[64];

	if (seen.request == 0) {
		return;
	}
	agentgatt_resource_updated(STATE_URI);
	agentgatt_progress(seen.request, seen.done, total);
	if (seen.done == total) {
		snprintf(text, sizeof(text), "Moved %d steps, to position %d", (int)seen.steps,
			 (int)seen.position);
		agentgatt_notify(AGENTGATT_LEVEL_INFO, "motor", text);
		agentgatt_respond(seen.request, text, false);
	} else if (seen.request == stop) {
		snprintf(text, sizeof(text), "Stopped at position %d", (int)seen.position);
		agentgatt_notify(AGENTGATT_LEVEL_NOTICE, "motor", text);
		agentgatt_respond_cancelled(seen.request);
	}
}

void motor_tick(void)
{
	report(advance(0), 0);
}

static void motor_cancel(agentgatt_request request, uint32_t reason)
{
	(void)reason;
	report(advance(request), request);
}

AGENTGATT_ARGS(move_args, (INT, steps, "How far to turn; negative is backwards", .min = -100000,
			   .max = 100000));

static agentgatt_status motor_move(agentgatt_call *call, const struct move_args *args)
{
	uint32_t key = board_lock();
	bool busy = motor.request != 0;

	if (!busy) {
		motor.request = agentgatt_call_request(call);
		motor.started_ms = board_uptime_ms();
		motor.steps = args->steps;
		motor.done = 0;
		board_ticker(true);
	}
	board_unlock(key);
	return busy ? agentgatt_fail(call, BUSY) : AGENTGATT_TOOL_PENDING;
}

static agentgatt_status motor_preview(agentgatt_call *call, const struct move_args *args)
{
	struct motor seen = motor_now();
	char text[64];

	if (seen.request != 0) {
		return agentgatt_fail(call, BUSY);
	}
	snprintf(text, sizeof(text), "Would move from position %d to %d", (int)seen.position,
		 (int)(seen.position + (uint32_t)args->steps));
	return agentgatt_text(call, text);
}

AGENTGATT_PREVIEW_DEFINE(motor_preview, move_args);

AGENTGATT_TOOL_DEFINE(motor_move, "motor.step.move", "Turn the motor, at 1,000 steps a second",
		      AGENTGATT_ACTS, move_args, .async = true, .cancel = motor_cancel,
		      .timeout_ms = 110000, .scope = "motor.write",
		      .preview = AGENTGATT_PREVIEW(motor_preview));

AGENTGATT_RESULT(motor_state, (INT, position, "Steps from where it started"),
		 (BOOL, moving, "Whether it is turning"));

static agentgatt_status motor_get(agentgatt_call *call)
{
	struct motor seen = motor_now();
	struct motor_state state = {.position = (int32_t)seen.position,
				    .moving = seen.request != 0};

	return agentgatt_result(call, motor_state, &state);
}

AGENTGATT_RESOURCE_DEFINE(motor_get, STATE_URI, "motor",
			  "The motor's position, and whether it is turning", "application/json",
			  .scope = "motor.read");
