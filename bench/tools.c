/* The eight tools of a lamp or, by TOOL_COUNT, 256 that differ from its first only in name. */

#include "tools.h"

#include "bench.h"

AGENTGATT_ARGS(brightness_args, (INT, level, "Percent", .min = 0, .max = 100),
	       (INT, fade, "Fade time in ms", .min = 0, .max = 10000));

#define BRIGHTNESS_TOOL(handler, name, channel)                                                    \
	static agentgatt_status handler(agentgatt_call *call, const struct brightness_args *args)  \
	{                                                                                          \
		bench_effect = (channel) << 23 | args->level << 16 | args->fade;                   \
		return agentgatt_text(call, "ok");                                                 \
	}                                                                                          \
	AGENTGATT_TOOL_DEFINE(handler, name, "Set lamp brightness", AGENTGATT_ACTS, brightness_args)

#if TOOL_COUNT == 256

/* As long as "set_brightness", so that only the lookup differs. */
#define DEFINE_CHANNEL(hex) BRIGHTNESS_TOOL(channel_##hex, "set_channel_" #hex, 0x##hex);
#define LIST_CHANNEL(hex)   AGENTGATT_DEF(channel_##hex),

PAIRS(DEFINE_CHANNEL, )

const agentgatt_def *const tools[] = {PAIRS(LIST_CHANNEL, )};

#else

BRIGHTNESS_TOOL(set_brightness, "set_brightness", 0);

AGENTGATT_ARGS(echo_args, (STRING, text, "Any text"));

static agentgatt_status echo(agentgatt_call *call, const struct echo_args *args)
{
	return agentgatt_text(call, args->text);
}

AGENTGATT_TOOL_DEFINE(echo, "echo", "Return the text", AGENTGATT_READS, echo_args);

static agentgatt_status read_temperature(agentgatt_call *call, const void *args)
{
	(void)args;
	return agentgatt_text(call, "23.5");
}

AGENTGATT_TOOL_DEFINE(read_temperature, "read_temperature", "Read the temperature in Celsius",
		      AGENTGATT_READS, agentgatt_no_args);

static agentgatt_status read_battery(agentgatt_call *call, const void *args)
{
	(void)args;
	return agentgatt_text(call, "87");
}

AGENTGATT_TOOL_DEFINE(read_battery, "read_battery", "Read the battery level in percent",
		      AGENTGATT_READS, agentgatt_no_args);

AGENTGATT_ARGS(led_args, (BOOL, on, "Lit or not"));

static agentgatt_status set_led(agentgatt_call *call, const struct led_args *args)
{
	bench_effect = args->on;
	return agentgatt_text(call, "ok");
}

AGENTGATT_TOOL_DEFINE(set_led, "set_led", "Turn the status LED on or off", AGENTGATT_ACTS,
		      led_args);

AGENTGATT_ARGS(name_args, (STRING, name, "New name"));

static agentgatt_status set_name(agentgatt_call *call, const struct name_args *args)
{
	bench_effect = args->name[0];
	return agentgatt_text(call, "ok");
}

AGENTGATT_TOOL_DEFINE(set_name, "set_name", "Set the device name", AGENTGATT_ACTS, name_args);

AGENTGATT_ARGS(blink_args, (INT, count, "Flashes", .min = 1, .max = 10));

static agentgatt_status blink(agentgatt_call *call, const struct blink_args *args)
{
	bench_effect = args->count;
	return agentgatt_text(call, "ok");
}

AGENTGATT_TOOL_DEFINE(blink, "blink", "Blink the status LED", AGENTGATT_ACTS, blink_args);

static agentgatt_status reboot(agentgatt_call *call, const void *args)
{
	(void)args;
	bench_effect = -1;
	return agentgatt_text(call, "ok");
}

AGENTGATT_TOOL_DEFINE(reboot, "reboot", "Restart the device", AGENTGATT_DESTROYS,
		      agentgatt_no_args);

const agentgatt_def *const tools[] = {
	AGENTGATT_DEF(set_brightness), AGENTGATT_DEF(echo),    AGENTGATT_DEF(read_temperature),
	AGENTGATT_DEF(read_battery),   AGENTGATT_DEF(set_led), AGENTGATT_DEF(set_name),
	AGENTGATT_DEF(blink),          AGENTGATT_DEF(reboot),
};

#endif
