/* What the lamp lacks: fractions, arrays, a pending call, events, resources, a prompt, a camera. */

#include "bench.h"
#include "port.h"
#include "tools.h"

#define POSE_URI "agentgatt:///rover/pose"

static agentgatt_status done(agentgatt_call *call, uint32_t effect)
{
	bench_effect = (int32_t)effect;
	return agentgatt_text(call, "ok");
}

static uint32_t bits(float value)
{
	union {
		float real;
		uint32_t bits;
	} both = {value};

	return both.bits;
}

AGENTGATT_ARGS(gains_args, (NUMBER, p, "Proportional", .min = 0, .max = 100),
	       (NUMBER, i, "Integral", .min = 0, .max = 100), (NUMBER, d, "Derivative"));

static agentgatt_status set_gains(agentgatt_call *call, const struct gains_args *args)
{
	return done(call, bits(args->p) + bits(args->i) + bits(args->d));
}

AGENTGATT_TOOL_DEFINE(set_gains, "set_gains", "Tune the steering", AGENTGATT_ACTS, gains_args);

#define SUMMING_TOOL(handler, kind, capacity, value_of)                                            \
	AGENTGATT_ARGS(handler##_args, (ARRAY(kind, capacity), values, "In order"));               \
	static agentgatt_status handler(agentgatt_call *call, const struct handler##_args *args)   \
	{                                                                                          \
		uint32_t sum = 0;                                                                  \
                                                                                                   \
		for (uint32_t i = 0; i < args->values_count; i++) {                                \
			sum += value_of(args->values[i]);                                          \
		}                                                                                  \
		return done(call, sum);                                                            \
	}                                                                                          \
	AGENTGATT_TOOL_DEFINE(handler, #handler, "Load values", AGENTGATT_ACTS, handler##_args)

SUMMING_TOOL(set_route, INT, 16, (uint32_t));
SUMMING_TOOL(set_curve, NUMBER, 16, bits);
SUMMING_TOOL(set_map, INT, 1000, (uint32_t));

AGENTGATT_ARGS(key_args, (BYTES, key, "The lock's key"));

static agentgatt_status set_key(agentgatt_call *call, const struct key_args *args)
{
	return done(call, args->key.size << 8 | args->key.data[args->key.size - 1]);
}

AGENTGATT_TOOL_DEFINE(set_key, "set_key", "Change the key", AGENTGATT_ACTS, key_args);

AGENTGATT_SCHEMA(goal_args, "{\"type\":\"object\",\"required\":[\"goal\"]}");

static agentgatt_status set_goal(agentgatt_call *call, const void *args)
{
	int32_t x = 0, y = 0;

	(void)args;
	agentgatt_arg_int(call, "goal/at/0", &x);
	agentgatt_arg_int(call, "goal/at/1", &y);
	return done(call, x + y);
}

AGENTGATT_TOOL_DEFINE(set_goal, "set_goal", "Choose where to go", AGENTGATT_ACTS, goal_args);

AGENTGATT_RESULT(pose, (NUMBER, x, "East", .unit = "m"), (NUMBER, y, "North", .unit = "m"),
		 (ARRAY(INT, 4), ticks, "Of each wheel"), (BOOL, moving, "Whether it drives"));

static agentgatt_status pose_get(agentgatt_call *call)
{
	static const struct pose now = {
		.x = 12.34f, .y = -0.567f, .ticks = {1200, 1187, -35, 40}, .ticks_count = 4};

	return agentgatt_result(call, pose, &now);
}

AGENTGATT_RESOURCE_DEFINE(pose_get, POSE_URI, "pose", "Where it is", "application/json");

static agentgatt_status read_pose(agentgatt_call *call, const void *args)
{
	(void)args;
	return pose_get(call);
}

AGENTGATT_TOOL_DEFINE(read_pose, "read_pose", "Say where it is", AGENTGATT_READS, agentgatt_no_args,
		      .result = &pose);

AGENTGATT_ARGS(wheel_args, (UINT, index, "Which wheel", .max = 3));

static agentgatt_status wheel_get(agentgatt_call *call, const struct wheel_args *args)
{
	return done(call, args->index);
}

AGENTGATT_TEMPLATE_DEFINE(wheel_get, "agentgatt:///rover/wheel/{index}", "wheel", "One wheel",
			  "text/plain", wheel_args);

AGENTGATT_ARGS(diagnose_args, (STRING, symptom, "What is wrong", .optional = true));

static agentgatt_status diagnose(agentgatt_call *call, const struct diagnose_args *args)
{
	agentgatt_add(call, &(agentgatt_block){.text = "Read the pose, then find the cause of:"});
	return agentgatt_add(call, &(agentgatt_block){.text = args->symptom});
}

AGENTGATT_PROMPT_DEFINE(diagnose, "diagnose", "Find a fault", diagnose_args);

/* Six bytes are eight in base64, so the host knows the text without an encoder. */
static uint8_t picture[30000];

static __attribute__((constructor)) void paint(void)
{
	for (size_t i = 0; i < sizeof(picture); i++) {
		picture[i] = "motor?"[i % 6];
	}
}

AGENTGATT_ARGS(size_args, (UINT, size, "How much", .max = sizeof(picture), .unit = "bytes"));

static agentgatt_status snapshot(agentgatt_call *call, const struct size_args *args)
{
	return agentgatt_add(call, &(agentgatt_block){.type = AGENTGATT_IMAGE,
						      .mime_type = "image/jpeg",
						      .lent = true,
						      .data = picture,
						      .size = args->size});
}

AGENTGATT_TOOL_DEFINE(snapshot, "snapshot", "Take a photo", AGENTGATT_READS, size_args);

static agentgatt_status read_log(agentgatt_call *call, const struct size_args *args)
{
	return agentgatt_lend(call, (const char *)picture, args->size, NULL, NULL);
}

AGENTGATT_TOOL_DEFINE(read_log, "read_log", "Read the log", AGENTGATT_READS, size_args);

static agentgatt_request driving;

AGENTGATT_ARGS(drive_args, (INT, steps, "How far", .min = -100000, .max = 100000));

static agentgatt_status drive(agentgatt_call *call, const struct drive_args *args)
{
	bench_effect = args->steps;
	driving = agentgatt_call_request(call);
	return AGENTGATT_TOOL_PENDING;
}

static void drive_cancel(agentgatt_request request, uint32_t reason)
{
	bench_effect = -(int32_t)reason;
	agentgatt_respond_cancelled(request);
}

AGENTGATT_TOOL_DEFINE(drive, "drive", "Drive ahead", AGENTGATT_ACTS, drive_args, .async = true,
		      .cancel = drive_cancel);

/* What the firmware does of its own accord. */
#define STEP(name, deed)                                                                           \
	void name(const uint8_t *data, size_t size, size_t fragment)                               \
	{                                                                                          \
		(void)data;                                                                        \
		(void)size;                                                                        \
		bench_fragment_size = fragment;                                                    \
		bench_effect = deed;                                                               \
		bench_settle();                                                                    \
	}

STEP(bench_progress, agentgatt_progress(driving, 150, 300))
STEP(bench_arrive, agentgatt_respond(driving, "Moved 300 steps", false))
STEP(bench_event, agentgatt_notify(AGENTGATT_LEVEL_WARNING, "bumper", "The left bumper was hit"))
STEP(bench_update, agentgatt_resource_updated(POSE_URI))

const agentgatt_def *const more_tools[] = {
	AGENTGATT_DEF(set_gains), AGENTGATT_DEF(set_route),
	AGENTGATT_DEF(set_curve), AGENTGATT_DEF(set_map),
	AGENTGATT_DEF(set_key),   AGENTGATT_DEF(set_goal),
	AGENTGATT_DEF(pose_get),  AGENTGATT_DEF(read_pose),
	AGENTGATT_DEF(wheel_get), AGENTGATT_DEF(diagnose),
	AGENTGATT_DEF(snapshot),  AGENTGATT_DEF(read_log),
	AGENTGATT_DEF(drive),     NULL,
};
